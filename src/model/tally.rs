//! How far a group of tasks has got.

use std::fmt;

use serde::Serialize;

use super::{Status, Task};

/// How far a group of tasks has got. It displays as `2/3 (66%)`, and as nothing if it is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// How many are DONE.
    pub done: usize,
    /// How many there are, without the cancelled ones.
    pub total: usize,
    /// How many are CANCELLED.
    pub cancelled: usize,
    /// `done` over `total`, rounded down, so that 100 means finished.
    pub percent: Option<u8>,
}

impl Tally {
    pub(crate) fn is_empty(&self) -> bool {
        self.total + self.cancelled == 0
    }

    pub(crate) fn of<'a>(tasks: impl IntoIterator<Item = &'a Task>) -> Self {
        let mut tally = Self::default();
        for task in tasks {
            tally.done += usize::from(task.status == Status::Done);
            tally.total += usize::from(task.status != Status::Cancelled);
            tally.cancelled += usize::from(task.status == Status::Cancelled);
        }
        let percent = (tally.done * 100).checked_div(tally.total);
        Self { percent: percent.and_then(|percent| percent.try_into().ok()), ..tally }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let done = self.percent.map(|percent| format!("{}/{} ({percent}%)", self.done, self.total));
        let cancelled = (self.cancelled > 0).then(|| format!("{} cancelled", self.cancelled));
        f.pad(&done.into_iter().chain(cancelled).collect::<Vec<_>>().join(", "))
    }
}

/// A batch or project with the tally of its tasks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Progress<T> {
    /// The batch or project.
    #[serde(flatten)]
    pub item: T,
    /// How far it has got.
    #[serde(flatten)]
    pub tally: Tally,
}
