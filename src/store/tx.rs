//! Writing: read, check and write under the lock, and again if a direct editor got in between.

use std::{collections::HashMap, thread, time::Instant};

use super::{
    Store, digest, read,
    unfinished::{PATIENCE, POLL},
};
use crate::{
    format::{collision, document::Document, merge::Merged},
    model::{Code, Error, Manifest, Result, check_path, is_document, limits},
};

const ATTEMPTS: usize = 20;

pub(super) struct Write {
    pub path: String,
    /// `None` removes the file.
    pub bytes: Option<Vec<u8>>,
    /// The digest of the file as it was read; `None` if it was not there.
    pub before: Option<u64>,
    /// The direct save that this is the merge of. History does not have it yet.
    pub found: Option<Vec<u8>>,
}

/// What came of a commit.
#[derive(PartialEq, Eq)]
pub(super) enum Outcome {
    Done,
    /// A file is no longer the one that was read.
    Changed,
    /// Another program has this file open for writing.
    Open(String),
}

/// The writes of one operation. Nothing reaches the disk unless the operation succeeds.
pub(crate) struct Tx<'a> {
    store: &'a Store,
    by: &'a str,
    /// The digest of each file as it was read; `None` if it was not there.
    read: HashMap<String, Option<u64>>,
    writes: Vec<Write>,
    positions: HashMap<String, usize>,
    /// Whether a room that stays open is appended to in place.
    may_append: bool,
}

impl Store {
    /// Runs `operation` under the lock and commits what it put, in the name of `by`.
    /// It may run more than once, so it must have no other effect.
    pub fn write<T>(
        &self,
        by: impl AsRef<str>,
        mut operation: impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        let mut has_waited_in_vain = false;
        for _ in 0..ATTEMPTS {
            let lock = self.lock()?;
            let mut tx = Tx::new(self, by.as_ref());
            tx.may_append = has_waited_in_vain;
            let result = operation(&mut tx)?;
            match tx.commit()? {
                Outcome::Done => return Ok(result),
                Outcome::Changed => {}
                Outcome::Open(path) if has_waited_in_vain => return Err(being_written(&path)),
                Outcome::Open(path) => {
                    // Commands on other files need not wait too.
                    drop(lock);
                    has_waited_in_vain = !self.wait_until_closed(&path);
                }
            }
        }
        Err(Error::new(Code::Busy, "a file kept changing while it was being written")
            .with_hint("another program is rewriting it without pause: stop that, then try again"))
    }

    /// Says whether the file's writer closed it in time.
    fn wait_until_closed(&self, path: &str) -> bool {
        let started = Instant::now();
        while self.is_open_for_writing(path) {
            if started.elapsed() >= PATIENCE {
                return false;
            }
            thread::sleep(POLL);
        }
        true
    }
}

fn being_written(path: &str) -> Error {
    Error::new(Code::Busy, format!("another program is still writing {path}"))
        .with_hint("it was left alone: try again once that program has closed it")
}

impl<'a> Tx<'a> {
    pub(super) fn new(store: &'a Store, by: &'a str) -> Self {
        Self {
            store,
            by,
            read: HashMap::new(),
            writes: Vec::new(),
            positions: HashMap::new(),
            may_append: false,
        }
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
        Document::parse(&bytes).map_err(|fault| {
            Error::new(Code::TooLarge, format!("{path} would become unreadable: {}", fault.cause))
                .with_hint(
                    "nothing was written: shorten the text, or send it with `collab file send`",
                )
        })?;
        self.put_bytes(path, bytes)
    }

    /// Writes exactly these bytes.
    pub fn put_bytes(&mut self, path: &str, bytes: Vec<u8>) -> Result<()> {
        self.stage(path, Some(bytes), None)
    }

    /// Removes a file. History keeps its last text.
    pub fn remove(&mut self, path: &str) -> Result<()> {
        self.stage(path, None, None)
    }

    /// Removes a file if it still holds `bytes`, and says whether it did. They must come from a read
    /// of the store, so that history has them without another look, which thousands of files repay.
    pub fn remove_if_unchanged(&mut self, path: &str, bytes: &[u8]) -> Result<bool> {
        let found = self.store.read_raw(path).map_err(|fault| fault.error(path))?;
        if found.as_deref() != Some(bytes) {
            return Ok(false);
        }
        self.read.insert(path.to_owned(), Some(digest(bytes)));
        self.remove(path).map(|()| true)
    }

    /// Writes the conflict record and the mail for a merge of the file at `path`, if it has collisions.
    pub fn record_collisions(&mut self, path: &str, merged: &Merged) -> Result<()> {
        if merged.collisions.is_empty() {
            return Ok(());
        }
        // Without the manifest the mail goes to the human, which is better than no record.
        let manifest = self.store.read_raw(Manifest::PATH).ok().flatten();
        let now = Some(self.store.now());
        for (path, bytes) in collision::records(path, merged, manifest.as_deref(), now) {
            if self.store.stat(&path).is_none() {
                self.put_bytes(&path, bytes)?;
            }
        }
        Ok(())
    }

    /// Replaces the direct save `found`, without reading and so judging it again.
    pub(super) fn replace_found(&mut self, path: &str, found: &[u8], new: Vec<u8>) -> Result<()> {
        self.read.insert(path.to_owned(), Some(digest(found)));
        self.stage(path, Some(new), Some(found.to_vec()))
    }

    fn stage(&mut self, path: &str, bytes: Option<Vec<u8>>, found: Option<Vec<u8>>) -> Result<()> {
        if !is_document(path) {
            return Err(Error::invalid(format!(
                "'{path}' is not a document: it is hidden, local or a backup"
            )));
        }
        if bytes.as_ref().is_some_and(|bytes| bytes.len() > limits::DOCUMENT_BYTES) {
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
        let before = self.read.get(path).copied().flatten();
        if before.is_none() && bytes.is_some() {
            check_path(path)?;
        }
        let write = Write { path: path.to_owned(), bytes, before, found };
        match self.positions.get(path).and_then(|at| self.writes.get_mut(*at)) {
            Some(earlier) => *earlier = write,
            None => {
                self.positions.insert(write.path.clone(), self.writes.len());
                self.writes.push(write);
            }
        }
        Ok(())
    }

    pub(super) fn commit(self) -> Result<Outcome> {
        let mut writes = self.writes;
        writes.retain(|write| write.found.is_some() || !write.changes_nothing());
        let mut appends = Vec::new();
        for write in writes.iter().filter(|write| write.before.is_some()) {
            if !self.store.is_open_for_writing(&write.path) {
                continue;
            }
            match self.store.room_append(write) {
                Some(append) if self.may_append => appends.push(append),
                _ => return Ok(Outcome::Open(write.path.clone())),
            }
        }
        writes.retain(|write| appends.iter().all(|append| append.path != write.path));
        let outcome = self.store.publish(writes, self.by)?;
        if outcome == Outcome::Done {
            appends.iter().try_for_each(|append| self.store.append_in_place(append))?;
        }
        Ok(outcome)
    }
}

impl Write {
    pub fn changes_nothing(&self) -> bool {
        self.bytes.as_deref().map(digest) == self.before
    }
}
