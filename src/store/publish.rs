//! Putting the writes of one transaction on disk.
//!
//! Each file is replaced atomically. Across files there is an order instead of a journal: new
//! files first, then changed ones as they were put, then removals. So the mail, conflict record or
//! archive entry is there before the change that calls for it, and a crash can only repeat a step.

use std::{
    collections::{BTreeMap, HashSet},
    fs::{self, OpenOptions},
    io::{self, Write as _},
    path::Path,
};

use super::{
    Store,
    atomic::{Durability, Staged, make_folders},
    digest,
    history::{Additions, Event, file_number},
    list::Shortlist,
    read::read_place,
    split,
    tx::{Outcome, Write},
    unfinished::Progress,
};
use crate::{
    format::document::Document,
    model::{Error, Key, Result, Room, Warning},
    platform,
};

/// From this many files on, one flush of the volume beats a flush of each, which takes 1.1 ms.
const BATCH: usize = 32;

/// A write whose new content, if it has any, waits in a temporary file.
struct Step<'a> {
    write: &'a Write,
    staged: Option<Staged>,
}

/// Bytes to add to the end of a file that another program has open.
pub(super) struct Append {
    pub path: String,
    bytes: Vec<u8>,
}

impl Store {
    pub(super) fn publish(&self, mut writes: Vec<Write>, by: &str) -> Result<Outcome> {
        writes.sort_by_key(|write| (write.bytes.is_none(), write.before.is_some()));
        let is_batch = platform::CAN_FLUSH_VOLUME && writes.len() >= BATCH;
        let durability = if is_batch { Durability::Unflushed } else { Durability::Durable };
        let mut steps = Vec::new();
        let mut folders = HashSet::new();
        for (serial, write) in writes.iter().enumerate() {
            let staged = self.write_aside(write, serial, durability, &mut folders);
            steps.push(Step { write, staged: staged.map_err(|error| failed(write, &error))? });
        }
        if is_batch {
            return self.publish_batch(steps, by);
        }
        // Each file is checked again as it is replaced, but by then the earlier ones are in place,
        // and running the operation once more would send its mail twice.
        if writes.len() > 1 && !writes.iter().all(|write| self.is_unchanged(write)) {
            return Ok(Outcome::Changed);
        }
        for step in steps.chunks_mut(1) {
            if !self.publish_group(step, by, true)? {
                return Ok(Outcome::Changed);
            }
        }
        Ok(Outcome::Done)
    }

    fn publish_batch(&self, steps: Vec<Step>, by: &str) -> Result<Outcome> {
        let flush_all = || {
            platform::flush_volume(self.root()).map_err(|error| Error::io("flush the tree", &error))
        };
        flush_all()?;
        // New files need no order among themselves, so each history file is opened once for them.
        // Nor do removals.
        let mut removed: BTreeMap<u8, Vec<Step>> = BTreeMap::new();
        let mut new: BTreeMap<u8, Vec<Step>> = BTreeMap::new();
        let mut others = Vec::new();
        for step in steps {
            if step.write.before.is_none() {
                new.entry(file_number(&step.write.path)).or_default().push(step);
            } else if step.write.bytes.is_none() {
                removed.entry(file_number(&step.write.path)).or_default().push(step);
            } else {
                others.push(vec![step]);
            }
        }
        for mut group in new.into_values().chain(others).chain(removed.into_values()) {
            if !self.publish_group(&mut group, by, false)? {
                return Ok(Outcome::Changed);
            }
        }
        flush_all().map(|()| Outcome::Done)
    }

    fn write_aside<'w>(
        &self,
        write: &'w Write,
        serial: usize,
        durability: Durability,
        made_folders: &mut HashSet<&'w str>,
    ) -> io::Result<Option<Staged>> {
        let Some(bytes) = &write.bytes else { return Ok(None) };
        if write.changes_nothing() {
            return Ok(None);
        }
        // The lock makes fixed names safe, so what a killed process left is reused, not piled up.
        let temp = self.local().path(&format!("tmp/{serial}"))?;
        let target = self.locate(&write.path)?;
        if made_folders.insert(split(&write.path).0) {
            make_folders(target.parent().unwrap_or(&target))?;
        }
        Staged::new(temp, target, bytes, durability).map(Some)
    }

    fn is_unchanged(&self, write: &Write) -> bool {
        self.locate(&write.path).is_ok_and(|place| is_as_read(&place, write))
    }

    /// Puts in place files that share a history file. `false` if one has changed since it was read.
    ///
    /// History goes first: should the process die between the two, the old file looks stale and the
    /// next reader completes the write.
    fn publish_group(&self, steps: &mut [Step], by: &str, flush: bool) -> Result<bool> {
        let Some(first) = steps.first() else { return Ok(true) };
        let history = self.history_file(file_number(&first.write.path), []);
        let mut additions = Additions::default();
        for step in steps.iter() {
            self.describe(step.write, by, &mut additions);
        }
        let is_recorded = self.append_or_warn(&history, &additions);
        for step in steps {
            let write = step.write;
            // After a batch, one full list costs less than rewriting the shortlist for each file.
            let shortlist = if flush { Shortlist::of(self, split(&write.path).0) } else { None };
            let is_placed = self.put_in_place(step);
            if !matches!(is_placed, Ok(true)) {
                if is_recorded && let Err(error) = self.take_back(&history) {
                    let message = format!("history keeps a write that did not happen: {error}");
                    self.warn(Warning::about(&write.path, message));
                }
                return is_placed.map_err(|error| failed(write, &error));
            }
            if let Some(shortlist) = shortlist {
                shortlist.note_written(self, &write.path);
            }
            if flush {
                let folder = self.root().join(split(&write.path).0);
                platform::flush_folder(&folder).map_err(|error| failed(write, &error))?;
                if write.before.is_none() {
                    self.note_name(&write.path);
                }
            }
        }
        self.thin(history);
        Ok(true)
    }

    /// Adds the records of one write.
    fn describe(&self, write: &Write, by: &str, additions: &mut Additions) {
        let now = self.now();
        let path = &write.path;
        match (&write.bytes, &write.found) {
            (None, _) => additions.add(Event::Deleted, now, by, path, &[]),
            // A direct save that stands beside a conflict record.
            (Some(bytes), _) if write.changes_nothing() => {
                additions.add(Event::Seen, now, "", path, bytes);
            }
            (Some(bytes), found) => {
                if let Some(found) = found {
                    additions.add(Event::Stale, now, "", path, found);
                }
                additions.add(Event::Written, now, by, path, bytes);
            }
        }
    }

    fn put_in_place(&self, step: &mut Step) -> io::Result<bool> {
        let write = step.write;
        let place = self.locate(&write.path)?;
        if !is_as_read(&place, write) {
            return Ok(false);
        }
        match &mut step.staged {
            Some(staged) if write.before.is_some() => {
                staged.publish_if(|old| is_as_read(old, write))
            }
            Some(staged) => staged.publish().map(|()| true),
            None if write.changes_nothing() => Ok(true),
            None => platform::retry_while_open(|| fs::remove_file(&place)).map(|()| true),
        }
    }

    /// The write as an append, if it only adds to the end of a room, and the room's other writer is
    /// appending too.
    pub(super) fn room_append(&self, write: &Write) -> Option<Append> {
        let without_rev = |bytes: &[u8]| {
            let mut document = Document::parse(bytes).ok()?;
            document.remove(Key::REV);
            Some(document.to_bytes())
        };
        let path = &write.path;
        let old = self.read_raw(path).ok()??;
        let is_appended_to = self.progress(&self.history_of(path), path, &old) != Progress::Partial;
        if split(path).0 != Room::FOLDER || !is_appended_to {
            return None;
        }
        let new = without_rev(write.bytes.as_ref()?)?;
        let added = new.strip_prefix(without_rev(&old)?.as_slice())?;
        Some(Append { path: path.clone(), bytes: added.to_vec() })
    }

    /// History takes the result in as a direct edit, once the other writer is done.
    pub(super) fn append_in_place(&self, append: &Append) -> Result<()> {
        let appended = self.locate(&append.path).and_then(|place| {
            let mut file = platform::open_plain(&place, OpenOptions::new().append(true))?;
            file.write_all(&append.bytes)?;
            platform::flush(&file)
        });
        appended.map_err(|error| Error::io(format!("append to {}", append.path), &error))
    }
}

/// Whether the file at `place` holds what the write's operation read, and nobody is writing to it.
fn is_as_read(place: &Path, write: &Write) -> bool {
    // Asked first: a writer that is gone by now has left all its bytes to be read.
    if write.before.is_some() && platform::is_open_for_writing(place) {
        return false;
    }
    read_place(place).is_ok_and(|bytes| bytes.as_deref().map(digest) == write.before)
}

fn failed(write: &Write, error: &io::Error) -> Error {
    Error::io(format!("write {}", write.path), error)
}
