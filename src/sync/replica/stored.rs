//! The Automerge document, loaded only once something needs it.
//!
//! Loading takes time in proportion to all that the team has ever written, and a sync that finds
//! nothing new needs only the clock, which the stored records give.

use std::cell::{Cell, OnceCell};

use super::document::Document;
use crate::{
    model::{Code, Error, Result},
    sync::{Actor, Blob, Change, Clock},
};

/// A document as the journal holds it.
#[derive(Default)]
pub(super) struct Parts {
    pub snapshot: Option<(Blob, Clock)>,
    /// The changes since the snapshot.
    pub changes: Vec<Change>,
}

impl Parts {
    fn clock(&self) -> Clock {
        let mut clock = self.snapshot.as_ref().map(|(_, clock)| clock.clone()).unwrap_or_default();
        for change in &self.changes {
            clock.advance(change.actor, change.mark);
        }
        clock
    }

    fn load(self, actor: Actor) -> Result<Document> {
        let mut document = match self.snapshot {
            Some((saved, clock)) => Document::load(&saved.0, clock, actor)?,
            None => Document::new(actor)?,
        };
        match document.apply(&self.changes)? {
            Some(_) => Ok(document),
            None => Err(Error::new(Code::BrokenFile, "the replica lacks some of its changes")),
        }
    }
}

pub(super) struct Stored {
    actor: Actor,
    /// The clock until the document is loaded.
    clock: Clock,
    /// Emptied by the loading, which frees their memory.
    parts: Cell<Parts>,
    loaded: OnceCell<Result<Document>>,
}

impl Stored {
    pub fn new(parts: Parts, actor: Actor) -> Self {
        Self { actor, clock: parts.clock(), parts: Cell::new(parts), loaded: OnceCell::new() }
    }

    pub fn clock(&self) -> &Clock {
        match self.loaded.get() {
            Some(Ok(document)) => document.clock(),
            _ => &self.clock,
        }
    }

    pub fn get(&self) -> Result<&Document> {
        let loaded = self.loaded.get_or_init(|| self.parts.take().load(self.actor));
        loaded.as_ref().map_err(Error::clone)
    }

    /// Makes a change to the document.
    pub fn change<T>(&mut self, change: impl FnOnce(&mut Document) -> Result<T>) -> Result<T> {
        let mut loaded = self.loaded.take().unwrap_or_else(|| self.parts.take().load(self.actor));
        let outcome = loaded.as_mut().map_err(|error| error.clone()).and_then(change);
        self.loaded = OnceCell::from(loaded);
        outcome
    }

    #[cfg(test)]
    pub fn is_loaded(&self) -> bool {
        self.loaded.get().is_some()
    }
}
