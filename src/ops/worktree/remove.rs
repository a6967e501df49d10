//! Removing a worktree without losing what it holds.

use std::{fs, path::Path};

use serde::Serialize;

use super::{BRANCH_PREFIX, Worktree, find, hidden, owner};
use crate::{
    git::{Repository, git_folder},
    model::{Code, Error, Permission, Result, same_id},
    ops::{Context, branch, task},
};

/// Git's mode for an entry that is a repository of its own.
const GITLINK: &str = "160000";
/// The folder beside a worktree in which its files are deleted.
const REMOVED: &str = ".collab-removed";

#[derive(Serialize)]
pub(crate) struct Removed {
    #[serde(flatten)]
    pub worktree: Worktree,
    /// The ref that holds what was on no branch.
    pub saved: Option<String>,
    /// Whether the branch stays, since it has commits that have not landed.
    pub branch_kept: bool,
}

/// Removes the worktree of the agent or task that `query` names. Uncommitted work is first saved
/// under a ref, and a branch with unlanded commits stays. Takes L1 for one's own, and else L3.
pub(crate) fn remove(context: &Context, query: &str) -> Result<Removed> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let repository = branch::repository(context)?;
    // Its agent or task may be gone, so the name is tried as it stands first.
    let mut found = find(&repository, query)?;
    if found.is_none() {
        found = find(&repository, &owner(context, query)?.0)?;
    }
    let worktree = found.ok_or_else(|| {
        Error::new(Code::NotFound, format!("{query} has no worktree"))
            .with_hint("see `collab worktree list`")
    })?;
    let holds_task =
        || task::find(context, &worktree.name).is_ok_and(|t| t.item.is_held_by(&actor.id));
    if !same_id(&worktree.name, actor.id.as_str()) && !holds_task() {
        actor.require(Permission::AssignTasks)?;
    }

    let landed = branch::team_tip(context, &repository)?;
    let work = snapshot(&worktree)?;
    refuse_inner_repositories(&worktree, &landed, &work)?;
    let tip = branch::tip(&repository, &worktree.branch)?;
    let saved =
        if tip.as_ref() == Some(&work) { None } else { Some(save(context, &worktree, &work)?) };

    let (section, _) = hidden::section(&worktree.path)?;
    let _lock = repository.lock_worktrees()?;
    take_away(context, &repository, &worktree.path)?;
    // This fails where nothing was hidden, and a section that stays names no file.
    repository.git(&["config", "--local", "--remove-section", &section]).output()?;
    let mut branch_kept = tip.is_some();
    if let Some(tip) = &tip
        && worktree.branch.starts_with(BRANCH_PREFIX)
        && repository.is_ancestor(tip, &landed)?
    {
        repository
            .git(&["update-ref", "-d", &format!("refs/heads/{}", worktree.branch), tip])
            .run()?;
        branch_kept = false;
    }
    if let Some(folder) = worktree.path.parent() {
        // Only an empty folder goes.
        let _ = fs::remove_dir(folder);
    }
    Ok(Removed { worktree, saved, branch_kept })
}

/// Makes the worktree at `path` go in one step, and then deletes its files. Git would delete them
/// in place, where a look at that moment, or after a kill, would take the gaps for someone's work.
fn take_away(context: &Context, repository: &Repository, path: &Path) -> Result<()> {
    if git_folder(path)?.join("locked").exists() {
        return Err(Error::new(Code::Held, format!("the worktree {} is locked", path.display()))
            .with_hint("nothing was removed: see `git worktree unlock`"));
    }
    let removed = path.with_file_name(REMOVED);
    let cannot_move = |error| Error::io(format!("move {} away", path.display()), &error);
    fs::create_dir_all(&removed).map_err(cannot_move)?;
    // A name of its own, since an earlier removal may have left files that cannot be deleted.
    let aside = tempfile::tempdir_in(&removed).map_err(cannot_move)?.keep().join("files");
    fs::rename(path, &aside).map_err(cannot_move)?;
    repository.git(&["worktree", "remove", "--force"]).arg(path).run()?;
    if let Err(error) = fs::remove_dir_all(&removed) {
        context.warn(format!("files of a removed worktree stay in {}: {error}", removed.display()));
    }
    Ok(())
}

/// A commit from which all of the worktree's work can be reached: its files, and what is staged.
pub(super) fn snapshot(worktree: &Worktree) -> Result<String> {
    hidden::reveal_edited(&worktree.path)?;
    let repository = worktree.repository().committing_as("collab");
    if repository.uncommitted()?.is_empty() {
        return repository.commit("HEAD");
    }
    let message = format!("Uncommitted work of {}", worktree.name);
    let files = repository.snapshot(&message)?;
    // In the middle of a merge the index is no tree, and the files say all that there is.
    let Ok(index) = repository.git(&["write-tree"]).text() else { return Ok(files) };
    let commit = ["commit-tree", "--no-gpg-sign"];
    let staged = repository.git(&commit).args(["-p", "HEAD", "-m", "Staged", &index]).text()?;
    let parents = ["-p", "HEAD", "-p", &staged];
    let tree = format!("{files}^{{tree}}");
    repository.git(&commit).args(parents).args(["-m", &message, &tree]).text()
}

/// Keeps `commit` under a ref of its own, and gives that.
pub(super) fn save(context: &Context, worktree: &Worktree, commit: &str) -> Result<String> {
    let time = context.now().format("%Y%m%d-%H%M%S");
    let name = format!("refs/collab/saved/{}/{time}-{commit:.8}", worktree.name);
    worktree.repository().git(&["update-ref", &name, commit]).run()?;
    Ok(name)
}

/// A commit only points into a submodule or a nested clone, whose own work would go with the folder.
fn refuse_inner_repositories(worktree: &Worktree, landed: &str, work: &str) -> Result<()> {
    let repository = worktree.repository();
    let fork = repository.merge_base(landed, work)?.unwrap_or_else(|| landed.to_owned());
    let changes = repository.git(&["diff-tree", "-r", &fork, work]).lines()?;
    let is_link = |line: &&String| line.split(' ').nth(1) == Some(GITLINK);
    let mut inner: Vec<_> = changes
        .iter()
        .filter(is_link)
        .filter_map(|line| Some(line.split_once('\t')?.1.to_owned()))
        .collect();
    if worktree.path.join(".gitmodules").exists() {
        inner.extend(repository.uncommitted()?);
    }
    let is_checked_out = |name: &&String| worktree.path.join(name).join(".git").exists();
    match inner.iter().find(is_checked_out) {
        None => Ok(()),
        Some(name) => Err(unsaveable(&repository, name)),
    }
}

fn unsaveable(repository: &Repository, name: &str) -> Error {
    let folder = repository.folder().join(name);
    let message = format!("{} is a repository of its own, and has changed", folder.display());
    Error::new(Code::Held, message)
        .with_hint("nothing was removed: push its work or move it out, then run this again")
}
