//! The checkouts of a repository. Linked ones come and go while other commands look at them.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use super::Repository;
use crate::{
    model::{Error, Result},
    platform::real_path,
};

/// The waits before git is asked again.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(5), Duration::from_millis(50), Duration::from_millis(200)];

/// One checkout of a repository: the main one, or a linked one.
#[derive(Clone, Debug)]
pub(crate) struct Checkout {
    pub path: PathBuf,
    /// `None` if HEAD is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub head: Option<String>,
}

/// Git's own folder for the linked worktree at `path`.
pub(crate) fn git_folder(path: &Path) -> Result<PathBuf> {
    let link = path.join(".git");
    let text = fs::read_to_string(&link)
        .map_err(|error| Error::io(format!("read {}", link.display()), &error))?;
    let folder = text.strip_prefix("gitdir:").map(|folder| path.join(folder.trim()));
    folder.ok_or_else(|| Error::invalid(format!("{} is no linked worktree", path.display())))
}

/// Whether git is still checking the files out, or was killed while it did. It writes the index
/// last, and without that each missing file would pass for a deletion.
pub(crate) fn is_half_made(path: &Path) -> bool {
    let is_unfinished =
        |folder: PathBuf| folder.join("locked").exists() && !folder.join("index").exists();
    git_folder(path).is_ok_and(is_unfinished)
}

/// Whether there is a checkout at `path` with all its files. Whoever reads another's checkout asks
/// this afterwards, since what was read of one that went meanwhile means nothing.
pub(crate) fn is_whole_checkout(path: &Path) -> bool {
    path.join(".git").exists() && !is_half_made(path)
}

/// Asks git something for which it reads every worktree's entry. It fails if another git writes or
/// deletes one in that instant. Our lock would not help: people and agent tools make worktrees too.
pub(crate) fn across_worktrees<T>(ask: impl Fn() -> Result<T>) -> Result<T> {
    for pause in PAUSES {
        match ask() {
            Ok(answer) => return Ok(answer),
            Err(_) => thread::sleep(pause),
        }
    }
    ask()
}

impl Repository {
    /// Waits until no other `collab` adds or removes a worktree. Git itself fails if it meets one
    /// that is half made. The lock lasts until the file is dropped.
    pub fn lock_worktrees(&self) -> Result<File> {
        let common = self.folder().join(self.git(&["rev-parse", "--git-common-dir"]).text()?);
        let path = common.join("collab-worktrees.lock");
        File::create(&path)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|error| Error::io(format!("lock {}", path.display()), &error))
    }

    /// The main checkout, then each linked one that is whole.
    pub fn checkouts(&self) -> Result<Vec<Checkout>> {
        let list = across_worktrees(|| self.git(&["worktree", "list", "--porcelain"]).text())?;
        let mut checkouts = Vec::new();
        for entry in list.split("\n\n") {
            let field = |name: &str| entry.lines().find_map(|line| line.strip_prefix(name));
            let Some(path) = field("worktree ").map(Path::new) else { continue };
            if field("bare").is_some() || !is_whole_checkout(path) {
                continue;
            }
            checkouts.push(Checkout {
                path: real_path(path).unwrap_or_else(|_| path.to_owned()),
                branch: field("branch refs/heads/").map(str::to_owned),
                head: field("HEAD ").filter(|id| id.contains(|c| c != '0')).map(str::to_owned),
            });
        }
        Ok(checkouts)
    }
}
