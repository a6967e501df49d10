//! An answer that is kept until one of the few files that it rests on changes.
//!
//! A hook runs after every tool call of every agent, and nearly always has nothing to say. With a
//! cached answer it finds that out from some `stat` calls, however large the tree.

use std::{cmp::Reverse, time::SystemTime};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::store::{Stat, Store};

const FOLDER: &str = "cache";
/// After this long an answer is worked out again, which catches what its sources cannot show.
const LIFE_MILLIS: i64 = 30_000;

/// The state of the files that an answer rests on. Take it before reading them: a change during
/// the read then makes the answer stale, instead of being missed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sources {
    /// By the store's clock, in milliseconds since 1970.
    taken_at: i64,
    files: Vec<(String, Option<Stat>)>,
    /// By the clock that stamps files. It is `None` once the sources have been found conclusive.
    #[serde(skip)]
    started: Option<SystemTime>,
}

impl Sources {
    pub fn new(store: &Store) -> Self {
        let taken_at = store.now().timestamp_millis();
        Self { taken_at, files: Vec::new(), started: Some(SystemTime::now()) }
    }

    pub fn add_file(&mut self, store: &Store, path: &str) {
        self.files.push((path.to_owned(), store.stat(path)));
    }

    /// A folder shows new, renamed and removed files, but not a write in place. So the files most
    /// likely to get one, the `newest`, are watched themselves.
    pub fn add_folder(&mut self, store: &Store, folder: &str, newest: usize) {
        self.add_file(store, folder);
        let all = || store.walk_folder(folder).unwrap_or_default();
        let mut files = store.shortlisted(folder).unwrap_or_else(all);
        files.sort_unstable_by_key(|(_, stat)| Reverse(stat.modified()));
        self.files.extend(files.into_iter().take(newest).map(|(path, stat)| (path, Some(stat))));
    }

    /// A file changed in this very tick of the clock could change again and look the same.
    fn are_conclusive(&self) -> bool {
        let Some(started) = self.started else { return true };
        self.files.iter().filter_map(|(_, stat)| *stat).all(|stat| stat.is_settled(started))
    }

    fn are_unchanged(&self, store: &Store) -> bool {
        let age = store.now().timestamp_millis() - self.taken_at;
        (0..LIFE_MILLIS).contains(&age)
            && self.files.iter().all(|(path, stat)| store.stat(path) == *stat)
    }
}

/// An answer, and the files that it rests on.
#[derive(Serialize, Deserialize)]
pub(crate) struct Cached<T> {
    pub sources: Sources,
    pub answer: T,
}

impl<T: Serialize + DeserializeOwned> Cached<T> {
    /// The answer kept under `name`, if it still holds.
    pub fn load(store: &Store, name: &str) -> Option<Self> {
        let cached: Self = store.here().read_json(&format!("{FOLDER}/{name}"))?;
        cached.sources.are_unchanged(store).then_some(cached)
    }

    /// Keeps the answer. The caller holds the lock, so that a [`forget`] cannot come between its
    /// reads and this. A failure only costs time, since the answer is then worked out again.
    pub fn save(&self, store: &Store, name: &str) {
        let is_saved = self.sources.are_conclusive()
            && store.here().write_json(&format!("{FOLDER}/{name}"), self).is_ok();
        if !is_saved {
            forget(store, name);
        }
    }
}

/// Drops the answer kept under `name`.
pub(crate) fn forget(store: &Store, name: &str) {
    let _ = store.here().remove(&format!("{FOLDER}/{name}"));
}
