//! The one three-way merge, for stale copies, the network and git. `docs/merging.md` states its rules.
//!
//! Devices never send each other a merged file. Each derives it from the same three texts, so each
//! must derive the same bytes. That holds because the merge looks at nothing but those bytes: the
//! two sides are first put in the order of their bytes, and every later tie is broken by comparing
//! texts, never by a clock or by which side is the local one. Throughout this module a side is
//! the number 0 or 1, and `1 - side` is the other.
//!
//! Nothing is lost, because a change gives way to another only through [`Referee::collide`], which
//! keeps both texts for the conflict record, or where the winner says all that it said.
//!
//! | File | Step |
//! |---|---|
//! | `front.rs` | Merges the frontmatter, key by key |
//! | `unit.rs` | Cuts a body into units: lines, table heads and dated entries |
//! | `align.rs` | Pairs the equal items of two sequences |
//! | `side.rs` | Works out what one side did to each unit of the base |
//! | `body.rs` | Combines the two sides' changes, and writes the result |
//! | `union.rs` | Orders what both sides added in one place |

mod align;
mod body;
mod front;
#[cfg(test)]
mod laws;
pub(crate) mod markers;
mod side;
#[cfg(test)]
mod tests;
mod union;
mod unit;

use std::collections::HashMap;

use super::document::{Document, decode};
use crate::model::Key;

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

impl Merged {
    fn clean(bytes: Vec<u8>) -> Self {
        Self { bytes, collisions: Vec::new(), other: None }
    }
}

/// Records collisions and names their winners.
#[derive(Default)]
struct Referee {
    /// Whether the side that the rules do not prefer wins instead.
    reversed: bool,
    collisions: Vec<Collision>,
}

impl Referee {
    /// The side that stands, given each side's text and the side that the rules prefer.
    fn collide(&mut self, place: Place, preferred: usize, mut texts: [String; 2]) -> usize {
        texts.swap(0, preferred);
        let [kept, other] = texts;
        self.collisions.push(Collision { place, kept, other });
        if self.reversed { 1 - preferred } else { preferred }
    }
}

/// The side with the greater value, or the first if they are equal.
fn greater<T: Ord>([a, b]: [T; 2]) -> usize {
    usize::from(b > a)
}

/// Merges two versions of a file. The result depends on nothing but the bytes, and not on their order.
pub(crate) fn merge(base: Option<&[u8]>, a: &[u8], b: &[u8]) -> Merged {
    if a == b || base == Some(b) {
        return Merged::clean(a.to_vec());
    }
    if base == Some(a) {
        return Merged::clean(b.to_vec());
    }
    let first = a.max(b);
    let second = a.min(b);
    let sides = match (Document::parse(first), Document::parse(second)) {
        (Ok(first), Ok(second)) => [first, second],
        // A side that cannot be read loses as a whole.
        (Err(_), Ok(_)) => return whole_file(second, first),
        _ => return whole_file(first, second),
    };
    let base = base.and_then(|base| Document::parse(base).ok());

    let mut referee = Referee::default();
    let Some(bytes) = merge_documents(base.as_ref(), &sides, &mut referee) else {
        return whole_file(first, second);
    };
    if referee.collisions.is_empty() {
        return Merged::clean(bytes);
    }
    // A second run gives the file as it would be if every collision had gone the other way.
    let mut reversed = Referee { reversed: true, ..Referee::default() };
    match merge_documents(base.as_ref(), &sides, &mut reversed) {
        Some(other) => Merged { bytes, collisions: referee.collisions, other: Some(other) },
        None => whole_file(first, second),
    }
}

/// `None` if the result cannot be read: two files within the limits can add up to one beyond them.
fn merge_documents(
    base: Option<&Document>,
    sides: &[Document; 2],
    referee: &mut Referee,
) -> Option<Vec<u8>> {
    let mut merged = front::merge(base, sides.each_ref(), referee);
    let old_body = base.map_or("", Document::body);
    merged.set_body(&body::merge(old_body, sides.each_ref().map(Document::body), referee));
    if sides.iter().any(|side| side.field(Key::REV).is_some()) {
        merged.stamp();
    }
    let bytes = merged.to_bytes();
    Document::parse(&bytes).is_ok().then_some(bytes)
}

/// A collision of two files as wholes, in which `kept` stands.
pub(crate) fn whole_file(kept: &[u8], other: &[u8]) -> Merged {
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
