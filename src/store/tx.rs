//! Writing: read, check and write under the lock, and again if a direct editor got in between.
//!
//! Each file is replaced atomically. Across files there is an order instead of a journal: new
//! files first, then changed ones as they were put, then removals. So the mail, conflict record or
//! archive entry is there before the change that calls for it, and a crash can only repeat a step.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs, io,
};

use super::{
    Store,
    atomic::{Durability, Staged, make_folders},
    digest,
    history::{Additions, Event, file_number, stamp_of},
    read, split,
};
use crate::{
    format::document::Document,
    model::{Code, Error, Result, check_path, is_document, is_markdown, limits},
    platform,
};

const ATTEMPTS: usize = 20;
/// From this many files on, one flush of the volume beats a flush of each.
const BATCH: usize = 32;

struct Write {
    path: String,
    /// `None` removes the file.
    bytes: Option<Vec<u8>>,
    stamp: String,
    /// The stale save that this replaces, for history.
    stale: Option<Vec<u8>>,
}

/// The writes of one operation. Nothing reaches the disk unless the operation succeeds.
pub(crate) struct Tx<'a> {
    store: &'a Store,
    by: &'a str,
    /// The digest of each file as it was read; `None` if it was not there.
    read: HashMap<String, Option<u64>>,
    writes: Vec<Write>,
    positions: HashMap<String, usize>,
}

impl Store {
    /// Runs `operation` under the lock and commits what it put, in the name of `by`.
    /// It may run more than once, so it must have no other effect.
    pub fn write<T>(
        &self,
        by: impl AsRef<str>,
        mut operation: impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        let _lock = self.lock()?;
        for _ in 0..ATTEMPTS {
            let mut tx = Tx::new(self, by.as_ref());
            let result = operation(&mut tx)?;
            if tx.commit()? {
                return Ok(result);
            }
        }
        Err(Error::new(Code::Busy, "a file kept changing while it was being written")
            .with_hint("another program is rewriting it without pause: stop that, then try again"))
    }
}

fn stamp_in(path: &str, bytes: &[u8]) -> String {
    let document = is_markdown(path).then(|| Document::parse(bytes).ok()).flatten();
    stamp_of(document.as_ref().and_then(|document| document.text("rev")))
}

impl<'a> Tx<'a> {
    pub(super) fn new(store: &'a Store, by: &'a str) -> Self {
        Self { store, by, read: HashMap::new(), writes: Vec::new(), positions: HashMap::new() }
    }

    pub fn store(&self) -> &'a Store {
        self.store
    }

    /// A file's bytes, as this transaction has left them.
    pub fn read_bytes(&mut self, path: &str) -> Result<Option<Vec<u8>>> {
        if let Some(write) = self.positions.get(path).and_then(|at| self.writes.get(*at)) {
            return Ok(write.bytes.clone());
        }
        let bytes = self.store.read_bytes(path)?;
        self.read.entry(path.to_owned()).or_insert(bytes.as_deref().map(digest));
        Ok(bytes)
    }

    /// A document, as this transaction has left it. One that is broken is an error.
    pub fn read(&mut self, path: &str) -> Result<Option<Document>> {
        read::parse(path, self.read_bytes(path)?)
    }

    /// Stamps `document` with its `rev` and writes it.
    pub fn put(&mut self, path: &str, document: &mut Document) -> Result<()> {
        document.stamp();
        let bytes = document.to_bytes();
        // Never write what could not be read back, such as a document past a limit.
        let written = Document::parse(&bytes).map_err(|fault| {
            Error::new(Code::TooLarge, format!("{path} would become unreadable: {}", fault.cause))
                .with_hint(
                    "nothing was written: shorten the text, or send it with `collab file send`",
                )
        })?;
        self.stage(Write {
            path: path.to_owned(),
            bytes: Some(bytes),
            stamp: stamp_of(written.text("rev")),
            stale: None,
        })
    }

    /// Writes exactly these bytes.
    pub fn put_bytes(&mut self, path: &str, bytes: Vec<u8>) -> Result<()> {
        self.stage(Write {
            path: path.to_owned(),
            stamp: stamp_in(path, &bytes),
            bytes: Some(bytes),
            stale: None,
        })
    }

    /// Removes a file. History keeps its last text.
    pub fn remove(&mut self, path: &str) -> Result<()> {
        self.stage(Write { path: path.to_owned(), bytes: None, stamp: String::new(), stale: None })
    }

    pub(super) fn replace_stale(
        &mut self,
        path: &str,
        stale: &[u8],
        merged: Vec<u8>,
    ) -> Result<()> {
        self.read.insert(path.to_owned(), Some(digest(stale)));
        let stamp = stamp_in(path, &merged);
        self.stage(Write {
            path: path.to_owned(),
            bytes: Some(merged),
            stamp,
            stale: Some(stale.to_vec()),
        })
    }

    fn stage(&mut self, write: Write) -> Result<()> {
        let path = write.path.as_str();
        if !is_document(path) {
            return Err(Error::invalid(format!(
                "'{path}' is not a document: it is hidden, local or a backup"
            )));
        }
        if write.bytes.as_ref().is_some_and(|bytes| bytes.len() > limits::DOCUMENT_BYTES) {
            let limit = limits::DOCUMENT_BYTES >> 20;
            return Err(Error::new(
                Code::TooLarge,
                format!("{path} would pass the limit of {limit} MiB"),
            ));
        }
        if !self.read.contains_key(path) {
            // History must have the text that is about to be replaced.
            self.read_bytes(path)?;
        }
        if self.before(path).is_none() && write.bytes.is_some() {
            check_path(path)?;
        }
        match self.positions.get(path).and_then(|at| self.writes.get_mut(*at)) {
            Some(earlier) => *earlier = write,
            None => {
                self.positions.insert(write.path.clone(), self.writes.len());
                self.writes.push(write);
            }
        }
        Ok(())
    }

    fn before(&self, path: &str) -> Option<u64> {
        self.read.get(path).copied().flatten()
    }

    fn is_unchanged(&self, write: &Write) -> bool {
        let now = self.store.read_raw(&write.path);
        now.is_ok_and(|bytes| bytes.as_deref().map(digest) == self.before(&write.path))
    }

    /// `false` if a file is no longer the one that was read.
    pub(super) fn commit(mut self) -> Result<bool> {
        let mut writes = std::mem::take(&mut self.writes);
        writes.retain(|write| {
            write.stale.is_some() || write.bytes.as_deref().map(digest) != self.before(&write.path)
        });
        writes.sort_by_key(|write| (write.bytes.is_none(), self.before(&write.path).is_some()));
        let batch = platform::CAN_FLUSH_VOLUME && writes.len() >= BATCH;
        let durability = if batch { Durability::Unflushed } else { Durability::Durable };
        let flush_all = || {
            platform::flush_volume(self.store.root())
                .map_err(|error| Error::io("flush the tree", &error))
        };

        let mut folders = HashSet::new();
        let mut steps = Vec::new();
        for (serial, write) in writes.iter().enumerate() {
            steps.push((
                write,
                self.write_aside(write, serial, durability, &mut folders)
                    .map_err(|e| failed(write, &e))?,
            ));
        }
        if batch {
            flush_all()?;
            // New files need no order among themselves, so each history file is opened once for them.
            let new =
                steps.iter().take_while(|(write, _)| self.before(&write.path).is_none()).count();
            let mut histories: BTreeMap<u8, Vec<_>> = BTreeMap::new();
            steps.drain(..new).for_each(|step| {
                histories.entry(file_number(&step.0.path)).or_default().push(step)
            });
            for steps in histories.values_mut() {
                if !self.publish(steps, false)? {
                    return Ok(false);
                }
            }
        } else if steps.len() > 1 && !writes.iter().all(|write| self.is_unchanged(write)) {
            return Ok(false);
        }
        for step in steps.chunks_mut(1) {
            if !self.publish(step, !batch)? {
                return Ok(false);
            }
        }
        if batch {
            flush_all()?;
        }
        Ok(true)
    }

    fn write_aside<'w>(
        &self,
        write: &'w Write,
        serial: usize,
        durability: Durability,
        made: &mut HashSet<&'w str>,
    ) -> io::Result<Option<Staged>> {
        let Some(bytes) = &write.bytes else { return Ok(None) };
        // The lock makes fixed names safe, so what a killed process left is reused, not piled up.
        let temp = self.store.local().path(&format!("tmp/{serial}"))?;
        let target = self.store.locate(&write.path)?;
        if made.insert(split(&write.path).0) {
            make_folders(target.parent().unwrap_or(&target))?;
        }
        Staged::new(temp, target, bytes, durability).map(Some)
    }

    /// Puts files of one history file in place. History goes first: should the process die between the
    /// two, the old file looks stale and the next reader completes the write.
    fn publish(&self, steps: &mut [(&Write, Option<Staged>)], flush: bool) -> Result<bool> {
        let Some((first, _)) = steps.first() else { return Ok(true) };
        let (store, now) = (self.store, self.store.now());
        let history = store.history_file(file_number(&first.path), []);
        let mut additions = Additions::default();
        for (write, _) in steps.iter() {
            if let Some(stale) = &write.stale {
                additions.add(
                    Event::Stale,
                    now,
                    "",
                    &write.path,
                    &stamp_in(&write.path, stale),
                    stale,
                );
            }
            let event = if write.bytes.is_some() { Event::Written } else { Event::Deleted };
            additions.add(
                event,
                now,
                self.by,
                &write.path,
                &write.stamp,
                write.bytes.as_deref().unwrap_or_default(),
            );
        }
        // Without history a stale copy cannot be merged, but the document matters more.
        let recorded = store.append(&history, &additions).is_ok();
        for (write, staged) in steps {
            let done = self.is_unchanged(write).then(|| match staged {
                Some(staged) => staged.publish(),
                None => store
                    .locate(&write.path)
                    .and_then(|place| platform::retry_while_open(|| fs::remove_file(&place))),
            });
            if !matches!(done, Some(Ok(()))) {
                let _ = recorded.then(|| store.take_back(&history));
                return done
                    .unwrap_or(Ok(()))
                    .map(|()| false)
                    .map_err(|error| failed(write, &error));
            }
            if flush {
                let folder = store.root().join(split(&write.path).0);
                platform::flush_folder(&folder).map_err(|error| failed(write, &error))?;
                if self.before(&write.path).is_none() {
                    store.note_name(&write.path);
                }
            }
        }
        store.thin(history);
        Ok(true)
    }
}

fn failed(write: &Write, error: &io::Error) -> Error {
    Error::io(format!("write {}", write.path), error)
}
