//! What one side did to the base.

use std::{collections::HashMap, ops::Range};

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

impl<'a> Side<'a> {
    pub fn new(base: &[Unit<'a>], units: Vec<Unit<'a>>) -> Self {
        let same = align(base.iter().map(Unit::text), units.iter().map(Unit::text));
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
            (side.fates[old], side.origins[new]) = (Fate::Kept(new as u32), Some(old as u32));
        }
        side.find_moves(base);
        for (old, new) in gaps(&same, 0..base.len(), 0..side.units.len()) {
            side.explain(base, old, new, 0);
        }
        side.locate();
        side
    }

    /// What identifies an added unit when the other side may have added it too.
    pub fn identity(&self, index: usize) -> (u64, &'a str) {
        (self.places[index], self.units[index].text().trim_end())
    }

    pub fn texts(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> + Clone {
        self.units[range].iter().map(Unit::text)
    }

    /// The new text of `edits` as it stands in the file, with the blank lines inside it.
    pub fn passage(&self, edits: &[Change]) -> String {
        let units = edits.iter().flat_map(|edit| &self.units[edit.new.clone()]);
        let pieces = units.flat_map(|unit| ["\n", unit.lead(), unit.text()]);
        pieces.skip(2).collect()
    }

    fn find_moves(&mut self, base: &[Unit<'a>]) {
        let mut gone: HashMap<&str, Option<usize>> = HashMap::new();
        let can_move = |unit: &Unit<'_>| {
            matches!(unit.kind, Kind::Entry(_) | Kind::Row | Kind::Item | Kind::Prose)
        };
        for (old, unit) in base
            .iter()
            .enumerate()
            .filter(|(old, unit)| self.fates[*old] == Fate::Deleted && can_move(unit))
        {
            gone.entry(unit.text()).and_modify(|only| *only = None).or_insert(Some(old));
        }
        for (new, unit) in self.units.iter().enumerate() {
            if self.origins[new].is_none()
                && let Some(Some(old)) = gone.remove(unit.text())
            {
                (self.fates[old], self.origins[new]) = (Fate::Moved(new as u32), Some(old as u32));
            }
        }
    }

    /// Splits a changed stretch into edits, insertions and deletions: by label, then by likeness.
    fn explain(&mut self, base: &[Unit<'a>], old: Range<usize>, new: Range<usize>, pass: u8) {
        if old.is_empty() || new.is_empty() {
            return self.insert(old.end, new);
        }
        let (before, after) = (&base[old.clone()], &self.units[new.clone()]);
        let label = |unit: &Unit<'a>| (unit.kind, unit.label());
        let pairs = match pass {
            0 => align(before.iter().map(label), after.iter().map(label)),
            1 if old.len().min(new.len()) <= 32 && old.len().max(new.len()) <= 1024 => {
                let sketches =
                    |units: &[Unit<'_>]| units.iter().map(Sketch::new).collect::<Vec<_>>();
                let (before, after) = (sketches(before), sketches(after));
                best_pairs(before.len(), after.len(), |i, j| before[i].likeness(&after[j]))
            }
            _ => return self.rewrite(base, old, new),
        };
        let pairs: Pairs = pairs
            .into_iter()
            .map(|(i, j)| (old.start + i, new.start + j))
            .filter(|&(i, j)| self.fates[i] == Fate::Deleted && self.origins[j].is_none())
            .collect();
        for (index, (old, new)) in gaps(&pairs, old, new).enumerate() {
            self.explain(base, old, new, pass + 1);
            if let Some(&(i, j)) = pairs.get(index) {
                self.edit(i..i + 1, j..j + 1);
            }
        }
    }

    /// Text with no likeness to what was there is one edit; records and moved units only come and go.
    fn rewrite(&mut self, base: &[Unit<'a>], old: Range<usize>, new: Range<usize>) {
        let first_run = |range: Range<usize>, is_text: &dyn Fn(usize) -> bool| {
            let start = range.clone().find(|&at| is_text(at)).unwrap_or(range.end);
            start..(start..range.end).find(|&at| !is_text(at)).unwrap_or(range.end)
        };
        let is_text = |unit: &Unit<'_>| {
            !unit.is_record() && !matches!(unit.kind, Kind::Heading(_) | Kind::TableHead)
        };
        let mut from =
            first_run(old.clone(), &|at| is_text(&base[at]) && self.fates[at] == Fate::Deleted);
        let mut to =
            first_run(new.clone(), &|at| is_text(&self.units[at]) && self.origins[at].is_none());
        if let (Kind::Heading(_), Kind::Heading(_)) | (Kind::TableHead, Kind::TableHead) =
            (base[old.start].kind, self.units[new.start].kind)
            && (old.len() == 1 || new.len() == 1)
            && self.origins[new.start].is_none()
        {
            (from, to) = (old.start..old.start + 1, new.start..new.start + 1);
        }
        let opens_section =
            |units: &[Unit<'_>]| units.iter().any(|unit| matches!(unit.kind, Kind::Heading(_)));
        let is_same_section = !opens_section(&base[old.start..from.start])
            && !opens_section(&self.units[new.start..to.start]);
        // Both sides may start a list where the template left a hint.
        let starts_list =
            || base[from.start].is_placeholder() && self.units[to.start].kind == Kind::Item;
        if from.is_empty() || to.is_empty() || !is_same_section || starts_list() {
            return self.insert(old.end, new);
        }
        self.insert(from.start, new.start..to.start);
        self.edit(from, to.clone());
        self.insert(old.end, to.end..new.end);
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
                None => xxh3_64_with_seed(unit.first_line().as_bytes(), place),
            });
        }
    }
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
        let rest = match unit.kind {
            Kind::Row if unit.time().is_none() => {
                unit.text().splitn(3, '|').nth(2).filter(|rest| !rest.trim().is_empty())
            }
            _ => None,
        };
        Self { kind: unit.kind, bits, rest: rest.map(|rest| xxh3_64_with_seed(rest.as_bytes(), 0)) }
    }

    /// From 50 to 100 for units alike enough for one to be an edit of the other, else 0.
    fn likeness(&self, other: &Self) -> u32 {
        let count = |join: fn(u64, u64) -> u64| -> u32 {
            self.bits.iter().zip(other.bits).map(|(a, b)| join(*a, b).count_ones()).sum()
        };
        let shared = count(|a, b| a & b);
        match (self.kind, 200 * shared / (shared + count(|a, b| a | b)).max(1)) {
            _ if self.kind != other.kind => 0,
            (Kind::Entry(_) | Kind::Row, _) => {
                100 * u32::from(self.rest.is_some() && self.rest == other.rest)
            }
            (_, likeness @ 50..) => likeness,
            _ => 0,
        }
    }
}
