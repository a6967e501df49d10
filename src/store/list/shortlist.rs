//! The few files of a large folder that matter to its reader, such as the unread mail among a
//! year of read mail, so that finding them does not cost a `stat` of every file.
//!
//! A shortlist is made from a full list, and holds while the folder's own times stay the same. A
//! command that writes in the folder adds the file and the folder's new times. Any other program
//! that adds, replaces or removes a file changes those times too, and so ends the shortlist. Two
//! changes show only when it has grown too old: an edit in place of a file that is not on it, and
//! a file that is added in the same tick of the file system's clock as a command's.

use std::{cmp::Reverse, time::SystemTime};

use serde::{Deserialize, Serialize};

use crate::{
    model::{Entity, Result, is_markdown},
    store::{Stat, Store, digest, join, names::LARGE, split, survey::Files},
};

const LIFE_MILLIS: i64 = 120_000;
/// This many of the newest files are on it whatever they hold, as the likeliest to be edited in place.
const NEWEST: usize = 4;
/// Each write in the folder rewrites the shortlist, so a longer one is not kept.
const MOST_NAMES: usize = 1_000;

#[derive(Serialize, Deserialize)]
pub(in crate::store) struct Shortlist {
    folder: String,
    /// The size and times of the folder itself.
    stat: Stat,
    /// By the store's clock, in milliseconds since 1970.
    listed_at: i64,
    names: Vec<String>,
}

fn file_of(folder: &str) -> String {
    format!("shortlists/{:016x}", digest(folder.as_bytes()))
}

impl Shortlist {
    fn load(store: &Store, folder: &str) -> Option<Self> {
        store.local().read_json(&file_of(folder))
    }

    /// The folder's shortlist, if it has one that still holds.
    pub fn of(store: &Store, folder: &str) -> Option<Self> {
        Self::load(store, folder).filter(|shortlist| shortlist.holds(store))
    }

    fn holds(&self, store: &Store) -> bool {
        let age = store.now().timestamp_millis() - self.listed_at;
        (0..LIFE_MILLIS).contains(&age) && store.stat(&self.folder) == Some(self.stat)
    }

    /// Takes in a file that a command has just written or removed. The shortlist must have held
    /// just before that, under the same lock.
    pub fn note_written(mut self, store: &Store, path: &str) {
        let Some(stat) = store.stat(&self.folder) else { return };
        self.stat = stat;
        self.names.push(split(path).1.to_owned());
        self.save(store);
    }

    /// A failure only costs time: without a shortlist, the folder is listed.
    fn save(mut self, store: &Store) {
        self.names.sort_unstable();
        self.names.dedup();
        let file = file_of(&self.folder);
        if self.names.len() > MOST_NAMES || store.local().write_json(&file, &self).is_err() {
            let _ = store.local().remove(&file);
        }
    }

    /// Those of its files that are still there, sorted by name.
    fn files(self, store: &Store) -> Files {
        let with_stat = |name: String| {
            let stat = store.stat(&join(&self.folder, &name))?;
            Some((name, Some(stat)))
        };
        self.names.into_iter().filter_map(with_stat).collect()
    }
}

impl Store {
    /// The entities in `folder` that are `wanted`, which must be the same test for a folder each time.
    pub fn list_wanted<E: Entity>(&self, folder: &str, wanted: fn(&E) -> bool) -> Result<Vec<E>> {
        let started = SystemTime::now();
        let Some(shortlist) = Shortlist::of(self, folder) else {
            return self.make_shortlist(folder, wanted);
        };
        let mut files = shortlist.files(self);
        files.retain(|(name, _)| is_markdown(name) && E::is_named(name));
        let listing = self.scan_files::<E>(folder, &file_of(folder), &files, started);
        Ok(self.report(listing).into_iter().filter(wanted).collect())
    }

    /// Renews a shortlist that no longer holds. Whoever is about to call [`Store::list_wanted`] under
    /// the lock calls this before taking it, so that nobody waits while a large folder is listed.
    pub fn renew_shortlist<E: Entity>(&self, folder: &str, wanted: fn(&E) -> bool) -> Result<()> {
        let has_ended = Shortlist::load(self, folder).is_some_and(|old| !old.holds(self));
        if has_ended && self.stat(folder).is_some_and(|stat| stat.is_settled(SystemTime::now())) {
            self.make_shortlist(folder, wanted)?;
        }
        Ok(())
    }

    /// The paths and stats of the files on the folder's shortlist, if it has one.
    pub fn shortlisted(&self, folder: &str) -> Option<Vec<(String, Stat)>> {
        let files = Shortlist::of(self, folder)?.files(self).into_iter();
        Some(files.filter_map(|(name, stat)| Some((join(folder, &name), stat?))).collect())
    }

    /// Lists the whole folder, and gives what is wanted.
    fn make_shortlist<E: Entity>(&self, folder: &str, wanted: fn(&E) -> bool) -> Result<Vec<E>> {
        let started = SystemTime::now();
        let listed_at = self.now().timestamp_millis();
        let stat = self.stat(folder);
        let mut files = self.files_of::<E>(folder)?;
        let listing = self.scan_files::<E>(folder, folder, &files, started);

        if files.len() < LARGE {
            let _ = self.local().remove(&file_of(folder));
        } else if let Some(stat) = stat
            // Without the lock, a command may have added a file in the tick of the last change.
            && (self.is_locked() || stat.is_settled(started))
        {
            let kept = listing.items.iter().filter(|item| wanted(item)).map(E::path);
            let broken = listing.broken.iter().map(|(path, _)| path.as_str());
            let mut names: Vec<_> =
                kept.chain(broken).map(|path| split(path).1.to_owned()).collect();
            files.sort_unstable_by_key(|(_, stat)| Reverse(stat.map(|stat| stat.modified())));
            names.extend(files.into_iter().take(NEWEST).map(|(name, _)| name));
            Shortlist { folder: folder.to_owned(), stat, listed_at, names }.save(self);
        }
        Ok(self.report(listing).into_iter().filter(wanted).collect())
    }
}
