//! The only code that touches `.shared/`: the lock, atomic writes, history and the index.
//!
//! Paths here are relative to the tree and use `/` on every platform.

mod announced;
mod atomic;
pub(crate) mod blobs;
mod clean;
mod evidence;
mod extract;
mod find;
pub(crate) mod git;
pub(crate) mod history;
mod index;
mod list;
mod local;
mod lock;
mod names;
mod oversize;
mod parallel;
pub(crate) mod pruned;
mod publish;
mod read;
pub(crate) mod root;
mod stale;
mod survey;
mod tx;
mod unfinished;
mod unwritable;
mod walk;
mod watch;

use std::{
    collections::HashSet,
    fs, io,
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::ThreadId,
};

pub(crate) use atomic::{Durability, Staged, replace_file, replace_with, set_line};
use chrono::{DateTime, Utc};
pub(crate) use find::Open;
pub(crate) use list::Listing;
pub(crate) use local::Local;
pub(crate) use parallel::in_parallel;
pub(crate) use tx::Tx;
#[cfg(feature = "cli")]
pub(crate) use unfinished::has_lost_its_end;
pub(crate) use watch::{Change, PRESENCE, Watcher};

pub(crate) use crate::platform::Stat;
use crate::{
    model::{Error, Result, Warning},
    platform::linked,
};

/// Where the time comes from, so that tests and demonstrations can set it.
pub(crate) type Clock = Arc<dyn Fn() -> DateTime<Utc> + Send + Sync>;

/// One tree on disk.
pub(crate) struct Store {
    root: PathBuf,
    clock: Clock,
    warnings: Mutex<Vec<Warning>>,
    /// The thread that holds the tree's lock through this store, which may take it again.
    holder: Mutex<Option<ThreadId>>,
    /// `None` unless failed writes to `.local/` are to be kept in memory.
    unsaved: Mutex<Option<unwritable::Unsaved>>,
}

impl Store {
    /// `root` must be absolute. Nothing is read yet.
    pub fn new(root: PathBuf) -> Self {
        Self::with_clock(root, Arc::new(Utc::now))
    }

    pub fn with_clock(root: PathBuf, clock: Clock) -> Self {
        Self {
            root,
            clock,
            warnings: Mutex::default(),
            holder: Mutex::default(),
            unsaved: Mutex::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn now(&self) -> DateTime<Utc> {
        (self.clock)()
    }

    pub fn warn(&self, warning: Warning) {
        guard(&self.warnings).push(warning);
    }

    /// The warnings since the last call, each once.
    pub fn take_warnings(&self) -> Vec<Warning> {
        let mut warnings = std::mem::take(&mut *guard(&self.warnings));
        let mut seen = HashSet::new();
        warnings.retain(|warning| seen.insert(warning.clone()));
        warnings
    }

    /// The place of `path` on disk, unless it or a linked folder on the way leads out of the tree.
    fn locate(&self, path: &str) -> io::Result<PathBuf> {
        let mut place = self.root.clone();
        for (depth, part) in Path::new(path).components().enumerate() {
            let Component::Normal(name) = part else {
                return Err(io::Error::other("the path leads out of the tree"));
            };
            if depth > 0 && place.is_symlink() {
                return Err(linked());
            }
            place.push(name);
        }
        Ok(place)
    }

    /// As [`Store::locate`], for a folder, which must not be a link itself.
    fn locate_folder(&self, folder: &str) -> io::Result<PathBuf> {
        let place = self.locate(folder)?;
        if !folder.is_empty() && place.is_symlink() { Err(linked()) } else { Ok(place) }
    }

    /// The size and times of a file or folder, if it is there.
    pub fn stat(&self, path: &str) -> Option<Stat> {
        fs::symlink_metadata(self.locate(path).ok()?).ok().map(|metadata| Stat::of(&metadata))
    }

    /// Makes a folder of the tree and those above it, durably. `""` is the tree itself.
    pub fn make_folder(&self, folder: &str) -> Result<()> {
        let made = self.locate_folder(folder).and_then(|place| atomic::make_folders(&place));
        made.map_err(|error| {
            Error::io(format!("create {}", self.root.join(folder).display()), &error)
        })
    }
}

/// What these mutexes hold stays valid even if a thread died with one.
fn guard<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn digest(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

/// Splits a path into its folder and name.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
