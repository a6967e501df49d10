//! Reading a history file.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
};

use super::{
    contents::{Contents, Key, key_of},
    record::{Event, Head, Record},
};
use crate::store::{Store, digest};

/// Starts a thinned history file, before its size at that time.
pub(super) const THINNED: &str = "thinned\t";
/// This much of a history file is quicker to go through than to list in a table of contents.
pub(super) const UNLISTED_BYTES: u64 = 16 << 10;
const LINE_BYTES: u64 = 8 << 10;

/// One history file, with the records of the paths that were asked for, oldest first.
#[derive(Default)]
pub(crate) struct HistoryFile {
    pub(super) number: u8,
    file: Option<File>,
    pub records: Vec<Record>,
    pub(super) contents: Contents,
    /// Where the last whole record ends.
    pub(super) end: u64,
    /// Its size when it was last thinned.
    pub(super) thinned: u64,
}

pub(super) fn name_of(number: u8) -> String {
    format!("history/{number:02x}")
}

/// Whose records to read: these paths', or all.
pub(super) struct Wanted<'a>(Option<Vec<(Key, &'a str)>>);

impl<'a> Wanted<'a> {
    pub const ALL: Self = Self(None);

    pub fn only(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let mut paths: Vec<_> = paths.into_iter().map(|path| (key_of(path), path)).collect();
        paths.sort_unstable();
        Self(Some(paths))
    }

    fn may_have(&self, key: Key) -> bool {
        self.0.as_ref().is_none_or(|paths| paths.binary_search_by_key(&key, |row| row.0).is_ok())
    }

    fn record(&self, key: Key, head: &Head) -> Option<Record> {
        if let Some(paths) = &self.0 {
            paths.binary_search(&(key, head.path)).ok()?;
        }
        head.record()
    }
}

struct Reader<'a> {
    file: BufReader<&'a File>,
    size: u64,
    position: u64,
    line: String,
}

impl Reader<'_> {
    fn line_at(&mut self, start: u64) -> Option<&str> {
        self.file.seek_relative(start.checked_signed_diff(self.position)?).ok()?;
        let mut bytes = std::mem::take(&mut self.line).into_bytes();
        bytes.clear();
        let read = self.file.by_ref().take(LINE_BYTES).read_until(b'\n', &mut bytes);
        self.position = start + bytes.len() as u64;
        self.line = read.ok().and(String::from_utf8(bytes).ok())?;
        Some(&self.line)
    }

    /// `None` unless a whole record starts there.
    fn head_at(&mut self, start: u64) -> Option<Head<'_>> {
        let size = self.size;
        if start >= size {
            return None;
        }
        Head::parse(self.line_at(start)?, start).filter(|head| head.place.end <= size)
    }
}

impl Store {
    pub(super) fn read_history_file(&self, number: u8, wanted: &Wanted) -> HistoryFile {
        let mut history = HistoryFile { number, ..HistoryFile::default() };
        let Ok(file) = self.local().open(&name_of(number)) else { return history };
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        let buffered = BufReader::with_capacity(size.min(LINE_BYTES) as usize, &file);
        let mut reader = Reader { file: buffered, size, position: 0, line: String::new() };
        if let Some(line) = reader.line_at(0)
            && let Some(Ok(size)) = line.strip_prefix(THINNED).map(|size| size.trim_end().parse())
        {
            history.thinned = size;
            history.end = line.len() as u64;
        }
        let table = || format!("{}.contents", name_of(number));
        if size > UNLISTED_BYTES
            && let Some(contents) =
                self.local().read(&table()).and_then(|b| Contents::from_bytes(&b))
        {
            history.read_listed(&mut reader, contents, wanted);
        }
        let listed = history.end;
        // Damage ends this; what came before it stays usable.
        while let Some(head) = reader.head_at(history.end) {
            let key = key_of(head.path);
            history.records.extend(wanted.record(key, &head));
            history.contents.add(key, &head);
            history.end = head.place.end;
        }
        if history.end - listed > UNLISTED_BYTES {
            // If this fails, the next reader only takes as long.
            let _ = self.local().write(&table(), &history.contents.to_bytes());
        }
        HistoryFile { file: Some(file), ..history }
    }
}

impl HistoryFile {
    /// Takes in the records that `contents` lists, unless it is of an earlier state of the history file.
    fn read_listed(&mut self, reader: &mut Reader, contents: Contents, wanted: &Wanted) {
        let last = contents.rows.last().and_then(|(_, start)| reader.head_at(*start));
        let Some(last) = last.filter(|last| contents.ends_with(last)) else { return };
        self.end = last.place.end;
        let rows = contents.rows.iter().filter(|(key, _)| wanted.may_have(*key));
        self.records
            .extend(rows.filter_map(|(key, at)| wanted.record(*key, &reader.head_at(*at)?)));
        self.contents = contents;
    }

    pub(super) fn bytes_at(&self, start: u64, end: u64) -> Option<Vec<u8>> {
        let mut file = self.file.as_ref()?;
        let mut bytes = vec![0; usize::try_from(end - start).ok()?];
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
        Some(bytes)
    }

    /// The kept text, unless it is damaged.
    pub fn text(&self, record: &Record) -> Option<Vec<u8>> {
        let bytes = self.bytes_at(record.place.text, record.place.end - 1);
        bytes.filter(|bytes| digest(bytes) == record.digest)
    }

    pub fn of<'a>(&'a self, path: &'a str) -> impl DoubleEndedIterator<Item = &'a Record> {
        self.records.iter().filter(move |record| record.path == path)
    }

    /// The newest text that was the file's content.
    pub fn last_accepted(&self, path: &str) -> Option<&Record> {
        self.records.iter().rfind(|record| record.path == path && record.event.is_accepted())
    }

    /// The records of the same file before `record`, oldest first.
    pub fn before<'a>(
        &'a self,
        record: &'a Record,
    ) -> impl DoubleEndedIterator<Item = &'a Record> + Clone {
        let is_earlier = |other: &&Record| other.place.start < record.place.start;
        self.records.iter().filter(|other| other.path == record.path).filter(is_earlier)
    }

    /// Whether `text` was ever the file's content.
    pub(in crate::store) fn has_held(&self, path: &str, text: &[u8]) -> bool {
        self.of(path).any(|record| record.event.is_accepted() && record.matches(text))
    }

    /// The file's contents, oldest first, for as far back as each was made from the one before.
    /// A deletion ends such a line, and a text from git starts a new one.
    pub(in crate::store) fn line<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Record> {
        let is_break = |record: &&Record| record.event == Event::Deleted || record.is_from_git();
        let start = self.of(path).rfind(is_break).map_or(0, |record| record.place.start);
        self.of(path)
            .filter(move |record| record.place.start >= start && record.event.is_accepted())
    }

    /// Whether `bytes` is what the file was last known to hold.
    pub(in crate::store) fn is_current(&self, path: &str, bytes: &[u8]) -> bool {
        let last = self.of(path).next_back();
        last.is_some_and(|last| {
            (last.event.is_accepted() || last.event == Event::Broken)
                && last.digest == digest(bytes)
        })
    }
}
