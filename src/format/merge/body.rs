//! The three-way merge of a body.
//!
//! Each [`Side`] says what it did to every unit of the base, and what it inserted between them.
//! The merge first decides which of those changes give way, by marking their units as dropped, and
//! which deleted units must stay after all. Then it walks the base once, and at each unit writes
//! what was inserted before it and whatever now stands for it.

use std::{borrow::Cow, collections::HashMap, ops::Range};

use super::{
    Place, Referee,
    align::is_within,
    greater,
    side::{Fate, Side},
    union::{Added, union},
    unit::{self, Kind, Unit},
};

impl Place {
    /// What a collision is named after when no heading stands above it.
    pub const TOP: &'static str = "body";
    /// A long heading over many collisions must not multiply the size of their record.
    pub const HEADING_CHARS: usize = 100;
}

pub(super) fn merge(base: &str, texts: [&str; 2], referee: &mut Referee) -> String {
    merge_units(base, texts, true, referee)
}

/// Inside an entry, `entries` is false.
fn merge_units(base: &str, texts: [&str; 2], entries: bool, referee: &mut Referee) -> String {
    if texts[0] == texts[1] || texts.contains(&base) {
        return changed(base, texts).to_owned();
    }
    let (units, tail) = unit::split(base, entries);
    let (first, first_tail) = unit::split(texts[0], entries);
    let (second, second_tail) = unit::split(texts[1], entries);
    let mut merge = Merge {
        sides: [Side::new(&units, first), Side::new(&units, second)],
        needed: vec![false; units.len()],
        base: units,
        replaced: HashMap::new(),
        times_added: HashMap::new(),
        out: String::with_capacity(texts[0].len().max(texts[1].len())),
    };
    merge.resolve_overlaps(referee);
    for side in 0..2 {
        merge.follow_moves(side);
        merge.drop_repeats(side);
    }
    for side in 0..2 {
        merge.keep_parents(side);
    }
    let mut out = merge.write() + changed(tail, [first_tail, second_tail]);

    // Every unit was written with a newline. Whether the last one has it merges like any value.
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
    /// By side and index, the text to write for a unit in place of its own.
    replaced: HashMap<(usize, usize), String>,
    /// How often each side has added a record or item so far, by [`Side::identity`].
    times_added: HashMap<(u64, Cow<'a, str>), [usize; 2]>,
    out: String,
}

impl<'a> Merge<'a> {
    /// Wherever edits of the two sides overlap, drops those of one.
    fn resolve_overlaps(&mut self, referee: &mut Referee) {
        let mut next = [0, 0];
        // The last heading before a collision names it. The search for it goes on from where it
        // stopped, so that many collisions cost one pass over the base.
        let mut heading = "";
        let mut searched = 0;
        while let Some((start, edits)) = self.next_chain(next) {
            next = [edits[0].end, edits[1].end];
            if edits.iter().any(Range::is_empty) {
                continue;
            }
            let passed = &self.base[searched..=start];
            if let Some(unit) = passed.iter().rfind(|unit| matches!(unit.kind, Kind::Heading(_))) {
                heading = unit.text();
            }
            searched = start;
            self.resolve_overlap(edits, start, heading, referee);
        }
    }

    /// The earliest edit from `first` on, with all that overlap it or one another: where in the
    /// base they start, and which edits of each side they are.
    fn next_chain(&self, first: [usize; 2]) -> Option<(usize, [Range<usize>; 2])> {
        let edit = |side: usize, index: usize| self.sides[side].edits.get(index);
        let start = (0..2).filter_map(|side| Some(edit(side, first[side])?.old.start)).min()?;
        let mut end = start + 1;
        let mut next = first;
        loop {
            let overlapping = (0..2).find_map(|side| {
                edit(side, next[side]).filter(|edit| edit.old.start < end).map(|edit| (side, edit))
            });
            let Some((side, edit)) = overlapping else {
                return Some((start, [first[0]..next[0], first[1]..next[1]]));
            };
            end = end.max(edit.old.end);
            next[side] += 1;
        }
    }

    fn resolve_overlap(
        &mut self,
        edits: [Range<usize>; 2],
        start: usize,
        heading: &str,
        referee: &mut Referee,
    ) {
        let edits = [0, 1].map(|side| self.sides[side].edits[edits[side].clone()].to_vec());
        let units = [0, 1].map(|side| self.sides[side].new_units(&edits[side]));
        // The side that replaced more is preferred, and then the greater text.
        let preferred = greater([0, 1].map(|side| {
            let replaced: usize = edits[side].iter().map(|edit| edit.old.len()).sum();
            (replaced, units[side].iter().map(Unit::text).collect::<Vec<_>>())
        }));
        let contains_other = |&side: &usize| {
            let lines = |side: usize| units[side].iter().map(Unit::trimmed_content);
            is_within(lines(1 - side), lines(side))
        };

        let old = self.base[start];
        let mut collides = false;
        let winner = if let Kind::Entry(_) = old.kind {
            // An entry is only ever edited into one entry. Its lines merge as a body of their own.
            let texts = [units[0][0].text(), units[1][0].text()];
            let text = merge_units(old.text(), texts, false, referee);
            self.replaced.insert((0, edits[0][0].new.start), text);
            0
        } else if let Some(side) = [preferred, 1 - preferred].into_iter().find(contains_other) {
            side
        } else {
            collides = true;
            let title = match heading.trim_start_matches('#').trim() {
                "" => Place::TOP.to_owned(),
                title => title.chars().take(Place::HEADING_CHARS).collect(),
            };
            let texts = [0, 1].map(|side| self.sides[side].passage(&edits[side]));
            referee.collide(Place::Text(title), preferred, texts)
        };
        let loser = 1 - winner;
        for edit in &edits[loser] {
            self.sides[loser].dropped[edit.new.clone()].fill(true);
            // If the loser's edit reached further than the winner's, the old text there stays.
            self.needed[edit.old.clone()].fill(collides);
        }
    }

    /// What the other side did to a unit holds in the place to which `side` moved it.
    fn follow_moves(&mut self, side: usize) {
        for old in 0..self.base.len() {
            let Fate::Moved(new) = self.sides[side].fates[old] else { continue };
            let new = new as usize;
            let other = &mut self.sides[1 - side];
            if other.fates[old] == Fate::Deleted {
                self.sides[side].dropped[new] = true;
            } else if let Some(edit) = other.edit_of(old)
                && edit.old.len() == 1
                && edit.new.len() == 1
                && !other.dropped[edit.new.start]
            {
                other.dropped[edit.new.start] = true;
                self.replaced.insert((side, new), other.units[edit.new.start].text().to_owned());
            }
        }
    }

    /// A line that `side` added beside text which the other rewrote may be in that new text already.
    fn drop_repeats(&mut self, side: usize) {
        let [first, second] = &mut self.sides;
        let (own, other) = if side == 0 { (first, second) } else { (second, first) };
        for edit in other.edits.iter().filter(|edit| !other.dropped[edit.new.start]) {
            let from = own.insertions.partition_point(|it| it.old.start < edit.old.start);
            let to = own.insertions.partition_point(|it| it.old.start <= edit.old.end);
            if from == to {
                continue;
            }
            let mut written: HashMap<Cow<'a, str>, usize> = HashMap::new();
            for unit in &other.units[edit.new.clone()] {
                *written.entry(unit.content()).or_default() += 1;
            }
            for index in own.insertions[from..to].iter().flat_map(|it| it.new.clone()) {
                let unit = own.units[index];
                let is_line =
                    matches!(unit.kind, Kind::Prose | Kind::Item | Kind::Row | Kind::Continuation);
                if is_line && let Some(count @ 1..) = written.get_mut(&unit.content()) {
                    *count -= 1;
                    own.dropped[index] = true;
                }
            }
        }
    }

    /// An edit beats a delete, so new text keeps the heading, table head, item or fence that it is under.
    fn keep_parents(&mut self, side: usize) {
        let own = &self.sides[side];
        let other = &self.sides[1 - side];
        let mut seen = vec![false; own.units.len()];
        let new = own.edits.iter().chain(&own.insertions).flat_map(|change| change.new.clone());
        for index in new.filter(|&index| !own.dropped[index]) {
            let mut ancestor = own.units[index].parent();
            while let Some(parent) = ancestor.filter(|&parent| !seen[parent]) {
                seen[parent] = true;
                if let Some(old) = own.origins[parent]
                    && other.fates[old as usize] == Fate::Deleted
                {
                    self.needed[old as usize] = true;
                }
                ancestor = own.units[parent].parent();
            }
        }
        // A fence that opens again must close again.
        for (old, unit) in self.base.iter().enumerate() {
            if unit.kind == Kind::FenceClose && unit.parent().is_some_and(|open| self.needed[open])
            {
                self.needed[old] = true;
            }
        }
    }

    fn write(mut self) -> String {
        // Insertions wait here until a unit of the base is written. So what the two sides added
        // on either side of a deleted unit counts as added in one place.
        let mut pending: [Vec<usize>; 2] = Default::default();
        let mut next_insertion = [0, 0];
        for old in 0..=self.base.len() {
            for (number, side) in self.sides.iter().enumerate() {
                let remaining = &side.insertions[next_insertion[number]..];
                for insertion in remaining.iter().take_while(|it| it.old.start <= old) {
                    let units = insertion.new.clone();
                    pending[number].extend(units.filter(|&index| !side.dropped[index]));
                    next_insertion[number] += 1;
                }
            }
            if old < self.base.len() {
                self.write_base_unit(old, &mut pending);
            }
        }
        self.write_pending(&mut pending);
        self.out
    }

    /// Writes what now stands for one unit of the base: an edit, the unit itself, or nothing.
    fn write_base_unit(&mut self, old: usize, pending: &mut [Vec<usize>; 2]) {
        let unit = self.base[old];
        let kept = self.sides.each_ref().map(|side| match side.fates[old] {
            Fate::Kept(new) => Some(side.units[new as usize]),
            _ => None,
        });
        let edits = self.sides.each_ref().map(|side| side.edit_of(old));
        let leads = [0, 1].map(|side| {
            let edited = edits[side].as_ref().map(|edit| self.sides[side].units[edit.new.start]);
            kept[side].or(edited).unwrap_or(unit).lead()
        });
        let lead = changed(unit.lead(), leads);

        for (side, edit) in edits.into_iter().enumerate() {
            let Some(edit) = edit else { continue };
            if self.sides[side].dropped[edit.new.start] {
                continue;
            }
            // An edit of several units is written at the first of them.
            if edit.old.start == old {
                self.write_pending(pending);
                self.write_unit(side, edit.new.start, lead);
                for index in edit.new.skip(1) {
                    self.write_unit(side, index, self.sides[side].units[index].lead());
                }
            }
            return;
        }
        let stays = match kept {
            [Some(_), Some(_)] => true,
            [None, None] => false,
            _ => self.needed[old],
        };
        if stays {
            self.write_pending(pending);
            // The texts can differ only in a table's padding.
            let text = changed(unit.text(), kept.map(|kept| kept.unwrap_or(unit).text()));
            self.out.extend([lead, text, "\n"]);
        }
    }

    fn write_pending(&mut self, pending: &mut [Vec<usize>; 2]) {
        for Added { side, index, lead, shared } in union(&self.sides, pending) {
            let is_repeat = if shared { false } else { self.count_addition(side, index) };
            if !is_repeat {
                self.write_unit(side, index, lead);
            }
        }
        pending.iter_mut().for_each(Vec::clear);
    }

    /// Counts a record or item that `side` added, and says whether it only repeats one that the
    /// other side added higher up in the same table, list or section. One that a side itself
    /// added twice is meant twice.
    fn count_addition(&mut self, side: usize, index: usize) -> bool {
        let own = &self.sides[side];
        let unit = own.units[index];
        let has_children =
            own.units.get(index + 1).is_some_and(|next| next.parent() == Some(index));
        let stands_alone = unit.is_record() || (unit.kind == Kind::Item && !has_children);
        if !stands_alone {
            return false;
        }
        let times = self.times_added.entry(own.identity(index)).or_default();
        times[side] += 1;
        times[side] <= times[1 - side]
    }

    fn write_unit(&mut self, side: usize, index: usize, lead: &str) {
        let text = match self.replaced.get(&(side, index)) {
            Some(text) => text,
            None => self.sides[side].units[index].text(),
        };
        self.out.extend([lead, text, "\n"]);
    }
}
