//! Runs the `console` blocks of the README and the walkthrough, and compares what they print.
//!
//! A line that starts with `$ ` is a command, and those after it that start with `> ` continue it.
//! In what it prints, a line of `…` stands for any lines, and an id for whichever id the program drew.

use std::{collections::HashMap, env, fs, path::Path};

use crate::{
    manual::{code, source},
    tree::{PROGRAM, Ran, TestTree},
};

/// Where the pages say the project is.
const PROJECT: &str = "/home/you/project";

/// `text` with its ids, revisions and times masked, and the ids' serials.
fn mask(text: &str) -> (String, Vec<&str>) {
    let (mut masked, mut serials) = (String::new(), Vec::new());
    for piece in text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        if matches!(word.len(), 8 | 12) && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            serials.push(word);
            masked.extend(["#", &piece[word.len()..]]);
        } else {
            masked += piece;
        }
    }
    let is_date = |word: &str| word.starts_with("20") && word.matches('-').count() >= 2;
    let is_time = |word: &str| is_date(word) || word.parse::<chrono::NaiveTime>().is_ok();
    let words = masked.split_whitespace().map(|word| if is_time(word) { "TIME" } else { word });
    (words.collect::<Vec<_>>().join(" "), serials)
}

/// Whether `actual` is `expected`; if so, `ids` learns which real ids the page's stand for.
fn matches(expected: &[&str], actual: &[&str], ids: &mut HashMap<String, String>) -> bool {
    match (expected, actual) {
        ([], rest) => rest.is_empty(),
        (["…", more @ ..], _) => {
            (0..=actual.len()).any(|skipped| matches(more, &actual[skipped..], ids))
        }
        ([line, more @ ..], [got, rest @ ..]) => {
            let ((line, shown), (got, drawn)) = (mask(line), mask(got));
            let same = line == got && matches(more, rest, ids);
            if same {
                ids.extend(
                    shown
                        .iter()
                        .zip(drawn)
                        .map(|(shown, drawn)| (shown.to_string(), drawn.to_owned())),
                );
            }
            same
        }
        _ => false,
    }
}

fn replay(page: &str) {
    let tree = TestTree::empty();
    tree.git("init");
    tree.git("config user.name test");
    tree.git("config user.email test@example.invalid");
    let path =
        format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), env::var("PATH").unwrap());
    let blocks = code(&fs::read_to_string(source(page)).unwrap());
    let blocks = blocks.into_iter().filter(|(language, _)| language.as_deref() == Some("console"));
    let transcript: String = blocks.map(|(_, text)| text).collect();
    let (transcript, mut ids) = (format!("\n{transcript}"), HashMap::<String, String>::new());
    let steps: Vec<_> = transcript.split("\n$ ").skip(1).collect();
    assert!(steps.len() > 3, "{page} has no transcript");
    for step in steps {
        let mut lines = step.lines().peekable();
        let mut command = lines.next().unwrap().to_owned();
        while let Some(more) = lines.next_if(|line| line.starts_with("> ")) {
            command += &format!("\n{}", &more[2..]);
        }
        let line =
            ids.iter().fold(command.clone(), |line, (shown, drawn)| line.replace(shown, drawn));
        let ran = Ran::of(
            tree.program("sh").env("PATH", &path).args(["-c", &format!("exec 2>&1; {line}")]),
        );
        let actual = ran.out.replace(tree.project.to_str().unwrap(), PROJECT);
        let expected: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        let actual: Vec<_> = actual.lines().filter(|line| !line.is_empty()).collect();
        assert!(
            matches(&expected, &actual, &mut ids),
            "{page}: $ {command}\n{}",
            actual.join("\n")
        );
        let is_refusal = expected.first().is_some_and(|line| line.starts_with("error:"));
        assert_eq!(ran.code != 0, is_refusal, "{page}: $ {command}");
    }
}

#[test]
fn the_readme_runs_as_shown() {
    replay("README.md");
}

#[test]
fn the_walkthrough_runs_as_shown() {
    replay("docs/walkthrough.md");
}
