//! What the installer asks git: the other checkouts, and where commit hooks live.

use std::path::{Path, PathBuf};

use crate::{platform::real_path, store::git::output as git};

/// `project`, then the same folder in each other worktree of its repository.
pub(super) fn checkouts(project: &Path) -> Vec<PathBuf> {
    let prefix = git(project, &["rev-parse", "--show-prefix"]).unwrap_or_default();
    let list = git(project, &["worktree", "list", "--porcelain"]).unwrap_or_default();
    let own = real_path(project).ok();
    let others = list
        .split("\n\n")
        .filter(|entry| !entry.lines().any(|line| line == "bare"))
        .filter_map(|entry| entry.lines().next()?.strip_prefix("worktree "))
        .filter(|top| Path::new(top).join(".git").exists())
        .filter_map(|top| real_path(&Path::new(top).join(prefix.trim_end())).ok())
        .filter(|checkout| Some(checkout) != own.as_ref());
    std::iter::once(project.to_owned()).chain(others).collect()
}

/// The pre-commit hook's file, which all worktrees share.
pub(super) fn pre_commit(project: &Path) -> Option<PathBuf> {
    let path = git(project, &["rev-parse", "--git-path", "hooks/pre-commit"])?;
    Some(project.join(path.trim_end()))
}
