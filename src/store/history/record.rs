//! One kept text as a history file holds it: a line of tab-separated fields, then the text and a newline.

use chrono::{DateTime, TimeDelta, Utc};

use crate::{
    format::document::Document,
    model::{Key, is_markdown},
    store::digest,
};

/// The author of a text that git put in the file.
pub(in crate::store) const GIT: &str = "git";
/// The author of the merge of a stale save.
pub(in crate::store) const MERGE: &str = "merge";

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
    pub fn is_accepted(self) -> bool {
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
    pub(in crate::store) stamp: String,
    pub(in crate::store) digest: u64,
    pub(super) place: Place,
}

impl Record {
    /// Whether git put this text in the file.
    pub fn is_from_git(&self) -> bool {
        self.event != Event::Written && self.by == GIT
    }

    /// Whether a file with this modification time was written after the record was made.
    pub fn precedes(&self, modified: DateTime<Utc>) -> bool {
        // File times come from a clock that lags by a few milliseconds.
        self.at - TimeDelta::milliseconds(5) <= modified
    }

    pub fn holds(&self, text: &[u8]) -> bool {
        self.event != Event::Deleted && self.digest == digest(text)
    }

    /// Whether this holds `text`, or did before a checkout with `core.autocrlf` changed its line ends.
    pub fn matches(&self, text: &[u8]) -> bool {
        let is_converted = |text: &str| self.holds(text.replace("\r\n", "\n").as_bytes());
        self.holds(text) || (text.contains(&b'\r') && str::from_utf8(text).is_ok_and(is_converted))
    }
}

/// Where in its history file a record starts, its text starts, and it ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub start: u64,
    pub text: u64,
    pub end: u64,
}

/// A record's first line, read only as far as it takes to pass the record over.
pub(super) struct Head<'a> {
    pub line: &'a str,
    pub path: &'a str,
    pub place: Place,
    event: Event,
    /// Its time, digest, stamp and author.
    details: [&'a str; 4],
}

impl<'a> Head<'a> {
    /// `line` has its newline.
    pub fn parse(line: &'a str, start: u64) -> Option<Self> {
        let mut fields = line.strip_suffix('\n')?.splitn(7, '\t');
        let word = fields.next()?;
        let (event, _) = *Event::WORDS.iter().find(|(_, known)| *known == word)?;
        let length: u32 = fields.next()?.parse().ok()?;
        let details = [fields.next()?, fields.next()?, fields.next()?, fields.next()?];
        let path = fields.next()?;
        let text = start + line.len() as u64;
        let place = Place { start, text, end: text + u64::from(length) + 1 };
        Some(Self { line, path, place, event, details })
    }

    pub fn record(&self) -> Option<Record> {
        let [at, digest, stamp, by] = self.details;
        Some(Record {
            event: self.event,
            at: DateTime::from_timestamp_millis(at.parse().ok()?)?,
            by: by.to_owned(),
            path: self.path.to_owned(),
            stamp: stamp.to_owned(),
            digest: u64::from_str_radix(digest, 16).ok()?,
            place: self.place,
        })
    }
}

/// A document's `rev` as records hold it. Someone may have typed anything there.
pub(in crate::store) fn stamp_of(document: &Document) -> String {
    let rev = document.text(Key::REV).unwrap_or_default();
    rev.chars().filter(char::is_ascii_alphanumeric).take(32).collect()
}

/// Records that wait to be appended to one history file.
#[derive(Default)]
pub(in crate::store) struct Additions(pub(super) Vec<u8>);

impl Additions {
    pub fn add(&mut self, event: Event, at: DateTime<Utc>, by: &str, path: &str, text: &[u8]) {
        self.add_parsed(event, at, by, path, text, Document::parse(text).ok().as_ref());
    }

    /// As [`Self::add`], for a caller that has already parsed `text`.
    pub fn add_parsed(
        &mut self,
        event: Event,
        at: DateTime<Utc>,
        by: &str,
        path: &str,
        text: &[u8],
        document: Option<&Document>,
    ) {
        // The path ends the record's first line, so it cannot hold a line break.
        if path.contains('\n') {
            return;
        }
        let stamp = match document {
            Some(document) if is_markdown(path) => stamp_of(document),
            _ => String::new(),
        };
        let line = format!(
            "{event}\t{length}\t{at}\t{digest:x}\t{stamp}\t{by}\t{path}\n",
            event = event.as_str(),
            length = text.len(),
            at = at.timestamp_millis(),
            digest = digest(text),
            by = by.replace(['\t', '\n'], " "),
        );
        self.0.extend_from_slice(line.as_bytes());
        self.0.extend_from_slice(text);
        self.0.push(b'\n');
    }
}
