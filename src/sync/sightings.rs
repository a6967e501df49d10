//! Knowing that a file still holds what the replica has of it, without reading it.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64;

use super::Digest;
use crate::store::{Stat, Store};

/// In `.local/`.
const FILE: &str = "replica/sightings";
/// Reading this few files again after a restart costs less than writing the list anew.
const FEW: usize = 4;

/// Says that the file at one path, while it had one [`Stat`], held one text.
///
/// That stays true whatever happens to the file or the replica afterwards. So the list needs no
/// flush and no checksum: a sighting that is lost, outdated or damaged matches nothing, and the
/// file is then read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sighting(u64);

impl Sighting {
    pub fn of(path: &str, stat: Stat, text: Digest) -> Self {
        Self(xxh3_64(&[path.as_bytes(), &stat.to_bytes(), &text.0].concat()))
    }
}

pub(super) struct Sightings {
    all: HashSet<Sighting>,
    unsaved: usize,
}

impl Sightings {
    pub fn load(store: &Store) -> Self {
        let bytes = store.local().read(FILE).unwrap_or_default();
        let all = bytes.as_chunks().0.iter().map(|chunk| Sighting(u64::from_le_bytes(*chunk)));
        Self { all: all.collect(), unsaved: 0 }
    }

    pub fn has(&self, sighting: Sighting) -> bool {
        self.all.contains(&sighting)
    }

    pub fn add(&mut self, sighting: Sighting) {
        self.unsaved += usize::from(self.all.insert(sighting));
    }

    /// Drops all but those that still hold.
    pub fn keep_only(&mut self, current: Vec<Sighting>) {
        if current.len() < self.all.len() {
            self.all = current.into_iter().collect();
        }
    }

    /// Writes the list, if enough is new in it.
    pub fn save(&mut self, store: &Store) {
        if self.unsaved <= FEW + self.all.len() / 500 {
            return;
        }
        let bytes: Vec<_> = self.all.iter().flat_map(|sighting| sighting.0.to_le_bytes()).collect();
        // A full disk only makes the next start slower.
        if store.local().write(FILE, &bytes).is_ok() {
            self.unsaved = 0;
        }
    }
}
