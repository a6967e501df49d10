//! Sync's view of the store: listing, reading and replacing files in batches.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{
    Digest,
    replica::Write,
    spelling::{self, Spelling},
};
use crate::{
    model::{Code, Error, Result, Warning, check_path},
    ops::Context,
    store::{Local, Stat, Tx},
};

/// Who history says made the writes.
const AUTHOR: &str = "sync";

pub(super) struct Listed {
    pub path: String,
    pub modified: SystemTime,
    pub may_have_changed: bool,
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
    is_loose: bool,
    /// How each file looked when it was last read, if any later edit is sure to look different.
    stats: HashMap<String, Stat>,
}

impl Disk {
    pub fn new(context: Context) -> Self {
        Self { is_loose: spelling::is_loose(context.store()), context, stats: HashMap::new() }
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn root(&self) -> &Path {
        self.context.store().root()
    }

    pub fn warnings(&self) -> Vec<Warning> {
        self.context.store().take_warnings()
    }

    pub fn list(&self) -> Result<Vec<Listed>> {
        let files = self.context.store().walk()?.into_iter().map(|(path, stat)| Listed {
            may_have_changed: self.stats.get(&path) != Some(&stat),
            modified: stat.modified(),
            path,
        });
        Ok(files.collect())
    }

    /// Reads the first of `paths`, stopping after about `bytes`.
    pub fn read(
        &mut self,
        mut paths: Vec<String>,
        bytes: u64,
    ) -> Vec<(String, Result<Option<Vec<u8>>>)> {
        let (store, now) = (self.context.store(), SystemTime::now());
        let (mut stats, mut size) = (Vec::new(), 0);
        while let Some(path) = paths.get(stats.len()).filter(|_| size < bytes) {
            let stat = store.stat(path);
            size += stat.map_or(0, |stat| stat.size);
            stats.push(stat);
        }
        paths.truncate(stats.len());
        // Read under a name that it does not have, a file would be sent as two.
        let mut spelling = Spelling::new(store);
        let (mut absent, mut listed) = (Vec::new(), Vec::new());
        for (path, stat) in paths.into_iter().zip(stats) {
            match self.is_loose && spelling.twin(&path).is_some() {
                true => absent.push((path, Ok(None))),
                false => listed.push((path, stat)),
            }
        }
        for (path, _) in &absent {
            self.stats.remove(path);
        }
        let (paths, stats): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
        let texts = store.read_many(&paths, |_, content| content.bytes);
        let files = paths.into_iter().zip(stats).zip(texts).map(|((path, stat), text)| {
            match stat.filter(|stat| text.is_ok() && stat.is_settled(now)) {
                Some(stat) => self.stats.insert(path.clone(), stat),
                None => self.stats.remove(&path),
            };
            let text = match text {
                Ok(Some(text)) => check_path(&path).map(|()| Some(text)),
                Err(fault) if !self.is_folder(&path) => Err(Error::new(Code::Io, fault.cause)),
                _ => Ok(None),
            };
            (path, text)
        });
        files.chain(absent).collect()
    }

    fn is_folder(&self, path: &str) -> bool {
        self.root().join(path).symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    }

    /// Takes out the writes that would land on a file or folder of another spelling, and names that.
    pub fn misspelled(&self, writes: &mut Vec<Write>) -> Vec<(String, String)> {
        let (mut spelling, mut twins) = (Spelling::new(self.context.store()), Vec::new());
        if self.is_loose {
            writes.retain(|Write { path, text, .. }| {
                let twin = if text.is_some() { spelling.plan(path) } else { spelling.twin(path) };
                twin.map(|twin| twins.push((path.clone(), twin))).is_none()
            });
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
            writes.chunks(writes.len().div_ceil(2)).flat_map(|half| self.replace(half)).collect()
        })
    }
}

fn stage(tx: &mut Tx, write: &Write) -> Result<Outcome> {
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
