//! Sync's view of the store: listing, reading and replacing files in batches.

use std::{
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use super::{
    Digest,
    replica::Write,
    sightings::{Sighting, Sightings},
    spelling::{self, Spelling},
};
use crate::{
    model::{Code, Error, Result, Warning, check_path},
    ops::Context,
    store::{Local, Stat, Store, Tx},
};

/// Who history says made the writes.
pub(super) const AUTHOR: &str = "sync";

/// What was found at a path.
pub(super) enum Found {
    Text(Vec<u8>),
    Absent,
    /// Another program is still writing the file.
    Unfinished,
    Unreadable(String),
}

#[derive(Clone)]
pub(super) enum Outcome {
    Written,
    /// The file no longer holds what was expected, and was left alone.
    Changed,
    Failed(Error),
}

pub(super) struct Disk {
    context: Context,
    /// Whether the disk takes several spellings for one name.
    is_loose: bool,
    sightings: Sightings,
}

impl Disk {
    pub fn new(context: Context) -> Self {
        let store = context.store();
        Self { is_loose: spelling::is_loose(store), sightings: Sightings::load(store), context }
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn store(&self) -> &Store {
        self.context.store()
    }

    pub fn root(&self) -> &Path {
        self.context.store().root()
    }

    pub fn warnings(&self) -> Vec<Warning> {
        self.context.store().take_warnings()
    }

    /// Those files of the whole `listing` that may not hold the text which is `expected` of them.
    pub fn changed(
        &mut self,
        listing: Vec<(String, Stat)>,
        expected: impl Fn(&str) -> Option<Digest>,
    ) -> Vec<(String, Stat)> {
        let mut changed = Vec::new();
        let mut current = Vec::new();
        for (path, stat) in listing {
            match expected(&path).map(|text| Sighting::of(&path, stat, text)) {
                Some(sighting) if self.sightings.has(sighting) => current.push(sighting),
                _ => changed.push((path, stat)),
            }
        }
        self.sightings.keep_only(current);
        changed
    }

    /// Spares the next process the reading of the files that this one has read.
    pub fn save_sightings(&mut self) {
        self.sightings.save(self.context.store());
    }

    /// Reads the first of `paths`, stopping after about `most_bytes`.
    pub fn read(&mut self, paths: Vec<String>, most_bytes: u64) -> Vec<(String, Found)> {
        let store = self.context.store();
        let started = SystemTime::now();
        let mut spelling = Spelling::new(store);
        let mut files = Vec::new();
        let mut to_read = Vec::new();
        let mut stats = Vec::new();
        let mut bytes = 0;
        for path in paths {
            if bytes >= most_bytes {
                break;
            }
            // Read under a name that it does not have, a file would be sent as two.
            if self.is_loose && spelling.twin(&path).is_some() {
                files.push((path, Found::Absent));
                continue;
            }
            let stat = store.stat(&path);
            bytes += stat.map_or(0, |stat| stat.size);
            stats.push(stat);
            to_read.push(path);
        }
        // Other files must keep moving, so a slow writer is not waited for here.
        let texts = store.read_many_within(Duration::ZERO, &to_read, |path, content| {
            match check_path(path) {
                Err(error) => Found::Unreadable(error.message),
                Ok(()) if content.is_unfinished => Found::Unfinished,
                Ok(()) => Found::Text(content.bytes),
            }
        });
        for ((path, stat), text) in to_read.into_iter().zip(stats).zip(texts) {
            let found = match text {
                Ok(Some(found)) => found,
                Err(fault) if !self.is_folder(&path) => Found::Unreadable(fault.cause),
                _ => Found::Absent,
            };
            if let (Found::Text(text), Some(stat)) = (&found, stat)
                && stat.is_settled(started)
            {
                self.sightings.add(Sighting::of(&path, stat, Digest::of(text)));
            }
            files.push((path, found));
        }
        files
    }

    fn is_folder(&self, path: &str) -> bool {
        self.root().join(path).symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    }

    /// Takes out the writes that would land on a file or folder of another spelling, and names that.
    pub fn misspelled(&self, writes: &mut Vec<Write>) -> Vec<(String, String)> {
        let mut twins = Vec::new();
        if !self.is_loose {
            return twins;
        }
        let mut spelling = Spelling::new(self.context.store());
        for write in std::mem::take(writes) {
            let twin = match write.text {
                Some(_) => spelling.plan(&write.path),
                None => spelling.twin(&write.path),
            };
            match twin {
                Some(twin) => twins.push((write.path, twin)),
                None => writes.push(write),
            }
        }
        twins
    }

    /// Carries out `writes`. One that fails does not hold up the others.
    pub fn replace(&self, writes: &[Write]) -> Vec<Outcome> {
        if writes.is_empty() {
            return Vec::new();
        }
        let all = |tx: &mut Tx| writes.iter().map(|write| stage(tx, write)).collect();
        self.context.store().write(AUTHOR, all).unwrap_or_else(|error| {
            if writes.len() == 1 || error.code == Code::Busy {
                return vec![Outcome::Failed(error); writes.len()];
            }
            // Halving finds the file at fault in a few transactions.
            writes.chunks(writes.len().div_ceil(2)).flat_map(|half| self.replace(half)).collect()
        })
    }
}

fn stage(tx: &mut Tx, write: &Write) -> Result<Outcome> {
    if tx.store().is_open_for_writing(&write.path) {
        return Ok(Outcome::Changed);
    }
    let found = tx.read_bytes(&write.path)?;
    if found != write.text {
        if found.as_deref().map(Digest::of) != write.expected {
            return Ok(Outcome::Changed);
        }
        match &write.text {
            Some(text) => tx.put_bytes(&write.path, text.clone())?,
            None => tx.remove(&write.path)?,
        }
    }
    Ok(Outcome::Written)
}

/// The folder of the replica, which a copy of the tree keeps and carries on from.
pub(super) fn replica_folder(context: &Context) -> Result<PathBuf> {
    folder_in(&context.store().local(), "replica")
}

/// A folder for this device alone, which a copy of the tree does not inherit.
pub(crate) fn own_folder(context: &Context, name: &str) -> Result<PathBuf> {
    folder_in(&context.store().here(), name)
}

fn folder_in(local: &Local, name: &str) -> Result<PathBuf> {
    let lock = local.path(&format!("{name}/lock"));
    let mut folder =
        lock.map_err(|error| Error::io(format_args!("make .local/ for {name}"), &error))?;
    folder.pop();
    Ok(folder)
}
