//! Which commits and files are a task's own, and whether this clone has them.
//!
//! A branch holds more than one task's work: what it was cut from, what has landed since and was
//! merged in, the agent's earlier tasks, and in a shared checkout whatever anyone else committed.
//! So the task's commits are found in two steps. The bounds leave out all that is known to be
//! older, and of the rest, each commit that is known to be someone else's is dropped.

use std::{collections::BTreeSet, path::Path};

use super::{Create, start};
use crate::{
    format::{render::handoff::abbreviated, text},
    git::Repository,
    model::{Handoff, Pattern, Result, Task, same_id},
    ops::{Context, branch, claim, roster},
    store::{Open, root},
};

/// The branches that others are usually cut from, beside the target.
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
    /// Abbreviated, the oldest first, and without merges.
    pub commits: Vec<String>,
    pub files: Vec<String>,
    pub uncommitted: Vec<String>,
}

/// A task's changes in a clone that has them.
pub(crate) struct Changes<'a> {
    pub repository: &'a Repository,
    pub base: Option<&'a str>,
    pub commit: &'a str,
    /// The task's own commits. Empty stands for all from `base` to `commit`.
    pub commits: &'a [String],
}

impl Changes<'_> {
    /// Every commit after the base but the merges, abbreviated, the oldest first.
    fn between(&self) -> Result<Vec<String>> {
        let list = self.repository.git(&["rev-list", "--no-merges", "--reverse", "--topo-order"]);
        let ids = list.args([self.commit, "--not"]).args(self.base).arg("--").lines()?;
        Ok(ids.iter().map(|id| abbreviated(id)).collect())
    }

    /// The comparisons that make up the work, as arguments of `git diff-tree`: one from the base,
    /// or one for each commit where others' commits lie between.
    fn comparisons(&self) -> Result<Vec<Vec<&str>>> {
        if self.commits.is_empty() || (self.base.is_some() && self.between()? == self.commits) {
            return Ok(vec![self.base.into_iter().chain([self.commit]).collect()]);
        }
        Ok(self.commits.iter().map(|commit| vec![commit.as_str()]).collect())
    }

    fn files(&self) -> Result<Vec<String>> {
        let mut files = BTreeSet::new();
        for comparison in self.comparisons()? {
            files.extend(changed_files(self.repository, &comparison)?);
        }
        Ok(files.into_iter().collect())
    }

    /// As a unified diff. No program that the repository's settings name takes part.
    pub fn patch(&self) -> Result<Vec<u8>> {
        let diff =
            ["-c", "core.quotePath=false", "diff-tree", "-p", "-M", "--root", "--no-commit-id"];
        let own_tree = format!(":(exclude,glob)**/{}/**", root::NAME);
        let mut patch = Vec::new();
        for comparison in self.comparisons()? {
            let call = self.repository.git(&diff).arg("--end-of-options").args(comparison);
            patch.extend(call.args(["--", &own_tree]).bytes()?);
        }
        Ok(patch)
    }
}

fn changed_files(repository: &Repository, comparison: &[&str]) -> Result<Vec<String>> {
    let diff = ["diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id"];
    Ok(outside_tree(repository.git(&diff).args(comparison).arg("--").entries()?))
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

/// The commits of the target and the usual trunks. `filter` is for `git for-each-ref`.
pub(crate) fn trunks(
    context: &Context,
    repository: &Repository,
    filter: &[&str],
) -> Result<Vec<String>> {
    // A repository with no default branch can still hand work off.
    let target = branch::target(context, repository).ok().map(|name| format!("refs/heads/{name}"));
    let list = repository.git(&["for-each-ref", "--format=%(objectname)"]).args(filter);
    list.args(TRUNKS).args(target).lines()
}

pub(super) fn trunks_without(
    context: &Context,
    repository: &Repository,
    commit: &str,
) -> Result<Vec<String>> {
    trunks(context, repository, &["--no-contains", commit])
}

fn is_on_trunk(context: &Context, repository: &Repository, commit: &str) -> Result<bool> {
    Ok(!trunks(context, repository, &["--contains", commit])?.is_empty())
}

/// Whether the branch of this linked worktree is still at the commit where it was made.
fn is_untouched_worktree(context: &Context, repository: &Repository) -> Result<bool> {
    if !repository.folder().join(".git").is_file() {
        return Ok(false);
    }
    let Some(name) = repository.branch()? else { return Ok(false) };
    let moves = ["reflog", "show", "--format=%gs", &format!("refs/heads/{name}"), "--"];
    let moves = repository.git(&moves).lines()?;
    let is_only_made = matches!(moves.as_slice(), [only] if only.starts_with("branch: Created"));
    Ok(is_only_made && is_on_trunk(context, repository, "HEAD")?)
}

/// Commits that the work comes after: neither they nor their ancestors are the task's.
fn bounds(
    context: &Context,
    repository: &Repository,
    task: &Open<Task>,
    commit: &str,
) -> Result<Vec<String>> {
    let mut bounds = trunks_without(context, repository, commit)?;
    let start = start::of(context, task);
    let noted = start.commit.map(|noted| repository.resolve(&noted)).transpose()?.flatten();
    if let Some(noted) = noted {
        bounds.push(noted);
    } else if bounds.is_empty() || is_on_trunk(context, repository, commit)? {
        // Only the clock can tell. A commit in the very second of the start counts as work.
        let earlier = match start.time {
            Some(time) => {
                let before = format!("--min-age={}", time.timestamp() - 1);
                let list = ["rev-list", "-1", "--first-parent", &before, commit, "--"];
                repository.git(&list).lines()?.pop()
            }
            None => None,
        };
        match earlier {
            Some(earlier) => bounds.push(earlier),
            None => bounds.extend(repository.resolve(&format!("{commit}^"))?),
        }
    }
    bounds.extend(branch::tip(repository, &branch::team(context)?)?);
    Ok(bounds)
}

/// The commits after `bounds` that nothing shows to be another task's or another agent's.
fn own_commits(
    context: &Context,
    repository: &Repository,
    task: &Task,
    commit: &str,
    bounds: &[String],
) -> Result<Vec<String>> {
    let log = ["log", "-z", "--no-merges", "--reverse", "--topo-order", "--no-show-signature"];
    let log = repository.git(&log).args(["--format=%H%n%an%n%s", commit, "--not"]);
    let entries = log.args(bounds).arg("--").entries()?;
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let mut handoffs = context.store().list::<Handoff>(Handoff::FOLDER)?;
    handoffs.retain(|handoff| handoff.task != task.id);
    let mut peers = roster::active(context)?;
    peers.retain(|badge| !task.is_held_by(&badge.agent_id));
    let mut own = Vec::new();
    for entry in &entries {
        let mut lines = entry.lines();
        let id = lines.next().unwrap_or_default();
        let author = lines.next().unwrap_or_default();
        let subject = lines.next().unwrap_or_default();
        let is_anothers = || -> Result<bool> {
            Ok(handoffs.iter().any(|handoff| handoff.includes(id))
                || peers.iter().any(|badge| same_id(badge.agent_id.as_str(), author))
                || names_a_task(context, subject)
                || is_in_anothers_claim(context, repository, task, id)?)
        };
        if subject.contains(task.id.as_str()) || !is_anothers()? {
            own.push(abbreviated(id));
        }
    }
    Ok(own)
}

/// Whether a commit's subject starts with the id of a task, as in `T-3fa85f64: Add login`.
fn names_a_task(context: &Context, subject: &str) -> bool {
    let first = subject.split_whitespace().next().unwrap_or_default();
    let id = first.trim_matches(|c: char| !c.is_alphanumeric());
    id.starts_with(Task::KIND.prefix)
        && crate::ops::task::find(context, id).is_ok_and(|task| task.item.id.as_str() == id)
}

/// In the checkout that all share, whether others have claimed every file of this commit.
fn is_in_anothers_claim(
    context: &Context,
    repository: &Repository,
    task: &Task,
    commit: &str,
) -> Result<bool> {
    if repository.folder() != context.project_root() {
        return Ok(false);
    }
    let mut claims = claim::in_force(context, None)?;
    claims.retain(|claim| !task.is_held_by(&claim.agent));
    if claims.is_empty() {
        return Ok(false);
    }
    let claimed = claims.iter().flat_map(|claim| &claim.paths);
    let is_file = |path: &str| context.home_root().join(path).is_file();
    let patterns: Vec<_> = claimed.filter_map(|path| Pattern::new(path, is_file).ok()).collect();
    let files = changed_files(repository, &[commit])?;
    let is_claimed = |file: &String| {
        let path = claim::relative(context, repository.folder(), Path::new(file));
        path.is_some_and(|path| {
            patterns.iter().any(|pattern| pattern.overlaps(&Pattern::file(&path)))
        })
    };
    Ok(!files.is_empty() && files.iter().all(is_claimed))
}

/// The latest commit from which a comparison shows all of `own`.
fn base_of(
    repository: &Repository,
    commit: &str,
    own: &[String],
    bounds: &[String],
) -> Result<Option<String>> {
    let Some(oldest) = own.first() else { return Ok(Some(commit.to_owned())) };
    let Some(before) = repository.resolve(&format!("{oldest}^"))? else { return Ok(None) };
    // A bound that was merged in later is the better base, since its changes are then on both sides.
    repository.git(&["merge-base", commit, &before]).args(bounds).answer()
}

/// The work that `request` hands off. Empty if its folder is outside git.
pub(super) fn describe(
    context: &Context,
    folder: &Path,
    task: &Open<Task>,
    request: &Create,
) -> Result<Work> {
    let repository = &match Repository::around(folder)? {
        Some(repository) => repository,
        None if request.commit.is_none() && request.base.is_none() => return Ok(Work::default()),
        None => Repository::required(folder)?,
    };
    let head = repository.resolve("HEAD")?;
    let named_base = request.base.as_ref().map(|base| repository.commit(base)).transpose()?;
    let named = request.commit.as_ref().map(|commit| repository.commit(commit)).transpose()?;
    let commit = named.clone().or(head.clone());
    let uncommitted =
        if commit == head { outside_tree(repository.uncommitted()?) } else { Vec::new() };
    let Some(commit) = commit else { return Ok(Work { uncommitted, ..Work::default() }) };

    let (base, commits) = if let Some(base) = named_base {
        let all =
            Changes { repository, base: Some(&base), commit: &commit, commits: &[] }.between()?;
        (Some(base), all)
    } else if named.is_none() && is_untouched_worktree(context, repository)? {
        (Some(commit.clone()), Vec::new())
    } else {
        let mut bounds = bounds(context, repository, task, &commit)?;
        let mut own = own_commits(context, repository, &task.item, &commit, &bounds)?;
        if own.is_empty() && named.is_some() && named != head {
            // Whoever picks an earlier commit says that it is the work.
            own.push(abbreviated(&commit));
            bounds.clear();
        }
        (base_of(repository, &commit, &own, &bounds)?, own)
    };
    let files = Changes { repository, base: base.as_deref(), commit: &commit, commits: &commits }
        .files()?;
    let branch = branch_with(repository, &commit)?;
    Ok(Work { commit: Some(commit), branch, base, commits, files, uncommitted })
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
    // Only nodes carry a bundle's bytes, so a team that syncs through git still needs the remedy.
    let by_node = match handoff.bundle {
        Some(_) => "with a node running, `collab verify` and `collab land` fetch it; otherwise ",
        None => "",
    };
    Some(format!("commit {} is not in this clone: {by_node}{remedy}", text::line(commit, 64)))
}
