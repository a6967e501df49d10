//! Tasks as a reader wants them: open ones first, with what each waits for and what it holds up.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{Filter, dependencies};
use crate::{
    format::render,
    model::{Result, Status, Task, TaskId, Time, WithBody},
    ops::Context,
};

/// A task in a list.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct Listed {
    task: Task,
    /// Its dependencies that are not met yet.
    #[serde(skip)]
    waits_for: Vec<String>,
}

impl Listed {
    pub fn short(&self, now: DateTime<Utc>) -> render::task::Short<'_> {
        let waits = !self.waits_for.is_empty();
        let note = waits.then(|| format!("waits for {}", render::some_of(&self.waits_for)));
        render::task::short(&self.task, now).with_note(note)
    }

    /// Among tasks of one priority, the nearer to done comes first.
    fn stage(&self) -> u8 {
        match self.task.status {
            Status::Review => 0,
            Status::Rework => 1,
            Status::InProgress => 2,
            Status::Blocked => 3,
            _ if self.waits_for.is_empty() => 4,
            _ => 5,
        }
    }
}

/// The tasks that `filter` lets through. Open ones come first: by priority, then by how far they
/// have got, then the oldest. Closed ones follow, the most recently changed first.
pub(crate) fn listed(context: &Context, filter: &Filter) -> Result<Vec<Listed>> {
    context.may_read()?;
    let all = super::all(context)?;
    let met = dependencies::finished(&all);
    let mut open = Vec::new();
    let mut closed = Vec::new();
    for task in super::filtered(context, all, filter)? {
        if task.status.is_final() {
            closed.push(Listed { task, waits_for: Vec::new() });
        } else {
            let unmet = task.depends_on.iter().filter(|id| !met.contains(id));
            let waits_for = unmet.map(ToString::to_string).collect();
            open.push(Listed { task, waits_for });
        }
    }
    let instant = |time: &Option<Time>| time.as_ref().and_then(Time::instant);
    open.sort_by_cached_key(|row| (row.task.priority, row.stage(), instant(&row.task.created_at)));
    closed.sort_by_cached_key(|row| Reverse(instant(&row.task.last_updated_at)));
    open.append(&mut closed);
    Ok(open)
}

/// One task, and the open tasks that wait for it.
#[derive(Serialize)]
pub(crate) struct Details {
    #[serde(flatten)]
    task: WithBody<Task>,
    blocks: Vec<TaskId>,
}

impl Details {
    pub fn long(&self) -> String {
        render::task::long(&self.task, &self.blocks)
    }
}

pub(crate) fn details(context: &Context, id: &str) -> Result<Details> {
    let mut task = super::show(context, id)?;
    // JSON must not have the key twice. The file's own, which collab does not read, gives way.
    task.item.extra.0.retain(|(key, _)| key != "blocks");
    let mut blocks = Vec::new();
    if !task.status.is_final() {
        // Other tasks' faults are for a list to report.
        let others = context.store().scan::<Task>(Task::FOLDER)?.items;
        if !dependencies::finished(&others).contains(&task.id) {
            let waits =
                |other: &Task| !other.status.is_final() && other.depends_on.contains(&task.id);
            blocks.extend(others.into_iter().filter(waits).map(|other| other.id));
        }
    }
    Ok(Details { task, blocks })
}
