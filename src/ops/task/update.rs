//! Moving a task through its states: who may, and what follows.

use serde::Serialize;

use super::{approval, criteria, dependencies, notice, offer, outdated};
use crate::{
    format::task as file,
    model::{AgentId, Code, Error, Permission, Result, Status, Task, WithBody, keywords},
    ops::{
        Actor, Context, claim,
        handoff::{self, Round},
        inbox, land, presence,
    },
    store::{Open, Tx},
};

/// A move to make.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Update {
    /// The task's id.
    pub id: String,
    /// Where it is to go.
    pub status: Status,
    /// Why, for the progress log and the mail.
    pub note: Option<String>,
    /// The commit that the actor has judged. The move is refused if another was handed off since.
    pub commit: Option<String>,
}

impl Update {
    /// A move with no note.
    pub fn new(id: impl Into<String>, status: Status) -> Self {
        Self { id: id.into(), status, note: None, commit: None }
    }
}

keywords! {
    /// What came of a move or a verdict.
    pub enum Outcome as "outcome" {
        /// The task has its new status.
        Moved = "moved",
        /// The approval is recorded, and the task stays in REVIEW until the human confirms it.
        AwaitsHuman = "awaits_human",
        /// The approval is an L2's, and the task stays in REVIEW for someone who may close it.
        Advice = "advice",
        /// The author is asked a question, and the task stays in REVIEW.
        Asked = "asked",
    }
}

impl Outcome {
    /// What has become of the task, to follow its id in a sentence. `status` is its status now.
    pub(crate) fn describe(self, status: Status) -> String {
        match self {
            Self::Moved => format!("is now {status}"),
            Self::AwaitsHuman => "stays in REVIEW until the human confirms".to_owned(),
            Self::Advice => "stays in REVIEW until an L3, an L4 or the human approves".to_owned(),
            Self::Asked => "stays in REVIEW, and its author is asked".to_owned(),
        }
    }
}

/// A task after a move, and what came of that.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Updated {
    /// The task as it is now.
    #[serde(flatten)]
    pub task: WithBody<Task>,
    /// Whether it has moved, or what it waits for.
    pub outcome: Outcome,
}

/// Moves a task to another status, logs that, and tells whoever must act next.
///
/// An agent's DONE on a task whose reviewer is `user` only records its approval, and the outcome
/// is [`Outcome::AwaitsHuman`].
pub fn change_status(context: &Context, request: &Update) -> Result<Updated> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let updated = context.store().write(&actor.id, |tx| {
        let task = tx.find::<Task>(Task::FOLDER, &request.id)?;
        let id = &task.item.id;
        if let Some(seen) = &request.commit {
            Round::of(context, id)?.check_seen(id, seen)?;
        } else if request.status == Status::Done && task.item.status == Status::Review {
            handoff::seen::check(context, &actor.id, id)?;
        }
        transition(context, tx, &actor, task, request.status, request.note.as_deref())
    })?;
    after_move(context, &actor.id, &updated.task);
    handoff::seen::forget(context, &actor.id, &updated.task.id);
    Ok(updated)
}

/// As [`change_status`], giving only the task.
pub fn update(
    context: &Context,
    id: &str,
    status: Status,
    note: Option<&str>,
) -> Result<WithBody<Task>> {
    let request = Update { note: note.map(str::to_owned), ..Update::new(id, status) };
    Ok(change_status(context, &request)?.task)
}

/// What follows a move that `by` has made, outside the tree's lock.
pub(crate) fn after_move(context: &Context, by: &AgentId, task: &Task) {
    note_presence(context, by, task);
    match task.status {
        Status::InProgress => after_start(context, task),
        Status::Done => {
            handoff::start::forget(context, &task.id);
            land::warn_if_unmerged(context, task);
        }
        Status::Cancelled | Status::Draft => handoff::start::forget(context, &task.id),
        _ => {}
    }
}

pub(super) fn after_start(context: &Context, task: &Task) {
    handoff::start::note(context, &task.id);
    land::prepare_start(context, task);
}

/// Returns a task to its author because its work failed the check, conflicts or was reverted.
///
/// That is a fact and nobody's verdict, so it takes no role, and it reopens a task that was closed
/// before its work was merged. `why` is Markdown, whose first line goes into the log.
pub(crate) fn send_back(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    mut task: Open<Task>,
    why: &str,
) -> Result<WithBody<Task>> {
    let from = task.item.status;
    task.item.status = Status::Rework;
    task.document.set(Task::STATUS, Status::Rework.as_str());
    withdraw_approvals(&mut task);
    super::outdated::close_for(context, tx, &task.item)?;
    notice::sent_back(context, tx, &task.item, why)?;
    let event = with_note(&format!("{from} → {}", Status::Rework), why.lines().next());
    super::save(context, tx, task, by, &event)
}

fn withdraw_approvals(task: &mut Open<Task>) {
    if !task.item.approvals.is_empty() {
        task.document.set(Task::APPROVALS, Vec::new());
    }
    task.document.remove(Task::APPROVED_COMMIT);
}

/// Brings the presence of a task's holder in line with the move that `by` has made.
fn note_presence(context: &Context, by: &AgentId, task: &Task) {
    match &task.assignee {
        Some(holder) if task.status != Status::InProgress => {
            presence::finished(context, holder, &task.id);
        }
        Some(holder) if holder == by => presence::started(context, holder, task, None),
        _ => {}
    }
}

fn with_note(event: &str, note: Option<&str>) -> String {
    match note {
        Some(note) => format!("{event}: {note}"),
        None => event.to_owned(),
    }
}

/// As [`change_status`], within a larger operation.
pub(crate) fn transition(
    context: &Context,
    tx: &mut Tx,
    actor: &Actor,
    mut task: Open<Task>,
    to: Status,
    note: Option<&str>,
) -> Result<Updated> {
    let note = note.map(str::trim).filter(|note| !note.is_empty());
    if task.item.status == Status::Review && !task.item.is_held_by(&actor.id) {
        inbox::close_requests(context, tx, &actor.id, &task.item.id)?;
    }
    if to == Status::Done && !actor.is_human() {
        check_step(&task.item, to)?;
        check_mover(actor, &task.item, to)?;
        let is_first_approval = !task.item.approvals.contains(&actor.id);
        if is_first_approval {
            let approvals = task.item.approvals.iter().chain([&actor.id]);
            task.document
                .set(Task::APPROVALS, approvals.map(AgentId::to_string).collect::<Vec<_>>());
        }
        if let Some(commit) = Round::of(context, &task.item.id)?.commit() {
            task.document.set(Task::APPROVED_COMMIT, commit);
        }
        if approval::needs_human(context, &task.item) {
            let task = if is_first_approval {
                notice::approved(context, tx, &actor.id, &task.item, note)?;
                super::save(context, tx, task, &actor.id, &with_note("approved", note))?
            } else {
                task.with_body()
            };
            return Ok(Updated { task, outcome: Outcome::AwaitsHuman });
        }
    }
    let from = task.item.status;
    step(context, actor, &mut task, to, note)?;
    outdated::close_for(context, tx, &task.item)?;
    notice::moved(context, tx, &actor.id, &task.item, from, note)?;
    // A draft is nobody's. Its last holder is let go only now, after being told.
    if to == Status::Draft {
        task.item.assignee = None;
        task.document.set(Task::ASSIGNEE, None::<&str>);
    }
    offer::if_free(context, tx, &actor.id, &task.item)?;
    if to.is_final() || to == Status::Draft {
        claim::end_with(tx, &task.item.id, None)?;
    }
    Ok(Updated { task: task.save(tx)?, outcome: Outcome::Moved })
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
    let id = task.item.id.clone();
    let from = task.item.status;
    if to != Status::Done {
        withdraw_approvals(task);
    }
    if to == Status::Review {
        // What is in review now is new work, whatever has landed before.
        task.document.remove(Task::LANDED);
    }
    match to {
        Status::InProgress if from != Status::Review => {
            let open = dependencies::unfinished(context, &task.item);
            if !open.is_empty() {
                context.warn(format!("{id} depends on unfinished work: {}", open.join(", ")));
            }
        }
        Status::Review => {
            if let Some(notice) = criteria::notice(&criteria::dropped(context, task)) {
                context.warn(format!("{id}: {notice}; the reviewer is told"));
                super::log(context, task, &AgentId::system(), &notice);
            }
            let open =
                file::criteria(task.document.body()).iter().filter(|item| !item.checked).count();
            if open > 0 {
                context.warn(format!("{id} has unticked acceptance criteria: {open}; tick with `collab task edit {id} --check N`"));
            }
        }
        _ => {}
    }
    task.item.status = to;
    task.document.set(Task::STATUS, to.as_str());
    super::log(context, task, &actor.id, &with_note(&format!("{from} → {to}"), note));
    Ok(())
}

fn check_step(task: &Task, to: Status) -> Result<()> {
    let id = &task.id;
    let from = task.status;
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
        [] => {
            let hint = format!("if that was a mistake: collab task reopen {id}");
            refuse("it is closed", hint)
        }
        _ if from == to => refuse("it is there already", format!("see `collab task show {id}`")),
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
    let id = &task.id;
    let own = task.is_held_by(&actor.id);
    let created = task.created_by.as_ref() == Some(&actor.id);
    match to {
        _ if actor.is_human() => Ok(()),
        Status::Done | Status::Rework if own => approval::check_not_own(task, &actor.id),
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
        _ if own || (created && task.assignee.is_none()) => Ok(()),
        _ => actor.require(Permission::AssignTasks),
    }
}
