//! A body cut into the pieces that merge as one: lines, table heads and entries.

use chrono::{DateTime, Utc};

use crate::{
    format::markdown::{closes, fence},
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
    lead: u32,
    /// The heading, table head, item or fence that it stands under.
    parent: u32,
    pub kind: Kind,
}

impl<'a> Unit<'a> {
    pub fn lead(&self) -> &'a str {
        self.source.split_at(self.lead as usize).0
    }

    pub fn text(&self) -> &'a str {
        self.source.split_at(self.lead as usize).1
    }

    pub fn first_line(&self) -> &'a str {
        self.text().lines().next().unwrap_or("")
    }

    pub fn parent(&self) -> Option<usize> {
        (self.parent != u32::MAX).then_some(self.parent as usize)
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
    pub fn label(&self) -> &'a str {
        let text = self.text().trim();
        match self.kind {
            Kind::Entry(_) => self.first_line(),
            Kind::Row => {
                // In a log, two writers can share a time.
                let cells = if self.time().is_some() { 2 } else { 1 };
                text.match_indices('|')
                    .nth(cells)
                    .map_or(text, |(at, _)| text.split_at(at).0.trim_end())
            }
            Kind::Item => ["[ ]", "[x]", "[X]"]
                .iter()
                .find_map(|mark| text.get(2..)?.strip_prefix(mark))
                .unwrap_or(text),
            _ => text,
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

fn is_delimiter(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.bytes().all(|b| b"|-: \t".contains(&b))
}

/// The units of `body`, and the blank lines that end it. Inside an entry, `entries` is false.
pub(super) fn split(body: &str, entries: bool) -> (Vec<Unit<'_>>, &str) {
    let mut units: Vec<Unit<'_>> = Vec::new();
    let mut headings: Vec<(u8, u32)> = Vec::new();
    let (mut open_fence, mut item, mut table) = (None::<(&str, u32)>, None, None);
    let (mut at, mut taken, mut last_start) = (0, 0, 0);
    for whole in body.split_inclusive('\n') {
        let (start, line) = (at, whole.strip_suffix('\n').unwrap_or(whole));
        at += whole.len();
        if line.trim().is_empty() {
            table = None;
            continue;
        }
        let index = units.len() as u32;
        let follows_directly = start == taken;
        let (mut kind, mut parent) = (Kind::Prose, None);
        if let Some((marks, opener)) = open_fence {
            let ends = closes(marks, line);
            (kind, parent) = (if ends { Kind::FenceClose } else { Kind::Code }, Some(opener));
            open_fence = open_fence.filter(|_| !ends);
        } else if let Some(level) = heading_level(line) {
            kind = if entries && level > 1 && is_entry(line) {
                Kind::Entry(level)
            } else {
                Kind::Heading(level)
            };
        } else if let Some((marks, _)) = fence(line) {
            (kind, open_fence) = (Kind::FenceOpen, Some((marks, index)));
        } else if item.is_some() && line.starts_with([' ', '\t']) {
            (kind, parent) = (Kind::Continuation, item);
        } else if is_item(line) {
            kind = Kind::Item;
        } else if line.starts_with('|') || (table.is_some() && line.contains('|')) {
            (kind, parent) = (Kind::Row, table);
        }

        let grown = units.last().and_then(|last| match (last.kind, kind) {
            (Kind::Entry(_), Kind::Entry(_)) => None,
            (Kind::Entry(own), Kind::Heading(level)) if level <= own => None,
            (Kind::Entry(_), _) => Some(last.kind),
            (Kind::Row | Kind::Prose, Kind::Row | Kind::Prose)
                if follows_directly && table.is_none() =>
            {
                (is_delimiter(line) && last.text().contains('|')).then_some(Kind::TableHead)
            }
            _ => None,
        });
        if let (Some(kind), Some(last)) = (grown, units.last_mut()) {
            (last.kind, last.source) = (kind, &body[last_start..start + line.len()]);
            table = (kind == Kind::TableHead).then_some(index - 1);
            taken = at;
            continue;
        }

        if let Kind::Heading(level) | Kind::Entry(level) = kind {
            headings.retain(|(open, _)| *open < level);
        }
        let parent = parent.or(headings.last().map(|(_, index)| *index)).unwrap_or(u32::MAX);
        // The title stands over everything, so it tells nothing apart.
        if let Kind::Heading(level @ 2..) = kind {
            headings.push((level, index));
        }
        table = table.filter(|_| kind == Kind::Row);
        item = if kind == Kind::Item {
            Some(index)
        } else {
            item.filter(|_| line.starts_with([' ', '\t']))
        };
        units.push(Unit {
            source: &body[taken..start + line.len()],
            lead: (start - taken) as u32,
            parent,
            kind,
        });
        (last_start, taken) = (taken, at);
    }
    (units, &body[taken..])
}
