//! Merging a tracked tree across git's branches with our own merge.
//!
//! Git merges by line, so two commands on one file always collide at its `rev`. As git's merge
//! driver, our merge prevents that. Where git has left markers all the same, it settles them.

use std::{fs, io, path::Path};

use crate::{
    format::{
        document::decode,
        merge::{
            markers::{self, Sides},
            merge,
        },
    },
    git::Repository,
    model::{AgentId, Error, Result},
    ops::Context,
    store::{git::GitView, set_line},
};

const ATTRIBUTE: &str = "**/.shared/**/*.md merge=collab";
const SETTING: &str = "merge.collab.driver";
/// If the changes collide, or `collab` is not on the PATH, git merges by line and leaves markers.
const DRIVER: &str =
    "collab git merge-file %O %A %B || git merge-file -L ours -L base -L theirs %A %O %B";

/// Merges three files into `ours`, as git asks of a driver. `false`, with nothing written, if the
/// changes collide: a conflict record made in the middle of git's work would not be part of it.
pub(crate) fn merge_files(base: &Path, ours: &Path, theirs: &Path) -> Result<bool> {
    let read = |file: &Path| {
        fs::read(file).map_err(|error| Error::io(format!("read {}", file.display()), &error))
    };
    // Git gives an empty base when both branches added the file.
    let base = Some(read(base)?).filter(|base| !base.is_empty());
    let merged = merge(base.as_deref(), &read(ours)?, &read(theirs)?);
    if !merged.collisions.is_empty() {
        return Ok(false);
    }
    fs::write(ours, merged.bytes)
        .map_err(|error| Error::io(format!("write {}", ours.display()), &error))?;
    Ok(true)
}

/// The repository that tracks the tree, unless it already merges the tree with our merge.
pub(crate) fn lacks_driver(context: &Context) -> Result<Option<Repository>> {
    if !context.store().is_tracked() {
        return Ok(None);
    }
    let Some(repository) = Repository::around(context.root())? else { return Ok(None) };
    let is_set = repository.git(&["config", "--get", SETTING]).answer()?.is_some();
    let is_whole = is_set && attributes(&repository)?.lines().any(|line| line == ATTRIBUTE);
    Ok((!is_whole).then_some(repository))
}

fn attributes(repository: &Repository) -> Result<String> {
    let file = repository.git_path("info/attributes")?;
    match fs::read_to_string(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        read => read.map_err(|error| Error::io(format!("read {}", file.display()), &error)),
    }
}

/// Has this clone merge a tracked tree with our merge. Git takes no driver from a commit, so each
/// clone needs this once.
pub(crate) fn install_driver(context: &Context) -> Result<()> {
    let Some(repository) = lacks_driver(context)? else { return Ok(()) };
    repository.git(&["config", "--local", SETTING, DRIVER]).run()?;
    let file = repository.git_path("info/attributes")?;
    set_line(&file, ATTRIBUTE, true)
        .map_err(|error| Error::io(format!("write {}", file.display()), &error))
}

/// The two sides of a file in which git has left conflict markers.
pub(crate) fn marked_sides(git: &GitView, path: &str, bytes: &[u8]) -> Option<Sides> {
    let text = decode(bytes).ok()?;
    let sides = markers::split(&text)?;
    // Markers within a code block may be an example, unless git says that they are its own.
    let before_markers = text.lines().take_while(|line| !line.starts_with("<<<<<<<"));
    let fences = before_markers.filter(|line| line.starts_with("```") || line.starts_with("~~~"));
    let is_quoted = fences.count() % 2 == 1;
    (!is_quoted || git.is_unmerged(path)).then_some(sides)
}

/// Replaces git's markers with the merge of their sides, and records what collides.
pub(crate) fn resolve_markers(context: &Context, actor: &AgentId, path: &str) -> Result<bool> {
    let git = context.store().git();
    context.store().write(actor, |tx| {
        let bytes = tx.read_bytes(path)?.unwrap_or_default();
        let Some(Sides { ours, theirs }) = marked_sides(&git, path, &bytes) else {
            return Ok(false);
        };
        // Once the markers are committed the base is unknown, and both sides count as additions.
        let base = git.merge_base(path);
        let merged = merge(base.as_deref(), ours.as_bytes(), theirs.as_bytes());
        tx.record_collisions(path, &merged)?;
        tx.put_bytes(path, merged.bytes).map(|()| true)
    })
}
