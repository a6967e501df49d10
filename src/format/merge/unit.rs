//! A body cut into the pieces that merge as one: lines, table heads and entries.
//!
//! This is a line scanner and no Markdown parser, on purpose: every device must cut a text alike,
//! and a parser's choices may change with its version.

use std::borrow::Cow;

use chrono::{DateTime, Utc};

use crate::{
    format::markdown::{closes, fence, is_delimiter, unpadded},
    model::Time,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Heading(u8),
    /// A heading of this level that carries a time or an entry number, with all that stands under it.
    Entry(u8),
    /// A header with its delimiter line.
    TableHead,
    Row,
    Item,
    /// An indented line under a list item.
    Continuation,
    FenceOpen,
    Code,
    FenceClose,
    Prose,
}

#[derive(Clone, Copy)]
pub(super) struct Unit<'a> {
    /// The blank lines before it, then its text without the last newline.
    source: &'a str,
    /// How many bytes of `source` are those blank lines.
    lead: u32,
    /// The heading, table head, item or fence that it stands under.
    parent: Option<u32>,
    pub kind: Kind,
}

impl<'a> Unit<'a> {
    /// The blank lines before it.
    pub fn lead(&self) -> &'a str {
        self.source.split_at(self.lead as usize).0
    }

    pub fn text(&self) -> &'a str {
        self.source.split_at(self.lead as usize).1
    }

    /// What it says: its text, but for a table's padding. Formatters pad every row to the widest,
    /// so one new row can change the spaces in all the others, and that is no edit of them.
    pub fn content(&self) -> Cow<'a, str> {
        let text = self.text();
        if matches!(self.kind, Kind::Row | Kind::TableHead) && text.starts_with('|') {
            Cow::Owned(text.lines().map(unpadded).collect())
        } else {
            Cow::Borrowed(text)
        }
    }

    /// As [`Self::content`], without white space at its end.
    pub fn trimmed_content(&self) -> Cow<'a, str> {
        match self.content() {
            Cow::Borrowed(text) => Cow::Borrowed(text.trim_end()),
            unpadded => unpadded,
        }
    }

    pub fn first_line(&self) -> &'a str {
        self.text().lines().next().unwrap_or("")
    }

    pub fn parent(&self) -> Option<usize> {
        self.parent.map(|parent| parent as usize)
    }

    /// Whether it is one of a set of records, so that a different one in its place is no edit of it.
    pub fn is_record(&self) -> bool {
        matches!(self.kind, Kind::Entry(_) | Kind::Row)
    }

    pub fn is_placeholder(&self) -> bool {
        self.text()
            .strip_prefix('_')
            .is_some_and(|rest| rest.starts_with(['(', '（']) && rest.ends_with('_'))
    }

    /// The part that stays the same when it is edited in the usual way.
    pub fn label(&self) -> Cow<'a, str> {
        let text = self.text().trim();
        match self.kind {
            Kind::Entry(_) => self.first_line().into(),
            Kind::Row => {
                // In a log, two writers can share a time, so the second cell counts too.
                let cells = if self.time().is_some() { 2 } else { 1 };
                let pieces = text.split('|').take(cells + 1).map(str::trim);
                pieces.collect::<Vec<_>>().join("|").into()
            }
            Kind::Item => {
                let after_checkbox = |checkbox| text.get(2..)?.strip_prefix(checkbox);
                ["[ ]", "[x]", "[X]"].into_iter().find_map(after_checkbox).unwrap_or(text).into()
            }
            _ => text.into(),
        }
    }

    /// The time in an entry's heading or a row's first cell.
    pub fn time(&self) -> Option<DateTime<Utc>> {
        let text = match self.kind {
            Kind::Row => self.text().split('|').nth(1)?,
            Kind::Entry(_) => self.first_line(),
            _ => return None,
        };
        let text = from_date(text)?.split(['(', ')', '[']).next()?;
        // The time is the longest run of up to three words that can be read as one.
        let words = |count: usize| {
            text.match_indices(' ').nth(count - 1).map_or(text, |(at, _)| text.split_at(at).0)
        };
        [3, 2, 1].into_iter().find_map(|count| Time::new(words(count).trim()).instant())
    }
}

/// `text` from its first date on.
fn from_date(text: &str) -> Option<&str> {
    let is_date = |bytes: &[u8]| {
        bytes
            .iter()
            .enumerate()
            .all(|(at, b)| if at == 4 || at == 7 { b"-/.".contains(b) } else { b.is_ascii_digit() })
    };
    text.get(text.as_bytes().windows(10).position(is_date)?..)
}

fn heading_level(line: &str) -> Option<u8> {
    let rest = line.trim_start_matches('#');
    let level = u8::try_from(line.len() - rest.len()).ok()?;
    ((1..=6).contains(&level) && (rest.is_empty() || rest.starts_with([' ', '\t'])))
        .then_some(level)
}

fn is_entry(heading: &str) -> bool {
    let title = heading.trim_start_matches(['#', ' ']);
    from_date(title).is_some()
        || title.strip_prefix("Entry ").is_some_and(|n| n.starts_with(|c: char| c.is_ascii_digit()))
}

fn is_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] =
        if after_number.len() < line.len() { &['.', ')'] } else { &['-', '*', '+'] };
    after_number.strip_prefix(marks).is_some_and(|rest| rest.starts_with([' ', '\t']))
}

/// The units of `body`, and the blank lines that end it. Inside an entry, `entries` is false.
pub(super) fn split(body: &str, entries: bool) -> (Vec<Unit<'_>>, &str) {
    let mut splitter = Splitter { body, entries, ..Splitter::default() };
    let mut start = 0;
    for whole in body.split_inclusive('\n') {
        let line = whole.strip_suffix('\n').unwrap_or(whole);
        let next = start + whole.len();
        if line.trim().is_empty() {
            splitter.table = None;
        } else {
            splitter.take_line(start, line);
            splitter.taken = next;
        }
        start = next;
    }
    (splitter.units, &body[splitter.taken..])
}

/// What is open at one line of a body. The numbers are indices into `units`.
#[derive(Default)]
struct Splitter<'a> {
    body: &'a str,
    entries: bool,
    units: Vec<Unit<'a>>,
    /// Each with its level, the outermost first.
    headings: Vec<(u8, u32)>,
    /// With the backticks or tildes that opened it.
    fence: Option<(&'a str, u32)>,
    item: Option<u32>,
    table: Option<u32>,
    /// Where in the body the last unit's source starts.
    last_start: usize,
    /// Where the last unit ends, after its newline.
    taken: usize,
}

impl<'a> Splitter<'a> {
    /// Adds a line that is not blank, and starts at `start` in the body.
    fn take_line(&mut self, start: usize, line: &'a str) {
        let end = start + line.len();
        let index = self.units.len() as u32;
        let (kind, container) = self.classify(line);
        match kind {
            Kind::FenceOpen => self.fence = fence(line).map(|(marks, _)| (marks, index)),
            Kind::FenceClose => self.fence = None,
            _ => {}
        }

        if let Some(grown) = self.joins_last(kind, line, start == self.taken)
            && let Some(last) = self.units.last_mut()
        {
            last.kind = grown;
            last.source = &self.body[self.last_start..end];
            self.table = (grown == Kind::TableHead).then_some(index - 1);
            return;
        }

        if let Kind::Heading(level) | Kind::Entry(level) = kind {
            self.headings.retain(|(open, _)| *open < level);
        }
        let parent = container.or(self.headings.last().map(|(_, heading)| *heading));
        // The title stands over everything, so it tells nothing apart and is nobody's parent.
        if let Kind::Heading(level @ 2..) = kind {
            self.headings.push((level, index));
        }
        if kind != Kind::Row {
            self.table = None;
        }
        if kind == Kind::Item {
            self.item = Some(index);
        } else if !line.starts_with([' ', '\t']) {
            self.item = None;
        }
        let source = &self.body[self.taken..end];
        self.units.push(Unit { source, lead: (start - self.taken) as u32, parent, kind });
        self.last_start = self.taken;
    }

    /// What a line is, and the fence, item or table that it is in.
    fn classify(&self, line: &str) -> (Kind, Option<u32>) {
        if let Some((marks, opener)) = self.fence {
            let kind = if closes(marks, line) { Kind::FenceClose } else { Kind::Code };
            (kind, Some(opener))
        } else if let Some(level) = heading_level(line) {
            let is_entry = self.entries && level > 1 && is_entry(line);
            (if is_entry { Kind::Entry(level) } else { Kind::Heading(level) }, None)
        } else if fence(line).is_some() {
            (Kind::FenceOpen, None)
        } else if self.item.is_some() && line.starts_with([' ', '\t']) {
            (Kind::Continuation, self.item)
        } else if is_item(line) {
            (Kind::Item, None)
        } else if line.starts_with('|') || (self.table.is_some() && line.contains('|')) {
            (Kind::Row, self.table)
        } else {
            (Kind::Prose, None)
        }
    }

    /// If the line is part of the last unit, the kind that this unit then has. An entry takes all
    /// up to the next entry or outer heading, and a line of dashes makes a table head of a row.
    fn joins_last(&self, kind: Kind, line: &str, follows_directly: bool) -> Option<Kind> {
        let last = self.units.last()?;
        match (last.kind, kind) {
            (Kind::Entry(_), Kind::Entry(_)) => None,
            (Kind::Entry(own), Kind::Heading(level)) if level <= own => None,
            (Kind::Entry(_), _) => Some(last.kind),
            (Kind::Row | Kind::Prose, Kind::Row | Kind::Prose) => {
                let starts_table = follows_directly
                    && self.table.is_none()
                    && is_delimiter(line)
                    && last.text().contains('|');
                starts_table.then_some(Kind::TableHead)
            }
            _ => None,
        }
    }
}
