//! A note that a session's hook found nothing, good until one of a few files changes.
//!
//! It lets the next hook answer from some stats, however large the tree.

use std::{cmp::Reverse, time::SystemTime};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    ops::ToolSession,
    store::{Stat, Store},
};

/// After this long everything is looked at again, which also shows that the session is alive.
const LIFE_MILLIS: i64 = 30_000;

/// What a pass vouches for.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    News,
    Edits,
}

/// The state of the files that an answer rests on. Take it before reading them.
#[derive(Serialize, Deserialize)]
pub(super) struct Evidence {
    taken: i64,
    files: Vec<(String, Option<Stat>)>,
    #[serde(skip)]
    started: Option<SystemTime>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Pass<T> {
    pub evidence: Evidence,
    pub facts: T,
}

fn file_of(session: &ToolSession, kind: Kind) -> String {
    let id = xxhash_rust::xxh3::xxh3_64(session.id.as_deref().unwrap_or_default().as_bytes());
    format!("passes/{}-{id:016x}-{}", session.tool, kind as u8)
}

impl Evidence {
    pub fn new(store: &Store) -> Self {
        let taken = store.now().timestamp_millis();
        Self { taken, files: Vec::new(), started: Some(SystemTime::now()) }
    }

    pub fn file(&mut self, store: &Store, path: &str) {
        self.files.push((path.to_owned(), store.stat(path)));
    }

    /// A folder shows new, renamed and removed files, but not a write in place. So the files most
    /// likely to get one, the `newest`, are watched themselves.
    pub fn folder(&mut self, store: &Store, folder: &str, newest: usize) {
        self.file(store, folder);
        let mut files = store.walk_folder(folder).unwrap_or_default();
        files.sort_unstable_by_key(|(_, stat)| Reverse(stat.modified()));
        self.files.extend(files.into_iter().take(newest).map(|(path, stat)| (path, Some(stat))));
    }

    /// A file changed in this very tick of the clock could change again and look the same.
    fn is_conclusive(&self) -> bool {
        let mut stats = self.files.iter().filter_map(|(_, stat)| *stat);
        self.started.is_none_or(|started| stats.all(|stat| stat.is_settled(started)))
    }

    fn still_holds(&self, store: &Store) -> bool {
        (0..LIFE_MILLIS).contains(&(store.now().timestamp_millis() - self.taken))
            && self.files.iter().all(|(path, stat)| store.stat(path) == *stat)
    }
}

impl<T: Serialize + DeserializeOwned> Pass<T> {
    pub fn valid(store: &Store, session: &ToolSession, kind: Kind) -> Option<Self> {
        let pass: Self = store.here().read_json(&file_of(session, kind))?;
        pass.evidence.still_holds(store).then_some(pass)
    }

    /// The caller holds the lock, so that a new binding cannot come between its look and this.
    pub fn grant(&self, store: &Store, session: &ToolSession, kind: Kind) {
        let (here, file) = (store.here(), file_of(session, kind));
        let _ = match self.evidence.is_conclusive() {
            true => here.write_json(&file, self),
            false => here.remove(&file),
        };
    }
}

pub(crate) fn revoke(store: &Store, session: &ToolSession) {
    for kind in [Kind::News, Kind::Edits] {
        let _ = store.here().remove(&file_of(session, kind));
    }
}
