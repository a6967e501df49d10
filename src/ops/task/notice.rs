//! The mail that goes to whoever must act next on a task.

use super::{
    approval::approver,
    criteria, dependencies,
    offer::{self, IdleAgents},
};
use crate::{
    format::{inbox::Letter, text},
    model::{AgentId, MailStatus, MailType, Priority, Result, Status, Task},
    ops::{Context, handoff, inbox, land},
    store::Tx,
};

/// Mail about `task`, titled `word`, with `note` and then the command to run `next`.
pub(crate) fn letter(
    from: &AgentId,
    to: &AgentId,
    task: &Task,
    word: &str,
    note: Option<&str>,
    next: &str,
) -> Letter {
    let paragraphs: Vec<_> =
        note.into_iter().chain([next]).filter(|text| !text.is_empty()).collect();
    Letter {
        text: paragraphs.join("\n\n"),
        priority: task.priority,
        task: Some(task.id.clone()),
        ..Letter::new(from, to, format!("{word} {}: {}", task.id, text::line(&task.title, 200)))
    }
}

pub(super) fn assigned(context: &Context, tx: &mut Tx, by: &AgentId, task: &Task) -> Result<()> {
    let Some(assignee) = &task.assignee else { return Ok(()) };
    let next = format!("Start with `collab next`, or `collab task claim {}`.", task.id);
    inbox::notify(
        context,
        tx,
        Letter { kind: MailType::Task, ..letter(by, assignee, task, "Assigned", None, &next) },
    )
}

pub(super) fn unassigned(context: &Context, tx: &mut Tx, by: &AgentId, task: &Task) -> Result<()> {
    let Some(assignee) = &task.assignee else { return Ok(()) };
    inbox::notify(
        context,
        tx,
        letter(by, assignee, task, "Reassigned", None, "It is no longer yours."),
    )
}

/// It comes from collab itself, since a check's log is nobody's word, least of all the human's.
pub(super) fn sent_back(context: &Context, tx: &mut Tx, task: &Task, why: &str) -> Result<()> {
    let Some(assignee) = &task.assignee else { return Ok(()) };
    let next = format!("Resume with `collab task claim {}`, then hand it off again.", task.id);
    let letter = letter(&AgentId::system(), assignee, task, "Rework", Some(why), &next);
    inbox::notify(context, tx, Letter { kind: MailType::Task, ..letter })
}

pub(super) fn commented(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    task: &Task,
    comment: &str,
) -> Result<()> {
    let Some(assignee) = &task.assignee else { return Ok(()) };
    if task.status.is_final() {
        return Ok(());
    }
    let letter = letter(by, assignee, task, "Comment on", Some(comment), "");
    inbox::notify(context, tx, Letter { priority: Priority::P3, ..letter })
}

pub(super) fn approved(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    task: &Task,
    note: Option<&str>,
) -> Result<()> {
    let id = &task.id;
    let confirm = if land::is_in_use(context) {
        format!("Merge it with `collab land {id}` and `collab accept`")
    } else {
        format!("Confirm with `collab task update {id} DONE`")
    };
    let next = format!("{confirm}, or return it with `collab task update {id} REWORK`.");
    let letter = letter(by, &AgentId::user(), task, "Confirm", note, &next);
    inbox::notify(context, tx, Letter { kind: MailType::Approval, ..letter })
}

pub(crate) fn ask_approval(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    task: &Task,
    note: Option<&str>,
) -> Result<()> {
    let next = format!(
        "Approve with `collab task update {0} DONE`, or return it with `collab task update {0} REWORK --note WHY`.",
        task.id
    );
    let letter = letter(by, &approver(context, task), task, "Review", note, &next);
    inbox::notify(context, tx, Letter { kind: MailType::ReviewRequest, ..letter })
}

pub(super) fn reopened(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    task: &Task,
    note: Option<&str>,
) -> Result<()> {
    let Some(assignee) = &task.assignee else { return Ok(()) };
    let mut letter =
        letter(by, assignee, task, "Reopened", note, &format!("It is {} again.", task.status));
    if matches!(task.status, Status::Review | Status::Blocked) {
        letter.priority = Priority::P3;
    }
    inbox::notify(context, tx, letter)
}

/// Tells of the move that `task` has made `from` another status.
pub(super) fn moved(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    task: &Task,
    from: Status,
    note: Option<&str>,
) -> Result<()> {
    let id = &task.id;
    let to = task.status;
    let (word, kind, next) = match to {
        Status::Review => {
            let dropped = criteria::notice(&handoff::dropped_criteria(context, id, None));
            let notes: Vec<_> = note.into_iter().chain(dropped.as_deref()).collect();
            return ask_approval(context, tx, by, task, Some(&notes.join("\n\n")));
        }
        Status::Assigned => return assigned(context, tx, by, task),
        Status::Rework => (
            "Rework",
            MailType::Task,
            format!("Resume with `collab task update {id} IN_PROGRESS`."),
        ),
        Status::InProgress => ("Continue", MailType::Task, String::new()),
        Status::Done => ("Done", MailType::Approval, String::new()),
        Status::Blocked => ("Blocked", MailType::Notification, String::new()),
        Status::Cancelled => ("Cancelled", MailType::Notification, String::new()),
        Status::Draft => ("Withdrawn", MailType::Notification, String::new()),
    };
    // When the assignee gives up or is stuck, it is for whoever asked to act.
    let stuck = task.is_held_by(by) && matches!(to, Status::Blocked | Status::Draft);
    let asker = || {
        task.created_by
            .clone()
            .filter(|creator| creator != by)
            .unwrap_or_else(|| approver(context, task))
    };
    if let Some(reader) = if stuck { Some(asker()) } else { task.assignee.clone() } {
        let mut letter = Letter { kind, ..letter(by, &reader, task, word, note, &next) };
        // P3 mail starts no turn. Only work that is under way has to be stopped at once.
        let was_under_way = matches!(from, Status::InProgress | Status::Rework);
        if to == Status::Done || (to == Status::Cancelled && !was_under_way) {
            letter.priority = Priority::P3;
        }
        let has_humans_note = by.is_user() && note.is_some();
        if to == Status::Done && !has_humans_note {
            letter.status = MailStatus::Done;
        }
        inbox::notify(context, tx, letter)?;
    }
    // The dependants of a landed task were told when it landed.
    if to.is_final() && task.landed.is_none() {
        tell_unblocked(context, tx, by, task, &format!("is {to}"))?;
    }
    Ok(())
}

/// Tells of the tasks that waited only for `closed`. `event` follows its id in a sentence.
pub(crate) fn tell_unblocked(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    closed: &Task,
    event: &str,
) -> Result<()> {
    let mut tasks = context.store().scan::<Task>(Task::FOLDER)?.items;
    super::add_pruned_dependencies(context, &mut tasks);
    let mut finished = dependencies::finished(&tasks);
    finished.insert(closed.id.clone());
    let waited =
        tasks.iter().filter(|task| !task.status.is_final() && task.depends_on.contains(&closed.id));
    let mut freed: Vec<_> =
        waited.filter(|task| task.depends_on.iter().all(|id| finished.contains(id))).collect();
    if freed.is_empty() {
        return Ok(());
    }
    freed.sort_by_key(|task| task.priority);
    let mut idle = IdleAgents::find(context, by)?;
    for task in freed {
        // Once an idle agent is on its way, the task's creator has nothing to do.
        if offer::is_unclaimed(task) && idle.offer(context, tx, task)? {
            continue;
        }
        let Some(reader) = task.assignee.as_ref().or(task.created_by.as_ref()) else { continue };
        let note = format!("{} {event}, and nothing else holds this up.", closed.id);
        let letter = letter(by, reader, task, "Unblocked", Some(&note), "");
        inbox::notify(context, tx, Letter { kind: MailType::Task, ..letter })?;
    }
    Ok(())
}
