//! The one three-way merge, for stale copies, the network and git. `docs/merging.md` states its rules.

mod align;
mod body;
mod front;
#[cfg(test)]
mod laws;
mod side;
#[cfg(test)]
mod tests;
mod union;
mod unit;

use std::collections::HashMap;

use super::document::{Document, decode};

/// Where in a file two changes met.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Key(String),
    /// Lines of the body, below this heading.
    Text(String),
    Whole,
}

impl Place {
    pub fn name(&self) -> &str {
        match self {
            Self::Key(name) | Self::Text(name) => name,
            Self::Whole => "whole file",
        }
    }
}

/// Two changes of which only one could stand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Collision {
    pub place: Place,
    pub kept: String,
    pub other: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Merged {
    pub bytes: Vec<u8>,
    pub collisions: Vec<Collision>,
    /// If there are collisions, the whole file with each of them settled the other way.
    pub other: Option<Vec<u8>>,
}

/// Records collisions and names their winners.
#[derive(Default)]
struct Referee {
    reversed: bool,
    collisions: Vec<Collision>,
}

impl Referee {
    /// The side that stands, given each side's text and the side that the rules prefer.
    fn collide(&mut self, place: Place, preferred: usize, [a, b]: [String; 2]) -> usize {
        let (kept, other) = if preferred == 0 { (a, b) } else { (b, a) };
        self.collisions.push(Collision { place, kept, other });
        preferred ^ usize::from(self.reversed)
    }
}

/// Merges two versions of a file. The result depends on nothing but the bytes, and not on their order.
pub(crate) fn merge(base: Option<&[u8]>, a: &[u8], b: &[u8]) -> Merged {
    if a == b || base == Some(a) || base == Some(b) {
        return Merged {
            bytes: if base == Some(a) { b } else { a }.to_vec(),
            collisions: Vec::new(),
            other: None,
        };
    }
    let (a, b) = (a.max(b), a.min(b));
    let (first, second) = match (Document::parse(a), Document::parse(b)) {
        (Ok(first), Ok(second)) => (first, second),
        (Err(_), Ok(_)) => return whole_file(b, a),
        _ => return whole_file(a, b),
    };
    let base = base.and_then(|base| Document::parse(base).ok());
    let run = |referee: &mut Referee| {
        let mut merged = front::merge(base.as_ref(), [&first, &second], referee);
        merged.set_body(&body::merge(
            base.as_ref().map_or("", Document::body),
            [first.body(), second.body()],
            referee,
        ));
        if first.field("rev").or(second.field("rev")).is_some() {
            merged.stamp();
        }
        // Two files within the limits can add up to one beyond them.
        Some(merged.to_bytes()).filter(|bytes| Document::parse(bytes).is_ok())
    };
    let mut referee = Referee::default();
    let Some(bytes) = run(&mut referee) else { return whole_file(a, b) };
    if referee.collisions.is_empty() {
        return Merged { bytes, collisions: Vec::new(), other: None };
    }
    match run(&mut Referee { reversed: true, ..Referee::default() }) {
        Some(other) => Merged { bytes, collisions: referee.collisions, other: Some(other) },
        None => whole_file(a, b),
    }
}

fn whole_file(kept: &[u8], other: &[u8]) -> Merged {
    let shown = |bytes: &[u8]| {
        decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).replace('\0', "\u{fffd}"))
    };
    let collision = Collision { place: Place::Whole, kept: shown(kept), other: shown(other) };
    Merged { bytes: kept.to_vec(), collisions: vec![collision], other: Some(other.to_vec()) }
}

/// How many lines are in one text and not the other. Blank lines and `rev` do not count.
pub(crate) fn distance(a: &str, b: &str) -> usize {
    let (removed, added) = difference(a, b);
    removed + added
}

/// How many lines of `old` are missing from `new`. Blank lines and `rev` do not count.
pub(crate) fn dropped(old: &str, new: &str) -> usize {
    difference(old, new).0
}

fn difference(old: &str, new: &str) -> (usize, usize) {
    fn lines(text: &str) -> impl Iterator<Item = &str> {
        text.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with("rev:"))
    }
    let mut unmatched = count(lines(old));
    let mut added = 0;
    for line in lines(new) {
        match unmatched.get_mut(line) {
            Some(count @ 1..) => *count -= 1,
            _ => added += 1,
        }
    }
    (unmatched.values().sum(), added)
}

fn count<'a>(lines: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    lines.for_each(|line| *counts.entry(line).or_default() += 1);
    counts
}
