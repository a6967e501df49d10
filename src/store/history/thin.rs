//! How long texts are kept.

use std::collections::HashMap;

use chrono::TimeDelta;

use super::{
    Event, HistoryFile,
    file::{THINNED, Wanted, name_of},
};
use crate::store::Store;

const KEEP_DAYS: i64 = 30;
const KEEP_REVISIONS: usize = 200;
const KEEP_BYTES: u64 = 8 << 20;
const THIN_FROM: u64 = 256 << 10;

/// What has been met of one file's past, going back from the present.
#[derive(Default)]
struct Tally {
    revisions: usize,
    bytes: u64,
    has_last: bool,
    long_deleted: bool,
}

/// Whether it is large, has doubled since the last time, and is at least half older texts.
fn is_worth_thinning(history: &HistoryFile) -> bool {
    history.end >= THIN_FROM
        && history.end / 2 >= history.thinned
        && history.end / 2 >= history.contents.newest_bytes(history.end)
}

impl Store {
    /// Drops what is past keeping, if the history file has grown enough to be worth rewriting.
    pub(in crate::store) fn thin(&self, history: HistoryFile) {
        if !is_worth_thinning(&history) {
            return;
        }
        let whole = self.read_history_file(history.number, &Wanted::ALL);
        let oldest = self.now() - TimeDelta::days(KEEP_DAYS);
        let mut tallies: HashMap<&str, Tally> = HashMap::new();
        let mut kept = Vec::new();
        for record in whole.records.iter().rev() {
            let tally = tallies.entry(&record.path).or_default();
            tally.revisions += 1;
            tally.bytes += record.place.end - record.place.text - 1;
            if tally.revisions == 1 {
                tally.long_deleted = record.event == Event::Deleted && record.at < oldest;
            }
            let recent = record.at >= oldest
                && tally.revisions <= KEEP_REVISIONS
                && tally.bytes <= KEEP_BYTES;
            // However old, a file's last text is the base for its next merge, or what a restore
            // brings back.
            let is_last = record.event.is_accepted() && !tally.has_last;
            tally.has_last |= is_last;
            if recent || (is_last && !tally.long_deleted) {
                kept.push(record.place);
            }
        }
        let size: u64 = kept.iter().map(|place| place.end - place.start).sum();
        let mut bytes = format!("{THINNED}{size}\n").into_bytes();
        for place in kept.iter().rev() {
            bytes.extend(whole.bytes_at(place.start, place.end).unwrap_or_default());
        }
        let name = name_of(history.number);
        // On Windows, some file systems cannot replace a file that is open.
        drop((history, whole));
        // If this fails, the history file only stays long.
        let _ = self.local().write(&name, &bytes);
    }
}
