//! Taking a task and starting it in one step, so that of many who try only one does.

use std::path::Path;

use super::{approval::check_reviewer, dependencies, outdated};
use crate::{
    model::{AgentId, Code, Error, Permission, Result, Status, Task, Time, WithBody},
    ops::{Context, claim, presence, repository},
};

/// Starts the task with this `id`, or with `None` the most urgent that the actor can start.
/// `folder` is where the actor works, which tells its branch. Takes L1.
pub fn claim(context: &Context, id: Option<&str>, folder: Option<&Path>) -> Result<WithBody<Task>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let task = context.store().write(&actor.id, |tx| {
        let query = match id {
            Some(id) => id.to_owned(),
            None => next(context, &actor.id)?,
        };
        let mut task = tx.find::<Task>(Task::FOLDER, &query)?;
        check(context, &actor.id, &task.item)?;
        claim::end_with(tx, &task.item.id, Some(&actor.id))?;
        task.document.set(Task::STATUS, Status::InProgress.as_str());
        task.document.set(Task::ASSIGNEE, actor.id.as_str());
        let event = format!("{} → {}: claimed", task.item.status, Status::InProgress);
        task.item.status = Status::InProgress;
        outdated::close_for(context, tx, &task.item)?;
        super::save(context, tx, task, &actor.id, &event)
    })?;
    presence::started(context, &actor.id, &task, folder);
    super::update::after_start(context, &task);
    Ok(task)
}

/// The task that `agent` is working on: the one that it last started, or else the one of its tasks
/// in progress that changed last.
pub(crate) fn current_of(context: &Context, agent: &AgentId) -> Result<Option<Task>> {
    let is_current = |task: &Task| task.is_held_by(agent) && task.status == Status::InProgress;
    // Presence nearly always knows, which spares listing every task.
    if let Some(id) = presence::of(context, agent).task
        && let Ok(task) = super::find(context, id.as_str())
        && is_current(&task.item)
    {
        return Ok(Some(task.item));
    }
    let tasks = context.store().scan::<Task>(Task::FOLDER)?.items.into_iter().filter(is_current);
    Ok(tasks.max_by_key(|task| task.last_updated_at.as_ref().and_then(Time::instant)))
}

/// The task to take next: by priority, then rework, then the agent's own, then the oldest. A free task
/// of another repository is left to those who work there.
pub(crate) fn next_for<'a>(
    context: &Context,
    tasks: &'a [Task],
    agent: &AgentId,
) -> Option<&'a Task> {
    let finished = dependencies::finished(tasks);
    let startable = |task: &&Task| match &task.assignee {
        Some(holder) if holder != agent => false,
        None if task.reviewer == *agent && !agent.is_user() => false,
        None if !repository::has(context, task) => false,
        _ => task.status == Status::Rework || dependencies::is_ready(task, &finished),
    };
    tasks.iter().filter(startable).min_by_key(|task| {
        let created = task.created_at.as_ref().and_then(Time::instant);
        (task.priority, task.status != Status::Rework, task.assignee.is_none(), created)
    })
}

/// The file of the task to take next.
fn next(context: &Context, agent: &AgentId) -> Result<String> {
    let tasks = super::all(context)?;
    next_for(context, &tasks, agent).map(|task| task.path.clone()).ok_or_else(|| {
        Error::new(Code::NotFound, format!("no task is ready for {agent}"))
            .with_hint("see `collab task list`, or wait for work with `collab next`")
    })
}

fn check(context: &Context, agent: &AgentId, task: &Task) -> Result<()> {
    let id = &task.id;
    let status = task.status;
    let refuse = |code, why: String| {
        Err(Error::new(code, format!("{id} {why}"))
            .with_hint("take another with `collab task claim --next`"))
    };
    match &task.assignee {
        _ if status.is_final() => return refuse(Code::InvalidTransition, format!("is {status}")),
        Some(holder) if holder != agent => {
            let silent = presence::abandoned(context, std::slice::from_ref(task));
            let Some((_, seconds)) = silent.first() else {
                return refuse(Code::Held, format!("is held by {holder} ({status})"));
            };
            let age = presence::age(*seconds);
            return Err(Error::new(
                Code::Held,
                format!("{id} is held by {holder}, quiet for {age}"),
            )
            .with_hint(format!("an L3 can reassign it: collab task assign {id} {agent}")));
        }
        Some(holder) if status == Status::InProgress => {
            return Err(Error::new(Code::Held, format!("{id} was already started by {holder}"))
                .with_hint("it is yours: go on with it, unless another session of yours does"));
        }
        _ if status == Status::Review => {
            return refuse(Code::InvalidTransition, format!("is in {status}"));
        }
        _ => {}
    }
    if task.reviewer == *agent {
        check_reviewer(context, agent, Some(agent))?;
    }
    match dependencies::unfinished(context, task).as_slice() {
        [_, ..] if status == Status::Rework => Ok(()),
        [] => Ok(()),
        open => refuse(Code::InvalidTransition, format!("waits for {}", open.join(", "))),
    }
}
