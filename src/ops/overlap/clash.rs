//! What two versions of a file conflict about.

use std::ops::Range;

use super::is_in_tree;
use crate::{
    format::hunk::{self, Hunk},
    git::{Blob, Repository},
    model::{Result, keywords},
};

/// The most places that are described in one file.
const SPOTS: usize = 100;

keywords! {
    /// Why git cannot merge a file.
    pub(crate) enum Reason as "reason" {
        /// Both changed the same or neighbouring lines.
        Lines = "lines",
        /// Both made a file of this name.
        Added = "added",
        /// One deleted what the other changed.
        Deleted = "deleted",
        Binary = "binary",
        /// They disagree on its name, its folder or its type.
        Moved = "moved",
        /// Both changed it, and the other machine started from a text that this clone lacks.
        Unknown = "unknown",
    }
}

impl Reason {
    pub fn words(self) -> &'static str {
        match self {
            Self::Lines => "both changed the same lines",
            Self::Added => "both created it",
            Self::Deleted => "one deleted it and the other changed it",
            Self::Binary => "both changed this binary file",
            Self::Moved => "they disagree on its name, folder or type",
            Self::Unknown => "both changed it, from versions that this clone cannot compare",
        }
    }
}

pub(super) struct Clash {
    pub file: String,
    pub reason: Reason,
    /// Empty if it is about the whole file.
    pub spots: Vec<Spot>,
}

/// Where two hunks meet.
pub(super) struct Spot {
    /// The lines of the common text that either changed.
    pub base: Range<usize>,
    /// What this side has there, then the other.
    pub sides: [Excerpt; 2],
}

pub(super) struct Excerpt {
    pub lines: Range<usize>,
    pub text: String,
}

impl Excerpt {
    pub fn of(hunk: &Hunk, lines: &[&[u8]]) -> Self {
        let bytes = lines.get(hunk.new.clone()).unwrap_or_default().concat();
        Self { lines: hunk.new.clone(), text: String::from_utf8_lossy(&bytes).into_owned() }
    }
}

/// The first and last line as people count them. An empty stretch is the line that follows it.
pub(super) fn numbered(range: &Range<usize>) -> [usize; 2] {
    let first = range.start.saturating_add(1);
    [first, range.end.max(first)]
}

pub(super) fn spanning(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.start.min(other.start)..one.end.max(other.end)
}

/// Two texts, each compared with the one that both were made from.
pub(super) struct Comparison<'a> {
    base: Vec<&'a [u8]>,
    lines: [Vec<&'a [u8]>; 2],
    hunks: [Vec<Hunk>; 2],
}

impl<'a> Comparison<'a> {
    pub fn new(base: &'a [u8], ours: &'a [u8], theirs: &'a [u8]) -> Self {
        let base = hunk::lines(base);
        let lines = [hunk::lines(ours), hunk::lines(theirs)];
        let hunks = lines.each_ref().map(|lines| hunk::between(&base, lines));
        Self { base, lines, hunks }
    }

    fn pairs(&self) -> impl Iterator<Item = (&Hunk, &Hunk)> {
        let [ours, theirs] = &self.hunks;
        ours.iter().flat_map(move |our| theirs.iter().map(move |their| (our, their)))
    }

    /// Whether git need not be asked. Its comparison may place a hunk elsewhere than ours among
    /// lines that repeat, but does not move one across a line that occurs only once.
    pub fn is_far_apart(&self) -> bool {
        let is_unique = |line: &&[u8]| self.base.iter().filter(|other| *other == line).count() == 1;
        self.pairs().all(|(our, their)| {
            let gap = self.base.get(hunk::gap(&our.old, &their.old)).unwrap_or_default();
            gap.len() >= 3 && gap.iter().take(20).any(is_unique)
        })
    }

    /// Where they meet, given that git finds a conflict: if no hunks of ours touch, the nearest.
    fn spots(&self) -> Vec<Spot> {
        let spot = |(our, their): (&Hunk, &Hunk)| Spot {
            base: spanning(&our.old, &their.old),
            sides: [Excerpt::of(our, &self.lines[0]), Excerpt::of(their, &self.lines[1])],
        };
        let differ = |our: &Hunk, their: &Hunk| {
            our.old != their.old
                || self.lines[0].get(our.new.clone()) != self.lines[1].get(their.new.clone())
        };
        let distance = |(our, their): &(&Hunk, &Hunk)| hunk::gap(&our.old, &their.old).len();
        let candidates = || self.pairs().filter(|(our, their)| differ(our, their));
        let least = candidates().map(|pair| distance(&pair)).min();
        candidates().filter(|pair| Some(distance(pair)) == least).take(SPOTS).map(spot).collect()
    }
}

impl Clash {
    /// Describes a conflict that git has found. A version is `None` where the file does not exist.
    pub fn new(file: &str, [base, ours, theirs]: [Option<&[u8]>; 3]) -> Self {
        let whole = |reason| Self { file: file.to_owned(), reason, spots: Vec::new() };
        match (base, ours, theirs) {
            (_, Some(ours), Some(theirs)) if ours != theirs => {
                let reason = if base.is_some() { Reason::Lines } else { Reason::Added };
                let base = base.unwrap_or_default();
                if [base, ours, theirs].into_iter().any(hunk::is_binary) {
                    return whole(Reason::Binary);
                }
                Self { spots: Comparison::new(base, ours, theirs).spots(), ..whole(reason) }
            }
            (Some(_), Some(_), None) | (Some(_), None, Some(_)) => whole(Reason::Deleted),
            _ => whole(Reason::Moved),
        }
    }
}

/// What conflicts when git merges two commits.
pub(super) fn between(repository: &Repository, ours: &str, theirs: &str) -> Result<Vec<Clash>> {
    let mut files = repository.conflicts(ours, theirs)?;
    files.retain(|file, _| !is_in_tree(file));
    let ids = files.values().flatten().map(|id| id.clone().unwrap_or_default());
    let blobs = repository.blobs(&ids.collect::<Vec<_>>())?;
    let (stages, _) = blobs.as_chunks::<3>();
    let describe = |(file, stages): (&String, &[Option<Blob>; 3])| {
        Clash::new(file, stages.each_ref().map(|blob| Some(blob.as_ref()?.bytes.as_slice())))
    };
    Ok(files.keys().zip(stages).map(describe).collect())
}
