//! Reading documents. A read keeps the text in history, and first merges the save of a stale copy.

use std::{
    collections::BTreeMap,
    fs::OpenOptions,
    io::{self, Read},
    path::Path,
};

use super::{
    Store, Tx,
    history::{Additions, Event, HistoryFile, file_number, stamp_of},
    in_parallel, split,
    stale::{CheckedOut, Verdict},
};
use crate::{
    format::{collision, document::Document, manifest, merge},
    model::{Fault, Result, Warning, is_document, is_markdown, limits, path_argument},
    platform,
};

/// From this many files on, a read takes the lock first: some will surely be new to history.
const BULK: usize = 64;

/// What a file holds: `None` if it is not there.
pub(super) type Found<T> = Result<Option<T>, Fault>;

fn read_place(place: &Path) -> Found<Vec<u8>> {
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
}

impl Content {
    fn of(bytes: Vec<u8>) -> Self {
        Self { document: Document::parse(&bytes), bytes }
    }
}

impl Store {
    /// The bytes on disk, with no merge and no history.
    pub(super) fn read_raw(&self, path: &str) -> Found<Vec<u8>> {
        read_place(&self.locate(path).map_err(|error| unreadable(&error))?)
    }

    /// The bytes of any file of the tree, even one that does not parse.
    pub fn read_bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.read_merged(path, &CheckedOut::default()).map_err(|fault| fault.error(path))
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
        let found = self.read_merged(path, &CheckedOut::default());
        let read = found
            .and_then(|bytes| bytes.map(|bytes| meaning(Document::parse(&bytes)?)).transpose());
        read.map_err(|fault| self.warn(fault.warning(path))).ok().flatten()
    }

    fn read_merged(&self, path: &str, git: &CheckedOut) -> Found<Vec<u8>> {
        let mut lock = None;
        let mut attempts = 0;
        loop {
            let Some(bytes) = self.read_raw(path)? else { return Ok(None) };
            let history = self.history_of(path);
            if !is_document(path) || history.is_current(path, &bytes) {
                return Ok(Some(bytes));
            }
            // A writer may be half way; look again once it is done. A tree that cannot be locked
            // cannot be written either, and is merged in memory.
            if lock.is_none() && !self.is_locked() && lock.insert(self.lock()).is_ok() {
                continue;
            }
            let content = Content::of(bytes);
            let mut additions = Additions::default();
            let Verdict::Stale { base, current } =
                self.take_in(&history, path, &content, git, &mut additions)
            else {
                if self.is_locked() && self.append(&history, &additions).is_ok() {
                    self.thin(history);
                }
                return Ok(Some(content.bytes));
            };
            let merged = merge::merge(Some(&base), &current, &content.bytes);
            attempts += 1;
            let outcome = match self.is_locked().then(|| self.repair(path, &content.bytes, &merged))
            {
                Some(Ok(false)) if attempts < 5 => continue,
                Some(Ok(true)) if !merged.collisions.is_empty() => {
                    "the changes collide, so see `collab conflict list`".to_owned()
                }
                Some(Ok(true)) if merged.bytes == current => {
                    format!(
                        "the newer text was put back; to go back on purpose, see `collab log {}`",
                        path_argument(path)
                    )
                }
                Some(Ok(true)) => "both changes are now in it".to_owned(),
                _ => "it is shown merged, but cannot be written".to_owned(),
            };
            self.warn(Warning::about(path, format!("was saved from an older copy; {outcome}")));
            return Ok(Some(merged.bytes));
        }
    }

    /// Decides about a text that history does not end with, and notes it if it stands.
    fn take_in(
        &self,
        history: &HistoryFile,
        path: &str,
        content: &Content,
        git: &CheckedOut,
        additions: &mut Additions,
    ) -> Verdict {
        let (event, rev) = match &content.document {
            _ if !is_markdown(path) => (Event::Seen, None),
            Err(_) => (Event::Broken, None),
            Ok(document) => match self.judge(history, path, &content.bytes, document, git) {
                Verdict::Stands => (Event::Seen, document.text("rev")),
                stale => return stale,
            },
        };
        additions.add(event, self.now(), "", path, &stamp_of(rev), &content.bytes);
        Verdict::Stands
    }

    /// Writes a merge and the record of its collisions. `false` if the file changed meanwhile.
    fn repair(&self, path: &str, stale: &[u8], merged: &merge::Merged) -> Result<bool> {
        let mut tx = Tx::new(self, "merge");
        if !merged.collisions.is_empty() {
            let manifest = self.read_raw(manifest::PATH).ok().flatten();
            for (path, bytes) in
                collision::records(path, merged, manifest.as_deref(), Some(self.now()))
            {
                if self.stat(&path).is_none() {
                    tx.put_bytes(&path, bytes)?;
                }
            }
        }
        tx.replace_stale(path, stale, merged.bytes.clone())?;
        tx.commit()
    }

    /// Reads many files at once and keeps what `keep` makes of each, in the order of `paths`.
    pub fn read_many<P: AsRef<str> + Sync, T: Send>(
        &self,
        paths: &[P],
        keep: impl Fn(&str, Content) -> T + Sync,
    ) -> Vec<Found<T>> {
        let bulk = paths.len() >= BULK;
        let _lock = bulk.then(|| self.lock());
        let (locked, git) = (self.is_locked(), CheckedOut::default());
        let mut histories: BTreeMap<u8, Vec<(usize, &str)>> = BTreeMap::new();
        let mut folders = BTreeMap::new();
        for (position, path) in paths.iter().map(AsRef::as_ref).enumerate() {
            histories.entry(file_number(path)).or_default().push((position, path));
            let folder = split(path).0;
            folders.entry(folder).or_insert_with(|| self.locate_folder(folder).ok());
        }
        // `None` leaves a file to `read_merged`, which may lock, merge and explain.
        let read_one = |history: &HistoryFile, path: &str, additions: &mut Additions| {
            let (folder, name) = split(path);
            let plain = is_document(path) && !name.contains(['\\', ':']);
            let place = folders.get(folder)?.as_ref().filter(|_| plain)?.join(name);
            let content = Content::of(read_place(&place).ok()??);
            let known = history.is_current(path, &content.bytes)
                || bulk
                    && matches!(
                        self.take_in(history, path, &content, &git, additions),
                        Verdict::Stands
                    );
            known.then(|| keep(path, content))
        };
        let read_groups = |part: &[(u8, Vec<(usize, &str)>)]| {
            let mut results = Vec::new();
            for (number, files) in part {
                let history = self.history_file(*number, files.iter().map(|(_, path)| *path));
                let mut additions = Additions::default();
                results.extend(
                    files.iter().map(|(at, path)| (*at, read_one(&history, path, &mut additions))),
                );
                if locked && self.append(&history, &additions).is_ok() {
                    self.thin(history);
                }
            }
            results
        };
        let histories: Vec<_> = histories.into_iter().collect();
        let mut results: Vec<_> =
            in_parallel(&histories, paths.len(), read_groups).into_iter().flatten().collect();
        results.sort_unstable_by_key(|(position, _)| *position);
        let finish = |((_, kept), path): ((usize, Option<T>), &P)| match kept {
            Some(kept) => Ok(Some(kept)),
            None => Ok(self
                .read_merged(path.as_ref(), &git)?
                .map(|bytes| keep(path.as_ref(), Content::of(bytes)))),
        };
        results.into_iter().zip(paths).map(finish).collect()
    }

    /// Notes in history that a file which it knows is gone.
    pub fn note_deleted(&self, path: &str) {
        let Ok(_lock) = self.lock() else { return };
        let history = self.history_of(path);
        if self.stat(path).is_none()
            && history.records.last().is_some_and(|last| last.event != Event::Deleted)
        {
            let mut additions = Additions::default();
            additions.add(Event::Deleted, self.now(), "", path, "", &[]);
            let _ = self.append(&history, &additions);
        }
    }
}
