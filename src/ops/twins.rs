//! Joining what devices doubled or split while they were apart.
//!
//! Each repair depends only on the files, so devices that make it at once make the same edit,
//! which merges as one. History keeps every text that a repair replaces.

use std::collections::BTreeMap;

use chrono::{NaiveDate, TimeDelta};
use unicode_normalization::UnicodeNormalization;

use super::{Context, inbox, named, roster};
use crate::{
    format::{collision, copy::original_of, merge::merge, repeats},
    model::{
        AgentId, ArchiveFile, Badge, Kind, Manifest, Message, Result, Room, RoomSegment, TopicFile,
        stem,
    },
};

/// Devices that are apart for longer than this may leave an entry in the archive twice. Within it,
/// the same line leaving the same section twice is taken for one entry.
const APART: TimeDelta = TimeDelta::days(31);

/// A file that belongs in another.
pub(super) struct Twin {
    pub path: String,
    pub of: String,
}

/// Whether the arrival of the file at `path` may call for [`reconcile`].
pub(crate) fn may_have_twin(path: &str) -> bool {
    let top = path.split('/').next().unwrap_or(path);
    [Room::FOLDER, TopicFile::FOLDER, ArchiveFile::FOLDER, Message::FOLDER].contains(&top)
        || path.starts_with(Badge::KIND.prefix)
}

/// Makes the repairs that the files which have `arrived` from other devices call for.
/// Says whether it changed the tree.
pub(crate) fn reconcile(context: &Context, arrived: &[String]) -> Result<bool> {
    if !arrived.iter().any(|path| may_have_twin(path)) {
        return Ok(false);
    }
    let mut has_changed = false;
    // Joining two badges decides which inbox is their agent's, so files come before folders.
    for twins in [files_of_one_name, folders_of_one_name] {
        for twin in twins(context) {
            join(context, &AgentId::system(), &twin)?;
            has_changed = true;
        }
    }
    let days: Vec<_> = arrived.iter().filter_map(|path| day_of(path)).collect();
    if let Some(earliest) = days.iter().min() {
        has_changed |= drop_repeats(context, *earliest - APART)?;
    }
    Ok(has_changed)
}

fn folded(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}

/// Each of `paths` that differs only in case from one that sorts before it.
fn later_spellings(paths: Vec<String>) -> Vec<Twin> {
    let mut first: BTreeMap<String, String> = BTreeMap::new();
    let mut twins = Vec::new();
    for path in paths {
        let of = first.entry(folded(&path)).or_insert_with(|| path.clone());
        if *of != path {
            twins.push(Twin { path, of: of.clone() });
        }
    }
    twins
}

/// Rooms, topics and badges are found by name in any case, so of two such files one is hidden.
fn files_of_one_name(context: &Context) -> Vec<Twin> {
    let mut paths = context.store().names("");
    paths.retain(|name| Badge::KIND.is_named(name) && original_of(name).is_none());
    paths.extend(named::paths(context, Room::FOLDER));
    paths.extend(named::paths(context, TopicFile::FOLDER));
    later_spellings(paths)
}

/// The files in an inbox, or in a room's archive, that is spelt otherwise than its agent or room.
fn folders_of_one_name(context: &Context) -> Vec<Twin> {
    let store = context.store();
    let mut moves = Vec::new();
    for owner in inbox::folders(context) {
        if let Ok(member) = roster::member(context, &owner) {
            moves.push((Message::FOLDER, owner.to_string(), member.to_string()));
        }
    }
    let rooms = named::paths(context, Room::FOLDER);
    for name in store.names(RoomSegment::FOLDER) {
        if let Some(room) = named::find(rooms.iter().cloned(), &name) {
            moves.push((RoomSegment::FOLDER, name, stem(&room).to_owned()));
        }
    }
    let mut twins = Vec::new();
    for (parent, from, to) in moves {
        // On a disk that ignores case, both spellings are one folder, which is listed only once.
        let is_same_folder =
            !store.names(parent).contains(&to) && store.stat(&format!("{parent}/{to}")).is_some();
        if from == to || is_same_folder {
            continue;
        }
        for name in store.names(&format!("{parent}/{from}")) {
            let path = format!("{parent}/{from}/{name}");
            twins.push(Twin { path, of: format!("{parent}/{to}/{name}") });
        }
    }
    twins
}

/// Every twin, the conflict copies that other sync tools have left among them.
pub(super) fn all(context: &Context) -> Result<Vec<Twin>> {
    let files = context.store().walk()?.into_iter();
    let mut twins: Vec<_> =
        files.filter_map(|(path, _)| Some(Twin { of: original_of(&path)?, path })).collect();
    twins.extend(files_of_one_name(context));
    twins.extend(folders_of_one_name(context));
    Ok(twins)
}

/// Merges a twin into its file, and removes it. Where the two collide, a conflict record has both.
pub(super) fn join(context: &Context, by: &AgentId, twin: &Twin) -> Result<()> {
    context.store().write(by, |tx| {
        let Some(mut extra) = tx.read_bytes(&twin.path)? else { return Ok(()) };
        // A room's title is its name, and the joined room is to have only one.
        if Kind::of(&twin.of).is_some_and(|kind| kind.folder == Room::FOLDER)
            && let Ok(text) = std::str::from_utf8(&extra)
        {
            let title = |path| format!("\n# {}\n", stem(path));
            extra = text.replacen(&title(&twin.path), &title(&twin.of), 1).into_bytes();
        }
        let own = tx.read_bytes(&twin.of)?.unwrap_or_else(|| extra.clone());
        let merged = merge(None, &own, &extra);
        let manifest = tx.read_bytes(Manifest::PATH)?;
        for (path, bytes) in collision::records(&twin.of, &merged, manifest.as_deref(), None) {
            if tx.read_bytes(&path)?.is_none() {
                tx.put_bytes(&path, bytes)?;
            }
        }
        tx.put_bytes(&twin.of, merged.bytes)?;
        tx.remove(&twin.path)
    })
}

/// Renames a file that stands where another device has made the folder of `path`: `notes` becomes
/// `notes-file`. Says whether there was one.
pub(crate) fn make_way_for(context: &Context, path: &str) -> Result<bool> {
    let mut folders = path.match_indices('/').map(|(end, _)| path.split_at(end).0);
    let is_file = |folder: &&str| {
        context.root().join(folder).symlink_metadata().is_ok_and(|found| found.is_file())
    };
    let Some(file) = folders.find(is_file) else { return Ok(false) };
    let new = match file.rsplit_once('.') {
        Some((name, extension)) if !extension.contains('/') => format!("{name}-file.{extension}"),
        _ => format!("{file}-file"),
    };
    join(context, &AgentId::system(), &Twin { path: file.to_owned(), of: new.clone() })?;
    context.warn(format!("another device has a folder called {file}, so that file is now {new}"));
    Ok(true)
}

/// The day of the archive at `path`.
fn day_of(path: &str) -> Option<NaiveDate> {
    path.strip_prefix(ArchiveFile::FOLDER)?.strip_prefix('/')?.get(..10)?.parse().ok()
}

/// Removes from the archives since `start` each entry that an earlier move has put there already.
fn drop_repeats(context: &Context, start: NaiveDate) -> Result<bool> {
    let mut paths = named::paths(context, ArchiveFile::FOLDER);
    paths.retain(|path| day_of(path).is_some_and(|day| day >= start));
    context.store().write(AgentId::system(), |tx| {
        let mut archives = Vec::new();
        for path in &paths {
            // A broken file is left for someone to mend.
            if let Ok(Some(document)) = tx.read(path) {
                archives.push((path, document));
            }
        }
        let mut moves = Vec::new();
        for (path, document) in &archives {
            let body = document.body();
            moves.extend(repeats::moves(body).into_iter().map(|one| (one, *path, body)));
        }
        moves.sort_by(|(a, a_path, _), (b, b_path, _)| (&a.title, a_path).cmp(&(&b.title, b_path)));
        let mut seen = repeats::Seen::default();
        let mut holes: BTreeMap<&String, Vec<_>> = BTreeMap::new();
        for (one, path, body) in moves {
            holes.entry(path).or_default().extend(one.repeats(body, &mut seen));
        }
        let mut has_changed = false;
        for (path, mut document) in archives {
            if let Some(holes) = holes.remove(path).filter(|holes| !holes.is_empty()) {
                document.set_body(&repeats::without(document.body(), holes));
                tx.put(path, &mut document)?;
                has_changed = true;
            }
        }
        Ok(has_changed)
    })
}
