//! The manual against the program: every documented command and flag exists, and every link leads somewhere.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::tree::TestTree;

pub const READMES: [&str; 4] = ["README.md", "README.zh-CN.md", "README.ja.md", "README.ko.md"];

pub fn source(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every page that users or agents read, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let files =
        ["docs", "templates"].into_iter().flat_map(|folder| walkdir::WalkDir::new(source(folder)));
    let files = files
        .map(|file| file.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|end| end == "md"));
    let top = READMES.iter().chain(&["CONTRIBUTING.md"]).map(source);
    top.chain(files).map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The language and text of each code block; code spans have no language.
pub fn code(markdown: &str) -> Vec<(Option<String>, String)> {
    let (mut pieces, mut in_block) = (Vec::new(), false);
    for event in Parser::new(markdown) {
        match event {
            Event::Code(span) => pieces.push((None, span.into_string())),
            Event::Start(Tag::CodeBlock(kind)) => {
                let language = match kind {
                    pulldown_cmark::CodeBlockKind::Fenced(language) => language.into_string(),
                    pulldown_cmark::CodeBlockKind::Indented => String::new(),
                };
                pieces.push((Some(language), String::new()));
                in_block = true;
            }
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Text(text) if in_block => pieces.last_mut().unwrap().1 += &text,
            _ => {}
        }
    }
    pieces
}

fn flags(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words.filter(|word| {
        word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic))
    })
}

/// What the parser accepts, as its `--help` says.
pub struct Grammar {
    tree: TestTree,
    help: HashMap<String, Option<String>>,
}

impl Grammar {
    pub fn new() -> Self {
        Self { tree: TestTree::empty(), help: HashMap::new() }
    }

    fn help(&mut self, command: &str) -> Option<String> {
        let ask = || {
            Some(self.tree.run(&format!("{command} --help")))
                .filter(|ran| ran.code == 0)
                .map(|ran| ran.out)
        };
        self.help.entry(command.to_owned()).or_insert_with(ask).clone()
    }

    /// The first word that the parser does not know in what follows `collab`.
    pub fn unknown(&mut self, line: &str) -> Option<String> {
        let line = [" | ", " && ", "; ", " #", " -- "]
            .iter()
            .fold(line, |line, end| line.split(end).next().unwrap());
        let (mut command, mut help) = (String::new(), self.help("").unwrap());
        for word in line.split_whitespace() {
            if !help.contains("\nCommands:\n")
                || !word.starts_with(|c: char| c.is_ascii_lowercase())
            {
                break;
            }
            let parent = command.clone();
            for choice in word.split('|') {
                command = format!("{parent} {choice}");
                let Some(known) = self.help(&command) else { return Some(choice.to_owned()) };
                help = known;
            }
        }
        let unquoted: String = line.split(['\'', '"']).step_by(2).collect();
        // `--device-N` stands for a flag for each number.
        let shape =
            |flag: &str| flag.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'N').to_owned();
        let known: BTreeSet<_> = flags(&help).map(shape).collect();
        flags(&unquoted).find(|flag| !known.contains(&shape(flag))).map(str::to_owned)
    }
}

#[test]
fn every_documented_command_and_flag_is_known_to_the_parser() {
    let mut grammar = Grammar::new();
    assert_eq!(grammar.unknown("task craete x").unwrap(), "craete");
    assert_eq!(grammar.unknown("task list --status DONE --reddy").unwrap(), "--reddy");
    let reference = grammar.tree.ok("manual");
    let mut faults = Vec::new();
    for (path, text) in pages() {
        for (language, piece) in code(&text) {
            for line in piece.lines() {
                let is_output = language.as_deref() == Some("console") && !line.starts_with("$ ");
                let unknown = match line.trim_start_matches(['$', ' ']).strip_prefix("collab ") {
                    Some(rest) if !is_output => grammar.unknown(rest),
                    // A flag on its own must be some command's, unless the page is about the old program.
                    _ if language.is_none()
                        && line.starts_with("--")
                        && !path.ends_with("migration.md") =>
                    {
                        let flag = flags(line).next();
                        flag.filter(|flag| !flags(&reference).any(|known| known == *flag))
                            .map(str::to_owned)
                    }
                    _ => None,
                };
                faults
                    .extend(unknown.map(|word| format!("{}: {word} in `{line}`", path.display())));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_command_reference_is_current() {
    let written = fs::read_to_string(source("docs/commands.md")).unwrap();
    assert!(
        written == TestTree::empty().ok("manual"),
        "run `cargo run -- manual > docs/commands.md`"
    );
}

fn links(markdown: &str) -> Vec<String> {
    let target = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    };
    Parser::new(markdown).filter_map(target).collect()
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, text) in pages() {
        for link in links(&text).iter().filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { path.clone() } else { path.with_file_name("").join(file) };
            assert!(target.exists(), "{}: {link}", path.display());
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(heading.is_empty() || has_heading(), "{}: {link}", path.display());
        }
    }
}

#[test]
fn the_translations_have_the_same_commands_and_links() {
    let skeleton = |name| {
        let text = fs::read_to_string(source(name)).unwrap();
        let blocks = code(&text).into_iter().filter(|(language, _)| language.is_some());
        let commands = |(_, block): (_, String)| {
            block
                .lines()
                .map(|line| line.split(" # ").next().unwrap().trim_end().to_owned())
                .collect::<Vec<_>>()
        };
        let pages: BTreeSet<_> =
            links(&text).into_iter().filter(|link| !link.starts_with("README")).collect();
        (blocks.map(commands).collect::<Vec<_>>(), pages)
    };
    for name in &READMES[1..] {
        assert_eq!(skeleton(name), skeleton(&READMES[0]), "{name}");
    }
}
