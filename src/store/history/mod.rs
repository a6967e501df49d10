//! Every text that the store has seen or written, kept for a while.
//!
//! Paths are spread over 256 append-only shelves in `.local/history/`, so that one file's past is
//! quick to find and a first sight of 100,000 files does not make 100,000 more. A shelf is a run
//! of records. Only the lock's holder appends, and it first cuts off a torn tail.

mod contents;
mod record;
mod shelf;
#[cfg(test)]
mod tests;
mod thin;

use std::{
    fs::File,
    io::{self, Write},
};

pub(super) use record::{Additions, stamp_of};
pub(crate) use record::{Event, Record};
pub(crate) use shelf::Shelf;
use shelf::{UNLISTED_BYTES, Wanted, name_of};

use super::{Store, digest};

pub(super) fn shelf_of(path: &str) -> u8 {
    digest(path.as_bytes()) as u8
}

impl Store {
    /// The past of one file.
    pub fn history_of(&self, path: &str) -> Shelf {
        self.shelf(shelf_of(path), [path])
    }

    /// The past of every file, a shelf at a time.
    pub fn shelves(&self) -> impl Iterator<Item = Shelf> {
        (0..=u8::MAX).map(|number| self.read_shelf(number, &Wanted::ALL))
    }

    /// A shelf, with the past of some of its files.
    pub(super) fn shelf<'a>(&self, number: u8, paths: impl IntoIterator<Item = &'a str>) -> Shelf {
        self.read_shelf(number, &Wanted::only(paths))
    }

    /// Appends to a shelf that was read under the lock which is still held.
    pub(super) fn append(&self, shelf: &Shelf, additions: &Additions) -> io::Result<()> {
        if additions.0.is_empty() {
            return Ok(());
        }
        let mut file = self.local().open_to_append(&name_of(shelf.number))?;
        if file.metadata()?.len() > shelf.end {
            self.take_back(shelf)?;
        }
        file.write_all(&additions.0).inspect_err(|_| drop(self.take_back(shelf)))?;
        if additions.0.len() as u64 > UNLISTED_BYTES {
            // Reading lists them, which would otherwise fall to the next command.
            self.shelf(shelf.number, []);
        }
        Ok(())
    }

    /// Undoes what was appended since `shelf` was read.
    pub(super) fn take_back(&self, shelf: &Shelf) -> io::Result<()> {
        // Windows cannot shorten a file through a handle that only appends.
        File::options()
            .write(true)
            .open(self.local().path(&name_of(shelf.number))?)?
            .set_len(shelf.end)
    }
}
