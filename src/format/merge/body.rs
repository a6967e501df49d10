//! The three-way merge of a body.

use std::{collections::HashMap, ops::Range};

use super::{
    Place, Referee,
    align::is_within,
    side::{Change, Fate, Side},
    union::{Added, union},
    unit::{self, Kind, Unit},
};

pub(super) fn merge(base: &str, texts: [&str; 2], referee: &mut Referee) -> String {
    merge_units(base, texts, true, referee)
}

/// Inside an entry, `entries` is false.
fn merge_units(base: &str, texts: [&str; 2], entries: bool, referee: &mut Referee) -> String {
    if texts[0] == texts[1] || texts.contains(&base) {
        return changed(base, texts).to_owned();
    }
    let (units, tail) = unit::split(base, entries);
    let [(left, left_tail), (right, right_tail)] = texts.map(|text| unit::split(text, entries));
    let sides = [Side::new(&units, left), Side::new(&units, right)];
    let mut merge = Merge {
        needed: vec![false; units.len()],
        base: units,
        sides,
        joined: HashMap::new(),
        balance: HashMap::new(),
        out: String::with_capacity(texts[0].len().max(texts[1].len())),
    };
    merge.settle_edits(referee);
    for side in 0..2 {
        merge.follow_moves(side);
        merge.drop_repeats(side);
    }
    (0..2).for_each(|side| merge.keep_parents(side));
    let mut out = merge.write() + changed(tail, [left_tail, right_tail]);
    let ends_line = |text: &str| text.is_empty() || text.ends_with('\n');
    if !changed(ends_line(base), texts.map(ends_line)) && out.ends_with('\n') {
        out.pop();
    }
    out
}

/// The value that differs from the base, or the greater if both do.
fn changed<T: Ord>(base: T, [a, b]: [T; 2]) -> T {
    match (a == base, b == base) {
        (true, _) => b,
        (_, true) => a,
        _ => a.max(b),
    }
}

struct Merge<'a> {
    base: Vec<Unit<'a>>,
    sides: [Side<'a>; 2],
    /// Units of the base that stay though only one side kept them: it won there, or its new text is under them.
    needed: Vec<bool>,
    /// The text to write for a side's unit in place of its own.
    joined: HashMap<(usize, usize), String>,
    /// How many more times the first side than the second has added a record or item so far.
    balance: HashMap<(u64, &'a str), i32>,
    out: String,
}

impl<'a> Merge<'a> {
    /// Wherever edits of the two sides overlap, drops those of one.
    fn settle_edits(&mut self, referee: &mut Referee) {
        let (mut next, mut heading, mut searched) = ([0, 0], "", 0);
        loop {
            let start_of =
                |side: usize, at: usize| self.sides[side].edits.get(at).map(|edit| edit.old.start);
            let Some(start) = (0..2).filter_map(|side| start_of(side, next[side])).min() else {
                return;
            };
            let (first, mut end) = (next, start + 1);
            while let Some(side) =
                (0..2).find(|&side| start_of(side, next[side]).is_some_and(|start| start < end))
            {
                end = end.max(self.sides[side].edits[next[side]].old.end);
                next[side] += 1;
            }
            if first[0] < next[0] && first[1] < next[1] {
                let above = self.base[searched..=start]
                    .iter()
                    .rfind(|unit| matches!(unit.kind, Kind::Heading(_)));
                (heading, searched) = (above.map_or(heading, Unit::text), start);
                self.settle([first[0]..next[0], first[1]..next[1]], start, heading, referee);
            }
        }
    }

    fn settle(
        &mut self,
        edits: [Range<usize>; 2],
        start: usize,
        heading: &str,
        referee: &mut Referee,
    ) {
        let edits = [0, 1].map(|side| self.sides[side].edits[edits[side].clone()].to_vec());
        let lines = [0, 1].map(|side| {
            let texts =
                edits[side].iter().flat_map(|edit| self.sides[side].texts(edit.new.clone()));
            texts.collect::<Vec<_>>()
        });
        let reach = |side: usize| edits[side].iter().map(|edit| edit.old.len()).sum::<usize>();
        let holds = |side: usize| {
            is_within(
                lines[1 - side].iter().map(|l| l.trim_end()),
                lines[side].iter().map(|l| l.trim_end()),
            )
        };
        let preferred = usize::from((reach(1), &lines[1]) > (reach(0), &lines[0]));
        let old = self.base[start];
        let mut collides = false;
        let winner = if let Kind::Entry(_) = old.kind {
            let text = merge_units(old.text(), [lines[0][0], lines[1][0]], false, referee);
            self.joined.insert((0, edits[0][0].new.start), text);
            0
        } else if let Some(side) = [preferred, 1 - preferred].into_iter().find(|&side| holds(side))
        {
            side
        } else {
            collides = true;
            let title = heading.trim_start_matches('#').trim();
            // A long heading over many collisions must not multiply the size of the answer.
            let title = if title.is_empty() { "body" } else { title }.chars().take(100).collect();
            let texts = [0, 1].map(|side| self.sides[side].passage(&edits[side]));
            referee.collide(Place::Text(title), preferred, texts)
        };
        for edit in &edits[1 - winner] {
            self.sides[1 - winner].dropped[edit.new.clone()].fill(true);
            self.needed[edit.old.clone()].fill(collides);
        }
    }

    /// What the other side did to a unit holds in the place to which `side` moved it.
    fn follow_moves(&mut self, side: usize) {
        for old in 0..self.base.len() {
            let Fate::Moved(new) = self.sides[side].fates[old] else { continue };
            let other = &mut self.sides[1 - side];
            match other.fates[old] {
                Fate::Edited(edit) => {
                    let Change { old, new: edited } = other.edits[edit as usize].clone();
                    if old.len() == 1 && edited.len() == 1 && !other.dropped[edited.start] {
                        other.dropped[edited.start] = true;
                        self.joined.insert(
                            (side, new as usize),
                            other.units[edited.start].text().to_owned(),
                        );
                    }
                }
                Fate::Deleted => self.sides[side].dropped[new as usize] = true,
                Fate::Moved(_) | Fate::Kept(_) => {}
            }
        }
    }

    /// A line that `side` added beside text which the other rewrote may be in that new text already.
    fn drop_repeats(&mut self, side: usize) {
        let [first, second] = &mut self.sides;
        let (own, other) = if side == 0 { (first, second) } else { (second, first) };
        for edit in other.edits.iter().filter(|edit| !other.dropped[edit.new.start]) {
            let from =
                own.insertions.partition_point(|insertion| insertion.old.start < edit.old.start);
            let beside = own.insertions[from..]
                .iter()
                .take_while(|insertion| insertion.old.start <= edit.old.end);
            let mut written: Option<HashMap<&str, usize>> = None;
            for index in beside.flat_map(|insertion| insertion.new.clone()) {
                let written =
                    written.get_or_insert_with(|| super::count(other.texts(edit.new.clone())));
                if matches!(
                    own.units[index].kind,
                    Kind::Prose | Kind::Item | Kind::Row | Kind::Continuation
                ) && let Some(count @ 1..) = written.get_mut(own.units[index].text())
                {
                    *count -= 1;
                    own.dropped[index] = true;
                }
            }
        }
    }

    /// An edit beats a delete, so new text keeps the heading, table head, item or fence that it is under.
    fn keep_parents(&mut self, side: usize) {
        let (own, other) = (&self.sides[side], &self.sides[1 - side]);
        let mut seen = vec![false; own.units.len()];
        let new = own.edits.iter().chain(&own.insertions).flat_map(|change| change.new.clone());
        for index in new.filter(|&index| !own.dropped[index]) {
            for parent in std::iter::successors(own.units[index].parent(), |&parent| {
                own.units[parent].parent()
            }) {
                if std::mem::replace(&mut seen[parent], true) {
                    break;
                }
                let Some(old) = own.origins[parent].map(|old| old as usize) else { continue };
                self.needed[old] |= other.fates[old] == Fate::Deleted;
            }
        }
        for (old, unit) in
            self.base.iter().enumerate().filter(|(_, unit)| unit.kind == Kind::FenceClose)
        {
            self.needed[old] |= unit.parent().is_some_and(|opener| self.needed[opener]);
        }
    }

    fn write(mut self) -> String {
        let mut pending: [Vec<usize>; 2] = Default::default();
        let mut next = [0, 0];
        for old in 0..=self.base.len() {
            for (number, side) in self.sides.iter().enumerate() {
                while let Some(insertion) =
                    side.insertions.get(next[number]).filter(|it| it.old.start <= old)
                {
                    pending[number]
                        .extend(insertion.new.clone().filter(|&index| !side.dropped[index]));
                    next[number] += 1;
                }
            }
            let Some(&unit) = self.base.get(old) else { break };
            let fates = [0, 1].map(|side| self.sides[side].fates[old]);
            let lead = |side: usize| match fates[side] {
                Fate::Kept(new) => self.sides[side].units[new as usize].lead(),
                Fate::Edited(edit) => {
                    self.sides[side].units[self.sides[side].edits[edit as usize].new.start].lead()
                }
                Fate::Moved(_) | Fate::Deleted => unit.lead(),
            };
            let lead = changed(unit.lead(), [lead(0), lead(1)]);
            let edit = |side: usize| match fates[side] {
                Fate::Edited(edit) => Some(self.sides[side].edits[edit as usize].clone()),
                _ => None,
            };
            let standing = (0..2).find_map(|side| {
                edit(side)
                    .filter(|edit| !self.sides[side].dropped[edit.new.start])
                    .map(|edit| (side, edit))
            });
            let kept = fates.iter().filter(|fate| matches!(fate, Fate::Kept(_))).count();
            if let Some((side, edit)) = standing {
                if edit.old.start == old {
                    self.flush(&mut pending);
                    for index in edit.new.clone() {
                        let lead = if index == edit.new.start {
                            lead
                        } else {
                            self.sides[side].units[index].lead()
                        };
                        self.write_unit(side, index, lead);
                    }
                }
            } else if kept == 2 || (kept == 1 && self.needed[old]) {
                self.flush(&mut pending);
                self.out.extend([lead, unit.text(), "\n"]);
            }
        }
        self.flush(&mut pending);
        self.out
    }

    fn flush(&mut self, pending: &mut [Vec<usize>; 2]) {
        for Added { side, index, lead, shared } in union(&self.sides, pending) {
            if shared || !self.is_written(side, index) {
                self.write_unit(side, index, lead);
            }
        }
        pending.iter_mut().for_each(Vec::clear);
    }

    /// Whether the other side has added this record or item higher up in the same table, list or section.
    fn is_written(&mut self, side: usize, index: usize) -> bool {
        let own = &self.sides[side];
        let has_children =
            own.units.get(index + 1).is_some_and(|next| next.parent() == Some(index));
        if !(own.units[index].is_record() || (own.units[index].kind == Kind::Item && !has_children))
        {
            return false;
        }
        let step = if side == 0 { 1 } else { -1 };
        let balance = self.balance.entry(own.identity(index)).or_default();
        *balance += step;
        *balance * step <= 0
    }

    fn write_unit(&mut self, side: usize, index: usize, lead: &str) {
        let joined = if self.joined.is_empty() { None } else { self.joined.get(&(side, index)) };
        self.out.extend([
            lead,
            joined.map_or(self.sides[side].units[index].text(), String::as_str),
            "\n",
        ]);
    }
}
