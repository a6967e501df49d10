//! A disposable cache of one folder's frontmatter or text. An entry counts only while its file's [`Stat`]
//! is unchanged, and is made only once that stat is too old to hide a further edit.

use super::{Stat, Store, digest};
use crate::format::fields::{Packed, put_bytes};

/// Another version may read the same file differently, so it must not trust this one's cache.
/// The first number is for a change of the reader within one version.
const VERSION: &str = concat!("collab index 2 ", env!("CARGO_PKG_VERSION"), "\n");

/// What is known of one file.
#[derive(Clone, Copy)]
pub(super) struct Cached<'a> {
    pub name: &'a [u8],
    stat: &'a [u8],
    pub packed: &'a [u8],
}

impl Cached<'_> {
    pub fn is_of(&self, name: &str, stat: Stat) -> bool {
        self.name == name.as_bytes() && self.stat == stat.to_bytes()
    }
}

fn name_of(folder: &str) -> String {
    format!("index/{:016x}", digest(folder.as_bytes()))
}

pub(super) struct Index(Vec<u8>);

impl Index {
    pub fn load(store: &Store, folder: &str) -> Self {
        let mut bytes = store.local().read(&name_of(folder)).unwrap_or_default();
        // The file is not flushed, so a power cut can leave anything in it.
        let Some((content, checksum)) = bytes.split_last_chunk() else { return Self(Vec::new()) };
        if !content.starts_with(VERSION.as_bytes()) || digest(content).to_le_bytes() != *checksum {
            return Self(Vec::new());
        }
        bytes.truncate(content.len());
        Self(bytes)
    }

    /// Whether the folder's index is mostly of files that are gone, as after a prune. `needed` is
    /// the size of the names and entries of those that are left.
    pub fn is_bloated(store: &Store, folder: &str, needed: usize) -> bool {
        let generous = 4 * needed as u64 + (64 << 10);
        store.local().stat(&name_of(folder)).is_some_and(|stat| stat.size > generous)
    }

    /// Sorted by name.
    pub fn entries(&self) -> Vec<Cached<'_>> {
        let mut packed = Packed(self.0.get(VERSION.len()..).unwrap_or_default());
        let next = || {
            Some(Cached { name: packed.bytes()?, stat: packed.bytes()?, packed: packed.bytes()? })
        };
        std::iter::from_fn(next).collect()
    }

    /// Replaces the folder's index with `entries`, which must be sorted by name.
    pub fn save<'a>(
        store: &Store,
        folder: &str,
        entries: impl Iterator<Item = (&'a str, Stat, &'a [u8])>,
    ) {
        let mut bytes = VERSION.as_bytes().to_vec();
        for (name, stat, packed) in entries {
            put_bytes(&mut bytes, name.as_bytes());
            put_bytes(&mut bytes, &stat.to_bytes());
            put_bytes(&mut bytes, packed);
        }
        bytes.extend_from_slice(&digest(&bytes).to_le_bytes());
        // A read-only or full disk only makes the next list slower.
        let _ = store.local().write(&name_of(folder), &bytes);
    }
}
