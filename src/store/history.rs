//! Every text that the store has seen or written, kept for a while.
//!
//! Paths are spread over 256 append-only shelves in `.local/history/`, so that one file's past is
//! quick to find and a first sight of 100,000 files does not make 100,000 more. A shelf is a run
//! of records: a line of tab-separated fields, then the text and a newline. Only the lock's holder
//! appends, and it first cuts off a torn tail.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
};

use chrono::{DateTime, TimeDelta, Utc};

use super::{Store, digest};

const KEEP_DAYS: i64 = 30;
const KEEP_REVISIONS: usize = 200;
const KEEP_BYTES: u64 = 8 << 20;
/// A shelf is thinned when it has doubled since the last time, but not below this size.
const THIN_FROM: u64 = 256 << 10;
/// Starts a thinned shelf, before its size at that time.
const THINNED: &str = "thinned\t";

/// How a text came to be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    /// A command or sync wrote it.
    Written,
    /// It was found on disk.
    Seen,
    /// It was saved from a stale copy, and merged.
    Stale,
    /// It was found on disk and cannot be read.
    Broken,
    /// The file is gone. There is no text.
    Deleted,
}

impl Event {
    const WORDS: [(Self, &str); 5] = [
        (Self::Written, "written"),
        (Self::Seen, "seen"),
        (Self::Stale, "stale"),
        (Self::Broken, "broken"),
        (Self::Deleted, "deleted"),
    ];

    pub fn as_str(self) -> &'static str {
        Self::WORDS.iter().find(|(event, _)| *event == self).map_or("", |(_, word)| word)
    }

    /// Whether the text was the file's accepted content.
    pub fn stood(self) -> bool {
        matches!(self, Self::Written | Self::Seen)
    }
}

/// What is known of one kept text.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub event: Event,
    pub at: DateTime<Utc>,
    /// Who wrote it; empty for a direct edit.
    pub by: String,
    pub path: String,
    /// The text's `rev` key; empty if it has none.
    pub(super) stamp: String,
    pub(super) digest: u64,
    length: u64,
    /// Where the record and its text start in the shelf.
    start: u64,
    offset: u64,
}

impl Record {
    fn end(&self) -> u64 {
        self.offset + self.length + 1
    }
}

/// A `rev` as records hold it. Someone may have typed anything there.
pub(super) fn stamp_of(rev: Option<&str>) -> String {
    rev.unwrap_or_default().chars().filter(char::is_ascii_alphanumeric).take(32).collect()
}

/// Records that wait to be appended to one shelf.
#[derive(Default)]
pub(super) struct Additions(Vec<u8>);

impl Additions {
    pub fn add(
        &mut self,
        event: Event,
        at: DateTime<Utc>,
        by: &str,
        path: &str,
        stamp: &str,
        text: &[u8],
    ) {
        if path.contains('\n') {
            return;
        }
        let (word, at, by) = (event.as_str(), at.timestamp_millis(), by.replace(['\t', '\n'], " "));
        let _ = writeln!(
            self.0,
            "{word}\t{}\t{at}\t{:x}\t{stamp}\t{by}\t{path}",
            text.len(),
            digest(text)
        );
        self.0.extend_from_slice(text);
        self.0.push(b'\n');
    }
}

pub(super) fn shelf_of(path: &str) -> u8 {
    digest(path.as_bytes()) as u8
}

fn name_of(shelf: u8) -> String {
    format!("history/{shelf:02x}")
}

/// One shelf, with the records of the paths that were asked for, oldest first.
pub(crate) struct Shelf {
    number: u8,
    file: Option<File>,
    pub records: Vec<Record>,
    /// Where the last whole record ends.
    end: u64,
    thinned: u64,
}

impl Store {
    /// The past of one file.
    pub fn history_of(&self, path: &str) -> Shelf {
        self.shelf(shelf_of(path), |other| other == path)
    }

    /// The past of every file, a shelf at a time.
    pub fn shelves(&self) -> impl Iterator<Item = Shelf> {
        (0..=u8::MAX).map(|number| self.shelf(number, |_| true))
    }

    pub(super) fn shelf(&self, number: u8, wanted: impl Fn(&str) -> bool) -> Shelf {
        let file = self.local().open(&name_of(number)).ok();
        let mut shelf = Shelf { number, file: None, records: Vec::new(), end: 0, thinned: 0 };
        if let Some(file) = &file {
            // Damage ends the scan; what came before it stays usable.
            let _ = shelf.scan(file, wanted);
        }
        Shelf { file, ..shelf }
    }

    /// Appends to a shelf that was read under the lock which is still held.
    pub(super) fn append(&self, shelf: &Shelf, additions: &Additions) -> io::Result<()> {
        if additions.0.is_empty() {
            return Ok(());
        }
        let mut file = self.local().open_to_append(&name_of(shelf.number))?;
        if file.metadata()?.len() > shelf.end {
            self.take_back(shelf)?;
        }
        file.write_all(&additions.0).inspect_err(|_| drop(self.take_back(shelf)))
    }

    /// Undoes what was appended since `shelf` was read.
    pub(super) fn take_back(&self, shelf: &Shelf) -> io::Result<()> {
        // Windows cannot shorten a file through a handle that only appends.
        File::options()
            .write(true)
            .open(self.local().path(&name_of(shelf.number))?)?
            .set_len(shelf.end)
    }

    /// Drops what is past keeping, if the shelf has grown enough to be worth rewriting.
    pub(super) fn thin(&self, shelf: &Shelf) {
        if shelf.end < THIN_FROM.max(shelf.thinned.saturating_mul(2)) {
            return;
        }
        let whole = self.shelf(shelf.number, |_| true);
        let oldest = self.now() - TimeDelta::days(KEEP_DAYS);
        let mut tallies: HashMap<&str, Tally> = HashMap::new();
        let mut kept = Vec::new();
        for record in whole.records.iter().rev() {
            let tally = tallies.entry(&record.path).or_default();
            tally.revisions += 1;
            tally.bytes += record.length;
            tally.long_deleted |=
                tally.revisions == 1 && record.event == Event::Deleted && record.at < oldest;
            let recent = record.at >= oldest
                && tally.revisions <= KEEP_REVISIONS
                && tally.bytes <= KEEP_BYTES;
            // However old, a file's last text is the base for its next merge, or what a restore
            // brings back.
            let last = record.event.stood() && !std::mem::replace(&mut tally.has_last, true);
            if recent || last && !tally.long_deleted {
                kept.push(record);
            }
        }
        let size: u64 = kept.iter().map(|record| record.end() - record.start).sum();
        let mut bytes = format!("{THINNED}{size}\n").into_bytes();
        for record in kept.iter().rev() {
            bytes.extend(whole.bytes_at(record.start, record.end()).unwrap_or_default());
        }
        // If this fails, the shelf only stays long.
        let _ = self.local().write(&name_of(shelf.number), &bytes);
    }
}

/// What has been met of one file's past, going back from the present.
#[derive(Default)]
struct Tally {
    revisions: usize,
    bytes: u64,
    has_last: bool,
    long_deleted: bool,
}

impl Shelf {
    fn scan(&mut self, file: &File, wanted: impl Fn(&str) -> bool) -> Option<()> {
        let size = file.metadata().ok()?.len();
        let mut reader = BufReader::with_capacity(size.min(16 << 10) as usize, file);
        let mut line = String::new();
        while self.end < size {
            line.clear();
            let offset = self.end + reader.by_ref().take(8192).read_line(&mut line).ok()? as u64;
            let line = line.strip_suffix('\n')?;
            if let Some(size) = line.strip_prefix(THINNED) {
                (self.thinned, self.end) = (size.parse().ok()?, offset);
                continue;
            }
            let mut fields = line.splitn(7, '\t');
            let [event, length, at, digest, stamp, by, path] = [(); 7].map(|()| fields.next());
            let event = Event::WORDS.iter().find(|(_, word)| Some(*word) == event)?.0;
            let length = u64::from(length?.parse::<u32>().ok()?);
            let end = Some(offset + length + 1).filter(|end| *end <= size)?;
            if wanted(path?) {
                self.records.push(Record {
                    event,
                    at: DateTime::from_timestamp_millis(at?.parse().ok()?)?,
                    by: by?.to_owned(),
                    path: path?.to_owned(),
                    stamp: stamp?.to_owned(),
                    digest: u64::from_str_radix(digest?, 16).ok()?,
                    length,
                    start: self.end,
                    offset,
                });
            }
            reader.seek_relative(length as i64 + 1).ok()?;
            self.end = end;
        }
        Some(())
    }

    fn bytes_at(&self, start: u64, end: u64) -> Option<Vec<u8>> {
        let mut file = self.file.as_ref()?;
        let mut bytes = vec![0; usize::try_from(end - start).ok()?];
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
        Some(bytes)
    }

    /// The kept text, unless it is damaged.
    pub fn text(&self, record: &Record) -> Option<Vec<u8>> {
        let bytes = self.bytes_at(record.offset, record.offset + record.length);
        bytes.filter(|bytes| digest(bytes) == record.digest)
    }

    pub fn of<'a>(&'a self, path: &'a str) -> impl DoubleEndedIterator<Item = &'a Record> {
        self.records.iter().filter(move |record| record.path == path)
    }

    /// Whether `bytes` is what the file was last known to hold.
    pub(super) fn is_current(&self, path: &str, bytes: &[u8]) -> bool {
        let last = self.of(path).next_back();
        last.is_some_and(|last| {
            (last.event.stood() || last.event == Event::Broken) && last.digest == digest(bytes)
        })
    }
}
