//! Reading documents. A read keeps the text in history, and first merges the save of a stale copy.

use std::{
    collections::BTreeMap,
    fs::OpenOptions,
    io::{self, Read},
    path::Path,
    thread,
    time::{Duration, Instant},
};

use super::{
    Store, Tx,
    git::GitView,
    history::{Additions, Event, GIT, HistoryFile, MERGE, file_number},
    in_parallel, split,
    stale::Verdict,
    tx::Outcome,
    unfinished::{PATIENCE, POLL, Progress},
};
use crate::{
    format::{document::Document, merge::Merged},
    model::{Fault, Result, Warning, is_document, is_markdown, limits, path_argument},
    platform,
};

/// From this many files on, a read takes the lock first: some will surely be new to history.
const BULK: usize = 64;
/// How often a merge is tried on a file that changes each time before it is written.
const MERGE_ATTEMPTS: usize = 5;

/// What a file holds: `None` if it is not there.
pub(super) type Found<T> = Result<Option<T>, Fault>;

pub(super) fn read_place(place: &Path) -> Found<Vec<u8>> {
    let read = || {
        let file = platform::open_plain(place, OpenOptions::new().read(true))?;
        let metadata = file.metadata()?;
        let limit = limits::DOCUMENT_BYTES as u64;
        let too_large =
            || io::Error::other(format!("it is over the limit of {} MiB; split it", limit >> 20));
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        } else if metadata.len() > limit {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
    };
    match read() {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        Err(error) => Err(unreadable(&error)),
    }
}

fn unreadable(error: &io::Error) -> Fault {
    Fault::new(1, format!("cannot be read: {error}"))
}

pub(super) fn parse(path: &str, bytes: Option<Vec<u8>>) -> Result<Option<Document>> {
    bytes.map(|bytes| Document::parse(&bytes).map_err(|fault| fault.error(path))).transpose()
}

/// A file's bytes, and what they parse to.
pub(crate) struct Content {
    pub bytes: Vec<u8>,
    pub document: Result<Document, Fault>,
    /// Another program is still writing the file.
    pub is_unfinished: bool,
}

impl Content {
    fn of(bytes: Vec<u8>) -> Self {
        Self { document: Document::parse(&bytes), bytes, is_unfinished: false }
    }

    fn parsed(&self) -> Option<&Document> {
        self.document.as_ref().ok()
    }
}

/// A file's bytes, once any stale save is merged.
struct Text {
    bytes: Vec<u8>,
    is_unfinished: bool,
}

impl Text {
    fn finished(bytes: Vec<u8>) -> Self {
        Self { bytes, is_unfinished: false }
    }
}

impl Store {
    /// The bytes on disk, with no merge and no history.
    pub(super) fn read_raw(&self, path: &str) -> Found<Vec<u8>> {
        read_place(&self.locate(path).map_err(|error| unreadable(&error))?)
    }

    /// The bytes of any file of the tree, even one that does not parse.
    pub fn read_bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let text = self.read_merged(path, &self.git(), PATIENCE);
        Ok(text.map_err(|fault| fault.error(path))?.map(|text| text.bytes))
    }

    /// A document. One that is broken is an error that names the line.
    pub fn read(&self, path: &str) -> Result<Option<Document>> {
        parse(path, self.read_bytes(path)?)
    }

    /// What `meaning` makes of a document. One that is broken is named in a warning and taken as absent.
    pub fn read_or_warn<T>(
        &self,
        path: &str,
        meaning: impl FnOnce(Document) -> Result<T, Fault>,
    ) -> Option<T> {
        let read = || match self.read_merged(path, &self.git(), PATIENCE)? {
            Some(text) => meaning(Document::parse(&text.bytes)?).map(Some),
            None => Ok(None),
        };
        read().unwrap_or_else(|fault: Fault| {
            self.warn(fault.warning(path));
            None
        })
    }

    /// Reads one file, and brings history and the file up to date with any direct save. It waits
    /// for up to `patience` while only a part of the file has been written.
    fn read_merged(&self, path: &str, git: &GitView, patience: Duration) -> Found<Text> {
        let started = Instant::now();
        let mut lock = None;
        let mut attempts = 0;
        loop {
            let Some(bytes) = self.read_raw(path)? else { return Ok(None) };
            let history = self.history_of(path);
            if !is_document(path) || history.is_current(path, &bytes) {
                return Ok(Some(Text::finished(bytes)));
            }
            let progress = self.progress(&history, path, &bytes);
            if progress == Progress::Partial && started.elapsed() < patience {
                lock = None;
                thread::sleep(POLL);
                continue;
            }
            if progress == Progress::Partial && !patience.is_zero() {
                self.warn(Warning::about(path, "is still being written; this is its first part"));
            }
            if progress != Progress::Finished {
                return Ok(Some(Text { bytes, is_unfinished: true }));
            }
            // Another command may be between its history and its file, so look again under the
            // lock. A tree that cannot be locked cannot be written either, and is merged in memory.
            if !self.is_locked() && lock.is_none() {
                lock = Some(self.lock());
                continue;
            }
            let content = Content::of(bytes);
            let verdict = self.judge(&history, path, &content.bytes, content.parsed(), git);
            attempts += 1;
            let may_retry = attempts < MERGE_ATTEMPTS;
            if let Some(bytes) = self.act_on(verdict, history, path, content, may_retry) {
                return Ok(Some(Text::finished(bytes)));
            }
        }
    }

    /// Gives the text that the file holds after `verdict`; `None` if it has to be read again.
    fn act_on(
        &self,
        verdict: Verdict,
        history: HistoryFile,
        path: &str,
        content: Content,
        may_retry: bool,
    ) -> Option<Vec<u8>> {
        let mut additions = Additions::default();
        let (merged, outcome) = match verdict {
            Verdict::Stands | Verdict::FromGit | Verdict::AfterGit { doubt: None, .. } => {
                self.note(&verdict, path, &content, &mut additions);
                self.keep(history, &additions);
                return Some(content.bytes);
            }
            Verdict::AfterGit { start, doubt: Some(merged) } => {
                additions.add(Event::Seen, self.now(), GIT, path, &start);
                self.keep(history, &additions);
                (merged, DOUBTFUL.to_owned())
            }
            Verdict::OverGit(text) => {
                additions.add(Event::Seen, self.now(), GIT, path, &text);
                self.keep(history, &additions);
                // If history cannot be written, the save has to stand as it is.
                return if may_retry { None } else { Some(content.bytes) };
            }
            Verdict::Doubtful(merged) => (merged, DOUBTFUL.to_owned()),
            Verdict::Stale { merged, adds_nothing } => {
                let outcome = stale_outcome(path, &merged, adds_nothing);
                (merged, format!("was saved from an older copy; {outcome}"))
            }
        };
        let unwritten = match self.write_merged(path, &content.bytes, &merged, MERGE) {
            Ok(true) => None,
            Ok(false) if may_retry => return None,
            Ok(false) => Some("it keeps changing".to_owned()),
            Err(error) => Some(error.message),
        };
        let message = match unwritten {
            Some(why) => format!("may be from an older copy, and the merge is not saved: {why}"),
            None => outcome,
        };
        self.warn(Warning::about(path, message));
        Some(merged.bytes)
    }

    /// Notes a text that stands, for history.
    fn note(&self, verdict: &Verdict, path: &str, content: &Content, additions: &mut Additions) {
        if let Verdict::AfterGit { start, .. } = verdict {
            additions.add(Event::Seen, self.now(), GIT, path, start);
        }
        let is_broken = is_markdown(path) && content.document.is_err();
        let event = if is_broken { Event::Broken } else { Event::Seen };
        let by = if matches!(verdict, Verdict::FromGit) { GIT } else { "" };
        additions.add_parsed(event, self.now(), by, path, &content.bytes, content.parsed());
    }

    /// Appends to history what a read has found, if the tree can be written.
    fn keep(&self, history: HistoryFile, additions: &Additions) {
        if self.is_locked() && self.append_or_warn(&history, additions) {
            self.thin(history);
        }
    }

    /// Replaces `found` with its merge, and records the merge's collisions. `false` if the file no
    /// longer holds `found`, or is being written.
    pub fn write_merged(
        &self,
        path: &str,
        found: &[u8],
        merged: &Merged,
        by: &str,
    ) -> Result<bool> {
        let _lock = self.lock()?;
        let mut tx = Tx::new(self, by);
        tx.record_collisions(path, merged)?;
        tx.replace_found(path, found, merged.bytes.clone())?;
        Ok(tx.commit()? == Outcome::Done)
    }

    /// Reads many files at once and keeps what `keep` makes of each, in the order of `paths`.
    pub fn read_many<P: AsRef<str> + Sync, T: Send>(
        &self,
        paths: &[P],
        keep: impl Fn(&str, Content) -> T + Sync,
    ) -> Vec<Found<T>> {
        self.read_many_within(PATIENCE, paths, keep)
    }

    /// As [`Store::read_many`], waiting no longer than `patience` for files that are being written.
    pub fn read_many_within<P: AsRef<str> + Sync, T: Send>(
        &self,
        patience: Duration,
        paths: &[P],
        keep: impl Fn(&str, Content) -> T + Sync,
    ) -> Vec<Found<T>> {
        let git = self.git();
        let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
        let plain = self.read_plain(&paths, &git, &keep);
        let finish = |(kept, path): (Option<T>, &str)| {
            if kept.is_some() {
                return Ok(kept);
            }
            let Some(text) = self.read_merged(path, &git, patience)? else { return Ok(None) };
            let content = Content { is_unfinished: text.is_unfinished, ..Content::of(text.bytes) };
            Ok(Some(keep(path, content)))
        };
        plain.into_iter().zip(paths.iter().copied()).map(finish).collect()
    }

    /// Reads, on several threads, those of `paths` that need no merge, no wait and no explanation.
    /// They are grouped by history file, so that each of those is opened once.
    fn read_plain<T: Send>(
        &self,
        paths: &[&str],
        git: &GitView,
        keep: &(impl Fn(&str, Content) -> T + Sync),
    ) -> Vec<Option<T>> {
        let is_bulk = paths.len() >= BULK;
        let _lock = if is_bulk { self.lock().ok() } else { None };
        // The lock belongs to this thread, so the others cannot ask.
        let is_locked = self.is_locked();
        let mut groups: BTreeMap<u8, Vec<(usize, &str)>> = BTreeMap::new();
        let mut folders = BTreeMap::new();
        for (position, path) in paths.iter().enumerate() {
            groups.entry(file_number(path)).or_default().push((position, path));
            let folder = split(path).0;
            folders.entry(folder).or_insert_with(|| self.locate_folder(folder).ok());
        }
        let read_one = |history: &HistoryFile, path: &str, additions: &mut Additions| {
            let (folder, name) = split(path);
            if !is_document(path) || name.contains(['\\', ':']) {
                return None;
            }
            let place = folders.get(folder)?.as_ref()?.join(name);
            let content = Content::of(read_place(&place).ok()??);
            if !history.is_current(path, &content.bytes) {
                if !is_bulk || self.progress(history, path, &content.bytes) != Progress::Finished {
                    return None;
                }
                let verdict = self.judge(history, path, &content.bytes, content.parsed(), git);
                if !matches!(verdict, Verdict::Stands | Verdict::FromGit) {
                    return None;
                }
                self.note(&verdict, path, &content, additions);
            }
            Some(keep(path, content))
        };
        let read_groups = |groups: &[(u8, Vec<(usize, &str)>)]| {
            let mut results = Vec::new();
            for (number, files) in groups {
                let history = self.history_file(*number, files.iter().map(|(_, path)| *path));
                let mut additions = Additions::default();
                for (position, path) in files {
                    results.push((*position, read_one(&history, path, &mut additions)));
                }
                if is_locked && self.append_or_warn(&history, &additions) {
                    self.thin(history);
                }
            }
            results
        };
        let groups: Vec<_> = groups.into_iter().collect();
        let mut results: Vec<_> =
            in_parallel(&groups, paths.len(), read_groups).into_iter().flatten().collect();
        results.sort_unstable_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, kept)| kept).collect()
    }

    /// Notes in history that a file which it knows is gone.
    pub fn note_deleted(&self, path: &str) {
        let Ok(_lock) = self.lock() else { return };
        let history = self.history_of(path);
        let was_there = history.records.last().is_some_and(|last| last.event != Event::Deleted);
        if was_there && self.stat(path).is_none() {
            let mut additions = Additions::default();
            additions.add(Event::Deleted, self.now(), "", path, &[]);
            self.append_or_warn(&history, &additions);
        }
    }
}

const DOUBTFUL: &str = "was saved with changes dropped that its author may not have seen; \
                        `collab conflict list` has the text with them";

fn stale_outcome(path: &str, merged: &Merged, adds_nothing: bool) -> String {
    if !merged.collisions.is_empty() {
        "the changes collide, so see `collab conflict list`".to_owned()
    } else if adds_nothing {
        let path = path_argument(path);
        format!("the newer text was put back; to go back on purpose, see `collab log {path}`")
    } else {
        "both changes are now in it".to_owned()
    }
}
