//! What the runner does to a task. Each move is made in the name of the agent that it concerns.

use std::path::Path;

use super::{
    Job,
    history::{self, History},
};
use crate::{
    format::{inbox::text_of, text},
    model::{
        AgentId, Badge, Code, Error, Handoff, Message, Permission, Result, Status, Task, WithBody,
    },
    ops::{
        Context, branch,
        check::Control,
        claim,
        diff::{self, Diff},
        handoff, inbox, land, peers, presence, roster, session, task,
        worktree::Worktree,
    },
    store::{Open, Tx},
};

/// How many attempts at work, or at one review, may fail before the task is blocked.
const ATTEMPTS: usize = 3;
const NOTE_BYTES: usize = 600;

/// Makes `agent` the assignee of `seen` and starts it, unless the task has changed hands or status
/// since the runner saw it.
pub(crate) fn start(context: &Context, seen: &Task, agent: &AgentId) -> Result<WithBody<Task>> {
    let context = &context.acting_as(agent.clone());
    context.allowed(Permission::WriteOwnTasks)?;
    let started = context.store().write(agent, |tx| {
        let mut task = tx.find::<Task>(Task::FOLDER, &seen.path)?;
        let from = task.item.status;
        if from != seen.status || task.item.assignee != seen.assignee {
            return Err(Error::new(Code::Stale, format!("{} was just taken or moved", seen.id)));
        }
        claim::end_with(tx, &seen.id, Some(agent))?;
        task.document.set(Task::STATUS, Status::InProgress.as_str());
        task.document.set(Task::ASSIGNEE, agent.as_str());
        let mut event = history::started_here(context);
        if from != Status::InProgress {
            event = format!("{from} → {}: {event}", Status::InProgress);
        }
        task.item.status = Status::InProgress;
        task.item.assignee = Some(agent.clone());
        task::outdated::close_for(context, tx, &task.item)?;
        task::save(context, tx, task, agent, &event)
    })?;
    if let Some(relieved) = seen.assignee.as_ref().filter(|holder| *holder != agent) {
        presence::finished(context, relieved, &seen.id);
    }
    presence::started(context, agent, &started, None);
    Ok(started)
}

/// Adds a row to the task's log, which whoever goes on with it will read.
pub(crate) fn note(context: &Context, task: &Task, agent: &AgentId, note: &str) -> Result<()> {
    context.store().write(agent, |tx| {
        let task = tx.find::<Task>(Task::FOLDER, &task.path)?;
        task::save(context, tx, task, agent, &text::line(note, NOTE_BYTES)).map(drop)
    })?;
    presence::finished(context, agent, &task.id);
    Ok(())
}

/// Records a failed attempt, and blocks the task if it was the last. Says whether it did.
pub(crate) fn fail(
    context: &Context,
    task: &Task,
    agent: &AgentId,
    job: Job,
    why: &str,
    log: Option<&Path>,
) -> Result<bool> {
    let words = if job == Job::Work { history::ATTEMPT_FAILED } else { history::REVIEW_FAILED };
    let why = format!("{agent} {}", text::line(why, 400));
    note(context, task, agent, &format!("{words}{why}"))?;
    let history = History::of(context, &task::find(context, &task.path)?);
    let failures = if job == Job::Work { history.failures } else { history.failed_reviews };
    if failures.len() < ATTEMPTS {
        return Ok(false);
    }
    let log = log.map(|log| format!("; the log is {}", log.display())).unwrap_or_default();
    block(
        context,
        task,
        &format!("{ATTEMPTS} attempts at the {job} failed, the last as {why}{log}"),
    )?;
    Ok(true)
}

/// Moves the task to `to` in its assignee's name, by way of IN_PROGRESS if it is in REVIEW.
fn set_back(context: &Context, tx: &mut Tx, task: &Task, to: Status, note: &str) -> Result<Task> {
    let mut task: Open<Task> = tx.find(Task::FOLDER, &task.path)?;
    let actor = context.actor_for(&task.item.assignee.clone().unwrap_or_else(AgentId::user))?;
    if task.item.status == Status::Review && to != Status::InProgress {
        task::step(context, &actor, &mut task, Status::InProgress, None)?;
    }
    if task.item.status == to {
        // The agent has blocked it already. The row still says what for.
        return Ok(task::save(context, tx, task, &actor.id, note)?.item);
    }
    task::step(context, &actor, &mut task, to, Some(note))?;
    task::outdated::close_for(context, tx, &task.item)?;
    Ok(task.save(tx)?.item)
}

/// Blocks the task, and tells the human.
pub(crate) fn block(context: &Context, task: &Task, why: &str) -> Result<()> {
    let system = AgentId::system();
    let blocked = context.store().write(&system, |tx| {
        let blocked = set_back(context, tx, task, Status::Blocked, why)?;
        let next = format!(
            "Its branch is kept. To have the next run try again: `collab task update {} ASSIGNED`.",
            task.id
        );
        let letter = task::letter(&system, &AgentId::user(), task, "Blocked", Some(why), &next);
        inbox::notify(context, tx, letter)?;
        Ok(blocked)
    })?;
    task::after_move(context, &system, &blocked);
    Ok(())
}

/// Returns a task that its agent moved to REVIEW with nothing to review.
pub(crate) fn take_back(context: &Context, task: &Task) -> Result<()> {
    let back = |tx: &mut Tx| set_back(context, tx, task, Status::InProgress, "nothing to review");
    context.store().write(AgentId::system(), back).map(drop)
}

/// If `agent` has asked the human something since the task was `started`, and has no answer yet,
/// blocks the task until there is one. Gives the question.
pub(crate) fn park(context: &Context, started: &Task, agent: &AgentId) -> Result<Option<Message>> {
    let since = started.last_updated_at.as_ref().and_then(|time| time.instant());
    let is_new = |message: &Message| {
        let sent = message.created_at.as_ref().and_then(|time| time.instant());
        let written = || Some(context.store().stat(&message.path)?.modified().into());
        message.from == *agent && message.requires_response && sent.or_else(written) >= since
    };
    let mut mail = inbox::of(context, &AgentId::user())?;
    mail.retain(is_new);
    if mail.is_empty() {
        return Ok(None);
    }
    // One that was answered within the turn is parked too, and so resumes at once with its answer.
    mail.sort_by_key(|message| message.created_at.as_ref().and_then(|time| time.instant()));
    let Some(question) = mail.pop() else { return Ok(None) };
    let note = format!("{}{}", history::ASKED, question.id);
    let parked = context
        .store()
        .write(agent, |tx| set_back(context, tx, started, Status::Blocked, &note))?;
    task::after_move(context, agent, &parked);
    Ok(Some(question))
}

/// The parts of `task` that have landed or are DONE.
pub(super) fn finished_parts(context: &Context, task: &Task) -> Result<Vec<Task>> {
    let mut parts = task::all(context)?;
    parts.retain(|part| part.parent.as_ref() == Some(&task.id));
    parts.retain(|part| part.is_landed() || part.status == Status::Done);
    Ok(parts)
}

/// Whether the worktree's branch has something to review: changes beyond what has landed, and
/// beyond what was last sent back. A task whose parts have done it all is reviewed with no changes.
pub(crate) fn has_new_work(context: &Context, task: &Task, worktree: &Worktree) -> Result<bool> {
    let repository = worktree.repository();
    let landed = branch::team_tip(context, &repository)?;
    let is_unchanged =
        repository.git(&["diff", "--quiet", &format!("{landed}...HEAD")]).answer()?;
    let history = History::of(context, &task::find(context, &task.path)?);
    if is_unchanged.is_some() {
        return Ok(history.rejected.is_none() && !finished_parts(context, task)?.is_empty());
    }
    let rejected = history.rejected.and_then(|id| handoff::find::<Handoff>(context, &id).ok());
    let Some(rejected) = rejected.and_then(|handoff| handoff.item.commit) else { return Ok(true) };
    let Some(rejected) = repository.resolve(&rejected)? else { return Ok(true) };
    let since = ["rev-list", "--no-merges", "-1", "HEAD", "--not", &landed, &rejected, "--"];
    if !repository.git(&since).text()?.is_empty() {
        return Ok(true);
    }
    // Merging the team branch is work only if there were conflicts to resolve.
    Ok(repository.commit("HEAD")? != rejected
        && !repository.conflicts(&rejected, &landed)?.is_empty())
}

/// Who is to review `author`'s work if no agent of this run can: the task's own reviewer, or an
/// agent of another device, whose runner may take it, or the human.
pub(crate) fn outside_reviewer(context: &Context, task: &Task, author: &AgentId) -> AgentId {
    if !task.reviewer.is_user() {
        return task.reviewer.clone();
    }
    let fits = |badge: &Badge| {
        badge.agent_id != *author
            && badge.role.allows(land::needed_to_approve(context))
            && !session::is_handed_out_here(context, badge)
    };
    let agent = roster::active(context).unwrap_or_default().into_iter().find(fits);
    agent.map_or_else(AgentId::user, |badge| badge.agent_id)
}

/// Makes the handoff, unless the agent has handed off that very commit. One that it made before
/// its work was committed is made again, with its notes.
pub(crate) fn hand_off(
    context: &Context,
    task: &Task,
    agent: &AgentId,
    mut request: handoff::Create,
) -> Result<()> {
    let round = handoff::Round::of(context, &task.id)?;
    if let Some(own) = round
        .handoff_of(&task::find(context, &task.path)?)
        .filter(|_| task.status == Status::Review)
    {
        if own.commit == request.commit {
            return Ok(());
        }
        let notes = handoff::find::<Handoff>(context, &own.id)?.with_body().body;
        request.done = format!("{}\n\n{}", text_of(&notes), request.done);
    }
    handoff::create(&context.acting_as(agent.clone()), &request).map(drop)
}

/// Gives `reviewer` the changes to review, whose commit may first have to come from another machine.
/// The request to whoever was asked before is withdrawn.
pub(crate) fn take_review(
    context: &Context,
    task: &Task,
    handoff: &Handoff,
    reviewer: &AgentId,
    control: &Control,
) -> Result<Diff> {
    if handoff.to != *reviewer {
        let withdraw = |tx: &mut Tx| inbox::close_requests(context, tx, &handoff.to, &handoff.task);
        context.store().write(AgentId::system(), withdraw)?;
    }
    // The author's runner may be on another machine, and stays only while the reviewer shows life.
    presence::reviews(context, reviewer, task);
    handoff::obtain(context, &branch::repository(context)?, handoff, control)?;
    diff::show(&context.acting_as(reviewer.clone()), &handoff.id, control)
}

/// Whether what has landed for `task` is in this clone. It may be on its way from another machine.
pub(crate) fn has_dependencies_here(context: &Context, task: &Task) -> Result<bool> {
    if peers::device_name(context).is_none() {
        return Ok(true);
    }
    let repository = branch::repository(context)?;
    for id in &task.depends_on {
        if let Some(commit) = task::find(context, id.as_str())?.item.landed
            && repository.resolve(&commit)?.is_none()
        {
            return Ok(false);
        }
    }
    Ok(true)
}
