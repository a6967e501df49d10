//! Letting a BLOCKED task go on.

use super::{after_move, transition};
use crate::{
    model::{Code, Error, Permission, Result, Status, Task, WithBody},
    ops::Context,
};

/// Where a BLOCKED task goes when what held it up is gone.
pub(crate) fn once_unblocked(task: &Task) -> Status {
    if task.assignee.is_some() { Status::InProgress } else { Status::Draft }
}

/// Moves a BLOCKED task on, and passes `note` to its assignee.
pub(crate) fn unblock(context: &Context, id: &str, note: Option<&str>) -> Result<WithBody<Task>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let updated = context.store().write(&actor.id, |tx| {
        let task = tx.find::<Task>(Task::FOLDER, id)?;
        if task.item.status != Status::Blocked {
            let message = format!("{} is {}, not BLOCKED", task.item.id, task.item.status);
            return Err(Error::new(Code::InvalidTransition, message));
        }
        let to = once_unblocked(&task.item);
        transition(context, tx, &actor, task, to, note)
    })?;
    after_move(context, &actor.id, &updated.task);
    Ok(updated.task)
}
