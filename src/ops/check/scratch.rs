//! The worktree in which checks run. It stays between them, so that what git ignores, such as a
//! build folder or installed packages, need not be made again.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::{
    git::Repository,
    model::{Error, Result},
    ops::worktree,
};

/// No agent or task can have this name.
const NAME: &str = "_check";

/// Whether the checkout at `path` is the one for checks, in which no agent works.
pub(crate) fn is_scratch(path: &Path) -> bool {
    path.ends_with(NAME)
}

/// Makes the worktree hold exactly `commit`, and gives its path. The caller has the landing lock.
pub(super) fn check_out(repository: &Repository, commit: &str) -> Result<PathBuf> {
    let path = worktree::place_for(repository, NAME);
    let is_ours = repository
        .checkouts()?
        .iter()
        .any(|checkout| crate::platform::real_path(&path).is_ok_and(|path| path == checkout.path));
    // One that a killed run left half made or locked is made afresh. It holds nobody's work.
    if is_ours && reset(&path, commit).is_ok() {
        return Ok(path);
    }
    let _lock = repository.lock_worktrees()?;
    if let Err(error) = fs::remove_dir_all(&path)
        && error.kind() != io::ErrorKind::NotFound
    {
        return Err(Error::io(format!("clear {}", path.display()), &error));
    }
    let add = ["worktree", "add", "--quiet", "--force", "--force", "--detach"];
    repository.git(&add).arg(&path).arg(commit).run()?;
    Ok(path)
}

fn reset(path: &Path, commit: &str) -> Result<()> {
    let scratch = Repository::at(path);
    // Preparing it hid the tracked files that the setup changed, and git leaves hidden files alone.
    let listed = scratch.git(&["ls-files", "-t", "-z"]).entries()?;
    let hidden = listed.iter().filter_map(|entry| entry.strip_prefix("S "));
    let names: String = hidden.map(|name| format!("{name}\0")).collect();
    if !names.is_empty() {
        scratch.git(&["update-index", "--no-skip-worktree", "-z", "--stdin"]).input(names).run()?;
    }
    scratch.git(&["checkout", "--quiet", "--force", "--detach", commit]).run()?;
    scratch.git(&["clean", "--quiet", "-ffd"]).run()?;
    if path.join(".gitmodules").exists() {
        scratch.git(&["submodule", "--quiet", "update", "--force", "--recursive"]).run()?;
    }
    Ok(())
}
