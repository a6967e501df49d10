//! Tasks: creating, finding, moving and editing them.

mod announce;
pub(crate) mod approval;
mod create;
pub(crate) mod criteria;
pub(crate) mod dependencies;
mod edit;
mod notice;
pub(crate) mod offer;
pub(crate) mod outdated;
mod overview;
mod reopen;
mod take;
mod unblock;
mod update;

use std::collections::HashSet;

pub(crate) use announce::announce;
pub use create::{Create, create};
pub(crate) use create::{Origin, create_with};
pub(crate) use edit::check_comment;
pub use edit::{Edit, assign, comment, edit, link, unlink};
pub(crate) use notice::{ask_approval, letter, tell_unblocked};
pub(crate) use overview::{details, listed};
pub use reopen::reopen;
pub use take::claim;
pub(crate) use take::{current_of, next_for};
pub(crate) use unblock::{once_unblocked, unblock};
pub use update::{Outcome, Update, Updated, change_status, update};
pub(crate) use update::{after_move, send_back, step, transition};

use super::{Context, project, roster};
use crate::{
    format::task as file,
    model::{AgentId, Priority, Result, Status, Task, TaskId, WithBody},
    store::{Open, Tx},
};

/// Which tasks to list. The default is all of them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Only these statuses, if any are given.
    pub status: Vec<Status>,
    /// Only this agent's.
    pub assignee: Option<AgentId>,
    /// Only this priority.
    pub priority: Option<Priority>,
    /// Only those not yet started whose dependencies have all finished.
    pub ready: bool,
    /// Only those that are neither done nor cancelled.
    pub open: bool,
    /// Only those of the project with this name or id.
    pub project: Option<String>,
}

/// Tasks by priority, then by file name.
pub fn list(context: &Context, filter: &Filter) -> Result<Vec<Task>> {
    context.may_read()?;
    let mut tasks = filtered(context, all(context)?, filter)?;
    tasks.sort_by_cached_key(|task| task.priority);
    Ok(tasks)
}

fn filtered(context: &Context, mut tasks: Vec<Task>, filter: &Filter) -> Result<Vec<Task>> {
    // A name on a task is worth listing by even if it has no badge.
    if let Some(agent) = &filter.assignee
        && !tasks.iter().any(|task| task.is_held_by(agent))
    {
        roster::member(context, agent)?;
    }
    if filter.ready {
        let finished = dependencies::finished(&tasks);
        tasks.retain(|task| dependencies::is_ready(task, &finished));
    }
    let project = filter.project.as_ref().map(|name| project::find(context, name)).transpose()?;
    tasks.retain(|task| {
        (filter.status.is_empty() || filter.status.contains(&task.status))
            && filter.assignee.as_ref().is_none_or(|agent| task.is_held_by(agent))
            && project.as_ref().is_none_or(|project| project.includes(task))
            && !(filter.open && task.status.is_final())
            && filter.priority.is_none_or(|priority| task.priority == priority)
    });
    Ok(tasks)
}

/// One task, by its id or any unique start of it.
pub fn show(context: &Context, id: &str) -> Result<WithBody<Task>> {
    context.may_read()?;
    Ok(find(context, id)?.with_body())
}

/// Every task on the board, in the order of file names, and then the pruned ones that those need.
pub(crate) fn all(context: &Context) -> Result<Vec<Task>> {
    let mut tasks = context.store().list(Task::FOLDER)?;
    add_pruned_dependencies(context, &mut tasks);
    Ok(tasks)
}

/// A prune leaves what open tasks wait for, but a task may come to wait for a pruned one later.
fn add_pruned_dependencies(context: &Context, tasks: &mut Vec<Task>) {
    if !context.store().has_pruned(Task::FOLDER) {
        return;
    }
    let present: HashSet<_> = tasks.iter().map(|task| &task.id).collect();
    let awaited = tasks.iter().filter(|task| !task.status.is_final()).flat_map(|t| &t.depends_on);
    let missing: HashSet<_> = awaited.filter(|id| !present.contains(id)).cloned().collect();
    if !missing.is_empty() {
        let is_missing = |id: &str, _: &str| missing.contains(&TaskId::written(id));
        context.store().add_pruned(Task::FOLDER, tasks, is_missing);
    }
}

/// Every task that there ever was: those on the board, and all that were pruned.
pub(crate) fn all_with_pruned(context: &Context) -> Result<Vec<Task>> {
    Ok(with_pruned(context, all(context)?))
}

/// As [`all_with_pruned`], for a caller that has listed the board already.
pub(crate) fn with_pruned(context: &Context, mut tasks: Vec<Task>) -> Vec<Task> {
    context.store().add_pruned(Task::FOLDER, &mut tasks, |_, _| true);
    tasks
}

pub(crate) fn find(context: &Context, id: &str) -> Result<Open<Task>> {
    context.store().find(Task::FOLDER, id)
}

/// Writes a changed task, with `event` in its progress log.
pub(crate) fn save(
    context: &Context,
    tx: &mut Tx,
    mut task: Open<Task>,
    by: &AgentId,
    event: &str,
) -> Result<WithBody<Task>> {
    log(context, &mut task, by, event);
    task.save(tx)
}

fn log(context: &Context, task: &mut Open<Task>, by: &AgentId, event: &str) {
    let body =
        file::add_log(task.document.body(), context.now(), by, event, || context.manifest().lang);
    task.document.set_body(&body);
    task.document.set(Task::LAST_UPDATED_AT, context.timestamp());
}
