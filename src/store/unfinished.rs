//! Telling whether a file is still being written. Commands and the node share this one test.
//!
//! Such a file is no text yet: it does not enter history, is not merged or sent, and is never
//! replaced, since whatever its writer wrote afterwards would go to a file that has no name.

use std::time::Duration;

use memchr::memmem;

use super::{Store, history::HistoryFile};
use crate::platform;

/// How long a command waits for a writer to finish.
pub(super) const PATIENCE: Duration = Duration::from_secs(3);
/// How often it looks meanwhile.
pub(super) const POLL: Duration = Duration::from_millis(10);
/// A writer may close the file between its pieces. What looks cut short is taken for whole once it
/// has been left alone this long.
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Finished,
    /// A writer has it open, but nothing is missing from it, as during an append.
    Open,
    /// Only the first part of it is there so far.
    Partial,
}

/// Whether `text` is shorter than the `before` that it replaced, and lacks its last line.
pub(crate) fn has_lost_its_end(text: &[u8], before: &[u8]) -> bool {
    let mut lines = before.trim_ascii_end().rsplit(|byte| *byte == b'\n');
    let last_line = lines.next().unwrap_or_default();
    text.len() < before.len() && !text.trim_ascii_end().ends_with(last_line)
}

/// Whether `text` looks like the first part of a save, with no other sign to go by.
fn looks_cut_short(text: &[u8], before: &[u8]) -> bool {
    let stops_mid_line = before.ends_with(b"\n") && !text.ends_with(b"\n");
    let last_heading = before.rsplit(|byte| *byte == b'\n').find(|line| line.starts_with(b"#"));
    let lacks_last_section =
        last_heading.is_some_and(|heading| memmem::find(text, heading).is_none());
    has_lost_its_end(text, before)
        && (stops_mid_line || lacks_last_section || before.starts_with(text))
}

impl Store {
    /// Whether it is certain that some program has the file open for writing.
    pub fn is_open_for_writing(&self, path: &str) -> bool {
        self.locate(path).is_ok_and(|place| platform::is_open_for_writing(&place))
    }

    /// How far the save has come that `text` was just read from.
    pub(super) fn progress(&self, history: &HistoryFile, path: &str, text: &[u8]) -> Progress {
        let before = history.last_accepted(path).and_then(|record| history.text(record));
        let before = before.unwrap_or_default();
        if self.is_open_for_writing(path) {
            let is_partial = text.is_empty() || has_lost_its_end(text, &before);
            return if is_partial { Progress::Partial } else { Progress::Open };
        }
        // The writer may have finished since `text` was read.
        let Some(stat) = self.stat(path).filter(|stat| stat.size == text.len() as u64) else {
            return Progress::Partial;
        };
        let is_recent = stat.modified().elapsed().is_ok_and(|age| age < PAUSE);
        if is_recent && looks_cut_short(text, &before) {
            Progress::Partial
        } else {
            Progress::Finished
        }
    }
}
