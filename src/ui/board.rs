//! The tasks in the order that both views show them.

use std::{cmp::Reverse, collections::HashSet};

use serde::Serialize;

use crate::{
    format::text,
    model::{AgentId, Priority, Status, Task, TaskId, Time},
    ops::task::dependencies,
};

/// The statuses in the order that work passes through them.
pub(super) const FLOW: [Status; 8] = {
    use Status::*;
    [Draft, Assigned, InProgress, Blocked, Review, Rework, Done, Cancelled]
};

pub(super) struct Board {
    /// What is under way first; within a status the most urgent, or the last closed.
    pub tasks: Vec<Task>,
    finished: HashSet<TaskId>,
}

/// A task in brief.
#[derive(Serialize)]
pub(super) struct Card {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub priority: Priority,
    pub assignee: Option<AgentId>,
    pub approvals: Vec<AgentId>,
    /// Whether it is on the team branch, and waits to be accepted.
    pub is_landed: bool,
    /// How many of its dependencies hold it up.
    pub waits: usize,
    pub path: String,
}

impl Board {
    pub fn new(mut tasks: Vec<Task>) -> Self {
        use Status::*;
        let order = [Review, Blocked, Rework, InProgress, Assigned, Draft, Done, Cancelled];
        let instant = |time: &Option<Time>| time.as_ref().and_then(Time::instant);
        tasks.sort_by_cached_key(|task| {
            let closed = task.status.is_final();
            (
                order.iter().position(|status| *status == task.status),
                (!closed).then(|| (task.priority, instant(&task.created_at))),
                Reverse(closed.then(|| instant(&task.last_updated_at))),
            )
        });
        Self { finished: dependencies::finished(&tasks), tasks }
    }

    /// The tasks that have every word of `filter` in their title, id, assignee, status or priority.
    pub fn matching(&self, filter: &str) -> Vec<&Task> {
        let filter = filter.to_lowercase();
        let matches = |task: &&Task| {
            let assignee = task.assignee.as_ref().map_or("", AgentId::as_str);
            let status = task.status.as_str();
            let priority = task.priority.as_str();
            let facts = [&task.title, task.id.as_str(), assignee, status, priority];
            let facts = facts.join(" ").to_lowercase();
            filter.split_whitespace().all(|word| facts.contains(word))
        };
        self.tasks.iter().filter(|task| filter.is_empty() || matches(task)).collect()
    }

    pub fn card(&self, task: &Task) -> Card {
        let unmet = task.depends_on.iter().filter(|id| !self.finished.contains(id));
        Card {
            id: task.id.clone(),
            title: text::line(&task.title, 600),
            status: task.status,
            priority: task.priority,
            assignee: task.assignee.clone(),
            approvals: task.approvals.clone(),
            is_landed: task.is_landed(),
            waits: if task.status.is_final() { 0 } else { unmet.count() },
            path: task.path.clone(),
        }
    }
}
