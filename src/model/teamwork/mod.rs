//! What claims, handoffs, reviews, batches, projects and presence mean.

mod pattern;

use std::fmt;

pub(crate) use pattern::Pattern;
use serde::Serialize;

use super::{AgentId, Extra, Status, Task, TaskId, Time, keywords};

keywords! {
    /// What the holder of a claim means to do with its files.
    #[derive(Default)]
    pub enum Intent as "claim's intent" {
        /// Add them.
        Create = "create" | "add" | "new",
        /// Change them.
        #[default]
        Modify = "modify" | "edit" | "change",
        /// Remove them.
        Delete = "delete" | "remove",
    }
}

/// An agent's reservation of files of the project, in `claims/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Claim {
    /// Its id, such as `CL-3fa85f64`.
    pub id: String,
    /// The reason for it.
    pub title: String,
    /// Who holds it.
    pub agent: AgentId,
    /// Paths and globs, relative to the project.
    pub paths: Vec<String>,
    /// What the holder means to do.
    pub intent: Intent,
    /// The task that it ends with.
    pub task: Option<TaskId>,
    /// For how many seconds it outlasts its last renewal.
    pub ttl: u64,
    /// When it was made.
    pub created_at: Option<Time>,
    /// When it ends unless it is renewed, by the holder's clock.
    pub expires_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    /// Whether an agent that cannot delete files has marked it as ended.
    #[serde(skip)]
    pub(crate) released: bool,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

/// Finished work as its author passes it to a reviewer, in `handoffs/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Handoff {
    /// Its id, such as `HO-3fa85f64`.
    pub id: String,
    /// Its first heading.
    pub title: String,
    /// The task.
    pub task: TaskId,
    /// The author.
    pub from: Option<AgentId>,
    /// Who is asked to review.
    pub to: AgentId,
    /// The commit to review.
    pub commit: Option<String>,
    /// The branch that has it.
    pub branch: Option<String>,
    /// The commit that `files` are compared with.
    pub base: Option<String>,
    /// The changed files, or the first of very many.
    pub files: Vec<String>,
    /// How many files changed.
    pub files_total: u64,
    /// The files that had changes beyond the commit.
    pub uncommitted: Vec<String>,
    /// When it was made.
    pub created_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

keywords! {
    /// What a reviewer concludes.
    pub enum Verdict as "verdict" {
        /// The work is good.
        Approved = "approved" | "approve" | "lgtm" | "通过",
        /// The work goes back to its author.
        ChangesRequested = "changes-requested" | "request changes" | "rework" | "需修改",
        /// The reviewer has a question first.
        NeedsDiscussion = "needs-discussion" | "discuss" | "需讨论",
    }
}

/// A verdict on a task, in `reviews/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// Its id, such as `RV-3fa85f64`.
    pub id: String,
    /// Its first heading.
    pub title: String,
    /// The task.
    pub task: TaskId,
    /// The handoff that it answers.
    pub handoff: Option<String>,
    /// Who gave it.
    pub reviewer: AgentId,
    /// The conclusion.
    pub verdict: Verdict,
    /// The commit that was reviewed.
    pub commit: Option<String>,
    /// When it was given.
    pub created_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

/// One finding of a review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// The file, if the finding starts with `file:line`.
    pub file: Option<String>,
    /// The line.
    pub line: Option<u64>,
    /// The rest.
    pub text: String,
}

keywords! {
    /// Whether new tasks count towards a batch.
    pub enum BatchStatus as "batch status" {
        /// They do.
        Open = "open" | "active",
        /// They no longer do.
        Closed = "closed" | "done",
    }
}

/// A stretch of work: the tasks created while it is open. In `batches/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Batch {
    /// Its id, such as `B-3fa85f64`.
    pub id: String,
    /// Its name.
    pub title: String,
    /// Whether it is open.
    pub status: BatchStatus,
    /// Who started it.
    pub created_by: Option<AgentId>,
    /// When.
    pub created_at: Option<Time>,
    /// When it was closed.
    pub closed_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

keywords! {
    /// Whether a project takes new tasks.
    pub enum ProjectStatus as "project status" {
        /// It does.
        Active = "active" | "open",
        /// It is put away.
        Archived = "archived" | "closed" | "已归档",
    }
}

/// An owned group of tasks, in `projects/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Project {
    /// Its id, such as `P-3fa85f64`.
    pub id: String,
    /// Its name.
    pub title: String,
    /// Whether it is archived.
    pub status: ProjectStatus,
    /// Who answers for it.
    pub owner: AgentId,
    /// When it was created.
    pub created_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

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

keywords! {
    /// What is known of an agent's doings.
    pub enum Activity as "state" {
        /// It says that it is working.
        Working = "working",
        /// It runs commands, but has not said what for.
        Active = "active",
        /// It says that it is free.
        Idle = "idle",
        /// Nothing has come from it for half an hour, so what it last said may be untrue.
        Quiet = "quiet",
        /// Nothing has ever come from it.
        Unseen = "unseen",
    }
}

/// What an agent is doing, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Presence {
    /// The agent.
    pub agent_id: AgentId,
    /// Its state.
    pub state: Activity,
    /// What it last said that it is doing.
    pub objective: Option<String>,
    /// The task that it started.
    pub task: Option<TaskId>,
    /// The files that it named or claimed.
    pub files: Vec<String>,
    /// Its git branch.
    pub branch: Option<String>,
    /// The name of its device, if that has one.
    pub machine: Option<String>,
    /// Whether it was last seen on this device.
    pub local: bool,
    /// When it was last seen, by this device's clock and to about a minute.
    pub seen_at: Option<Time>,
    /// How long ago that is.
    pub age_seconds: Option<u64>,
}
