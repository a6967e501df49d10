//! A checkout's files as a commit, made without touching its index, its branch or the files.

use std::{fs, io, path::Path};

use super::Repository;
use crate::model::{Error, Result};

/// A folder that is deleted when it is dropped.
pub(crate) fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| Error::io("make a temporary folder", &error))
}

impl Repository {
    /// The same checkout, with new objects written to `folder` instead of the repository. So a mere
    /// look leaves nothing behind, and works in a sandbox that cannot write to `.git`.
    pub fn with_objects_in(&self, folder: &Path) -> Result<Self> {
        let own = self.git_path("objects")?;
        Ok(self
            .with_env("GIT_OBJECT_DIRECTORY", folder)
            .with_env("GIT_ALTERNATE_OBJECT_DIRECTORIES", own))
    }

    /// The same checkout, committing as `name`. It needs no identity in git's settings.
    pub fn committing_as(&self, name: &str) -> Self {
        let email = format!("{name}@collab.invalid");
        self.with_env("GIT_AUTHOR_NAME", name)
            .with_env("GIT_AUTHOR_EMAIL", &email)
            .with_env("GIT_COMMITTER_NAME", name)
            .with_env("GIT_COMMITTER_EMAIL", &email)
    }

    /// The same checkout, committing as the user if git knows who that is, and else as `name`.
    pub fn with_identity(&self, name: &str) -> Result<Self> {
        let ask = self.git(&["-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"]);
        Ok(if ask.output()?.status.success() { self.clone() } else { self.committing_as(name) })
    }

    /// A commit on top of HEAD that holds every file that is not ignored, as it is now. It is HEAD
    /// itself if nothing has changed.
    pub fn snapshot(&self, message: &str) -> Result<String> {
        let head = self.commit("HEAD")?;
        let scratch = scratch_folder()?;
        let index = scratch.path().join("index");
        copy_index(&self.git_path("index")?, &index)
            .map_err(|error| Error::io("copy git's index", &error))?;
        let apart = self.with_env("GIT_INDEX_FILE", &index);
        apart.git(&["-c", "core.splitIndex=false", "add", "--all"]).run()?;
        let tree = apart.git(&["-c", "core.splitIndex=false", "write-tree"]).text()?;
        if tree == self.git(&["rev-parse", &format!("{head}^{{tree}}")]).text()? {
            return Ok(head);
        }
        let commit = ["commit-tree", "--no-gpg-sign", "-p", &head, "-m", message, &tree];
        self.committing_as("collab").git(&commit).text()
    }
}

/// The copy keeps the time of the original. Git compares each file's time with it, to know whether
/// the file may have changed in the same instant as it was indexed.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let modified = match fs::metadata(from) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        metadata => metadata?.modified()?,
    };
    fs::copy(from, to)?;
    fs::File::options().write(true).open(to)?.set_modified(modified)
}
