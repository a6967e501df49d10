//! Handoffs.

use serde::Serialize;

use super::{AgentId, Extra, TaskId, Time};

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
