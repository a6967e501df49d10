//! What git has done to the files of a tracked tree.
//!
//! Git is not an editor: a text that a checkout, stash, reset or rebase put in a file is no stale
//! copy, and no edit to send to other devices. Git's index tells which texts those are, since it
//! holds each file's content and modification time as git last wrote or added it.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::OnceLock,
};

use chrono::{DateTime, Utc};

use super::{Store, history::HistoryFile, split, unfinished::PATIENCE};
use crate::{
    format::{document::decode, merge},
    git::{Call, Repository, across_worktrees, checkout_around},
    model::{Result, Warning},
    platform,
};

/// How far back the commits that touch the tree are searched.
const SEARCHED_COMMITS: &str = "--max-count=2000";

/// Whether git has moved a file since history last saw it.
pub(super) enum Moved {
    No,
    /// To the text that it holds now.
    ToThis,
    /// To this text, which has been edited since.
    To(Vec<u8>),
    /// To this text, which is new here. The file has since been saved from what it held before.
    Past(Vec<u8>),
}

/// One file in git's index.
struct Indexed {
    blob: String,
    /// The file's modification time when git last wrote or added it.
    modified: DateTime<Utc>,
    /// A merge, rebase or `stash pop` has stopped at it.
    is_unmerged: bool,
    /// The file differs from the index's copy.
    is_edited: bool,
}

/// What commits hold of the tree.
#[derive(Default)]
struct Commits {
    /// When each text was first committed, in seconds since 1970.
    blobs: HashMap<String, i64>,
    paths: HashSet<String>,
}

/// Git's answers about the tree at one moment. Each is asked for once, and only if it is needed.
pub(crate) struct GitView<'a> {
    store: &'a Store,
    index: OnceLock<HashMap<String, Indexed>>,
    all_commits: OnceLock<Commits>,
    ancestors: OnceLock<Commits>,
    oldest_untracked: OnceLock<Option<DateTime<Utc>>>,
}

impl Store {
    pub fn git(&self) -> GitView<'_> {
        GitView {
            store: self,
            index: OnceLock::new(),
            all_commits: OnceLock::new(),
            ancestors: OnceLock::new(),
            oldest_untracked: OnceLock::new(),
        }
    }
}

impl GitView<'_> {
    /// Whether the project's git can see the tree at all. This starts no process.
    pub fn may_track(&self) -> bool {
        !self.store.is_hidden_from_git() && checkout_around(self.store.root()).is_some()
    }

    fn call(&self, args: &[&str]) -> Call {
        Call::new(self.store.root(), args)
    }

    /// Git's answer or, with a warning, the one for a tree that it does not track.
    fn or_warn<T: Default>(&self, answer: Result<T>) -> T {
        answer.unwrap_or_else(|error| {
            let message = format!("git's own changes cannot be told from edits: {}", error.message);
            self.store.warn(Warning::new(message));
            T::default()
        })
    }

    fn index(&self) -> &HashMap<String, Indexed> {
        let load =
            || if self.may_track() { self.or_warn(self.read_index()) } else { HashMap::new() };
        self.index.get_or_init(load)
    }

    fn indexed(&self, path: &str) -> Option<&Indexed> {
        self.index().get(path)
    }

    fn read_index(&self) -> Result<HashMap<String, Indexed>> {
        if Repository::around(self.store.root())?.is_none() {
            return Ok(HashMap::new());
        }
        self.wait_for_git()?;
        let listing = self.call(&["ls-files", "--stage", "--debug", "-z"]).entries()?;
        let mut index = parse_index(&listing);
        if !index.is_empty() {
            for path in self.call(&["ls-files", "--modified", "-z"]).entries()? {
                index.entry(path).and_modify(|file| file.is_edited = true);
            }
        }
        Ok(index)
    }

    /// Git writes the files first and its index last, and holds a lock in between. An old lock is
    /// of a commit that waits for its message, or was left by a crash.
    fn wait_for_git(&self) -> Result<()> {
        let lock = PathBuf::from(self.call(&["rev-parse", "--git-path", "index.lock"]).text()?);
        let lock = self.store.root().join(lock);
        let age = || lock.metadata().ok()?.modified().ok()?.elapsed().ok();
        platform::wait_until(PATIENCE, || age().is_none_or(|age| age >= PATIENCE));
        Ok(())
    }

    fn read_commits(&self, revisions: &[&str]) -> Commits {
        let log = ["log", "-m", "--full-history", "--raw", "--no-abbrev", "--no-renames", "-z"];
        let ask = || {
            let call = self.call(&log).args(["--relative", "--format=%ct", SEARCHED_COMMITS]);
            // Before the first commit, HEAD is missing.
            let call = call.args(["--no-show-signature", "--ignore-missing"]).args(revisions);
            call.args(["--", "."]).entries()
        };
        parse_commits(&self.or_warn(across_worktrees(ask)))
    }

    fn all_commits(&self) -> &Commits {
        self.all_commits.get_or_init(|| self.read_commits(&["--all", "--reflog"]))
    }

    /// The name that git gives to `text` as the content of `path`.
    fn blob_of(&self, path: &str, text: &[u8]) -> String {
        self.or_warn(self.call(&["hash-object", "--stdin", "--path", path]).input(text).text())
    }

    /// Whether some commit or stash has this text.
    pub(super) fn has_committed(&self, path: &str, text: &[u8]) -> bool {
        self.all_commits().blobs.contains_key(&self.blob_of(path, text))
    }

    /// Whether the commit that is checked out, or one before it, has this text.
    pub fn head_descends_from(&self, path: &str, text: &[u8]) -> bool {
        let ancestors = self.ancestors.get_or_init(|| self.read_commits(&["HEAD"]));
        ancestors.blobs.contains_key(&self.blob_of(path, text))
    }

    pub fn is_tracked(&self, path: &str) -> bool {
        self.indexed(path).is_some()
    }

    pub fn is_unmerged(&self, path: &str) -> bool {
        self.indexed(path).is_some_and(|file| file.is_unmerged)
    }

    /// The common ancestor's text of a file that is unmerged.
    pub fn merge_base(&self, path: &str) -> Option<Vec<u8>> {
        // Git fails if both sides added the file, and then there is no base.
        self.call(&["cat-file", "blob", &format!(":1:./{path}")]).bytes().ok()
    }

    /// Whether a file that is gone, and that last held `text`, was put away by git: it is in another
    /// branch or a stash, or was added and then reset. A plain `rm` leaves it in the index.
    pub fn has_put_away(&self, path: &str, text: &[u8]) -> bool {
        if !self.may_track() || self.is_tracked(path) {
            return false;
        }
        let was_added = || {
            let exists = self.call(&["cat-file", "-e", &self.blob_of(path, text)]).output();
            self.or_warn(exists.map(|output| output.status.success()))
        };
        self.has_ever_committed(path) || was_added()
    }

    /// Whether some commit or stash has a file at `path`.
    pub(super) fn has_ever_committed(&self, path: &str) -> bool {
        self.all_commits().paths.contains(path)
    }

    /// Whether a file that is gone, and was still there at `last_seen`, may have been taken by a
    /// `git clean` without `-d`, which leaves no trace. That takes every untracked file from the
    /// folders that have tracked ones, so an older such file that is still there rules it out.
    pub fn may_have_cleaned(&self, path: &str, last_seen: DateTime<Utc>) -> bool {
        let folder = path.strip_suffix(split(path).1).unwrap_or_default();
        if self.is_tracked(path) || !self.index().keys().any(|other| other.starts_with(folder)) {
            return false;
        }
        let oldest = self.oldest_untracked.get_or_init(|| {
            // A folder with no tracked file is listed as one entry, which ends in a slash.
            let list = ["ls-files", "--others", "--exclude-standard", "--directory", "-z"];
            let entries = self.or_warn(self.call(&list).entries());
            let files = entries.iter().filter(|entry| !entry.ends_with('/'));
            files.filter_map(|path| Some(self.store.stat(path)?.modified().into())).min()
        });
        // History keeps its times to the millisecond.
        oldest.is_none_or(|modified| modified.timestamp_millis() > last_seen.timestamp_millis())
    }

    /// What git has to do with `text`, which is new in the file at `path`.
    pub(super) fn moved(&self, history: &HistoryFile, path: &str, text: &[u8]) -> Moved {
        let Some(file) = self.indexed(path) else { return Moved::No };
        if file.is_unmerged {
            return Moved::ToThis;
        }
        let Some(last) = history.last_accepted(path) else { return Moved::No };
        let Some(current) = history.text(last) else { return Moved::No };
        if !last.precedes(file.modified) {
            return Moved::No;
        }
        let indexed = if file.is_edited {
            let show = self.call(&["cat-file", "--filters", &format!(":./{path}")]);
            self.or_warn(show.bytes())
        } else {
            text.to_vec()
        };
        if indexed == current {
            return Moved::No;
        }
        // The index also takes in an edit that is added. That is a text which neither this machine
        // nor any commit had before the file did. Commits are timed to the second, and within one,
        // a checkout would have refused to replace a text that no commit has.
        let committed = self.all_commits().blobs.get(&file.blob);
        let was_here = history.has_held(path, &indexed);
        let is_from_git = was_here
            || committed.is_some_and(|committed| {
                let written = file.modified.timestamp();
                *committed < written
                    || (*committed == written && self.has_committed(path, &current))
            });
        if !is_from_git {
            Moved::No
        } else if !file.is_edited {
            Moved::ToThis
        } else if distance(&indexed, text) < distance(&current, text) {
            Moved::To(indexed)
        } else if was_here {
            // Git has moved it away and back, as `git stash` and `git stash pop` do.
            Moved::No
        } else {
            Moved::Past(indexed)
        }
    }
}

fn distance(one: &[u8], other: &[u8]) -> usize {
    merge::distance(&decode(one).unwrap_or_default(), &decode(other).unwrap_or_default())
}

/// Reads `git ls-files --stage --debug -z`. Each file is `MODE BLOB STAGE\tPATH`, a NUL, and then
/// lines of details, which therefore come at the start of the next entry.
fn parse_index(entries: &[String]) -> HashMap<String, Indexed> {
    let parse = |(entry, details): (&String, &String)| {
        let (head, path) = entry.rsplit('\n').next()?.split_once('\t')?;
        let (blob, stage) = head.split_once(' ')?.1.split_once(' ')?;
        let time = details.lines().find_map(|line| line.trim().strip_prefix("mtime: "))?;
        let (seconds, nanos) = time.split_once(':')?;
        let modified = DateTime::from_timestamp(seconds.parse().ok()?, nanos.parse().ok()?)?;
        let file = Indexed {
            blob: blob.to_owned(),
            modified,
            is_unmerged: stage != "0",
            is_edited: false,
        };
        Some((path.to_owned(), file))
    };
    entries.iter().zip(entries.iter().skip(1)).filter_map(parse).collect()
}

/// Reads `git log --raw -z --format=%ct`: a time, then `:MODE MODE OLD NEW STATUS` and a path for
/// each file that the commit changed.
fn parse_commits(entries: &[String]) -> Commits {
    let mut commits = Commits::default();
    let mut time = 0;
    let mut entries = entries.iter().map(|entry| entry.trim_start_matches('\n'));
    while let Some(entry) = entries.next() {
        if !entry.starts_with(':') {
            time = entry.parse().unwrap_or(time);
            continue;
        }
        if let Some(blob) = entry.split(' ').nth(3) {
            let first = commits.blobs.entry(blob.to_owned()).or_insert(time);
            *first = time.min(*first);
        }
        commits.paths.extend(entries.next().map(str::to_owned));
    }
    commits
}
