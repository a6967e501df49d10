//! Keeping the tasks in agreement with git.

use std::collections::HashSet;

use super::ledger::{self, Place};
use crate::{
    format::render::handoff::abbreviated,
    git::Repository,
    model::{AgentId, Code, Error, Handoff, Result, Status, Task},
    ops::{
        Context, branch,
        check::LandingLock,
        handoff::Round,
        repository::{self, own_record},
        task,
    },
};

/// In `.local/`: the branches as they were when the tasks last agreed with them. It is there only
/// on a machine that has landed something.
const AGREED_FILE: &str = "landing-agreed";

/// The two branches at one moment.
pub(crate) struct Branches {
    pub team: String,
    pub target: String,
    /// The team branch's own commit, if it exists.
    pub team_commit: Option<String>,
    pub target_commit: String,
    /// What the next task lands on: the target, while the team branch has nothing more than that.
    pub tip: String,
}

impl Branches {
    pub fn read(context: &Context, repository: &Repository) -> Result<Self> {
        let team = branch::team(context)?;
        let target = branch::target(context, repository)?;
        if team == target {
            let message = format!("land.branch and land.target are both {team}");
            return Err(Error::invalid(message).with_hint(
                "give the team a branch of its own: collab config land.branch --unset",
            ));
        }
        let team_commit = branch::tip(repository, &team)?;
        let target_commit = branch::tip(repository, &target)?.ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no branch {target}"))
                .with_hint("make a first commit, or see `collab config land.target`")
        })?;
        let tip = match &team_commit {
            Some(commit) if !repository.is_ancestor(commit, &target_commit)? => commit.clone(),
            _ => target_commit.clone(),
        };
        Ok(Self { team, target, team_commit, target_commit, tip })
    }
}

/// Records that a task's work is on the team branch since `commit`, and frees its dependants.
pub(super) fn landed(
    context: &Context,
    by: &AgentId,
    task: &Task,
    commit: &str,
    how: &str,
) -> Result<()> {
    context.store().write(by, |tx| {
        let mut task = tx.find::<Task>(Task::FOLDER, &task.path)?;
        if task.item.status == Status::Review && task.item.landed.is_none() {
            // From collab itself, so that it also reaches the agent that ran `land`.
            task::tell_unblocked(context, tx, &AgentId::system(), &task.item, "has landed")?;
        }
        task.document.set(Task::LANDED, commit);
        task::save(context, tx, task, by, &format!("{how} {}", abbreviated(commit))).map(drop)
    })
}

/// Records that a task's work is no longer on the team branch. With `rework`, it goes back to
/// its author.
pub(super) fn taken_out(
    context: &Context,
    by: &AgentId,
    task: &Task,
    event: &str,
    rework: bool,
) -> Result<()> {
    context.store().write(by, |tx| {
        let mut task = tx.find::<Task>(Task::FOLDER, &task.path)?;
        task.document.remove(Task::LANDED);
        if rework && matches!(task.item.status, Status::Review | Status::Done) {
            return task::send_back(context, tx, by, task, event).map(drop);
        }
        task::save(context, tx, task, by, event).map(drop)
    })
}

/// Corrects the open tasks from git, after a crash or after someone has merged, rebased or reset a
/// branch by hand. The caller has the landing lock.
pub(crate) fn reconcile(context: &Context, repository: &Repository) -> Result<()> {
    let branches = Branches::read(context, repository)?;
    let Branches { tip, target_commit, .. } = &branches;
    // The caller may move a branch next and be killed, so `refresh` must look again in any case.
    note_agreed(context, "")?;
    let events = ledger::events(repository, tip, target_commit)?;
    let waiting = repository.git(&["rev-list", tip, "--not", target_commit, "--"]).lines()?;
    let waiting: HashSet<_> = waiting.into_iter().collect();

    let mut tasks = task::all(context)?;
    tasks.retain(|task| repository::has(context, task));
    tasks.retain(|task| {
        let last = events.iter().rfind(|event| event.task == task.id);
        match &task.landed {
            Some(landed) if waiting.contains(landed) => {
                last.is_some_and(|event| event.work.is_none())
            }
            Some(_) => !task.status.is_final(),
            None if task.status == Status::Done => last.is_some(),
            None => task.status == Status::Review,
        }
    });
    let ids: HashSet<_> = tasks.iter().map(|task| &task.id).collect();
    let rounds = Round::all(context, |id| ids.contains(id))?;
    for task in &tasks {
        let Some(round) = rounds.get(&task.id) else { continue };
        let handoff = match task.landed {
            Some(_) => round.last_handoff(),
            None => round.handoff_of(&task::find(context, &task.path)?),
        };
        if let Some(handoff) = handoff {
            correct(context, repository, &branches, task, handoff)?;
        }
    }
    Ok(())
}

fn correct(
    context: &Context,
    repository: &Repository,
    branches: &Branches,
    task: &Task,
    handoff: &Handoff,
) -> Result<()> {
    let Ok(named) = handoff.commit_id() else { return Ok(()) };
    // Of a commit that only another device has, this clone knows nothing.
    let Some(work) = repository.resolve(named)? else { return Ok(()) };
    // A handoff of no commits is in every branch, and lands only once it is approved.
    if task.landed.is_none() && handoff.base == handoff.commit {
        return Ok(());
    }
    let mut place = ledger::locate(repository, &branches.tip, handoff, &work)?;
    let mut holder = &branches.tip;
    if place == Place::Absent && branches.tip != branches.target_commit {
        holder = &branches.target_commit;
        place = ledger::locate(repository, holder, handoff, &work)?;
    }
    let system = &AgentId::system();
    match (place, &task.landed) {
        (Place::Present(commit), recorded) => {
            let recorded =
                recorded.as_ref().map(|id| repository.resolve(id)).transpose()?.flatten();
            if let Some(recorded) = recorded
                && repository.is_ancestor(&recorded, holder)?
            {
                return Ok(());
            }
            landed(context, system, task, &commit, "found merged in")
        }
        (Place::Reverted(commit), Some(_)) => {
            taken_out(context, system, task, &format!("reverted in {}", abbreviated(&commit)), true)
        }
        // A landing that this clone has never seen was made on another device.
        (Place::Absent, Some(landed)) if repository.resolve(landed)?.is_none() => Ok(()),
        (Place::Absent, Some(_)) => {
            taken_out(context, system, task, &format!("no longer on {}", branches.team), false)
        }
        (_, None) => Ok(()),
    }
}

fn note_agreed(context: &Context, state: &str) -> Result<()> {
    let written = context.store().here().write_json(&own_record(context, AGREED_FILE), &state);
    written.map_err(|error| Error::io("record the state of landing", &error))
}

/// As [`reconcile`], for a command that only looks. It does nothing on a machine that has never
/// landed, while a landing is under way, or if neither branch has moved.
pub(crate) fn refresh(context: &Context) -> Result<()> {
    let Some(agreed) =
        context.store().here().read_json::<String>(&own_record(context, AGREED_FILE))
    else {
        return Ok(());
    };
    if super::home::elsewhere(context)?.is_some() {
        return Ok(());
    }
    let repository = branch::repository(context)?;
    let Branches { tip, target_commit, .. } = Branches::read(context, &repository)?;
    let state = format!("{tip} {target_commit}");
    if agreed == state {
        return Ok(());
    }
    let Some(_lock) = LandingLock::try_take(&repository)? else { return Ok(()) };
    reconcile(context, &repository)?;
    note_agreed(context, &state)
}

/// Warns if the work of a task that has just become DONE is in this clone, but not in the target.
pub(crate) fn warn_if_unmerged(context: &Context, task: &Task) {
    let advice = || -> Result<Option<String>> {
        if !repository::has(context, task) {
            return Ok(None);
        }
        let round = Round::of(context, &task.id)?;
        let Some(handoff) = round.handoff().filter(|handoff| handoff.commit.is_some()) else {
            return Ok(None);
        };
        let Some(repository) = Repository::around(&context.project_root())? else {
            return Ok(None);
        };
        let target = branch::target(context, &repository)?;
        let Some(tip) = branch::tip(&repository, &target)? else { return Ok(None) };
        let named = handoff.commit_id()?;
        if let Some(work) = repository.resolve(named)?
            && (repository.is_ancestor(&work, &tip)?
                || matches!(ledger::locate(&repository, &tip, handoff, &work)?, Place::Present(_)))
        {
            return Ok(None);
        }
        let id = &task.id;
        let next =
            if task.landed.is_some() { format!("accept {id}") } else { format!("land {id}") };
        let commit = abbreviated(named);
        Ok(Some(format!(
            "{id} is DONE, but commit {commit} is not merged into {target}; see `collab {next}`"
        )))
    };
    match advice() {
        Ok(None) => {}
        Ok(Some(advice)) => context.warn(advice),
        Err(error) => context.warn(format!("whether {} is merged is not known: {error}", task.id)),
    }
}
