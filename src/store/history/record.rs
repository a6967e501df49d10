//! One kept text as a history file holds it: a line of tab-separated fields, then the text and a newline.

use std::io::Write;

use chrono::{DateTime, Utc};

use crate::store::digest;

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
    details: [&'a str; 4],
}

impl<'a> Head<'a> {
    /// `line` has its newline.
    pub fn parse(line: &'a str, start: u64) -> Option<Self> {
        let mut fields = line.strip_suffix('\n')?.splitn(7, '\t');
        let [event, length, at, digest, stamp, by, path] = [(); 7].map(|()| fields.next());
        let text = start + line.len() as u64;
        Some(Self {
            line,
            path: path?,
            place: Place { start, text, end: text + u64::from(length?.parse::<u32>().ok()?) + 1 },
            event: Event::WORDS.iter().find(|(_, word)| Some(*word) == event)?.0,
            details: [at?, digest?, stamp?, by?],
        })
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

/// A `rev` as records hold it. Someone may have typed anything there.
pub(in crate::store) fn stamp_of(rev: Option<&str>) -> String {
    rev.unwrap_or_default().chars().filter(char::is_ascii_alphanumeric).take(32).collect()
}

/// Records that wait to be appended to one history file.
#[derive(Default)]
pub(in crate::store) struct Additions(pub(super) Vec<u8>);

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
