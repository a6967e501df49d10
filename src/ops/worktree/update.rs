//! Moving a worktree's branch: committing what is in it, and merging in what has landed.

use super::{Worktree, hidden, remove};
use crate::{
    git::{complaint, git_folder},
    model::{AgentId, Code, Error, Result},
    ops::{Context, branch},
};

/// What came of merging the team branch into a worktree.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum CatchUp {
    /// It holds all that has landed.
    Current,
    /// It has uncommitted changes, and was left alone.
    Dirty,
    /// These files conflict.
    Conflicts(Vec<String>),
}

/// Merges what has landed into a clean worktree. A merge with conflicts is undone, unless
/// `keep_conflicts` leaves it for whoever works there to resolve.
pub(crate) fn catch_up(
    context: &Context,
    worktree: &Worktree,
    keep_conflicts: bool,
) -> Result<CatchUp> {
    let repository = worktree.repository();
    let landed = branch::team_tip(context, &branch::repository(context)?)?;
    if repository.is_ancestor(&landed, "HEAD")? {
        return Ok(CatchUp::Current);
    }
    hidden::reveal_edited(&worktree.path)?;
    if is_merging(worktree)? || !repository.uncommitted()?.is_empty() {
        return Ok(CatchUp::Dirty);
    }
    hidden::make_way_for(&worktree.path, &landed)?;
    let message = format!("Merge {}", branch::team(context)?);
    let merge =
        ["merge", "--quiet", "--ff", "--no-verify", "--no-gpg-sign", "-m", &message, &landed];
    let output = repository.with_identity("collab")?.git(&merge).output()?;
    if output.status.success() {
        return Ok(CatchUp::Current);
    }
    let files = unmerged(worktree)?;
    if files.is_empty() {
        return Err(Error::new(Code::Io, format!("git merge failed: {}", complaint(&output))));
    }
    if !keep_conflicts {
        repository.git(&["merge", "--abort"]).run()?;
    }
    Ok(CatchUp::Conflicts(files))
}

fn is_merging(worktree: &Worktree) -> Result<bool> {
    Ok(git_folder(&worktree.path)?.join("MERGE_HEAD").exists())
}

fn unmerged(worktree: &Worktree) -> Result<Vec<String>> {
    worktree.repository().git(&["diff", "--name-only", "--diff-filter=U", "-z"]).entries()
}

impl Worktree {
    /// Commits what a turn has left, unless a merge still has conflicts. Gives the files of those.
    /// No program of the agent's may be running here any more.
    pub fn keep_work(&self, agent: &AgentId, message: &str) -> Result<Vec<String>> {
        // A git that was killed with its turn has left its lock.
        let _ = std::fs::remove_file(git_folder(&self.path)?.join("index.lock"));
        let unresolved = self.unresolved()?;
        if unresolved.is_empty() {
            commit_all(self, agent, message)?;
        }
        Ok(unresolved)
    }

    /// The files of a merge in progress that still hold conflict markers.
    fn unresolved(&self) -> Result<Vec<String>> {
        if !is_merging(self)? {
            return Ok(Vec::new());
        }
        // Staging a file does not resolve it, so all that the merge touched is searched.
        let touched = ["diff", "--name-only", "--no-renames", "-z", "HEAD...MERGE_HEAD"];
        let mut files = self.repository().git(&touched).entries()?;
        files.extend(unmerged(self)?);
        files.sort();
        files.dedup();
        files.retain(|name| {
            let text = std::fs::read_to_string(self.path.join(name)).unwrap_or_default();
            text.lines().any(|line| line.starts_with("<<<<<<< HEAD"))
        });
        Ok(files)
    }
}

/// Commits all that is in the worktree as `agent`'s work, which also ends a merge in progress.
///
/// No commit hook runs and nothing is signed: nobody is there to answer a prompt, and work that a
/// hook refused could not be kept or passed on. The team's check is what judges it.
fn commit_all(worktree: &Worktree, agent: &AgentId, message: &str) -> Result<()> {
    hidden::reveal_edited(&worktree.path)?;
    if worktree.repository().uncommitted()?.is_empty() && !is_merging(worktree)? {
        return Ok(());
    }
    let repository = worktree.repository().with_identity(agent.as_str())?;
    repository.git(&["add", "--all"]).run()?;
    let commit = ["commit", "--quiet", "--no-verify", "--no-gpg-sign", "--allow-empty", "--file=-"];
    repository.git(&["-c", "maintenance.auto=false"]).args(commit).input(message).run()
}

/// Returns the worktree to `commit`. If it held anything else, that is saved under the ref that
/// this gives.
pub(crate) fn put_back(
    context: &Context,
    worktree: &Worktree,
    commit: &str,
) -> Result<Option<String>> {
    let work = remove::snapshot(worktree)?;
    if work == commit {
        return Ok(None);
    }
    let repository = worktree.repository();
    // A worktree that was made for a review starts at the team branch, which needs no saving.
    let is_kept = repository.is_ancestor(&work, commit)?
        || repository.is_ancestor(&work, &branch::team_tip(context, &repository)?)?;
    let saved = if is_kept { None } else { Some(remove::save(context, worktree, &work)?) };
    repository.git(&["add", "--all"]).run()?;
    repository.git(&["reset", "--quiet", "--hard", commit]).run()?;
    Ok(saved)
}
