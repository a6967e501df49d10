//! The order of what both sides added in one place.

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

/// Joins the units that each side added. What both added comes once, and each side keeps its own order.
pub(super) fn union<'a>(sides: &[Side<'a>; 2], added: &[Vec<usize>; 2]) -> Vec<Added<'a>> {
    let own = |side: usize, index: usize| Added {
        side,
        index,
        lead: sides[side].units[index].lead(),
        shared: false,
    };
    if added.iter().any(Vec::is_empty) {
        return (0..2)
            .flat_map(|side| added[side].iter().map(move |&index| own(side, index)))
            .collect();
    }
    let identities =
        |side: usize| added[side].iter().map(move |&index| sides[side].identity(index));
    let common = align(identities(0), identities(1));
    let mut spare: HashMap<_, usize> = HashMap::new();
    for (left, _) in gaps(&common, 0..added[0].len(), 0..added[1].len()) {
        added[0][left]
            .iter()
            .for_each(|&index| *spare.entry(sides[0].identity(index)).or_default() += 1);
    }

    let mut out = Vec::new();
    for (number, (left, right)) in gaps(&common, 0..added[0].len(), 0..added[1].len()).enumerate() {
        // Plain lines that both added, but in another order.
        let is_new = |&index: &usize| match spare.get_mut(&sides[1].identity(index)) {
            Some(count @ 1..) if sides[1].units[index].kind == Kind::Prose => {
                *count -= 1;
                false
            }
            _ => true,
        };
        let right: Vec<usize> = added[1][right].iter().copied().filter(is_new).collect();
        let mut queues = [chunks(&sides[0], &added[0][left]), chunks(&sides[1], &right)]
            .map(|q| q.into_iter().peekable());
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
                [None, None] => break,
            };
            for &index in queues[side].next().map_or(&[][..], |chunk| chunk.units) {
                push(sides, &mut out, own(side, index));
            }
        }
        if let Some(&(i, j)) = common.get(number) {
            let (first, second) = (own(0, added[0][i]), own(1, added[1][j]));
            let lead = if out.last().is_some_and(|last| last.side == 1 && !last.shared) {
                second.lead
            } else {
                first.lead
            };
            out.push(Added { lead, shared: true, ..first });
        }
    }
    out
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

/// What continues the text above comes first, and what opens a new section last.
type Rank<'a> = (u8, Reverse<u8>, i64, &'a str);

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
        let units;
        (units, rest) = rest.split_at(1 + following.iter().take_while(belongs).count());
        let time = first.time().map(|time| time.timestamp_micros());
        let (class, level, time) = match first.kind {
            Kind::Continuation | Kind::Code => (0, 0, 0),
            Kind::Row => (1, 0, time.map_or(i64::MAX, |time| -time)),
            Kind::Item => (2, 0, 0),
            Kind::Heading(level) | Kind::Entry(level) => (4, level, time.unwrap_or(i64::MAX)),
            _ => (3, 0, 0),
        };
        chunks.push(Chunk { units, first, rank: (class, Reverse(level), time, first.text()) });
    }
    chunks
}
