//! Tasks as a reader wants them: open ones first, with what each waits for and what it holds up.

use std::{cmp::Reverse, collections::HashSet};

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{Filter, dependencies};
use crate::{
    format::render,
    model::{Priority, Result, Status, Task, TaskId, Time, WithBody},
    ops::Context,
};

/// Tasks in the order in which they are shown.
pub(crate) struct Listed {
    pub tasks: Vec<Task>,
    /// The dependencies that are met.
    met: HashSet<TaskId>,
}

impl Listed {
    pub fn short<'a>(&self, task: &'a Task, now: DateTime<Utc>) -> render::task::Short<'a> {
        let unmet = waits_for(task, &self.met);
        let note = (!unmet.is_empty()).then(|| format!("waits for {}", render::some_of(&unmet)));
        render::task::short(task, now).with_note(note)
    }
}

/// The dependencies that an open task still waits for.
fn waits_for(task: &Task, met: &HashSet<TaskId>) -> Vec<String> {
    if task.status.is_final() {
        return Vec::new();
    }
    task.depends_on.iter().filter(|id| !met.contains(id)).map(ToString::to_string).collect()
}

/// Where a task stands in a list. The variants and their fields are in the order of sorting.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Open { priority: Priority, steps_left: u8, created: Option<DateTime<Utc>> },
    Closed { changed: Reverse<Option<DateTime<Utc>>> },
}

fn place(task: &Task, met: &HashSet<TaskId>) -> Place {
    let instant = |time: &Option<Time>| time.as_ref().and_then(Time::instant);
    if task.status.is_final() {
        return Place::Closed { changed: Reverse(instant(&task.last_updated_at)) };
    }
    let steps_left = match task.status {
        Status::Review => 0,
        Status::Rework => 1,
        Status::InProgress => 2,
        Status::Blocked => 3,
        _ if waits_for(task, met).is_empty() => 4,
        _ => 5,
    };
    Place::Open { priority: task.priority, steps_left, created: instant(&task.created_at) }
}

/// The tasks that `filter` lets through. Open ones come first: by priority, then by how far they
/// have got, then the oldest. Closed ones follow, the most recently changed first.
pub(crate) fn listed(context: &Context, filter: &Filter) -> Result<Listed> {
    context.may_read()?;
    let all = super::all(context)?;
    let met = dependencies::finished(&all);
    let mut tasks = super::filtered(context, all, filter)?;
    tasks.sort_by_cached_key(|task| place(task, &met));
    Ok(Listed { tasks, met })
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
