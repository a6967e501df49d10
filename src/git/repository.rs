//! A checkout, and the questions that many parts of the program ask about it.

use std::{
    collections::HashSet,
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{Call, PLACEHOLDER, complaint};
use crate::{
    format::text,
    model::{Code, Error, Result},
    platform::real_path,
};

/// The nearest folder at or above `folder` that is the top of a checkout. This does not start git.
pub(crate) fn checkout_around(folder: &Path) -> Option<&Path> {
    folder
        .ancestors()
        .find(|folder| folder.join(".git").exists() && !folder.join(PLACEHOLDER).exists())
}

/// A git repository, as seen from one of its checkouts.
#[derive(Clone, Debug)]
pub(crate) struct Repository {
    folder: PathBuf,
    /// Variables for each run of git.
    env: Vec<(&'static str, OsString)>,
}

impl Repository {
    /// The repository in which git finds itself in `folder`. Nothing is checked.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), env: Vec::new() }
    }

    /// The checkout around `folder`, at its top, or `None` outside git. A repository that git
    /// refuses to open, such as one that belongs to another user, is an error.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        // Asked from within a tree, git would find the tree's placeholder.
        let Some(folder) = checkout_around(folder) else { return Ok(None) };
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
        let call = Call::new(&self.folder, args);
        self.env.iter().fold(call, |call, (name, value)| call.env(name, value))
    }

    /// The same checkout, with one more variable for each run of git.
    pub fn with_env(&self, name: &'static str, value: impl Into<OsString>) -> Self {
        let mut changed = self.clone();
        changed.env.push((name, value.into()));
        changed
    }

    /// Whether `later` is `earlier` or descends from it.
    pub fn is_ancestor(&self, earlier: &str, later: &str) -> Result<bool> {
        let ask = self.git(&["merge-base", "--is-ancestor", "--end-of-options", earlier, later]);
        Ok(ask.answer()?.is_some())
    }

    /// The commit at which two others parted, or `None` if they share no history.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.git(&["merge-base", "--end-of-options", one, other]).answer()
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

    /// The files that differ from HEAD or are new and not ignored, from the top of the checkout.
    /// A new folder is one entry.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
        let entries = self.git(&status).entries()?;
        Ok(entries.iter().filter_map(|entry| entry.get("XY ".len()..)).map(str::to_owned).collect())
    }

    /// The files that a commit would change, with both names of a renamed one. Those that a merge,
    /// cherry-pick or revert under way brings along are left out: they are not the committer's work.
    pub fn staged(&self) -> Result<Vec<PathBuf>> {
        let diff =
            ["-c", "diff.relative=false", "diff", "--cached", "--name-only", "--no-renames", "-z"];
        // `git commit -a` gives its hooks an index of their own.
        let mut names = Call::within_hook(&self.folder, &diff).entries()?;
        let incoming: HashSet<_> = self.incoming()?.into_iter().collect();
        names.retain(|name| !incoming.contains(name));
        Ok(names.iter().map(|name| self.folder.join(name)).collect())
    }

    /// The files that the other side of an unfinished merge, cherry-pick, revert or rebase changed.
    fn incoming(&self) -> Result<Vec<String>> {
        let changed = ["diff-tree", "-r", "--name-only", "--no-commit-id", "--root", "-z"];
        if let Some(other) = self.resolve("MERGE_HEAD")? {
            return match self.git(&["merge-base", "HEAD", &other]).answer()? {
                Some(base) => self.git(&changed).args([base, other]).entries(),
                None => self.git(&["ls-tree", "-r", "--name-only", "-z", &other]).entries(),
            };
        }
        let mut heads = vec!["CHERRY_PICK_HEAD", "REVERT_HEAD"];
        // Git may leave this one behind when a rebase is over.
        if self.git_path("rebase-merge")?.exists() || self.git_path("rebase-apply")?.exists() {
            heads.push("REBASE_HEAD");
        }
        for head in heads {
            if let Some(commit) = self.resolve(head)? {
                return self.git(&changed).arg(commit).entries();
            }
        }
        Ok(Vec::new())
    }
}
