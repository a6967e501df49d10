//! Changes, and the summary by which two replicas learn which of them the other lacks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Blob;

/// One run of one process. Automerge numbers its changes from 1.
pub(crate) type Actor = [u8; 16];

/// A change's place in its actor's sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub seq: u64,
    pub hash: [u8; 32],
}

/// An Automerge change, ready to send.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Change {
    pub actor: Actor,
    pub mark: Mark,
    pub bytes: Blob,
}

/// The last change that a replica holds from each actor.
///
/// Heads would be shorter, but after a split each side's heads mean nothing to the other.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Clock(BTreeMap<Actor, Mark>);

impl Clock {
    pub fn seq(&self, actor: &Actor) -> u64 {
        self.0.get(actor).map_or(0, |mark| mark.seq)
    }

    pub fn advance(&mut self, actor: Actor, mark: Mark) {
        if mark.seq > self.seq(&actor) {
            self.0.insert(actor, mark);
        }
    }

    pub fn include(&mut self, other: &Self) {
        for (actor, mark) in &other.0 {
            self.advance(*actor, *mark);
        }
    }

    /// The entries in which this clock is ahead of `other`.
    pub fn beyond(&self, other: &Self) -> Self {
        let ahead = self.0.iter().filter(|(actor, mark)| mark.seq > other.seq(actor));
        Self(ahead.map(|(actor, mark)| (*actor, *mark)).collect())
    }

    /// How many changes this clock has that `other` lacks.
    pub fn lead(&self, other: &Self) -> u64 {
        let leads = self.0.iter().map(|(actor, mark)| mark.seq.saturating_sub(other.seq(actor)));
        leads.fold(0, u64::saturating_add)
    }

    /// The last change of each actor that both clocks hold.
    pub fn shared<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = [u8; 32]> + 'a {
        self.0.iter().filter_map(|(actor, ours)| {
            let theirs = other.0.get(actor)?;
            Some(if theirs.seq < ours.seq { theirs.hash } else { ours.hash })
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn actors(&self) -> usize {
        self.0.len()
    }
}

/// Splits `changes`, in order, into runs of about `limit` bytes.
pub(crate) fn batches(changes: Vec<Change>, limit: usize) -> Vec<Vec<Change>> {
    let mut batches: Vec<Vec<Change>> = Vec::new();
    let mut size = 0;
    for change in changes {
        size += change.bytes.0.len();
        match batches.last_mut() {
            Some(batch) if size <= limit => batch.push(change),
            _ => {
                size = change.bytes.0.len();
                batches.push(vec![change]);
            }
        }
    }
    batches
}
