//! What the installer asks git: the other checkouts, and where commit hooks live.

use std::path::{Path, PathBuf};

use crate::{git::Repository, platform::real_path};

/// `project`, then the same folder in each other worktree of its repository.
pub(super) fn checkouts(project: &Path) -> Vec<PathBuf> {
    let repository = Repository::at(project);
    let prefix = repository.git(&["rev-parse", "--show-prefix"]).text().unwrap_or_default();
    let own = real_path(project).ok();
    let others = repository
        .checkouts()
        .unwrap_or_default()
        .into_iter()
        .filter_map(|checkout| real_path(&checkout.path.join(&prefix)).ok())
        .filter(|checkout| Some(checkout) != own.as_ref());
    std::iter::once(project.to_owned()).chain(others).collect()
}

/// The pre-commit hook's file, which all worktrees share.
pub(super) fn pre_commit(project: &Path) -> Option<PathBuf> {
    Repository::at(project).git_path("hooks/pre-commit").ok()
}
