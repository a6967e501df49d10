//! Taking a landed task off the team branch again, by a new commit.

use super::{Branches, Landing, Outcome, home, keeps_moving, ledger, reconcile, record};
use crate::{
    format::{render::handoff::abbreviated, text},
    git::{Merged, Repository},
    model::{Code, Error, Permission, Result, Task},
    ops::{
        Context,
        check::{Checker, Control},
        handoff::Round,
        task,
    },
};

/// Reverts all that a task has landed and the human has not accepted, if the result passes the
/// check. The task goes back to its author. Takes L2, or the task's assignee.
pub(crate) fn revert(context: &Context, id: &str, control: &Control) -> Result<Landing> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    if !crate::ops::repository::find_task(context, id)?.is_held_by(&actor.id) {
        actor.require(Permission::SubmitReview)?;
    }
    home::require(context)?;
    let checker = Checker::new(context, control)?;
    let repository = &checker.repository;
    reconcile(context, repository)?;
    let task = task::find(context, id)?.item;
    let id = &task.id;
    let branches = Branches::read(context, repository)?;
    let Branches { team, tip, .. } = &branches;

    let mut tree = repository.tree_of(tip)?;
    for (after, before) in landed_changes(context, repository, &branches, &task)? {
        match repository.apply_change(&tree, &after, &before)? {
            Merged::Clean(undone) => tree = undone,
            Merged::Conflicts(files) => {
                let names = text::line(&files.join(", "), 2000);
                let why = format!(
                    "later work changed the same lines in {names}: revert that first, or mend the task"
                );
                return Ok(Landing { files, ..Landing::not_made(id, Outcome::Conflict, why) });
            }
        }
    }
    let title = text::line(&task.title, 200);
    let message = format!("Revert {id}: {title}\n\n{}", ledger::reverted_trailer(id));
    let commit = repository.commit_tree(&tree, &[tip], &message)?;
    let subject = format!("{team} without {id}");
    if let Some(run) = checker.run_if_new(&commit, &subject)?.filter(|run| !run.passed) {
        return Ok(Landing::not_made(id, Outcome::Failed, run.report(&subject)));
    }
    if !repository.advance(team, branches.team_commit.as_deref(), &commit)? {
        return Err(keeps_moving(team));
    }
    let event = format!("reverted on {team} in {}", abbreviated(&commit));
    record::taken_out(context, &actor.id, &task, &event, true)?;
    home::publish(context, repository, &actor.id);
    for dependant in task::all(context)? {
        if dependant.landed.is_some() && dependant.depends_on.contains(id) {
            context.warn(format!("{} has landed, and depends on {id}", dependant.id));
        }
    }
    Ok(Landing::made(id, Outcome::Reverted, &commit))
}

/// What the task has changed on the team branch, as the commits after and before, the newest first.
fn landed_changes(
    context: &Context,
    repository: &Repository,
    branches: &Branches,
    task: &Task,
) -> Result<Vec<(String, String)>> {
    let Branches { team, target, tip, target_commit, .. } = branches;
    let id = &task.id;
    let events = ledger::events(repository, tip, target_commit)?;
    let own = events.iter().rev().filter(|event| event.task == *id);
    let mut changes = Vec::new();
    for landing in own.take_while(|event| event.work.is_some()) {
        if let Some(other) = events.iter().find(|e| e.commit == landing.commit && e.task != *id) {
            let message = format!("{id} landed in one commit with {}", other.task);
            return Err(Error::new(Code::InvalidTransition, message)
                .with_hint(format!("send it back to be mended: collab task update {id} REWORK")));
        }
        changes.push((landing.commit.clone(), format!("{}^", landing.commit)));
    }
    if !changes.is_empty() {
        return Ok(changes);
    }
    let Some(landed) = &task.landed else {
        return Err(Error::new(Code::InvalidTransition, format!("{id} is not on {team}"))
            .with_hint("`collab status` shows what has landed"));
    };
    if repository.is_ancestor(landed, target_commit)? {
        return Err(Error::new(Code::InvalidTransition, format!("{id} is in {target} already"))
            .with_hint("undo it there with `git revert`, or create a task for that"));
    }
    // It was merged by hand, so only its handoff says what it changed.
    let round = Round::of(context, id)?;
    let handoff = round.last_handoff();
    let ends = handoff.and_then(|handoff| handoff.commit.as_ref().zip(handoff.base.as_ref()));
    let Some((commit, base)) = ends else {
        return Err(Error::new(Code::NotFound, format!("no handoff says what {id} changed")));
    };
    Ok(vec![(repository.commit(commit)?, repository.commit(base)?)])
}
