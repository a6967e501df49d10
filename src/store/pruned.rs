//! Reading the documents that `collab prune` has moved into the archive.
//!
//! Those of `tasks/` are in the files of `archive/tasks/`, and so on. Such a file is written once
//! and never changed, so two devices have nothing to merge. A document keeps its path, and **a file
//! at that path outranks it**. So writing a pruned document brings it back, and so does an edit that
//! a peer made meanwhile; and after a crash it may be in both places without harm.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Open, Store, join, split};
use crate::{
    format::{
        document::Document,
        fields::{Packed, pack, put_bytes, put_number},
        pruned,
    },
    model::{
        ArchiveFile, Entity, Fault, Fields, Handoff, HasFields, Kind, Message, Result, Review,
        Task, Time,
    },
};

const PURPOSE: &str = "pruned";

/// One document in the archive.
pub(crate) struct Pruned<T> {
    pub item: T,
    /// Where it was.
    pub path: String,
    /// The file that holds it.
    pub holder: String,
    /// When a command last changed it, in milliseconds since 1970, if it says.
    changed: usize,
}

/// The folder of the files that hold what was pruned from `folder`.
pub(crate) fn holders_of(folder: &str) -> String {
    join(ArchiveFile::FOLDER, folder)
}

/// Whether the file at `path` is in one of the folders that [`holders_of`] gives.
pub(crate) fn is_holder(path: &str) -> bool {
    let within = path.strip_prefix(ArchiveFile::FOLDER).and_then(|rest| rest.strip_prefix('/'));
    let folder = within.and_then(|rest| Some(rest.split_once('/')?.0));
    matches!(folder, Some(Task::FOLDER | Message::FOLDER | Handoff::FOLDER | Review::FOLDER))
}

/// The entries of the file at `path`, which may hold only documents of its own folder.
pub(crate) fn entries_of<'a>(
    path: &str,
    holder: &'a Document,
) -> Result<Vec<pruned::Entry<'a>>, Fault> {
    let entries = pruned::entries(holder)?;
    let is_stray = |entry: &&pruned::Entry| {
        holders_of(split(entry.path).0) != split(path).0 || Kind::of(entry.path).is_none()
    };
    match entries.iter().find(is_stray) {
        Some(stray) => Err(Fault::new(stray.line, format!("{} does not belong here", stray.path))),
        None => Ok(entries),
    }
}

/// What the index keeps of a holding file: the line and cause of its fault, or else 0 and its rows.
fn extract(path: &str, holder: &Document) -> Vec<u8> {
    let rows = || {
        let mut out = vec![0];
        for entry in entries_of(path, holder)? {
            let in_holder = |fault: Fault| Fault::new(entry.line + fault.line - 1, fault.cause);
            let document = Document::parse(entry.text.as_bytes()).map_err(in_holder)?;
            let fields = document.fields_at(entry.path);
            let id = Kind::of(entry.path).map(|kind| (kind.read)(&fields)).transpose();
            let changed = fields.get_or_warn::<Time>(Task::LAST_UPDATED_AT);
            let changed = changed.and_then(|time| time.instant()).map(|at| at.timestamp_millis());
            put_bytes(&mut out, entry.path.as_bytes());
            put_bytes(&mut out, id.map_err(in_holder)?.flatten().unwrap_or_default().as_bytes());
            put_number(&mut out, changed.and_then(|at| at.try_into().ok()).unwrap_or(0));
            put_bytes(&mut out, &pack(&document));
        }
        Ok(out)
    };
    rows().unwrap_or_else(|fault: Fault| {
        let mut out = Vec::new();
        put_number(&mut out, fault.line.max(1));
        out.extend_from_slice(fault.cause.as_bytes());
        out
    })
}

impl Store {
    /// Whether anything was ever pruned from `folder`. It costs one `stat`.
    pub fn has_pruned(&self, folder: &str) -> bool {
        self.stat(&holders_of(folder)).is_some()
    }

    /// What was pruned from `folder` and is `wanted` by its id and path, in the order of paths.
    /// That includes what has come back since.
    pub fn pruned<E: Entity>(
        &self,
        folder: &str,
        wanted: impl Fn(&str, &str) -> bool + Sync,
    ) -> Vec<Pruned<E>> {
        if !self.has_pruned(folder) {
            return Vec::new();
        }
        let read = |holder: &str, packed: &[u8]| {
            let mut rows = Packed(packed);
            if let line @ 1.. = rows.number()? {
                self.warn(Fault::new(line, String::from_utf8_lossy(rows.0)).warning(holder));
                return None;
            }
            let mut found = Vec::new();
            while let Some(path) = rows.text() {
                let (id, changed, fields) = (rows.text()?, rows.number()?, rows.bytes()?);
                if wanted(id, path)
                    && let Ok(item) = E::read(&Fields::unpack(path, fields))
                {
                    found.push(Pruned { item, path: path.into(), holder: holder.into(), changed });
                }
            }
            Some(found)
        };
        let found = self.scan_texts(&holders_of(folder), PURPOSE, extract, read);
        let mut found: Vec<_> = found.into_iter().flatten().collect();
        // Of a document that was pruned twice, the copy that was changed last holds, and else the
        // one that was pruned last: a holder's name starts with its time.
        found.sort_by(|a, b| (&a.path, b.changed, &b.holder).cmp(&(&b.path, a.changed, &a.holder)));
        found.dedup_by(|later, first| later.path == first.path);
        found
    }

    /// Adds to `items`, which were listed from `folder`, those that are `wanted` and only in the archive.
    pub fn add_pruned<E: Entity>(
        &self,
        folder: &str,
        items: &mut Vec<E>,
        wanted: impl Fn(&str, &str) -> bool + Sync,
    ) {
        let pruned = self.pruned::<E>(folder, wanted);
        if pruned.is_empty() {
            return;
        }
        // A file that is broken, or was renamed, outranks its pruned copy too.
        let mut present: HashSet<_> =
            self.names(folder).iter().map(|name| join(folder, name)).collect();
        present.extend(items.iter().map(|item| item.id().to_lowercase()));
        let is_gone = |item: &E| {
            !present.contains(item.path()) && !present.contains(&item.id().to_lowercase())
        };
        items.extend(pruned.into_iter().map(|pruned| pruned.item).filter(is_gone));
    }

    /// The bytes that each of `wanted` had as a file. Each holding file is read once.
    pub fn pruned_bytes<T>(&self, wanted: &[Pruned<T>]) -> Result<HashMap<String, Vec<u8>>> {
        let holder_of: HashMap<_, _> =
            wanted.iter().map(|pruned| (pruned.path.as_str(), &pruned.holder)).collect();
        let holders: BTreeSet<_> = holder_of.values().collect();
        let mut bytes = HashMap::new();
        for path in holders {
            let Some(holder) = self.read(path)? else { continue };
            for entry in entries_of(path, &holder).map_err(|fault| fault.error(path))? {
                if holder_of.get(entry.path) == Some(path) {
                    bytes.insert(entry.path.to_owned(), entry.bytes());
                }
            }
        }
        Ok(bytes)
    }

    /// The entity that was pruned from `path`.
    pub fn open_pruned<E: Entity>(&self, path: &str) -> Result<Option<Open<E>>> {
        let pruned = self.pruned::<E>(split(path).0, |_, other| other == path);
        let document = super::read::parse(path, self.pruned_bytes(&pruned)?.remove(path))?;
        document.map(|document| Open::new(path, document)).transpose()
    }
}
