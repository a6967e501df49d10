//! Moving a task through its states: who may, and what follows.

use super::{dependencies, notice};
use crate::{
    format::task::{self as file, FOLDER},
    model::{AgentId, Code, Error, Permission, Result, Status, Task, WithBody},
    ops::{Actor, Context, claim, inbox, presence},
    store::{Open, Tx},
};

/// Moves a task to `status`, logs it with `note`, and tells whoever must act next.
///
/// An agent's DONE on a task whose reviewer is `user` only records its approval: the task comes
/// back still in REVIEW, until the human confirms it.
pub fn update(
    context: &Context,
    id: &str,
    status: Status,
    note: Option<&str>,
) -> Result<WithBody<Task>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let task = context.store().write(&actor.id, |tx| {
        let task = tx.find(FOLDER, id)?;
        transition(context, tx, &actor, task, status, note)
    })?;
    note_presence(context, &actor.id, &task);
    Ok(task)
}

/// Brings the presence of a task's holder in line with the move that `by` has made.
pub(crate) fn note_presence(context: &Context, by: &AgentId, task: &Task) {
    match &task.assignee {
        Some(holder) if task.status != Status::InProgress => {
            presence::finished(context, holder, &task.id);
        }
        Some(holder) if holder == by => presence::started(context, holder, task, None),
        _ => {}
    }
}

fn with_note(event: String, note: Option<&str>) -> String {
    note.map_or_else(|| event.clone(), |note| format!("{event}: {note}"))
}

/// As [`update`], within a larger operation.
pub(crate) fn transition(
    context: &Context,
    tx: &mut Tx,
    actor: &Actor,
    mut task: Open<Task>,
    to: Status,
    note: Option<&str>,
) -> Result<WithBody<Task>> {
    let note = note.map(str::trim).filter(|note| !note.is_empty());
    if task.item.status == Status::Review && !task.item.is_held_by(&actor.id) {
        inbox::close_requests(context, tx, &actor.id, &task.item.id)?;
    }
    if to == Status::Done && !actor.is_human() {
        check_step(&task.item, to)?;
        check_mover(actor, &task.item, to)?;
        let gated = task.item.reviewer.is_user() && context.manifest().human_gate;
        let repeated = task.item.approvals.contains(&actor.id);
        if !repeated {
            let approvals = task.item.approvals.iter().chain([&actor.id]);
            task.document.set("approvals", approvals.map(AgentId::to_string).collect::<Vec<_>>());
        }
        if gated && repeated {
            return Ok(task.with_body());
        } else if gated {
            notice::approved(context, tx, &actor.id, &task.item, note)?;
            let event = with_note("approved".to_owned(), note);
            return super::save(context, tx, task, &actor.id, &event);
        }
    }
    step(context, actor, &mut task, to, note)?;
    notice::moved(context, tx, &actor.id, &task.item, to, note)?;
    if to.is_final() {
        claim::end_with(tx, &task.item.id, None)?;
    }
    task.save(tx)
}

/// Checks one move, and makes and logs it in `task`. Saving and telling are left to the caller,
/// and so is the human's confirmation: only [`transition`] may finish a task.
pub(crate) fn step(
    context: &Context,
    actor: &Actor,
    task: &mut Open<Task>,
    to: Status,
    note: Option<&str>,
) -> Result<()> {
    check_step(&task.item, to)?;
    check_mover(actor, &task.item, to)?;
    let (id, from) = (&task.item.id, task.item.status);
    if to != Status::Done && !task.item.approvals.is_empty() {
        task.document.set("approvals", Vec::new());
    }
    match to {
        Status::InProgress if from != Status::Review => {
            let open = dependencies::unfinished(context, &task.item);
            if !open.is_empty() {
                context.warn(format!("{id} depends on unfinished work: {}", open.join(", ")));
            }
        }
        Status::Review => {
            let open =
                file::criteria(task.document.body()).iter().filter(|item| !item.checked).count();
            if open > 0 {
                context.warn(format!("{id} has unticked acceptance criteria: {open}; tick with `collab task edit {id} --check N`"));
            }
        }
        _ => {}
    }
    task.item.status = to;
    task.document.set("status", to.as_str());
    super::log(context, task, &actor.id, &with_note(format!("{from} → {to}"), note));
    Ok(())
}

/// Refuses an agent that would review its own task.
pub(crate) fn check_not_own(actor: &Actor, task: &Task) -> Result<()> {
    if actor.is_human() || !task.is_held_by(&actor.id) {
        return Ok(());
    }
    Err(Error::denied(format!("{} cannot review its own task {}", actor.id, task.id)).with_hint(
        "another agent or the human reviews it; to take it back, move it to IN_PROGRESS",
    ))
}

fn check_step(task: &Task, to: Status) -> Result<()> {
    let (id, from) = (&task.id, task.status);
    let refuse = |why: &str, hint: String| {
        Err(Error::new(
            Code::InvalidTransition,
            format!("{id} cannot go from {from} to {to}: {why}"),
        )
        .with_hint(hint))
    };
    let assign = || format!("collab task assign {id} AGENT");
    let usual = |next: &Status| {
        if *next == Status::Assigned { assign() } else { format!("collab task update {id} {next}") }
    };
    match from.next() {
        [] => refuse("it is closed for good", "create a new task for what is left".to_owned()),
        [next, ..] if from == to => refuse("it is there already", usual(next)),
        [next, ..] if to == Status::Done && from != Status::Review => {
            refuse("every task passes REVIEW", usual(next))
        }
        all @ [next, ..] if !all.contains(&to) => {
            let names: Vec<_> = all.iter().map(|status| status.as_str()).collect();
            refuse(&format!("it can only go to {}", names.join(", ")), usual(next))
        }
        _ if matches!(to, Status::Assigned | Status::InProgress) && task.assignee.is_none() => {
            refuse("it has no assignee", assign())
        }
        _ => Ok(()),
    }
}

fn check_mover(actor: &Actor, task: &Task, to: Status) -> Result<()> {
    let (id, own) = (&task.id, task.is_held_by(&actor.id));
    let created = task.created_by.as_ref() == Some(&actor.id);
    match to {
        _ if actor.is_human() => Ok(()),
        Status::Done | Status::Rework if own => check_not_own(actor, task),
        Status::Done => actor.require(Permission::ReviewTasks),
        Status::Rework => actor.require(Permission::SubmitReview),
        Status::InProgress if task.status == Status::Review && !own => {
            actor.require(Permission::SubmitReview)
        }
        Status::InProgress | Status::Review if !own => {
            let holder = task.assignee.as_ref().map_or("nobody", AgentId::as_str);
            Err(Error::denied(format!(
                "only the assignee moves {id} to {to}, and that is {holder}"
            ))
            .with_hint(format!("an L3 can reassign it: collab task assign {id} {}", actor.id)))
        }
        // Work that someone else asked for is not the assignee's to call off.
        Status::Cancelled if own && !created => actor.require(Permission::AssignTasks),
        _ if own || created && task.assignee.is_none() => Ok(()),
        _ => actor.require(Permission::AssignTasks),
    }
}
