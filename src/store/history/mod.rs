//! Every text that the store has seen or written, kept for a while.
//!
//! Paths are spread over 256 append-only files in `.local/history/`, so that one document's past is
//! quick to find, and a first sight of 100,000 documents does not make 100,000 more files. Each is a
//! run of records. Only the lock's holder appends, and it first cuts off what a crash has left of
//! a record at the end.

mod contents;
mod file;
mod record;
#[cfg(test)]
mod tests;
mod thin;

use std::{
    fs::File,
    io::{self, Write},
};

pub(crate) use file::HistoryFile;
use file::{UNLISTED_BYTES, Wanted, name_of};
pub(super) use record::{Additions, GIT, MERGE, stamp_of};
pub(crate) use record::{Event, Record};

use super::{Store, digest};
use crate::model::Warning;

pub(super) fn file_number(path: &str) -> u8 {
    digest(path.as_bytes()) as u8
}

impl Store {
    /// The past of one file.
    pub fn history_of(&self, path: &str) -> HistoryFile {
        self.history_file(file_number(path), [path])
    }

    /// The past of every file, a history file at a time.
    pub fn history_files(&self) -> impl Iterator<Item = HistoryFile> {
        (0..=u8::MAX).map(|number| self.read_history_file(number, &Wanted::ALL))
    }

    /// A history file, with the past of some of its files.
    pub(super) fn history_file<'a>(
        &self,
        number: u8,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> HistoryFile {
        self.read_history_file(number, &Wanted::only(paths))
    }

    /// Appends to a history file that was read under the lock which is still held.
    pub(super) fn append(&self, history: &HistoryFile, additions: &Additions) -> io::Result<()> {
        if additions.0.is_empty() {
            return Ok(());
        }
        let mut file = self.local().open_to_append(&name_of(history.number))?;
        if file.metadata()?.len() > history.end {
            self.take_back(history)?;
        }
        file.write_all(&additions.0).inspect_err(|_| drop(self.take_back(history)))?;
        if additions.0.len() as u64 > UNLISTED_BYTES {
            // Reading lists them, which would otherwise fall to the next command.
            self.history_file(history.number, []);
        }
        Ok(())
    }

    /// As [`Store::append`], and says whether it worked. The documents matter more than their
    /// history, so a failure stops nothing, but it is said.
    pub(super) fn append_or_warn(&self, history: &HistoryFile, additions: &Additions) -> bool {
        let Err(error) = self.append(history, additions) else { return true };
        self.warn(Warning::new(format!(
            "history cannot be written to .local/{} ({error}), so a save from an older copy could \
             overwrite this change unnoticed; see `collab doctor`",
            name_of(history.number)
        )));
        false
    }

    /// Undoes what was appended since `history file` was read.
    pub(super) fn take_back(&self, history: &HistoryFile) -> io::Result<()> {
        // Windows cannot shorten a file through a handle that only appends.
        File::options()
            .write(true)
            .open(self.local().path(&name_of(history.number))?)?
            .set_len(history.end)
    }
}
