//! A bare repository of the carrier's own, driven through the system's git.

use std::{
    path::{Path, PathBuf},
    process::Output,
};

use crate::{
    git::{Call, complaint},
    model::{Code, Error, Result},
};

/// The remote branch as it was last fetched or pushed.
const FETCHED: &str = "refs/collab/fetched";
const DRAFT: &str = "refs/collab/draft";

pub(super) struct Repository {
    folder: PathBuf,
}

/// A file of the fetched branch.
pub(super) struct Entry {
    pub path: String,
    object: String,
}

impl Repository {
    pub fn open(folder: &Path) -> Result<Self> {
        let repository = Self { folder: folder.to_owned() };
        if !folder.join("HEAD").exists() {
            repository.run(&["init", "--quiet", "--bare", "--template="], &[])?;
        }
        Ok(repository)
    }

    /// Brings the fetched branch up to date, or drops it if the remote has none.
    pub fn fetch(&self, remote: &str, branch: &str) -> Result<()> {
        let (name, refspec) =
            (format!("refs/heads/{branch}"), format!("+refs/heads/{branch}:{FETCHED}"));
        let fetch = ["fetch", "--quiet", "--no-tags", "--", remote, &refspec];
        let fetched = self.output(&fetch, &[])?;
        if fetched.status.success() {
            return Ok(());
        }
        let listed = self.output(&["ls-remote", "--exit-code", "--", remote, &name], &[])?;
        let fetched = match listed.status.code() {
            Some(2) => return self.run(&["update-ref", "-d", FETCHED], &[]).map(drop),
            // Another device has just made the branch.
            Some(0) => self.output(&fetch, &[])?,
            _ => fetched,
        };
        if fetched.status.success() { Ok(()) } else { Err(remote_failure("fetch from", &fetched)) }
    }

    pub fn tip(&self) -> Result<Option<String>> {
        let output = self.output(&["rev-parse", "--quiet", "--verify", FETCHED], &[])?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into()))
    }

    pub fn entries(&self, commit: &str) -> Result<Vec<Entry>> {
        let listing = self.run(&["ls-tree", "-r", "-z", commit], &[])?;
        let listing = String::from_utf8_lossy(&listing);
        let entries = listing.split('\0').filter_map(|line| {
            let (about, path) = line.split_once('\t')?;
            Some(Entry { path: path.to_owned(), object: about.rsplit(' ').next()?.to_owned() })
        });
        Ok(entries.collect())
    }

    pub fn read(&self, entries: &[&Entry]) -> Result<Vec<Vec<u8>>> {
        let objects: String = entries.iter().map(|entry| format!("{}\n", entry.object)).collect();
        let output = self.run(&["cat-file", "--batch=%(objectsize)"], objects.as_bytes())?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (size, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            let (bytes, after) =
                after.split_at_checked(str::from_utf8(size).ok()?.trim().parse().ok()?)?;
            rest = after.get(1..)?;
            Some(bytes.to_vec())
        };
        let files = entries.iter().map(|entry| {
            next().ok_or_else(|| Error::new(Code::Io, format!("git cannot read {}", entry.path)))
        });
        files.collect()
    }

    /// Commits `files` on top of `parent` and pushes that. The inner error is the remote's refusal.
    pub fn push(
        &self,
        (remote, branch): (&str, &str),
        parent: Option<&str>,
        files: &[(String, Vec<u8>)],
        message: &str,
    ) -> Result<Result<()>> {
        let now = chrono::Utc::now().timestamp().max(0);
        let mut script = format!(
            "reset {DRAFT}\ncommit {DRAFT}\ncommitter collab <collab@localhost> {now} +0000\ndata {}\n{message}\n{}",
            message.len(),
            parent.map(|parent| format!("from {parent}\n")).unwrap_or_default(),
        )
        .into_bytes();
        for (path, bytes) in files {
            script.extend(format!("M 100644 inline {path}\ndata {}\n", bytes.len()).bytes());
            script.extend(bytes);
            script.push(b'\n');
        }
        self.run(&["fast-import", "--quiet", "--force"], &script)?;
        let refspec = format!("{DRAFT}:refs/heads/{branch}");
        let pushed =
            self.output(&["push", "--quiet", "--no-verify", "--", remote, &refspec], &[])?;
        if !pushed.status.success() {
            return Ok(Err(remote_failure("push to", &pushed)));
        }
        self.run(&["update-ref", FETCHED, DRAFT], &[]).map(|_| Ok(()))
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(arguments, input)?;
        if !output.status.success() {
            let message = format!("git failed: {}", complaint(&output));
            let hint =
                format!("{} is only a cache: delete it and try again", self.folder.display());
            return Err(Error::new(Code::Io, message).with_hint(hint));
        }
        Ok(output.stdout)
    }

    fn output(&self, arguments: &[&str], input: &[u8]) -> Result<Output> {
        // The user's own hooks and signing are meant for the user's own commits.
        let no_hooks = format!("core.hooksPath={}", self.folder.join("no-hooks").display());
        let settings =
            ["-c", &no_hooks, "-c", "push.gpgSign=false", "-c", "protocol.ext.allow=never"];
        // A remote may be a path, relative to where the program runs.
        let git = Call::new(Path::new("."), &settings).arg("--git-dir").arg(&self.folder);
        git.args(arguments).input(input).output()
    }
}

/// The URL of `origin` in the repository that holds `folder`.
pub(super) fn origin_of(folder: &Path) -> Result<Option<String>> {
    let output = Call::new(folder, &["remote", "get-url", "origin"]).output()?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
}

fn remote_failure(action: &str, output: &Output) -> Error {
    Error::new(Code::Network, format!("cannot {action} the git remote: {}", complaint(output)))
        .with_hint(
            "check the URL in `collab git status`, and that git may use it; nothing was lost",
        )
}
