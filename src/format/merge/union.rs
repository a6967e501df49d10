//! The order of what both sides added in one place.
//!
//! The units that both added fix the frame. Between them, each side's own units are cut into
//! chunks that must stay whole, and the two queues of chunks are merged as two sorted lists would
//! be. So each side keeps its order, and a log stays in the order of time.

use std::{cmp::Reverse, collections::HashMap};

use super::{
    align::{align, gaps},
    side::Side,
    unit::{Kind, Unit},
};

/// A unit to write, from one of the two sides.
pub(super) struct Added<'a> {
    pub side: usize,
    pub index: usize,
    pub lead: &'a str,
    /// Whether the other side added it too.
    pub shared: bool,
}

impl<'a> Added<'a> {
    fn by(sides: &[Side<'a>; 2], side: usize, index: usize) -> Self {
        Self { side, index, lead: sides[side].units[index].lead(), shared: false }
    }
}

/// Joins the units that each side added. What both added comes once, and each side keeps its own order.
pub(super) fn union<'a>(sides: &[Side<'a>; 2], added: &[Vec<usize>; 2]) -> Vec<Added<'a>> {
    let mut out = Vec::new();
    if added.iter().any(Vec::is_empty) {
        for (side, units) in added.iter().enumerate() {
            out.extend(units.iter().map(|&index| Added::by(sides, side, index)));
        }
        return out;
    }
    let identities =
        |side: usize| added[side].iter().map(move |&index| sides[side].identity(index));
    let common = align(identities(0), identities(1));
    let stretches: Vec<_> = gaps(&common, 0..added[0].len(), 0..added[1].len()).collect();

    // Plain lines that both added, but in another order, could not be aligned. They come once
    // all the same, where the first side has them.
    let mut unaligned: HashMap<_, usize> = HashMap::new();
    for &index in stretches.iter().flat_map(|(first, _)| &added[0][first.clone()]) {
        *unaligned.entry(sides[0].identity(index)).or_default() += 1;
    }

    for (number, (first, second)) in stretches.into_iter().enumerate() {
        let mut only_second = Vec::new();
        for &index in &added[1][second] {
            match unaligned.get_mut(&sides[1].identity(index)) {
                Some(count @ 1..) if sides[1].units[index].kind == Kind::Prose => *count -= 1,
                _ => only_second.push(index),
            }
        }
        interleave(sides, [&added[0][first], &only_second], &mut out);
        if let Some(&(i, j)) = common.get(number) {
            let mut shared = Added { shared: true, ..Added::by(sides, 0, added[0][i]) };
            // The blank lines before it are those of the side whose unit it follows.
            if out.last().is_some_and(|last| last.side == 1 && !last.shared) {
                shared.lead = sides[1].units[added[1][j]].lead();
            }
            out.push(shared);
        }
    }
    out
}

/// Appends units that only one side added, always taking the chunk of the lower rank next.
fn interleave<'a>(sides: &[Side<'a>; 2], units: [&[usize]; 2], out: &mut Vec<Added<'a>>) {
    let mut queues = [0, 1].map(|side| chunks(&sides[side], units[side]).into_iter().peekable());
    loop {
        let side = match queues.each_mut().map(|queue| queue.peek()) {
            [Some(a), Some(b)] if a.extends(b) || b.extends(a) => {
                let shorter = usize::from(a.extends(b));
                queues[shorter].next();
                continue;
            }
            [Some(a), Some(b)] => usize::from(b.rank < a.rank),
            [Some(_), None] => 0,
            [None, Some(_)] => 1,
            [None, None] => return,
        };
        for &index in queues[side].next().iter().flat_map(|chunk| chunk.units) {
            push(sides, out, Added::by(sides, side, index));
        }
    }
}

/// Where the two sides meet, a table or list stays in one piece and entries stay apart.
fn push<'a>(sides: &[Side<'a>; 2], out: &mut Vec<Added<'a>>, mut next: Added<'a>) {
    if let Some(last) = out.last().filter(|last| last.side != next.side && !last.shared) {
        match (sides[last.side].units[last.index].kind, sides[next.side].units[next.index].kind) {
            (Kind::Row, Kind::Row) | (Kind::Item | Kind::Continuation, Kind::Item) => {
                next.lead = ""
            }
            (_, Kind::Entry(_) | Kind::TableHead) | (Kind::Row, _) if next.lead.is_empty() => {
                next.lead = "\n"
            }
            _ => {}
        }
    }
    out.push(next);
}

/// Of two chunks, the one of the lower rank is written first. The fields compare in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank<'a> {
    class: Class,
    /// A deeper heading comes first, or it would end up under the other side's new section.
    level: Reverse<u8>,
    /// Rows go from the newest and entries from the oldest. What has no time comes last.
    time: i64,
    text: &'a str,
}

/// What continues the text above comes first, and what opens a new section last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Continuation,
    Row,
    Item,
    Text,
    Section,
}

impl<'a> Rank<'a> {
    fn of(unit: &Unit<'a>) -> Self {
        let time = unit.time().map(|time| time.timestamp_micros());
        let (class, level, time) = match unit.kind {
            Kind::Continuation | Kind::Code => (Class::Continuation, 0, 0),
            Kind::Row => (Class::Row, 0, time.map_or(i64::MAX, |time| -time)),
            Kind::Item => (Class::Item, 0, 0),
            Kind::Heading(level) | Kind::Entry(level) => {
                (Class::Section, level, time.unwrap_or(i64::MAX))
            }
            _ => (Class::Text, 0, 0),
        };
        Self { class, level: Reverse(level), time, text: unit.text() }
    }
}

/// Units that nothing from the other side may come between.
struct Chunk<'i, 'a> {
    units: &'i [usize],
    first: Unit<'a>,
    rank: Rank<'a>,
}

impl Chunk<'_, '_> {
    /// Whether both are one entry, to which this side has since added lines.
    fn extends(&self, other: &Self) -> bool {
        matches!(other.first.kind, Kind::Entry(_))
            && self
                .first
                .text()
                .strip_prefix(other.first.text())
                .is_some_and(|rest| rest.starts_with('\n'))
    }
}

fn chunks<'i, 'a>(side: &Side<'a>, mut rest: &'i [usize]) -> Vec<Chunk<'i, 'a>> {
    let mut chunks = Vec::new();
    while let Some((&index, following)) = rest.split_first() {
        let first = side.units[index];
        let belongs = |&&next: &&usize| match (first.kind, side.units[next].kind) {
            (Kind::Entry(_) | Kind::Row, _) | (_, Kind::Entry(_)) => false,
            (Kind::Heading(own), Kind::Heading(level)) => level > own,
            (_, Kind::Heading(_)) => false,
            (Kind::Continuation | Kind::Code, kind) => kind == first.kind,
            (Kind::Item, kind) => matches!(kind, Kind::Item | Kind::Continuation),
            _ => true,
        };
        let length = 1 + following.iter().take_while(belongs).count();
        chunks.push(Chunk { units: &rest[..length], first, rank: Rank::of(&first) });
        rest = &rest[length..];
    }
    chunks
}
