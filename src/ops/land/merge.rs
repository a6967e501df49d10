//! One landing: merge, check, move the branch, record.

use super::{
    Branches, Candidate, Landing, Outcome, Ready,
    ledger::{self, Place},
    record,
};
use crate::{
    format::{render::handoff::abbreviated, text},
    git::{Merged, Repository},
    model::{AgentId, Code, Error, Handoff, Result, Task},
    ops::{
        Context,
        check::{self, Checker, Run},
        handoff, task,
    },
};

/// How often to start again because someone moved a branch by hand during the check.
pub(crate) const ATTEMPTS: usize = 3;

/// How the log of a task begins the reason for sending it back, if that is a conflict.
pub(crate) const CONFLICTS: &str = "It conflicts with";

pub(crate) fn keeps_moving(branch: &str) -> Error {
    Error::new(Code::Busy, format!("{branch} moved each time that the check ran"))
        .with_hint("nothing was changed: run this again once it rests")
}

/// Lands the first of `group`, and with it the others, whose commits it holds. `judged` are the
/// handoffs of the tasks that have landed or are DONE.
pub(super) fn land_group(
    checker: &Checker,
    by: &AgentId,
    group: &[Ready],
    judged: &[Handoff],
) -> Result<Vec<Landing>> {
    let Some((lead, others)) = group.split_first() else { return Ok(Vec::new()) };
    for _ in 0..ATTEMPTS {
        let Some(landing) = attempt(checker, by, lead, group, judged)? else { continue };
        let with_lead = |other: &Ready| match &landing.commit {
            Some(commit) => Landing::made(other.id(), Outcome::Landed, commit),
            None => Landing::not_made(
                other.id(),
                Outcome::Waiting,
                format!("it can only land with {}", lead.id()),
            ),
        };
        let mut landings: Vec<_> = others.iter().map(with_lead).collect();
        landings.push(landing);
        return Ok(landings);
    }
    Err(keeps_moving(&crate::ops::branch::team(checker.context)?))
}

/// `None` if the team branch moved meanwhile.
fn attempt(
    checker: &Checker,
    by: &AgentId,
    lead: &Ready,
    group: &[Ready],
    judged: &[Handoff],
) -> Result<Option<Landing>> {
    let Checker { context, repository, .. } = checker;
    let branches = Branches::read(context, repository)?;
    let Branches { team, tip, .. } = &branches;
    let id = lead.id();
    let handoff = &lead.candidate.handoff;
    if repository.merge_base(tip, &lead.work)?.is_none() {
        let why = format!("its commit shares no history with {team}");
        return Ok(Some(Landing::not_made(id, Outcome::Waiting, why)));
    }
    let merged = match ledger::locate(repository, tip, handoff, &lead.work)? {
        Place::Present(commit) => {
            for ready in group {
                record::landed(context, by, &ready.candidate.task, &commit, "found merged in")?;
            }
            return Ok(Some(Landing::made(id, Outcome::Landed, &commit)));
        }
        Place::Absent => repository.merge_commits(tip, &lead.work)?,
        Place::Reverted(revert) => merge_after_revert(repository, tip, &revert, &lead.work)?,
    };
    if let Some(commit) = first_unshown(context, repository, &branches, lead, group, judged)? {
        let commit = abbreviated(&commit);
        let why = format!(
            "it would bring in commit {commit}, which its handoff does not show; hand it off again with --base {commit}^"
        );
        return Ok(Some(Landing::not_made(id, Outcome::Waiting, why)));
    }
    let tree = match merged {
        Merged::Clean(tree) => tree,
        Merged::Conflicts(files) => {
            // Before the first landing there is no team branch to merge.
            let ahead =
                if branches.team_commit.as_ref() == Some(tip) { team } else { &branches.target };
            let names = text::line(&files.join(", "), 2000);
            let why = format!(
                "{CONFLICTS} {ahead} in {names}. Run `git merge {ahead}` and resolve that."
            );
            send_back(context, by, lead, None, &why)?;
            return Ok(Some(Landing { files, ..Landing::not_made(id, Outcome::Conflict, why) }));
        }
    };
    let commit = commit_landing(repository, tip, &tree, lead, group)?;
    let subject = format!("{id} merged with {team}");
    let run = checker.run_if_new(&commit, &subject)?;
    if let Some(run) = run.as_ref().filter(|run| !run.passed) {
        let why = run.report(&subject);
        send_back(context, by, lead, Some((run, &subject)), &why)?;
        return Ok(Some(Landing::not_made(id, Outcome::Failed, why)));
    }

    // The check may have taken long. Under the tree's lock, no task can change between this last
    // look at it and the move of the branch.
    let _lock = context.store().lock()?;
    for ready in group {
        if !is_unchanged(context, ready)? {
            let why = format!("{} changed while the check ran", ready.id());
            return Ok(Some(Landing::not_made(id, Outcome::Waiting, why)));
        }
    }
    if !repository.advance(team, branches.team_commit.as_deref(), &commit)? {
        return Ok(None);
    }
    for ready in group {
        record::landed(
            context,
            by,
            &ready.candidate.task,
            &commit,
            &format!("landed on {team} as"),
        )?;
    }
    // A pass that was only remembered has no log, and the handoff keeps the one that it has.
    if let Some(run) = run.filter(|run| handoff.check.is_none() || !run.log.is_empty()) {
        context.store().write(by, |tx| check::record(context, tx, handoff, &run, &subject))?;
    }
    Ok(Some(Landing::made(id, Outcome::Landed, &commit)))
}

/// The oldest commit that would land although no reviewer was shown it. A handoff leaves out what
/// looks like someone else's, but a merge takes all of the branch.
fn first_unshown(
    context: &Context,
    repository: &Repository,
    branches: &Branches,
    lead: &Ready,
    group: &[Ready],
    judged: &[Handoff],
) -> Result<Option<String>> {
    let list =
        |from: &str| repository.git(&["rev-list", "--no-merges", "--topo-order", from, "--not"]);
    let trunks = handoff::trunks(context, repository, &[])?;
    let mut incoming = list(&lead.work).arg(&branches.tip).args(trunks).arg("--").lines()?;
    for Ready { candidate: Candidate { handoff, .. }, work } in group {
        if handoff.commits.is_empty() {
            let base = handoff.base.as_ref().map(|base| repository.resolve(base)).transpose()?;
            let shown = list(work).args(base.flatten()).arg("--").lines()?;
            incoming.retain(|commit| !shown.contains(commit));
        } else {
            incoming.retain(|commit| !handoff.includes(commit));
        }
    }
    incoming.retain(|commit| !judged.iter().any(|handoff| handoff.includes(commit)));
    Ok(incoming.pop())
}

/// Git counts reverted commits as merged, and would bring only what was added since. So the revert
/// is undone first.
fn merge_after_revert(
    repository: &Repository,
    tip: &str,
    revert: &str,
    work: &str,
) -> Result<Merged> {
    match repository.apply_change(tip, revert, &format!("{revert}^"))? {
        Merged::Clean(tree) => {
            repository.merge_commits(&repository.unsigned_commit(&tree, tip)?, work)
        }
        conflicts => Ok(conflicts),
    }
}

fn commit_landing(
    repository: &Repository,
    tip: &str,
    tree: &str,
    lead: &Ready,
    group: &[Ready],
) -> Result<String> {
    let title = text::line(&lead.candidate.task.title, 200);
    let mut message = format!("Land {}: {title}\n\n", lead.id());
    for ready in group {
        message += &ledger::landed_trailer(ready.id(), &ready.work);
    }
    repository.commit_tree(tree, &[tip, &lead.work], &message)
}

/// Whether the task is still approved, with the handoff that is being landed.
fn is_unchanged(context: &Context, ready: &Ready) -> Result<bool> {
    let before = &ready.candidate.handoff;
    let (_, now) = Candidate::read(context, &ready.candidate.task.path)?;
    Ok(now.is_ok_and(|now| now.handoff.id == before.id && now.handoff.commit == before.commit))
}

/// Returns a task to its author, unless it has moved on meanwhile. `failed` is the check, and what it ran on.
fn send_back(
    context: &Context,
    by: &AgentId,
    ready: &Ready,
    failed: Option<(&Run, &str)>,
    why: &str,
) -> Result<()> {
    let Candidate { task, handoff } = &ready.candidate;
    context.store().write(by, |tx| {
        if let Some((run, subject)) = failed {
            check::record(context, tx, handoff, run, subject)?;
        }
        if is_unchanged(context, ready)? {
            let task = tx.find::<Task>(Task::FOLDER, &task.path)?;
            task::send_back(context, tx, by, task, why)?;
        }
        Ok(())
    })
}
