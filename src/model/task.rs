//! Tasks.

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{AgentId, Extra, Priority, Status, TaskId, Time};

/// A piece of work, in `tasks/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Task {
    /// Its id.
    pub id: TaskId,
    /// What is to be done, in one line.
    pub title: String,
    /// Where it stands.
    pub status: Status,
    /// How urgent it is.
    pub priority: Priority,
    /// Who does it.
    pub assignee: Option<AgentId>,
    /// Who has the last word. With `user`, the human confirms an agent's approval.
    pub reviewer: AgentId,
    /// Who created it.
    pub created_by: Option<AgentId>,
    /// When it was created.
    pub created_at: Option<Time>,
    /// When a command last changed it.
    pub last_updated_at: Option<Time>,
    /// When it is due.
    pub deadline: Option<Time>,
    /// The tasks that must finish first.
    pub depends_on: Vec<TaskId>,
    /// Who has approved it since it entered REVIEW.
    pub approvals: Vec<AgentId>,
    /// The batch that was open when it was created.
    pub batch: Option<String>,
    /// The id or name of its project.
    pub project: Option<String>,
    /// The addresses of its pull requests.
    pub pull_requests: Vec<String>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

impl Task {
    /// Whether `agent` is the assignee.
    pub fn is_held_by(&self, agent: &AgentId) -> bool {
        self.assignee.as_ref() == Some(agent)
    }

    /// Whether it is unfinished after its deadline.
    pub(crate) fn is_overdue(&self, now: DateTime<Utc>) -> bool {
        !self.status.is_final()
            && self.deadline.as_ref().and_then(Time::end).is_some_and(|end| end < now)
    }
}
