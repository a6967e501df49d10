//! The project's repository, the team branch on which work lands, and the target that it is for.

use std::collections::HashMap;

use super::{
    Context,
    config::{self, setting},
};
use crate::{
    git::Repository,
    model::{Code, Error, Result},
};

const ORIGIN: &str = "refs/remotes/origin/";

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
    Ok(Tips::read(context, repository)?.target)
}

/// The commit of the local branch `name`, if there is one.
pub(crate) fn tip(repository: &Repository, name: &str) -> Result<Option<String>> {
    repository.resolve(&format!("refs/heads/{name}"))
}

/// The commit that new work starts from. See [`Tips::landed`].
pub(crate) fn team_tip(context: &Context, repository: &Repository) -> Result<String> {
    let tips = Tips::read(context, repository)?;
    Ok(tips.landed(|team, target| repository.is_ancestor(team, target))?.commit)
}

/// A branch and its commit.
pub(crate) struct Tip {
    pub name: String,
    pub commit: String,
}

/// The team branch and the target, from one run of git, since the hook after an edit needs them.
pub(crate) struct Tips {
    team: String,
    target: String,
    /// The commit of each local branch, and of the main ones of `origin`, by the ref's full name.
    commits: HashMap<String, String>,
}

impl Tips {
    pub fn read(context: &Context, repository: &Repository) -> Result<Self> {
        let list = repository.git(&["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]);
        let of_origin = ["HEAD", "main", "master"].map(|name| format!("{ORIGIN}{name}"));
        let mut commits = HashMap::new();
        let mut usual = vec!["main".to_owned(), "master".to_owned()];
        for line in list.arg("refs/heads").args(of_origin).lines()? {
            let [name, commit, points_to] = line.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            commits.insert(name.to_owned(), commit.to_owned());
            if let Some(default) = points_to.strip_prefix(ORIGIN) {
                commits.insert(points_to.to_owned(), commit.to_owned());
                usual.insert(0, default.to_owned());
            }
        }
        usual.retain(|name| commits.contains_key(&format!("refs/heads/{name}")));
        let target = match config::text(context, setting::LAND_TARGET)?.or(usual.into_iter().next())
        {
            Some(name) => name,
            None => self::repository(context)?.branch()?.ok_or_else(|| {
                Error::new(Code::NotFound, "the repository has no default branch")
                    .with_hint("name one with `collab config land.target BRANCH`")
            })?,
        };
        Ok(Self { team: team(context)?, target, commits })
    }

    fn tip(&self, name: &str) -> Option<Tip> {
        let commit = self.commits.get(&format!("refs/heads/{name}"))?.clone();
        Some(Tip { name: name.to_owned(), commit })
    }

    /// What new work starts from: the team branch, or the target while the team branch does not
    /// exist or holds nothing that the target lacks.
    pub fn landed(&self, is_ancestor: impl FnOnce(&str, &str) -> Result<bool>) -> Result<Tip> {
        match (self.tip(&self.team), self.tip(&self.target)) {
            (Some(team), Some(target)) => {
                Ok(if is_ancestor(&team.commit, &target.commit)? { target } else { team })
            }
            (Some(only), None) | (None, Some(only)) => Ok(only),
            (None, None) => {
                Err(Error::new(Code::NotFound, format!("the branch {} has no commit", self.target))
                    .with_hint("make a first commit, or see `collab config land.target`"))
            }
        }
    }

    /// The commit that other machines most likely start from too. Without a team branch, what was
    /// committed on the target here and not pushed is news to them.
    pub fn shared<'a>(&'a self, landed: &'a Tip) -> &'a str {
        match self.commits.get(&format!("{ORIGIN}{}", self.target)) {
            Some(pushed) if self.tip(&self.team).is_none() => pushed,
            _ => &landed.commit,
        }
    }
}
