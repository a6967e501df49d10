//! A task as text.

use std::fmt;

use chrono::{DateTime, Utc};

use super::{facts, listed, or_dash};
use crate::model::{AgentId, Status, Task, TaskId, Time, WithBody};

/// A task in one line: `T-3fa8 P1 REVIEW (eve; approved by rita): Add login`.
pub(crate) struct Short<'a> {
    task: &'a Task,
    holder: Option<&'a AgentId>,
    notes: Vec<String>,
}

/// The short form of `task`.
pub(crate) fn short(task: &Task, now: DateTime<Utc>) -> Short<'_> {
    let mut notes = Vec::new();
    if task.is_overdue(now) {
        notes.push("overdue".to_owned());
    } else if !task.status.is_final() {
        notes.extend(task.deadline.as_ref().map(|deadline| format!("due {deadline}")));
    }
    if task.status == Status::Review {
        notes.extend(listed(&task.approvals).map(|agents| format!("approved by {agents}")));
        if task.landed.is_some() {
            notes.push("landed".to_owned());
        }
    }
    Short { task, holder: task.assignee.as_ref(), notes }
}

impl Short<'_> {
    /// Adds something that the task's own file does not tell.
    pub fn with_note(mut self, note: Option<String>) -> Self {
        self.notes.extend(note);
        self
    }

    /// Leaves the holder out if that is the reader.
    pub fn read_by(mut self, reader: &AgentId) -> Self {
        if self.task.is_held_by(reader) {
            self.holder = None;
        }
        self
    }

    /// The same parts as a row of a table.
    pub fn cells(&self) -> [String; 5] {
        let Task { id, priority, status, title, .. } = self.task;
        [
            id.to_string(),
            priority.to_string(),
            status.to_string(),
            or_dash(self.holder),
            format!("{title}{}", in_brackets(&self.notes)),
        ]
    }
}

impl fmt::Display for Short<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Task { id, priority, status, title, .. } = self.task;
        let mut notes: Vec<String> = self.holder.iter().map(ToString::to_string).collect();
        notes.extend_from_slice(&self.notes);
        write!(f, "{id} {priority} {status}{}: {title}", in_brackets(&notes))
    }
}

fn in_brackets(notes: &[String]) -> String {
    if notes.is_empty() { String::new() } else { format!(" ({})", notes.join("; ")) }
}

/// A task with its facts and its text. `blocks` are the open tasks that wait for it.
pub(crate) fn long(task: &WithBody<Task>, blocks: &[TaskId]) -> String {
    let Task { id, priority, status, title, .. } = &task.item;
    let facts = facts(&[
        ("assignee", Some(or_dash(task.assignee.as_ref()))),
        ("reviewer", Some(task.reviewer.to_string())),
        ("deadline", task.deadline.as_ref().map(Time::to_string)),
        ("depends on", listed(&task.depends_on)),
        ("blocks", listed(blocks)),
        ("approved by", listed(&task.approvals)),
        ("labels", listed(&task.labels)),
        ("part of", task.parent.as_ref().map(ToString::to_string)),
        ("repository", task.repository.clone()),
        ("source", task.source.clone()),
        ("landed", task.landed.as_deref().map(super::handoff::abbreviated)),
        ("project", task.project.clone()),
        ("pull requests", listed(&task.pull_requests)),
        ("file", Some(task.path.clone())),
    ]);
    // The usual heading only repeats the first line.
    let heading = format!("# {id}: {title}\n");
    let body = task.body.strip_prefix(&heading).unwrap_or(&task.body);
    format!("{id} {priority} {status}: {title}\n{facts}\n{}", body.trim_matches('\n'))
}
