//! A handoff's work on a device other than its author's.

use super::commit::{self, Changes, Work};
use crate::{
    git::Repository,
    model::{AgentId, Code, Error, Handoff, Result, TaskId},
    ops::{Context, branch, check::Control, land, transfer},
};

/// The ids of the attachments that carry a handoff's work.
#[derive(Default)]
pub(super) struct Attached {
    pub patch: Option<String>,
    pub bundle: Option<String>,
}

/// Attaches the work as a patch, which any device can show, and as a bundle, which one with the
/// project's history can check and land.
pub(super) fn attach(
    context: &Context,
    repository: &Repository,
    by: &AgentId,
    task: &TaskId,
    work: &Work,
) -> Result<Attached> {
    let Some(commit) = &work.commit else { return Ok(Attached::default()) };
    let base = work.base.as_deref();
    let patch = Changes { repository, base, commit, commits: &work.commits }.patch()?;
    // The bundle starts where every clone can be expected to be. It is not cut at the base, which
    // may be another task's commit that only this clone has.
    let mut known = commit::trunks_without(context, repository, commit)?;
    let team = branch::tip(repository, &branch::team(context)?)?;
    if let Some(team) = team
        && !repository.is_ancestor(commit, &team)?
    {
        known.push(team);
    }
    if known.is_empty() {
        known.extend(work.base.clone());
    }
    let sender = transfer::Sender { context, by, task: Some(task) };
    Ok(Attached {
        patch: Some(sender.bytes("changes.patch", &patch)?),
        bundle: Some(sender.bundle(repository, "commits.bundle", commit, &known)?),
    })
}

/// The full id of the handoff's commit, which is fetched from its bundle if this clone lacks it.
pub(crate) fn obtain(
    context: &Context,
    repository: &Repository,
    handoff: &Handoff,
    control: &Control,
) -> Result<String> {
    let named = handoff.commit_id()?;
    if let Some(commit) = repository.resolve(named)? {
        return Ok(commit);
    }
    let Some(bundle) = &handoff.bundle else {
        let message = commit::absence(repository.folder(), handoff).unwrap_or_default();
        return Err(Error::new(Code::NotFound, message));
    };
    let receive = || transfer::receive(context, repository, bundle, named, control);
    match receive() {
        // The bundle builds on the team branch, which the node may not have brought in yet.
        Err(error) if error.code == Code::Io => {
            land::obtain_team(context, repository, control)?.ok_or(error)?;
            receive()
        }
        received => received,
    }
}
