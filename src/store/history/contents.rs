//! A history file's table of contents: a disposable cache of where each record starts. Among 100,000
//! documents it saves going through 400 records for each one that a command touches.
//!
//! A history file only grows, is cut back, or is rewritten shorter. So a table still holds for the
//! records that it lists if the last of them is where the table says.

use std::collections::HashMap;

use super::record::Head;
use crate::store::digest;

/// Stands for a path. Two paths may share one, so a record is still checked when it is read.
pub(super) type Key = u32;

pub(super) fn key_of(path: &str) -> Key {
    // The low bits chose the history file.
    (digest(path.as_bytes()) >> 32) as Key
}

#[derive(Default)]
pub(super) struct Contents {
    /// Each record's key and start, in order.
    pub rows: Vec<(Key, u64)>,
    /// The digest of the last record's first line.
    last: u64,
}

impl Contents {
    pub fn add(&mut self, key: Key, head: &Head) {
        self.rows.push((key, head.place.start));
        self.last = digest(head.line.as_bytes());
    }

    pub fn ends_with(&self, head: &Head) -> bool {
        self.last == digest(head.line.as_bytes())
    }

    /// The size of each file's newest record together, in a history file that ends at `end`.
    pub fn newest_bytes(&self, end: u64) -> u64 {
        let ends = self.rows.iter().skip(1).map(|(_, start)| *start).chain([end]);
        let sizes = self.rows.iter().zip(ends).map(|((key, start), end)| (*key, end - start));
        sizes.collect::<HashMap<_, _>>().values().sum()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.last.to_le_bytes().to_vec();
        for (key, start) in &self.rows {
            bytes.extend(key.to_le_bytes());
            bytes.extend(start.to_le_bytes());
        }
        bytes.extend(digest(&bytes).to_le_bytes());
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (content, sum) = bytes.split_last_chunk()?;
        let (last, rows) = content.split_first_chunk()?;
        let row = |[a, b, c, d, start @ ..]: &[u8; 12]| {
            (Key::from_le_bytes([*a, *b, *c, *d]), u64::from_le_bytes(*start))
        };
        (digest(content).to_le_bytes() == *sum).then(|| Self {
            rows: rows.as_chunks().0.iter().map(row).collect(),
            last: u64::from_le_bytes(*last),
        })
    }
}
