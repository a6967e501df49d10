//! Who changed what, and going back.

use std::{cmp::Reverse, path::Path};

use serde::Serialize;

use super::{Context, task};
use crate::{
    format::{
        document::{Document, decode},
        text,
    },
    model::{Badge, Code, Entity, Error, Key, Kind, Permission, Result, Role, Time, is_document},
    store::{
        history::{Event, HistoryFile, Record},
        root,
    },
};

/// One kept state of a file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Revision {
    /// Names the text to [`restore`]. For a deletion, the text that was deleted.
    pub rev: String,
    /// When it was written, or first seen.
    pub at: Time,
    /// The actor, `merge`, or `direct edit`.
    pub by: String,
    /// `written`, `seen`, `stale` (saved from an older copy, then merged), `broken` or `deleted`.
    pub event: &'static str,
    /// The file, relative to `.shared/`.
    pub path: String,
    /// What changed, as a unified diff.
    pub diff: String,
}

fn rev_of(bytes: &[u8]) -> String {
    Document::parse(bytes).map_or_else(
        |_| format!("{:012x}", xxhash_rust::xxh3::xxh3_64(bytes) >> 16),
        |document| document.revision(),
    )
}

/// The text without its `rev` line, which changes every time and says nothing.
fn readable(bytes: &[u8]) -> String {
    let plain = Document::parse(bytes).map(|mut document| {
        document.remove(Key::REV);
        document.to_bytes()
    });
    let bytes = plain.as_deref().unwrap_or(bytes);
    decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned())
}

/// The record at `position` on its history file, unless its text is damaged.
fn revision(history: &HistoryFile, position: usize) -> Option<Revision> {
    let record = history.records.get(position)?;
    let earlier =
        history.records.get(..position)?.iter().rfind(|r| {
            r.path == record.path && (r.event.is_accepted() || r.event == Event::Deleted)
        });
    let old = earlier.and_then(|earlier| history.text(earlier)).unwrap_or_default();
    let new = history.text(record)?;
    Some(Revision {
        rev: rev_of(if record.event == Event::Deleted { &old } else { &new }),
        at: Time::at(record.at),
        by: if record.by.is_empty() { "direct edit".to_owned() } else { record.by.clone() },
        event: record.event.as_str(),
        path: record.path.clone(),
        diff: text::diff(&readable(&old), &readable(&new)),
    })
}

/// The path in the tree that someone means: as it is, from the project, absolute, or a task's id.
fn path_of(context: &Context, name: &str) -> Result<String> {
    let store = context.store();
    let given = store
        .relative(Path::new(name))
        .unwrap_or_else(|| name.replace(std::path::MAIN_SEPARATOR, "/"));
    let given = given.trim_start_matches("./");
    let path =
        given.strip_prefix(root::NAME).and_then(|rest| rest.strip_prefix('/')).unwrap_or(given);
    if path.is_empty() || !is_document(path) || Path::new(path).has_root() {
        return Err(Error::invalid(format!("'{name}' is not a document in the tree"))
            .with_hint("give a path such as SHARD.md, or a task's id"));
    }
    if store.stat(path).is_some() || !store.history_of(path).records.is_empty() {
        return Ok(path.to_owned());
    }
    if let Ok(task) = task::find(context, name) {
        return Ok(task.item.path);
    }
    let mut known: Vec<_> = store
        .history_files()
        .flat_map(|history| history.records)
        .map(|record| record.path)
        .collect();
    known.sort_unstable();
    known.dedup();
    let mut by_id = known.iter().filter(|known| crate::model::id_in_name(known) == path);
    match (by_id.next(), by_id.next()) {
        (Some(only), None) => Ok(only.clone()),
        _ => Err(Error::unknown("file", name, known, "`collab log` shows what is kept")),
    }
}

/// The kept revisions of one file or of all, newest first, and at most `limit` of them.
pub fn log(context: &Context, path: Option<&str>, limit: Option<usize>) -> Result<Vec<Revision>> {
    context.may_read()?;
    let store = context.store();
    // Looking at a file is what enters a direct edit or a deletion in its history.
    let histories: Vec<HistoryFile> = match path.map(|name| path_of(context, name)).transpose()? {
        Some(path) => {
            if matches!(store.read_bytes(&path), Ok(None)) {
                store.note_deleted(&path);
            }
            vec![store.history_of(&path)]
        }
        None => {
            let mut present: Vec<_> = store.walk()?.into_iter().map(|(path, _)| path).collect();
            present.sort_unstable();
            store.read_many(&present, |_, _| ());
            for history in store.history_files() {
                let gone = |record: &&Record| present.binary_search(&record.path).is_err();
                let unnoted = |record: &&Record| {
                    history
                        .of(&record.path)
                        .next_back()
                        .is_some_and(|last| last.event != Event::Deleted)
                };
                history
                    .records
                    .iter()
                    .filter(gone)
                    .filter(unnoted)
                    .for_each(|record| store.note_deleted(&record.path));
            }
            store.history_files().collect()
        }
    };
    let mut order: Vec<_> = histories
        .iter()
        .flat_map(|history| {
            (0..history.records.len()).rev().map(move |position| (history, position))
        })
        .collect();
    if histories.len() > 1 {
        order.sort_by_key(|(history, position)| {
            Reverse(history.records.get(*position).map(|record| record.at))
        });
    }
    Ok(order
        .into_iter()
        .filter_map(|(history, position)| revision(history, position))
        .take(limit.unwrap_or(usize::MAX))
        .collect())
}

/// Whether `document` makes an agent L4, now or when a loan of another role ends.
fn is_chiefs_badge(path: &str, document: &Document) -> bool {
    Badge::is_named(path) && Badge::of(path, document).is_ok_and(|badge| badge.rank() == Role::L4)
}

/// Makes a kept revision the file's content again; without `rev`, the last good one of a file that
/// is deleted or broken. What it replaces is kept too. Takes the role that may write that file.
pub fn restore(context: &Context, path: &str, rev: Option<&str>) -> Result<Revision> {
    let path = path_of(context, path)?;
    // An old text may have any status or owner, so that is not for an agent to choose for itself.
    let actor = context.allowed(Kind::permission_to_write(&path))?;
    actor.require(Permission::WriteShard)?;
    let store = context.store();
    let _lock = store.lock()?;
    let current = store.read(&path).ok().flatten();
    let intact = current.is_some();
    let history = store.history_of(&path);
    let texts = history.records.iter().rev().filter(|record| {
        if rev.is_some() {
            record.event != Event::Deleted
        } else {
            record.event.is_accepted() && !intact
        }
    });
    let texts = texts.filter_map(|record| history.text(record)).map(|text| (rev_of(&text), text));
    let mut matching =
        texts.filter(|(id, _)| rev.is_none_or(|rev| !rev.is_empty() && id.starts_with(rev)));
    let hint = format!("choose one from `collab log {}`", crate::model::path_argument(&path));
    let Some((id, bytes)) = matching.next() else {
        let message = rev.map_or(format!("say which revision of {path} to restore"), |rev| {
            format!("no revision {rev} of {path} is kept")
        });
        return Err(Error::new(Code::NotFound, message).with_hint(hint));
    };
    if rev.is_some() && matching.any(|(other, _)| other != id) {
        return Err(Error::new(
            Code::Ambiguous,
            format!("several revisions of {path} start like that"),
        )
        .with_hint(hint));
    }
    let mut concerned = current.into_iter().chain(Document::parse(&bytes));
    if !actor.is_human() && concerned.any(|document| is_chiefs_badge(&path, &document)) {
        return Err(Error::denied(format!(
            "only the human restores an L4 badge, as {path} is or would be"
        ))
        .with_hint("ask the human to run this in a terminal of their own"));
    }
    store.write(&actor.id, |tx| tx.put_bytes(&path, bytes.clone()))?;
    let history = store.history_of(&path);
    revision(&history, history.records.len().saturating_sub(1)).ok_or_else(|| {
        Error::new(Code::Io, format!("{path} was restored, but its history cannot be written"))
    })
}
