//! What git says of the work that is handed off, and whether this clone has it.

use std::path::Path;

use chrono::{DateTime, Utc};

use crate::{
    format::text,
    git::Repository,
    model::{Handoff, Result},
    store::root,
};

/// The branches that others are usually cut from.
const TRUNKS: [&str; 5] = [
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
];

#[derive(Default)]
pub(super) struct Work {
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub base: Option<String>,
    pub files: Vec<String>,
    pub uncommitted: Vec<String>,
}

/// `files` without those of the tree itself.
fn outside_tree(mut files: Vec<String>) -> Vec<String> {
    files.retain(|name| !name.split('/').any(|part| part == root::NAME));
    files
}

/// The branch that is checked out if it has `commit`, or else any that does.
fn branch_with(repository: &Repository, commit: &str) -> Result<Option<String>> {
    let list = ["for-each-ref", "--format=%(refname:lstrip=2)", "--contains", commit, "refs/heads"];
    let all = repository.git(&list).lines()?;
    Ok(repository.branch()?.filter(|own| all.contains(own)).or(all.into_iter().next()))
}

/// Where the commit's branch left the trunk. On the trunk itself, the last commit from before
/// the work `started`, or else the parent.
fn base_of(
    repository: &Repository,
    commit: &str,
    started: Option<DateTime<Utc>>,
) -> Result<Option<String>> {
    let trunks = repository.git(&["for-each-ref", "--format=%(refname)"]).args(TRUNKS).lines()?;
    if !trunks.is_empty() {
        let fork = repository.git(&["merge-base", commit]).args(&trunks).answer()?;
        if let Some(fork) = fork.filter(|fork| fork != commit) {
            return Ok(Some(fork));
        }
    }
    if let Some(started) = started {
        let before = format!("--min-age={}", started.timestamp());
        let list = ["rev-list", "-1", "--first-parent", &before, commit, "--"];
        let earlier = repository.git(&list).text()?;
        if !earlier.is_empty() && earlier != commit {
            return Ok(Some(earlier));
        }
    }
    repository.resolve(&format!("{commit}^"))
}

/// The work at `commit`, or else at HEAD, in the repository around `folder`. Empty if there is none.
pub(super) fn describe(
    folder: &Path,
    commit: Option<&str>,
    base: Option<&str>,
    started: Option<DateTime<Utc>>,
) -> Result<Work> {
    let repository = match Repository::around(folder)? {
        Some(repository) => repository,
        None if commit.is_none() && base.is_none() => return Ok(Work::default()),
        None => Repository::required(folder)?,
    };
    let head = repository.resolve("HEAD")?;
    let base = base.map(|base| repository.commit(base)).transpose()?;
    let commit = commit.map(|commit| repository.commit(commit)).transpose()?.or(head.clone());
    let uncommitted =
        if commit == head { outside_tree(repository.uncommitted()?) } else { Vec::new() };
    let Some(commit) = commit else { return Ok(Work { uncommitted, ..Work::default() }) };
    let base = match base {
        Some(base) => Some(base),
        None => base_of(&repository, &commit, started)?,
    };
    let diff = ["diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id"];
    let files = outside_tree(repository.git(&diff).args(&base).args([&commit, "--"]).entries()?);
    let branch = branch_with(&repository, &commit)?;
    Ok(Work { commit: Some(commit), branch, base, files, uncommitted })
}

/// If the handoff's commit is not in the repository around `folder`, a sentence on how to get it.
pub(crate) fn absence(folder: &Path, handoff: &Handoff) -> Option<String> {
    let commit = handoff.commit.as_ref()?;
    // Both come from a file, and a reader may run the command as it is printed.
    let is_plain = |name: &&String| {
        !name.starts_with('-') && name.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c))
    };
    if is_plain(&commit) {
        let found = match Repository::around(folder) {
            Ok(Some(repository)) => repository.resolve(commit),
            Ok(None) => Ok(None),
            Err(error) => Err(error),
        };
        match found {
            Ok(Some(_)) => return None,
            Ok(None) => {}
            Err(error) => return Some(format!("commit {commit} cannot be looked up: {error}")),
        }
    }
    let author = handoff.from.as_ref().map_or("its author", |from| from.as_str());
    let remedy = match handoff.branch.as_ref().filter(is_plain) {
        Some(branch) => format!("run `git fetch origin {branch}`, or ask {author} to push it"),
        None => format!("ask {author} which branch to fetch"),
    };
    Some(format!("commit {} is not in this clone: {remedy}", text::line(commit, 64)))
}
