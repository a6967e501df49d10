//! A checkout, and the questions that many parts of the program ask about it.

use std::path::{Path, PathBuf};

use super::{Call, complaint};
use crate::{
    format::text,
    model::{Code, Error, Result},
    platform::real_path,
};

/// The nearest folder at or above `folder` that has a `.git`. This does not start git.
pub(crate) fn checkout_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// A git repository, as seen from one of its checkouts.
#[derive(Clone, Debug)]
pub(crate) struct Repository {
    folder: PathBuf,
}

/// One checkout of a repository: the main one, or a linked one.
#[derive(Clone, Debug)]
pub(crate) struct Checkout {
    pub path: PathBuf,
    /// `None` if HEAD is detached.
    pub branch: Option<String>,
}

impl Repository {
    /// The repository in which git finds itself in `folder`. Nothing is checked.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The checkout around `folder`, at its top, or `None` outside git. A repository that git
    /// refuses to open, such as one that belongs to another user, is an error.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        if checkout_around(folder).is_none() {
            return Ok(None);
        }
        let ask = Call::new(folder, &["rev-parse", "--is-inside-work-tree", "--show-cdup"]);
        let output = ask.env("LC_ALL", "C").output()?;
        if !output.status.success() {
            let complaint = complaint(&output);
            // A `.git` that is no repository, which some sandboxes leave behind.
            if complaint.contains("not a git repository (or any") {
                return Ok(None);
            }
            let message = format!("git cannot open {}: {complaint}", folder.display());
            return Err(Error::new(Code::Io, message));
        }
        let answer = String::from_utf8_lossy(&output.stdout);
        let Some(way_up) = answer.strip_prefix("true") else { return Ok(None) };
        let top = real_path(&folder.join(way_up.trim()))
            .map_err(|error| Error::io(format!("open {}", folder.display()), &error))?;
        Ok(Some(Self::at(top)))
    }

    /// As [`Repository::around`], for what cannot be done outside git.
    pub fn required(folder: &Path) -> Result<Self> {
        Self::around(folder)?.ok_or_else(|| {
            let message = format!("{} is not in a git repository", folder.display());
            Error::new(Code::NotFound, message).with_hint("run `git init`, and make a first commit")
        })
    }

    /// Where git is run: the top of the checkout, unless [`Repository::at`] was given another folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn git(&self, args: &[&str]) -> Call {
        Call::new(&self.folder, args)
    }

    /// The full id of the commit that `revision` names, if there is one.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        let commit = format!("{revision}^{{commit}}");
        self.git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).answer()
    }

    /// As [`Repository::resolve`], for a commit that must be there.
    pub fn commit(&self, revision: &str) -> Result<String> {
        self.resolve(revision)?.ok_or_else(|| {
            let message = format!("'{}' is no commit of this clone", text::line(revision, 80));
            Error::new(Code::NotFound, message)
                .with_hint("run this in the checkout that has the work, and see `git log`")
        })
    }

    /// The branch that is checked out, or `None` if HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        let name = self.git(&["symbolic-ref", "--quiet", "HEAD"]).answer()?;
        Ok(name.map(|name| name.trim_start_matches("refs/heads/").to_owned()))
    }

    /// Where a file of git's own is, such as `hooks/pre-commit`, wherever settings have moved it.
    pub fn git_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.folder.join(self.git(&["rev-parse", "--git-path", name]).text()?))
    }

    /// The main checkout, then each linked one whose folder is still there.
    pub fn checkouts(&self) -> Result<Vec<Checkout>> {
        let list = self.git(&["worktree", "list", "--porcelain"]).text()?;
        let mut checkouts = Vec::new();
        for entry in list.split("\n\n") {
            let field = |name: &str| entry.lines().find_map(|line| line.strip_prefix(name));
            let Some(path) = field("worktree ").map(Path::new) else { continue };
            if field("bare").is_some() || !path.join(".git").exists() {
                continue;
            }
            checkouts.push(Checkout {
                path: real_path(path).unwrap_or_else(|_| path.to_owned()),
                branch: field("branch refs/heads/").map(str::to_owned),
            });
        }
        Ok(checkouts)
    }

    /// The files that differ from HEAD or are new and not ignored, from the top of the checkout.
    /// A new folder is one entry.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
        let entries = self.git(&status).entries()?;
        Ok(entries.iter().filter_map(|entry| entry.get("XY ".len()..)).map(str::to_owned).collect())
    }

    /// The files that a commit would change, with both names of a renamed one.
    pub fn staged(&self) -> Result<Vec<PathBuf>> {
        let diff =
            ["-c", "diff.relative=false", "diff", "--cached", "--name-only", "--no-renames", "-z"];
        // `git commit -a` gives its hooks an index of their own.
        let names = Call::within_hook(&self.folder, &diff).entries()?;
        Ok(names.iter().map(|name| self.folder.join(name)).collect())
    }
}
