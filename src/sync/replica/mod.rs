//! The replica: every version of every file, and which of them the disk holds. It does no I/O.
//!
//! Its owner tells it of edits ([`Replica::record`]) and of other devices' changes
//! ([`Replica::receive`]), carries out its [`Replica::plan`], and stores its [`Replica::unsaved`] records.

mod delta;
mod document;
#[cfg(test)]
mod simulation;
mod slabs;
mod stored;
#[cfg(test)]
mod tests;
mod version;
mod view;

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use self::{
    document::Put,
    stored::{Parts, Stored},
    version::{Kind, TextCache, Version, VersionId, Versions},
    view::View,
};
use super::{Actor, Blob, Change, Clock, Digest, encode};
use crate::{
    format::collision,
    model::{self, Result, Warning},
};

pub(super) const MANIFEST: &str = crate::model::Manifest::PATH;
/// A change is closed at about this size, so that a large tree travels in pieces.
const CHANGE_BYTES: usize = 1 << 20;

/// What was found on disk at a path.
pub(super) struct Edit {
    pub path: String,
    /// `None` if the file is gone.
    pub text: Option<Vec<u8>>,
    pub is_template: bool,
}

/// What the disk should hold at a path, provided it still holds `expected`.
pub(super) struct Write {
    pub path: String,
    pub expected: Option<Digest>,
    /// `None` to delete the file.
    pub text: Option<Vec<u8>>,
    tips: Vec<VersionId>,
}

/// What a file on disk was last known to hold, and the versions that this came from.
/// An edit descends from these, not from versions that have arrived since.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct OnDisk {
    tips: Vec<VersionId>,
    digest: Option<Digest>,
}

/// One step of the replica's stored form.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Record {
    Snapshot {
        document: Blob,
        clock: Clock,
    },
    Changes(Vec<Change>),
    /// One that names no file says that the disk has every version so far, so that a restart need
    /// not load the document to find that out. Earlier releases pass over it.
    OnDisk(Vec<(String, OnDisk)>),
}

pub(super) struct Replica {
    document: Stored,
    cache: TextCache,
    on_disk: HashMap<String, OnDisk>,
    /// Paths whose tips may have moved on from what the disk holds.
    behind: BTreeSet<String>,
    /// Paths that a plan has taken from those, and that are not on disk yet.
    planned: HashSet<String>,
    /// Whether the disk may have caught up without the stored records saying so.
    may_have_caught_up: bool,
    unsaved: Vec<Record>,
    made: Vec<Change>,
    refused: Vec<Warning>,
}

impl Replica {
    /// `actor` must be new each time: a restored backup would otherwise reuse sequence numbers.
    pub fn load(records: impl IntoIterator<Item = Record>, actor: Actor) -> Result<Self> {
        let mut parts = Parts::default();
        let mut on_disk = HashMap::new();
        let mut is_all_on_disk = false;
        for record in records {
            is_all_on_disk = matches!(&record, Record::OnDisk(files) if files.is_empty());
            match record {
                Record::Snapshot { document, clock } => parts.snapshot = Some((document, clock)),
                Record::Changes(changes) => parts.changes.extend(changes),
                Record::OnDisk(files) => on_disk.extend(files),
            }
        }
        let mut replica = Self {
            document: Stored::new(parts, actor),
            cache: TextCache::default(),
            on_disk,
            behind: BTreeSet::new(),
            planned: HashSet::new(),
            may_have_caught_up: !is_all_on_disk,
            unsaved: Vec::new(),
            made: Vec::new(),
            refused: Vec::new(),
        };
        if !is_all_on_disk {
            let document = replica.document.get()?;
            let is_behind = |path: &String| {
                replica.on_disk.get(path).is_none_or(|file| file.tips != document.tips(path))
            };
            replica.behind = document.paths().filter(is_behind).collect();
        }
        Ok(replica)
    }

    /// The record that says so, if the disk has every version.
    fn all_on_disk(&self) -> Option<Record> {
        (self.behind.is_empty() && self.planned.is_empty()).then(|| Record::OnDisk(Vec::new()))
    }

    /// The whole replica, in place of every record before.
    pub fn snapshot(&self) -> Result<Vec<Record>> {
        let document = Blob(self.document.get()?.save());
        let mut records = vec![Record::Snapshot { document, clock: self.clock().clone() }];
        if !self.on_disk.is_empty() {
            let files = self.on_disk.iter().map(|(path, file)| (path.clone(), file.clone()));
            records.push(Record::OnDisk(files.collect()));
        }
        records.extend(self.all_on_disk());
        Ok(records)
    }

    /// The records made since the last call. They must be stored before a plan is carried out.
    pub fn unsaved(&mut self) -> Vec<Record> {
        let mut records = std::mem::take(&mut self.unsaved);
        if std::mem::take(&mut self.may_have_caught_up) || !records.is_empty() {
            records.extend(self.all_on_disk());
        }
        records
    }

    /// The changes that this device has made since the last call.
    pub fn made(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.made)
    }

    /// The paths from other devices that were passed over since the last call.
    pub fn refused(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.refused)
    }

    pub fn clock(&self) -> &Clock {
        self.document.clock()
    }

    pub fn changes_beyond(&self, theirs: &Clock) -> Result<Vec<Change>> {
        if self.clock().lead(theirs) == 0 {
            return Ok(Vec::new());
        }
        Ok(self.document.get()?.changes_beyond(theirs))
    }

    /// The digest of what the file was last known to hold, if it was there.
    pub fn digest(&self, path: &str) -> Option<Digest> {
        self.on_disk.get(path)?.digest
    }

    /// What the file was last known to hold, if it was there.
    pub fn text(&mut self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(file) = self.on_disk.get(path).filter(|file| file.digest.is_some()) else {
            return Ok(None);
        };
        let tips = file.tips.clone();
        Ok(self.view(&tips)?.map(|view| view.text.to_vec()))
    }

    /// The files last known to be on disk.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.on_disk.iter().filter(|(_, file)| file.digest.is_some()).map(|(path, _)| path.as_str())
    }

    /// How many paths wait for [`Self::plan`].
    pub fn backlog(&self) -> usize {
        self.behind.len()
    }

    /// Takes in other devices' changes. Answers `false`, and takes none, if earlier ones are missing.
    pub fn receive(&mut self, mut changes: Vec<Change>) -> Result<bool> {
        changes.retain(|change| change.mark.seq > self.clock().seq(&change.actor));
        if changes.is_empty() {
            return Ok(true);
        }
        let applied = self.document.change(|document| document.apply(&changes))?;
        let Some(paths) = applied else { return Ok(false) };
        self.behind.extend(paths);
        self.unsaved.push(Record::Changes(changes));
        Ok(true)
    }

    /// Turns what differs from the last known state of the disk into changes. Each path may come once.
    pub fn record(&mut self, edits: impl IntoIterator<Item = Edit>) -> Result<()> {
        let mut puts = Vec::new();
        let mut files = Vec::new();
        let mut bytes = 0;
        for edit in edits {
            let digest = edit.text.as_deref().map(Digest::of);
            if digest == self.digest(&edit.path) {
                continue;
            }
            let mut tips = self.tips(&edit.path)?;
            let parents = self.on_disk.get(&edit.path).map(|file| file.tips.clone());
            let parents = parents.unwrap_or_default();
            // A crash can come between writing a file and noting it; that is no edit.
            if tips != parents && self.view(&tips)?.is_some_and(|view| digest_of(&view) == digest) {
                files.push((edit.path, OnDisk { tips, digest }));
                continue;
            }
            let version = encode(&self.version(&edit, &parents)?);
            let id = Digest::of(&version);
            tips.retain(|tip| !parents.contains(tip) && *tip != id);
            if !tips.is_empty() {
                self.behind.insert(edit.path.clone());
            }
            tips.push(id);
            bytes += version.len() + edit.path.len();
            files.push((edit.path.clone(), OnDisk { tips: vec![id], digest }));
            puts.push(Put { path: edit.path, tips, version });
            if bytes >= CHANGE_BYTES {
                self.commit(std::mem::take(&mut puts))?;
                bytes = 0;
            }
        }
        self.commit(puts)?;
        self.note(files);
        Ok(())
    }

    fn version(&mut self, edit: &Edit, parents: &[VersionId]) -> Result<Version> {
        let seen = self.view(parents)?;
        let mut versions = self.versions()?;
        let successor = seen.and_then(|seen| match &edit.text {
            Some(text) => versions.after(parents, &seen.text, text, Kind::Saved),
            None => versions.after(parents, &seen.text, &seen.text, Kind::Deleted),
        });
        Ok(successor.unwrap_or_else(|| match &edit.text {
            Some(text) if edit.is_template => Version::first(text, Kind::Yielding),
            Some(text) => Version::first(text, Kind::Saved),
            None => Version::first(&[], Kind::Deleted),
        }))
    }

    /// The next writes, of about `files` files or `bytes` bytes, that bring the disk up to date.
    /// Each is to be answered with [`Self::written`] or, sooner or later, [`Self::retry`].
    pub fn plan(&mut self, files: usize, mut bytes: usize) -> Result<Vec<Write>> {
        let mut writes = Vec::new();
        let mut unchanged = Vec::new();
        while writes.len() < files && bytes > 0 {
            let Some(path) = self.behind.pop_first() else { break };
            let tips = self.tips(&path)?;
            if self.on_disk.get(&path).is_some_and(|file| file.tips == tips) {
                self.planned.remove(&path);
                self.may_have_caught_up = true;
                continue;
            }
            self.planned.insert(path.clone());
            if model::check_path(&path).is_err() || !model::is_document(&path) {
                let message =
                    format!("another device sent the path {path:?}, which is not allowed");
                self.refused.push(Warning::new(message));
                continue;
            }
            let Some(view) = self.view(&tips)? else {
                self.refused.push(Warning::about(&path, "another device sent a malformed version"));
                continue;
            };
            self.report(&path, &view)?;
            let expected = self.digest(&path);
            let digest = digest_of(&view);
            if expected == digest {
                self.planned.remove(&path);
                unchanged.push((path, OnDisk { tips, digest }));
            } else {
                bytes = bytes.saturating_sub(view.text.len());
                let text = (!view.is_deleted).then(|| view.text.to_vec());
                writes.push(Write { path, expected, text, tips });
            }
        }
        self.note(unchanged);
        Ok(writes)
    }

    pub fn written(&mut self, writes: impl IntoIterator<Item = Write>) {
        let files = writes.into_iter().map(|write| {
            self.planned.remove(&write.path);
            let digest = write.text.as_deref().map(Digest::of);
            (write.path, OnDisk { tips: write.tips, digest })
        });
        let files = files.collect();
        self.note(files);
    }

    pub fn retry(&mut self, path: String) {
        self.behind.insert(path);
    }

    /// Treats the files as never written, so that they are written again rather than taken as deleted.
    pub fn forget(&mut self, paths: Vec<String>) {
        self.behind.extend(paths.iter().cloned());
        let nothing = OnDisk { tips: Vec::new(), digest: None };
        self.note(paths.into_iter().map(|path| (path, nothing.clone())).collect());
    }

    /// Adds the conflict record and mail for each collision, unless some device already has.
    /// They are replicated, because a device that arrives after the next edit never sees the collision.
    fn report(&mut self, path: &str, view: &View) -> Result<()> {
        for merged in &view.collisions {
            let manifest = self.view(&self.tips(MANIFEST)?)?.map(|view| view.text);
            let mut puts = Vec::new();
            for (path, text) in collision::records(path, merged, manifest.as_deref(), None) {
                if self.tips(&path)?.is_empty() {
                    let version = encode(&Version::first(&text, Kind::Yielding));
                    self.behind.insert(path.clone());
                    puts.push(Put { path, tips: vec![Digest::of(&version)], version });
                }
            }
            self.commit(puts)?;
        }
        Ok(())
    }

    fn commit(&mut self, puts: Vec<Put>) -> Result<()> {
        if !puts.is_empty()
            && let Some(change) = self.document.change(|document| document.commit(puts))?
        {
            self.unsaved.push(Record::Changes(vec![change.clone()]));
            self.made.push(change);
        }
        Ok(())
    }

    fn note(&mut self, files: Vec<(String, OnDisk)>) {
        if !files.is_empty() {
            self.on_disk.extend(files.iter().cloned());
            self.unsaved.push(Record::OnDisk(files));
        }
    }

    fn tips(&self, path: &str) -> Result<Vec<VersionId>> {
        Ok(self.document.get()?.tips(path))
    }

    fn versions(&mut self) -> Result<Versions<'_>> {
        Ok(Versions { document: self.document.get()?, cache: &mut self.cache })
    }

    /// `None` if there are no tips, or a peer sent something malformed.
    fn view(&mut self, tips: &[VersionId]) -> Result<Option<View>> {
        Ok(view::view(&mut self.versions()?, tips))
    }
}

fn digest_of(view: &View) -> Option<Digest> {
    (!view.is_deleted).then(|| Digest::of(&view.text))
}
