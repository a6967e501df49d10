//! A room's archive: runs of old entries, in `archive/rooms/NAME/FIRST-LAST.md`.

use std::ops::{Range, RangeInclusive};

use super::{head_end, placed, seal};
use crate::{
    format::outline::slice,
    model::{Entry, RoomSegment, is_markdown, stem},
};

pub(crate) const FOLDER: &str = RoomSegment::FOLDER;

/// A room's file is shortened when its entries pass either of these,
const MOST_ENTRIES: usize = 200;
pub(crate) const MOST_BYTES: usize = 48 << 10;
/// to within both of these, though the last entry always stays.
const KEPT_ENTRIES: usize = 60;
const KEPT_BYTES: usize = 24 << 10;
/// A segment ends with the entry that takes it past this.
const SEGMENT_BYTES: usize = 64 << 10;

pub(crate) fn folder_of(room: &str) -> String {
    format!("{FOLDER}/{room}")
}

/// The numbers of the entries in the segment with this file name.
pub(crate) fn numbers(name: &str) -> Option<RangeInclusive<u64>> {
    let (first, last) = stem(name).split_once('-').filter(|_| is_markdown(name))?;
    Some(first.parse().ok()?..=last.parse().ok()?)
}

/// A room's text, divided.
pub(crate) struct Rolled {
    pub kept: String,
    /// The path of each segment, with the entries to add to it.
    pub segments: Vec<(String, String)>,
}

fn joined(text: &str, entries: &[(Entry, Range<usize>)]) -> String {
    let sources = entries.iter().map(|(_, range)| slice(text, range).trim_end());
    sources.collect::<Vec<_>>().join("\n\n") + "\n"
}

/// Takes the oldest entries out of `text`, if it has too many.
pub(crate) fn roll(room: &str, text: &str) -> Option<Rolled> {
    let text = &seal(text);
    let (mut entries, head) = (placed(room, "", text), head_end(text));
    if entries.len() <= MOST_ENTRIES && text.len() - head <= MOST_BYTES {
        return None;
    }
    let mut bytes = 0;
    let fits = |(_, range): &&(Entry, Range<usize>)| {
        bytes += range.len();
        bytes <= KEPT_BYTES
    };
    let staying = entries.iter().rev().take(KEPT_ENTRIES).take_while(fits).count().max(1);
    let mut kept = entries.split_off(entries.len().checked_sub(staying).filter(|old| *old > 0)?);
    // In the file's own order, a merge sees only a removal.
    kept.sort_by_key(|(_, range)| range.start);

    let mut bytes = 0;
    let runs = entries.split_inclusive(|(_, range)| {
        bytes = if bytes >= SEGMENT_BYTES { 0 } else { bytes } + range.len();
        bytes >= SEGMENT_BYTES
    });
    let segment = |run: &[(Entry, Range<usize>)]| {
        let (first, last) = (run.first()?.0.n, run.last()?.0.n);
        Some((format!("{}/{first:06}-{last:06}.md", folder_of(room)), joined(text, run)))
    };
    Some(Rolled {
        kept: slice(text, &(0..head)).to_owned() + &joined(text, &kept),
        segments: runs.filter_map(segment).collect(),
    })
}
