//! What a task's progress log says of its time under the runner. These are the words of those rows.

use crate::{
    format::task::{self as file, LogRow},
    model::{AgentId, Handoff, Status, Task},
    ops::{Context, land, peers},
    store::Open,
};

const STARTED: &str = "started by collab run";
pub(super) const ATTEMPT_FAILED: &str = "attempt failed: ";
pub(super) const REVIEW_FAILED: &str = "review failed: ";
pub(super) const ASKED: &str = "waits for the answer to ";

/// The note of the row with which this device's runner starts a task.
pub(super) fn started_here(context: &Context) -> String {
    match peers::device_name(context) {
        Some(device) => format!("{STARTED} on {device}"),
        None => STARTED.to_owned(),
    }
}

/// Who is driving a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Driver {
    /// An interactive agent, the human, or nobody yet.
    #[default]
    Nobody,
    ThisRunner,
    OtherRunner,
}

/// The counts start again when a task is unblocked.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    pub driver: Driver,
    /// The agent that a runner last started on it.
    pub worker: Option<AgentId>,
    /// The agent of each failed attempt since it was last sent back.
    pub failures: Vec<AgentId>,
    /// The agent of each review of this round that gave no verdict.
    pub failed_reviews: Vec<AgentId>,
    /// How often it was sent back by a reviewer or a check.
    pub reworks: usize,
    /// How often it was sent back for a conflict. That is no fault of its own, and has an end, since
    /// each conflict takes another task's landing.
    pub(super) conflicts: usize,
    /// The id of its last handoff, and of the last that was sent back.
    handoff: Option<String>,
    pub(super) rejected: Option<String>,
    /// The message whose answer it is parked for.
    pub question: Option<String>,
    /// The note of its last change of status.
    pub note: String,
}

impl History {
    pub(super) fn of(context: &Context, task: &Open<Task>) -> Self {
        let here = started_here(context);
        let mut history = Self::default();
        for row in file::log(task.document.body()).into_iter().rev() {
            history.add(row, &here, &task.item);
        }
        history
    }

    fn add(&mut self, row: LogRow, here: &str, task: &Task) {
        let transition = row.transition();
        let note = match transition {
            Some(_) => row.text.split_once(':').map_or("", |(_, note)| note.trim()),
            None => &row.text,
        };
        if note.starts_with(STARTED) {
            // If two machines started it at once, both rows are here, and sync chose the assignee.
            let has_lost = !task.is_held_by(&row.by)
                && self.worker.as_ref().is_some_and(|earlier| task.is_held_by(earlier));
            // A tree gets a device name only when it first syncs, and what was started before is ours.
            let is_ours = note == here || note == STARTED;
            if !has_lost {
                self.driver = if is_ours { Driver::ThisRunner } else { Driver::OtherRunner };
                self.worker = Some(row.by.clone());
            }
        } else if note.starts_with(ATTEMPT_FAILED) {
            self.failures.push(row.by.clone());
        } else if note.starts_with(REVIEW_FAILED) {
            self.failed_reviews.push(row.by.clone());
        } else if let Some((from, Status::InProgress)) = transition
            && from != Status::Review
            && !row.by.is_user()
        {
            // An agent has started it by itself.
            self.driver = Driver::Nobody;
        }
        if transition.is_some() || note.starts_with(ASKED) {
            self.question = note.strip_prefix(ASKED).map(str::to_owned);
        }
        match transition {
            None => return,
            Some((Status::Blocked, _)) => {
                self.failures.clear();
                self.reworks = 0;
            }
            Some((_, Status::Review)) => {
                self.failed_reviews.clear();
                let id = note.split(' ').next().filter(|id| id.starts_with(Handoff::KIND.prefix));
                self.handoff = id.map(str::to_owned);
            }
            Some((_, Status::Rework)) => {
                self.failures.clear();
                if note.starts_with(land::CONFLICTS) {
                    self.conflicts += 1;
                } else {
                    self.reworks += 1;
                }
                self.rejected.clone_from(&self.handoff);
            }
            Some(_) => {}
        }
        self.note = note.to_owned();
    }
}
