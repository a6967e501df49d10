//! Undoing the finishing or cancelling of a task.

use super::{notice, offer, outdated};
use crate::{
    format::task as file,
    model::{AgentId, Code, Error, Permission, Result, Status, Task, WithBody},
    ops::{Context, prune},
};

/// Puts a DONE or CANCELLED task back to the status that it was closed from, and tells its
/// assignee. Takes L3, or the human if it was the human who closed it.
pub fn reopen(context: &Context, id: &str, note: Option<&str>) -> Result<WithBody<Task>> {
    let actor = context.allowed(Permission::AssignTasks)?;
    context.store().write(&actor.id, |tx| {
        let mut task = tx.find::<Task>(Task::FOLDER, id)?;
        let id = task.item.id.clone();
        let from = task.item.status;
        if !from.is_final() {
            return Err(Error::new(Code::InvalidTransition, format!("{id} is {from}, not closed"))
                .with_hint(format!("see `collab task show {id}`")));
        }
        let closing = closing(task.document.body(), from);
        // A task that was closed by a direct edit may well have been closed by the human.
        let was_humans = closing.as_ref().is_none_or(|(by, _)| by.is_user());
        if was_humans && !actor.is_human() {
            return Err(Error::denied(format!(
                "only the human reopens {id}, as no agent closed it"
            ))
            .with_hint("ask the human, or create a new task for what is left"));
        }
        let to = match closing {
            Some((_, before)) => before,
            None if task.item.assignee.is_none() => Status::Draft,
            None if from == Status::Done => Status::Review,
            None => Status::Assigned,
        };
        // An agent's approval that closed the task is what is being undone.
        if !was_humans && from == Status::Done {
            task.document.set(Task::APPROVALS, Vec::new());
        }
        task.document.set(Task::STATUS, to.as_str());
        task.item.status = to;
        prune::restore_steps(tx, &id)?;
        outdated::close_for(context, tx, &task.item)?;
        notice::reopened(context, tx, &actor.id, &task.item, note)?;
        offer::if_free(context, tx, &actor.id, &task.item)?;
        let event = match note.map(str::trim).filter(|note| !note.is_empty()) {
            Some(note) => format!("{from} → {to}: reopened: {note}"),
            None => format!("{from} → {to}: reopened"),
        };
        super::save(context, tx, task, &actor.id, &event)
    })
}

/// Who closed the task and from which status, if the last move in its log led to `closed`.
fn closing(body: &str, closed: Status) -> Option<(AgentId, Status)> {
    let row = file::log(body).into_iter().find(|row| row.transition().is_some())?;
    let (before, after) = row.transition()?;
    (after == closed && !before.is_final()).then_some((row.by, before))
}
