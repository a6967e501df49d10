//! A bare repository of the carrier's own, driven through the system's git.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Output,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use crate::{
    git::{self, Call, complaint},
    model::{Code, Error, Result},
};

/// The remote branch as it was last fetched or pushed.
const FETCHED: &str = "refs/collab/fetched";
const DRAFT: &str = "refs/collab/draft";
/// The settings that say how a remote is reached.
const TRANSPORT: &str =
    r"^(core\.(sshcommand|askpass|gitproxy)$|(ssh|http|credential|url|protocol)\.)";

pub(super) struct Repository {
    folder: PathBuf,
    project: PathBuf,
    /// How the project's own repository reaches remotes, where that is not the account's way.
    transport: Vec<(String, String)>,
    timeout: Duration,
    /// `None` if a person runs the sync.
    pub stop: Option<Arc<AtomicBool>>,
}

/// A file of the fetched branch.
pub(super) struct Entry {
    pub path: String,
    object: String,
}

impl Repository {
    pub fn open(folder: &Path, project: &Path, timeout: Duration) -> Result<Self> {
        let mut repository = Self {
            folder: folder.to_owned(),
            project: project.to_owned(),
            transport: Vec::new(),
            timeout,
            stop: None,
        };
        if !folder.join("HEAD").exists() {
            repository.run(&["init", "--quiet", "--bare", "--template="], &[])?;
        }
        // What this repository sees too is left out, since some settings add up when given twice.
        let seen = transport_settings(repository.git())?;
        repository.transport = transport_settings(Call::new(project, &[]))?;
        repository.transport.retain(|setting| !seen.contains(setting));
        Ok(repository)
    }

    /// Brings the fetched branch up to date, or drops it if the remote has none.
    pub fn fetch(&self, remote: &str, branch: &str) -> Result<()> {
        let name = format!("refs/heads/{branch}");
        let refspec = format!("+{name}:{FETCHED}");
        let fetch = ["fetch", "--quiet", "--no-tags", "--", remote, &refspec];
        let mut fetched = self.reach(&fetch)?;
        if self.adopt_hash(&fetched)? {
            fetched = self.reach(&fetch)?;
        }
        if fetched.status.success() {
            return Ok(());
        }
        let listed = self.reach(&["ls-remote", "--exit-code", "--", remote, &name])?;
        let fetched = match listed.status.code() {
            Some(2) => return self.run(&["update-ref", "-d", FETCHED], &[]).map(drop),
            // Another device has just made the branch.
            Some(0) => self.reach(&fetch)?,
            _ => fetched,
        };
        if fetched.status.success() { Ok(()) } else { Err(remote_failure("fetch from", &fetched)) }
    }

    /// Starts afresh with the other of SHA-1 and SHA-256, if `output` says that the remote uses that.
    fn adopt_hash(&self, output: &Output) -> Result<bool> {
        let said = complaint(output);
        let words = ["mismatched algorithms", "hash algorithm", "object format"];
        if output.status.success() || !words.iter().any(|words| said.contains(words)) {
            return Ok(false);
        }
        let own = self.run(&["rev-parse", "--show-object-format"], &[])?;
        let other = if own.starts_with(b"sha256") { "sha1" } else { "sha256" };
        fs::remove_dir_all(&self.folder)
            .map_err(|error| Error::io(format!("remove {}", self.folder.display()), &error))?;
        self.run(&["init", "--quiet", "--bare", "--template=", "--object-format", other], &[])?;
        Ok(true)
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
        let pushed = self.reach(&["push", "--quiet", "--no-verify", "--", remote, &refspec])?;
        if !pushed.status.success() {
            // An empty remote shows its kind of hash only now. The caller tries again.
            self.adopt_hash(&pushed)?;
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
        self.git().args(arguments).input(input).output()
    }

    /// Runs a command that talks to the remote, as the project's own git would.
    fn reach(&self, arguments: &[&str]) -> Result<Output> {
        let mut git = self.git().args(arguments).env("LC_ALL", "C");
        // These go in the environment, since they may hold a token and arguments are public. They
        // follow any that the user has put there.
        let inherited = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
        let mut count: usize = inherited.unwrap_or(0);
        for (key, value) in &self.transport {
            git = git.env(&format!("GIT_CONFIG_KEY_{count}"), key);
            git = git.env(&format!("GIT_CONFIG_VALUE_{count}"), value);
            count += 1;
        }
        git.env("GIT_CONFIG_COUNT", count.to_string())
            .output_within(self.timeout, self.stop.as_ref())?
            .ok_or_else(|| {
                let seconds = self.timeout.as_secs();
                Error::new(
                    Code::Network,
                    format!("the git remote timed out after {seconds} seconds"),
                )
                .with_hint("nothing was lost; for a slow link, raise `collab config git.timeout`")
            })
    }

    fn git(&self) -> Call {
        // The user's own hooks and signing are meant for the user's own commits.
        let no_hooks = format!("core.hooksPath={}", self.folder.join("no-hooks").display());
        let settings =
            ["-c", &no_hooks, "-c", "push.gpgSign=false", "-c", "protocol.ext.allow=never"];
        // The project's settings may name files relative to it.
        Call::new(&self.project, &settings).arg("--git-dir").arg(&self.folder)
    }
}

fn transport_settings(git: Call) -> Result<Vec<(String, String)>> {
    let listed =
        git.args(["config", "-z", "--get-regexp", TRANSPORT]).answer()?.unwrap_or_default();
    let setting = |entry: &str| {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
        (key.to_owned(), value.to_owned())
    };
    Ok(listed.split_terminator('\0').map(setting).collect())
}

/// The URL of `origin` in the repository that holds `folder`.
pub(super) fn origin_of(folder: &Path) -> Result<Option<String>> {
    let Some(repository) = git::Repository::around(folder)? else { return Ok(None) };
    let output = repository.git(&["remote", "get-url", "origin"]).output()?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
}

fn remote_failure(action: &str, output: &Output) -> Error {
    Error::new(Code::Network, format!("cannot {action} the git remote: {}", complaint(output)))
        .with_hint(
            "check the URL in `collab git status`, and that git may use it; nothing was lost",
        )
}
