//! The file of a room: its settings, its context and its entries.

mod escape;
mod mention;
pub(crate) mod segment;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(crate) use escape::{escape, seal};
pub(crate) use mention::{is_cjk, mentions, names, names_in};

use super::{
    document::Document,
    inbox,
    outline::{self, slice},
};
use crate::model::{AgentId, Entry, EntryKind, Room, RoomStatus, Time};

pub(crate) fn path_of(name: &str) -> String {
    Room::KIND.path(name)
}

/// An open room. Two machines that each start one of this name write the same, so they merge.
pub(crate) fn new(name: &str) -> Document {
    let mut document = Document::new(&format!("\n# {name}\n"));
    document.set(Room::STATUS, RoomStatus::Open.as_str());
    document
}

/// Completes `room` from the entries of its file, which are in order.
pub(crate) fn describe(room: &mut Room, entries: &[Entry]) {
    room.entries = entries.last().map_or(0, |entry| entry.n);
    room.last_at = entries.last().and_then(|entry| entry.at.clone());
    let seat = |entry: &Entry| room.turns.iter().position(|agent| *agent == entry.author);
    let next = entries.iter().rev().find_map(seat).map_or(0, |seat| seat + 1);
    let turn = room.turns.get(next).or(room.turns.first());
    room.turn = turn.filter(|_| room.status == RoomStatus::Open).cloned();
}

/// What the heading of an entry says.
struct Heading<'a> {
    n: u64,
    author: &'a str,
    at: Option<&'a str>,
    kind: EntryKind,
}

/// What follows `Entry ` in a heading, if it starts with a digit.
fn numbered(line: &str) -> Option<&str> {
    let (word, rest) = line.strip_prefix("##")?.trim_start_matches(['#', ' ']).split_once(' ')?;
    let numbered = rest.starts_with(|c: char| c.is_ascii_digit());
    (numbered && word.eq_ignore_ascii_case("entry")).then_some(rest)
}

impl<'a> Heading<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let rest = numbered(line)?;
        let (n, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let dashes = ['-', '–', '—'];
        let rest = rest.trim_start().strip_prefix(dashes)?.trim_start_matches(dashes);
        let between = |open, close| Some(rest.split_once(open)?.1.split_once(close)?.0.trim());
        let author = rest.split(['(', '[']).next()?.trim().trim_matches(['*', '`']);
        let kind = between('[', ']').and_then(|kind| kind.parse().ok());
        Some(Self {
            n: n.parse().ok()?,
            author: Some(author).filter(|author| !author.is_empty())?,
            at: between('(', ')'),
            kind: kind.unwrap_or(EntryKind::Note),
        })
    }
}

/// Each heading of an entry, with the range of its line.
fn headings(body: &str) -> impl Iterator<Item = (Heading<'_>, Range<usize>)> {
    let plain = escape::lines(body).filter(|line| line.place == escape::Place::Prose);
    plain.filter_map(|line| {
        Some((Heading::of(line.text.trim_end())?, line.start..line.start + line.text.len()))
    })
}

/// Puts entries in the order of their numbers, and those that share one in the order of time.
pub(crate) fn sort<T>(items: &mut [T], entry: impl Fn(&T) -> &Entry) {
    let time = |item: &T| entry(item).at.as_ref().and_then(Time::instant);
    items.sort_by(|a, b| entry(a).n.cmp(&entry(b).n).then_with(|| time(a).cmp(&time(b))));
}

/// The entries in `body`, in order, each with its place there.
fn placed(room: &str, path: &str, body: &str) -> Vec<(Entry, Range<usize>)> {
    let mut headings = headings(body).peekable();
    let mut entries = Vec::new();
    while let Some((heading, line)) = headings.next() {
        let end = headings.peek().map_or(body.len(), |(_, next)| next.start);
        let entry = Entry {
            room: room.to_owned(),
            n: heading.n,
            author: AgentId::written(heading.author),
            at: heading.at.map(Time::new),
            kind: heading.kind,
            text: escape::unescape(trimmed(slice(body, &(line.end..end)))),
            path: path.to_owned(),
        };
        entries.push((entry, line.start..end));
    }
    sort(&mut entries, |(entry, _)| entry);
    entries
}

/// The entries in the body of a room's file or of a part of its archive, in order.
pub(crate) fn entries(room: &str, path: &str, body: &str) -> Vec<Entry> {
    placed(room, path, body).into_iter().map(|(entry, _)| entry).collect()
}

/// `text` without what an entry does not keep: empty lines before it and white space after.
pub(crate) fn trimmed(text: &str) -> &str {
    text.trim_start_matches('\n').trim_end()
}

fn head_end(body: &str) -> usize {
    headings(body).next().map_or(body.len(), |(_, line)| line.start)
}

/// What stands between the title and the first entry.
pub(crate) fn context(body: &str) -> String {
    escape::unescape(inbox::text_of(slice(body, &(0..head_end(body)))))
}

pub(crate) fn set_context(body: &str, title: &str, context: &str) -> String {
    let entries = slice(body, &(head_end(body)..body.len()));
    let blocks = [escape(context), entries.to_owned()];
    let blocks = blocks.iter().filter(|block| !block.is_empty());
    blocks.fold(format!("\n# {title}\n"), |body, block| outline::append(&body, block))
}

pub(crate) fn heading(n: u64, author: &str, at: &str, kind: EntryKind) -> String {
    format!("### Entry {n} -- {author} ({at}) [{kind}]")
}

/// `body` with `entry` at its end.
pub(crate) fn append(body: &str, entry: &Entry) -> String {
    let at = entry.at.as_ref().map(Time::to_string).unwrap_or_default();
    let heading = heading(entry.n, entry.author.as_str(), &at, entry.kind);
    outline::append(&seal(body), &format!("{heading}\n\n{}", escape(&entry.text)))
}
