//! Making a tree.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{Context, memory};
use crate::{
    format::{
        document::{Document, decode},
        manifest, shard,
    },
    git::Call,
    model::{
        AgentId, ArchiveFile, Conflict, Error, KINDS, Key, Kind, Lang, Layout, Manifest, Message,
        PeersFile, Result, Shard, Task, TopicFile, check_line, limits,
    },
    store::{Store, replace_file, root},
};

/// Where the tree of the project around `folder` is, or is to be made. A tree further up counts only
/// if it is in the same git repository, since an unrelated folder above may have one too.
pub(crate) fn place_from(folder: &Path) -> PathBuf {
    let main = root::in_main_checkout(folder).unwrap_or_else(|| folder.to_owned());
    let top = crate::git::checkout_around(&main).unwrap_or(&main);
    let mut within = main.ancestors().take_while(|folder| folder.starts_with(top));
    let existing = within.find_map(root::place_in);
    existing.unwrap_or_else(|| root::place_for(folder))
}

/// How to make a tree.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Init {
    /// The project's name; by default that of the folder around the tree.
    pub project: Option<String>,
    /// The language of headings.
    pub lang: Lang,
    /// Whether git is to track the tree. Otherwise a new tree is git-ignored.
    pub track: bool,
    /// Whether to copy `DECISIONS.md` and `STRATEGY_INVENTORY.md` into memory.
    pub migrate: bool,
}

/// A tree that is ready for use.
#[derive(Debug)]
#[non_exhaustive]
pub struct Initialized {
    /// The tree, with the human acting.
    pub context: Context,
    /// The documents that were missing and have been made.
    pub created: Vec<String>,
}

/// Makes whatever the tree at `root` lacks. What is there stays as it is.
pub fn init(root: &Path, request: &Init) -> Result<Initialized> {
    let name = request
        .project
        .as_deref()
        .map(|name| check_line("the project's name", name))
        .transpose()?;
    let context = make_root(root)?;
    let store = context.store();
    let folder = context.project_root().file_name().map(|name| name.to_string_lossy().into_owned());
    let fresh = store.stat(Manifest::PATH).is_none();
    let lang = if fresh { request.lang } else { context.manifest().lang };
    for folder in
        [Message::FOLDER, Task::FOLDER, TopicFile::FOLDER, ArchiveFile::FOLDER, Conflict::FOLDER]
    {
        store.make_folder(folder)?;
    }
    if fresh || request.track {
        ignore(&context, request.track)?;
    }
    let mut created = store.write(AgentId::user(), |tx| {
        let project = name.or(folder.as_deref()).unwrap_or("project");
        let mut files = vec![
            (Shard::PATH, new_shard(&context, lang)),
            (Manifest::PATH, new_manifest(&context, project, lang)),
        ];
        files.retain(|(path, _)| store.stat(path).is_none());
        files
            .into_iter()
            .map(|(path, mut document)| tx.put(path, &mut document).map(|()| path.to_owned()))
            .collect::<Result<Vec<_>>>()
    })?;
    if request.migrate {
        for (source, topic) in
            [("DECISIONS.md", "decisions"), ("STRATEGY_INVENTORY.md", "architecture")]
        {
            created.extend(migrate(
                &context,
                source,
                &format!("{}/{topic}.md", TopicFile::FOLDER),
            )?);
        }
    }
    Ok(Initialized { context, created })
}

/// Makes the folder alone, for a tree whose documents will come from another device.
pub(crate) fn make_root(root: &Path) -> Result<Context> {
    if !root.exists() {
        let absolute = std::path::absolute(root)
            .map_err(|error| Error::io("find the current folder", &error))?;
        Store::new(absolute).make_folder("")?;
    }
    let context = Context::open(root)?;
    if let Some(top) = crate::git::checkout_around(&context.home_root())
        && let Err(error) = root::note_checkout(top)
    {
        context.warn(format!("git worktrees will not find this tree: {error}"));
    }
    Ok(context)
}

fn new_manifest(context: &Context, project: &str, lang: Lang) -> Document {
    let mut document = Document::new(&manifest::body(lang));
    document.set(Manifest::SYSTEM, "collab");
    document.set(Manifest::VERSION, "1.0.0");
    document.set(Manifest::FORMAT, u64::from(limits::FORMAT));
    document.set(Manifest::PROJECT, project);
    document.set(Manifest::CREATED, context.now().date_naive().to_string());
    document.set(Manifest::CHIEF_ENGINEER, AgentId::user().as_str());
    document.set(Manifest::LANG, lang.as_str());
    document.set(Manifest::HUMAN_GATE, true);
    document
}

fn new_shard(context: &Context, lang: Lang) -> Document {
    let mut document = Document::new(&shard::body(lang));
    document.set(Shard::VERSION, 1u64);
    document.set(Shard::LAST_UPDATED_BY, AgentId::system().as_str());
    document.set(Shard::LAST_UPDATED_AT, context.timestamp());
    document
}

/// Whether a file is as `init` made it, so that another tree's may replace it without a word.
pub(crate) fn is_untouched_template(path: &str, bytes: &[u8]) -> bool {
    let template = match path {
        Shard::PATH => shard::body,
        Manifest::PATH => manifest::body,
        _ => return false,
    };
    let untouched = |document: &Document| document.text(Key::REV) == Some(&document.revision());
    Document::parse(bytes).is_ok_and(|document| {
        untouched(&document) && Lang::ALL.iter().any(|lang| document.body() == template(*lang))
    })
}

fn migrate(context: &Context, source: &str, target: &str) -> Result<Option<String>> {
    let outside = || fs::read(context.project_root().join(source)).ok();
    let Some(bytes) = context.store().read_bytes(source)?.or_else(outside) else { return Ok(None) };
    if context.store().stat(target).is_some() {
        context.warn(format!("{target} exists, so {source} was not copied again"));
        return Ok(None);
    }
    let mut document = Document::parse(&bytes).map_err(|fault| fault.error(source))?;
    context.store().write(AgentId::user(), |tx| tx.put(target, &mut document))?;
    memory::shorten(context, &AgentId::user(), target, false)?;
    Ok(Some(target.to_owned()))
}

/// Keeps the tree, or with `track` only its private parts, out of the project's commits.
pub(crate) fn ignore(context: &Context, track: bool) -> Result<()> {
    // Under another name the tree was put somewhere on purpose, perhaps in no project at all.
    if context.root().file_name().is_none_or(|name| name != root::NAME) {
        return Ok(());
    }
    let ignore_file = ".gitignore";
    let private = [".shared/.local/".to_owned(), format!(".shared/{}", PeersFile::PATH)];
    let whole = [".shared/".to_owned()];
    if track {
        edit_lines(context, ignore_file, &private, &whole)?;
        return context.store().guard_against_clean(true);
    }
    let mut ignored = whole.to_vec();
    let foreign = foreign_file(context);
    if let Some(path) = &foreign {
        context.warn(format!(
            "git already tracks .shared/{path}, so only collab's own files in that folder are ignored"
        ));
        ignored = private.to_vec();
        ignored.extend(KINDS.iter().map(|kind| format!(".shared/{}", pattern_of(kind))));
    }
    edit_lines(context, ignore_file, &ignored, &[])?;
    context.store().guard_against_clean(foreign.is_some())?;
    // Gemini CLI will not read a git-ignored file unless this says otherwise.
    let mut readable: Vec<_> = ignored.iter().map(|line| format!("!{line}")).collect();
    readable.retain(|line| !private.iter().any(|path| line.ends_with(path)));
    readable.extend(private);
    edit_lines(context, ".geminiignore", &readable, &[])
}

/// A file in the tree's folder that git tracks and that is some other tool's, if there is one.
fn foreign_file(context: &Context) -> Option<String> {
    // Where git does not answer, no repository is known to track anything.
    let tracked = Call::new(context.root(), &["ls-files", "-z"]).entries().ok()?;
    let is_own = |path: &str| {
        KINDS.iter().any(|kind| path.starts_with(pattern_of(kind).trim_end_matches('*')))
    };
    tracked.into_iter().find(|path| !is_own(path))
}

/// The files of one kind, as a line of `.gitignore` within the tree.
fn pattern_of(kind: &Kind) -> String {
    match kind.layout {
        Layout::Single(name) => name.to_owned(),
        _ if kind.folder.is_empty() => format!("{}*", kind.prefix),
        _ => format!("{}/", kind.folder),
    }
}

/// Sees that a file of the project has the lines `wanted` and not those `unwanted`. Its other bytes
/// stay, unless it is UTF-16: git finds no pattern in that, so it becomes UTF-8.
fn edit_lines(context: &Context, name: &str, wanted: &[String], unwanted: &[String]) -> Result<()> {
    let file = context.home_root().join(name);
    let file = fs::canonicalize(&file).unwrap_or(file);
    let failed = |error| Error::io(format!("update {}", file.display()), &error);
    let old = if file.exists() { fs::read(&file).map_err(failed)? } else { Vec::new() };
    let mut text = old.clone();
    if is_utf16(&old) {
        text = encoding_rs::UTF_8.decode(&old).0.into_owned().into_bytes();
        context.warn(format!("{name} was UTF-16, which git cannot read, and is now UTF-8"));
    }
    let says =
        |line: &[u8], pattern: &String| decode(line).is_ok_and(|line| line.trim_end() == pattern);
    let mut new = Vec::new();
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        if !unwanted.iter().any(|pattern| says(line, pattern)) {
            new.extend_from_slice(line);
        }
    }
    let end: &[u8] = if text.contains(&b'\r') { b"\r\n" } else { b"\n" };
    for pattern in wanted {
        if new.split(|byte| *byte == b'\n').any(|line| says(line, pattern)) {
            continue;
        }
        if !new.is_empty() && !new.ends_with(b"\n") {
            new.extend_from_slice(end);
        }
        new.extend([pattern.as_bytes(), end].concat());
    }
    if new == old { Ok(()) } else { replace_file(&file, &new).map_err(failed) }
}

/// Whether a byte order mark says so, as after `echo … > FILE` in Windows PowerShell.
pub(super) fn is_utf16(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes)
        .is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
}
