//! What one side did to the base.
//!
//! A plain diff knows only deletions and insertions. If it were left at that, a ticked checkbox
//! would be one of each, and two agents who ticked neighbouring boxes would collide. So the units
//! that are not simply kept are explained in three passes, from the surest to the vaguest: first
//! those with the same label are paired as edits, then those that look alike, and whatever text is
//! left counts as one edit.

use std::{borrow::Cow, collections::HashMap, ops::Range};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    align::{Pairs, align, best_pairs, gaps},
    unit::{Kind, Unit},
};

/// What became of a unit of the base.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    /// It is this unit of the side.
    Kept(u32),
    /// This edit replaced it.
    Edited(u32),
    /// It stands elsewhere, as this unit.
    Moved(u32),
    Deleted,
}

/// Units of the side that stand for units of the base. An insertion stands for none.
#[derive(Clone)]
pub(super) struct Change {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub(super) struct Side<'a> {
    pub units: Vec<Unit<'a>>,
    pub fates: Vec<Fate>,
    pub edits: Vec<Change>,
    pub insertions: Vec<Change>,
    /// For each unit, the unit of the base that it is or was edited from.
    pub origins: Vec<Option<u32>>,
    /// For each unit, a hash of where it stands, which is the same on both sides for the same place.
    pub places: Vec<u64>,
    /// The units that the merge leaves out, because another says the same or won over them.
    pub dropped: Vec<bool>,
}

/// The ways of pairing an old unit with its edited form, in the order in which they are tried.
#[derive(Clone, Copy)]
enum Pass {
    ByLabel,
    ByLikeness,
    Rewrite,
}

impl<'a> Side<'a> {
    pub fn new(base: &[Unit<'a>], units: Vec<Unit<'a>>) -> Self {
        let same = align(base.iter().map(Unit::content), units.iter().map(Unit::content));
        let mut side = Self {
            fates: vec![Fate::Deleted; base.len()],
            edits: Vec::new(),
            insertions: Vec::new(),
            origins: vec![None; units.len()],
            places: Vec::with_capacity(units.len()),
            dropped: vec![false; units.len()],
            units,
        };
        for &(old, new) in &same {
            side.fates[old] = Fate::Kept(new as u32);
            side.origins[new] = Some(old as u32);
        }
        side.find_moves(base);
        for (old, new) in gaps(&same, 0..base.len(), 0..side.units.len()) {
            side.explain(base, old, new, Pass::ByLabel);
        }
        side.locate();
        side
    }

    /// What identifies an added unit when the other side may have added it too.
    pub fn identity(&self, index: usize) -> (u64, Cow<'a, str>) {
        (self.places[index], self.units[index].trimmed_content())
    }

    /// The units that `edits` wrote.
    pub fn new_units(&self, edits: &[Change]) -> Vec<Unit<'a>> {
        edits.iter().flat_map(|edit| &self.units[edit.new.clone()]).copied().collect()
    }

    /// The edit that replaced this unit of the base, if one did.
    pub fn edit_of(&self, old: usize) -> Option<Change> {
        match self.fates[old] {
            Fate::Edited(edit) => Some(self.edits[edit as usize].clone()),
            _ => None,
        }
    }

    /// The new text of `edits` as it stands in the file, with the blank lines inside it.
    pub fn passage(&self, edits: &[Change]) -> String {
        let mut passage = String::new();
        for unit in self.new_units(edits) {
            if !passage.is_empty() {
                passage.extend(["\n", unit.lead()]);
            }
            passage.push_str(unit.text());
        }
        passage
    }

    /// A unit that has gone from one place and appeared in another has moved. If several units
    /// with that text have gone, it is unknown which one moved, and none is taken to have.
    fn find_moves(&mut self, base: &[Unit<'a>]) {
        let mut gone: HashMap<Cow<'a, str>, Option<usize>> = HashMap::new();
        for (old, unit) in base.iter().enumerate() {
            let can_move =
                matches!(unit.kind, Kind::Entry(_) | Kind::Row | Kind::Item | Kind::Prose);
            if can_move && self.fates[old] == Fate::Deleted {
                gone.entry(unit.content()).and_modify(|only| *only = None).or_insert(Some(old));
            }
        }
        for (new, unit) in self.units.iter().enumerate() {
            if self.origins[new].is_some() {
                continue;
            }
            if let Some(Some(old)) = gone.remove(&unit.content()) {
                self.fates[old] = Fate::Moved(new as u32);
                self.origins[new] = Some(old as u32);
            }
        }
    }

    /// Splits a changed stretch into edits, insertions and deletions. What one pass leaves
    /// between its pairs goes to the next.
    fn explain(&mut self, base: &[Unit<'a>], old: Range<usize>, new: Range<usize>, pass: Pass) {
        if old.is_empty() || new.is_empty() {
            return self.insert(old.end, new);
        }
        let before = &base[old.clone()];
        let after = &self.units[new.clone()];
        // Comparing each with each is only affordable for a short stretch.
        let is_short = old.len().min(new.len()) <= 32 && old.len().max(new.len()) <= 1024;
        let (pairs, next_pass) = match pass {
            Pass::ByLabel => {
                let label = |unit: &Unit<'a>| (unit.kind, unit.label());
                (align(before.iter().map(label), after.iter().map(label)), Pass::ByLikeness)
            }
            Pass::ByLikeness if is_short => {
                let before: Vec<_> = before.iter().map(Sketch::new).collect();
                let after: Vec<_> = after.iter().map(Sketch::new).collect();
                let likeness = |i: usize, j: usize| before[i].likeness(&after[j]);
                (best_pairs(before.len(), after.len(), likeness), Pass::Rewrite)
            }
            Pass::ByLikeness | Pass::Rewrite => return self.rewrite(base, old, new),
        };
        // A unit that has moved is explained already.
        let pairs: Pairs = pairs
            .into_iter()
            .map(|(i, j)| (old.start + i, new.start + j))
            .filter(|&(i, j)| self.fates[i] == Fate::Deleted && self.origins[j].is_none())
            .collect();
        for (index, (old, new)) in gaps(&pairs, old, new).enumerate() {
            self.explain(base, old, new, next_pass);
            if let Some(&(i, j)) = pairs.get(index) {
                self.edit(i..i + 1, j..j + 1);
            }
        }
    }

    /// Text with no likeness to what was there is one edit; records and moved units only come and go.
    fn rewrite(&mut self, base: &[Unit<'a>], old: Range<usize>, new: Range<usize>) {
        let (from, to) = self.rewritten_part(base, &old, &new);
        if from.is_empty() || to.is_empty() {
            return self.insert(old.end, new);
        }
        let has_heading =
            |units: &[Unit<'_>]| units.iter().any(|unit| matches!(unit.kind, Kind::Heading(_)));
        let is_other_section = has_heading(&base[old.start..from.start])
            || has_heading(&self.units[new.start..to.start]);
        // Both sides may start a list where the template left a hint, and then both lists stay.
        let starts_list =
            base[from.start].is_placeholder() && self.units[to.start].kind == Kind::Item;
        if is_other_section || starts_list {
            return self.insert(old.end, new);
        }
        self.insert(from.start, new.start..to.start);
        self.edit(from, to.clone());
        self.insert(old.end, to.end..new.end);
    }

    /// The old and the new units of a stretch that could be an edit: a renamed heading or table
    /// head, or else the first run of plain text in each.
    fn rewritten_part(
        &self,
        base: &[Unit<'a>],
        old: &Range<usize>,
        new: &Range<usize>,
    ) -> (Range<usize>, Range<usize>) {
        let both_are_heads = matches!(
            (base[old.start].kind, self.units[new.start].kind),
            (Kind::Heading(_), Kind::Heading(_)) | (Kind::TableHead, Kind::TableHead)
        );
        let one_stands_alone = old.len() == 1 || new.len() == 1;
        if both_are_heads && one_stands_alone && self.origins[new.start].is_none() {
            return (old.start..old.start + 1, new.start..new.start + 1);
        }
        let is_text = |unit: &Unit<'_>| {
            !unit.is_record() && !matches!(unit.kind, Kind::Heading(_) | Kind::TableHead)
        };
        let from = first_run(old, |at| is_text(&base[at]) && self.fates[at] == Fate::Deleted);
        let to = first_run(new, |at| is_text(&self.units[at]) && self.origins[at].is_none());
        (from, to)
    }

    fn insert(&mut self, at: usize, new: Range<usize>) {
        if !new.is_empty() {
            self.insertions.push(Change { old: at..at, new });
        }
    }

    fn edit(&mut self, old: Range<usize>, new: Range<usize>) {
        self.fates[old.clone()].fill(Fate::Edited(self.edits.len() as u32));
        self.origins[new.clone()].fill(Some(old.start as u32));
        self.edits.push(Change { old, new });
    }

    /// Fills in `places`. A parent that comes from the base is known by its position there, so that
    /// renaming it moves nothing. A new parent is known by its text and its own place.
    fn locate(&mut self) {
        // What each unit passes on to those under it.
        let mut marks: Vec<u64> = Vec::with_capacity(self.units.len());
        for (index, unit) in self.units.iter().enumerate() {
            let mut place = unit.parent().map_or(0, |parent| marks[parent]);
            // Two new code blocks share no line unless they share all.
            if unit.kind == Kind::FenceOpen {
                let code =
                    self.units[index + 1..].iter().take_while(|unit| unit.kind == Kind::Code);
                place =
                    code.fold(place, |hash, unit| xxh3_64_with_seed(unit.text().as_bytes(), hash));
            }
            self.places.push(place);
            marks.push(match self.origins[index] {
                Some(origin) => u64::from(origin) + 1,
                None => {
                    let content = unit.content();
                    xxh3_64_with_seed(content.lines().next().unwrap_or("").as_bytes(), place)
                }
            });
        }
    }
}

/// The first unbroken run within `range` of the positions that are `wanted`.
fn first_run(range: &Range<usize>, wanted: impl Fn(usize) -> bool) -> Range<usize> {
    let start = range.clone().find(|&at| wanted(at)).unwrap_or(range.end);
    let end = (start..range.end).find(|&at| !wanted(at)).unwrap_or(range.end);
    start..end
}

/// The pairs of neighbouring bytes in a unit, as a set of fixed size.
struct Sketch {
    kind: Kind,
    bits: [u64; 8],
    /// For a row, all but its first cell: a row whose label changed is the same row only if the rest is.
    rest: Option<u64>,
}

impl Sketch {
    fn new(unit: &Unit<'_>) -> Self {
        let mut bits = [0; 8];
        for pair in unit.text().as_bytes().windows(2).take(256) {
            let bit = (usize::from(pair[0]) * 37 + usize::from(pair[1])) % 512;
            bits[bit / 64] |= 1 << (bit % 64);
        }
        let mut rest = None;
        if unit.kind == Kind::Row && unit.time().is_none() {
            let content = unit.content();
            let cells = content.splitn(3, '|').nth(2).filter(|cells| !cells.trim().is_empty());
            rest = cells.map(|cells| xxh3_64_with_seed(cells.as_bytes(), 0));
        }
        Self { kind: unit.kind, bits, rest }
    }

    /// From 50 to 100 for units alike enough for one to be an edit of the other, else 0.
    fn likeness(&self, other: &Self) -> u32 {
        if self.kind != other.kind {
            return 0;
        }
        // Two records of one table look alike even when they have nothing to do with each other.
        if matches!(self.kind, Kind::Entry(_) | Kind::Row) {
            return if self.rest.is_some() && self.rest == other.rest { 100 } else { 0 };
        }
        let mut shared = 0;
        let mut total = 0;
        for (own, theirs) in self.bits.iter().zip(other.bits) {
            shared += (own & theirs).count_ones();
            total += own.count_ones() + theirs.count_ones();
        }
        // The Dice coefficient of the two sets, in percent.
        let percent = 200 * shared / total.max(1);
        if percent >= 50 { percent } else { 0 }
    }
}
