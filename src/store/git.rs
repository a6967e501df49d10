//! Asking the system's git about the repository around a folder.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// Inside a git hook these name the hook's repository, relative to another folder.
const REPOSITORY_VARIABLES: [&str; 10] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_QUARANTINE_PATH",
];

/// Git, unaware of any hook that this process runs in.
pub(crate) fn unhooked() -> Command {
    let mut git = Command::new("git");
    for name in REPOSITORY_VARIABLES {
        git.env_remove(name);
    }
    git
}

fn run(mut git: Command, folder: &Path, args: &[&str]) -> Option<String> {
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(args).current_dir(folder);
    let output = git.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// What `git ARGS` prints in `folder`; `None` if git is missing or fails.
pub(crate) fn output(folder: &Path, args: &[&str]) -> Option<String> {
    run(unhooked(), folder, args)
}

/// The top of the checkout around `folder`.
pub(crate) fn top(folder: &Path) -> Option<PathBuf> {
    output(folder, &["rev-parse", "--show-toplevel"]).map(|top| top.trim_end_matches('\n').into())
}

/// The files that a commit in `folder` would change, with both names of a renamed one.
pub(crate) fn staged(folder: &Path) -> Option<Vec<PathBuf>> {
    let top = top(folder)?;
    // The environment stays, since `git commit -a` gives its hooks an index of their own.
    let args =
        ["-c", "diff.relative=false", "diff", "--cached", "--name-only", "--no-renames", "-z"];
    let names = run(Command::new("git"), folder, &args)?;
    Some(names.split_terminator('\0').map(|name| top.join(name)).collect())
}

/// The tracked files under `folder` that equal git's index copy.
pub(super) fn unmodified(folder: &Path) -> HashSet<String> {
    let files = |args: &[&str]| -> HashSet<String> {
        output(folder, args).unwrap_or_default().split_terminator('\0').map(str::to_owned).collect()
    };
    if !folder.ancestors().any(|folder| folder.join(".git").exists()) {
        return HashSet::new();
    }
    let tracked = files(&["ls-files", "-z"]);
    if tracked.is_empty() { tracked } else { &tracked - &files(&["ls-files", "-z", "--modified"]) }
}
