//! The project's repository, the team branch on which work lands, and the target that it is for.

use super::{
    Context,
    config::{self, setting},
};
use crate::{
    git::Repository,
    model::{Code, Error, Result},
};

/// The project's repository, seen from its main checkout.
pub(crate) fn repository(context: &Context) -> Result<Repository> {
    let project = context.project_root();
    if let Some(repository) = Repository::around(&project)? {
        return Ok(repository);
    }
    // The worktrees of a bare repository keep their tree in it, or beside it.
    let bare = Repository::at(&project);
    match bare.git(&["rev-parse", "--is-bare-repository"]).text() {
        Ok(answer) if answer == "true" => Ok(bare),
        _ => Repository::required(&project),
    }
}

/// The name of the team branch, which need not exist yet.
pub(crate) fn team(context: &Context) -> Result<String> {
    Ok(config::text(context, setting::LAND_BRANCH)?.unwrap_or_default())
}

/// The name of the branch that accepted work is merged into.
pub(crate) fn target(context: &Context, repository: &Repository) -> Result<String> {
    if let Some(name) = config::text(context, setting::LAND_TARGET)? {
        return Ok(name);
    }
    let origin =
        repository.git(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).answer()?;
    let default = origin.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/"));
    for name in default.into_iter().chain(["main", "master"]) {
        if tip(repository, name)?.is_some() {
            return Ok(name.to_owned());
        }
    }
    repository.branch()?.ok_or_else(|| {
        Error::new(Code::NotFound, "the repository has no default branch")
            .with_hint("name one with `collab config land.target BRANCH`")
    })
}

/// The commit of the local branch `name`, if there is one.
pub(crate) fn tip(repository: &Repository, name: &str) -> Result<Option<String>> {
    repository.resolve(&format!("refs/heads/{name}"))
}

/// The commit that new work starts from: the team branch's, or the target's while the team branch
/// does not exist or holds nothing that the target lacks.
pub(crate) fn team_tip(context: &Context, repository: &Repository) -> Result<String> {
    let target = target(context, repository)?;
    match (tip(repository, &team(context)?)?, tip(repository, &target)?) {
        (Some(team), Some(target)) if repository.is_ancestor(&team, &target)? => Ok(target),
        (Some(commit), _) | (None, Some(commit)) => Ok(commit),
        (None, None) => {
            Err(Error::new(Code::NotFound, format!("the branch {target} has no commit"))
                .with_hint("make a first commit, or see `collab config land.target`"))
        }
    }
}
