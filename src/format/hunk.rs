//! Which lines of a file were changed, and whether two changes meet.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffTag};

/// After this long the difference is made coarser, never wrong.
const PATIENCE: Duration = Duration::from_millis(200);

/// One stretch of changed lines, counted from 0. An insertion has an empty `old`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Git's test: a zero among the first 8,000 bytes.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().take(8000).any(|byte| *byte == 0)
}

/// The lines, each with its line end.
pub(crate) fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

pub(crate) fn between(old: &[&[u8]], new: &[&[u8]]) -> Vec<Hunk> {
    let deadline = Some(Instant::now() + PATIENCE);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline);
    let changes = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    changes.map(|step| Hunk { old: step.old_range(), new: step.new_range() }).collect()
}

/// The lines between two stretches. It is empty if they overlap or only touch: git merges two
/// changes only if at least one line that neither changed lies between them.
pub(crate) fn gap(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.end.min(other.end)..one.start.max(other.start)
}

pub(crate) fn touch(one: &Range<usize>, other: &Range<usize>) -> bool {
    gap(one, other).is_empty()
}

/// Where the old lines `range` are after `hunks`, or `None` if one of those touches them.
pub(crate) fn moved(range: &Range<usize>, hunks: &[Hunk]) -> Option<Range<usize>> {
    if hunks.iter().any(|hunk| touch(&hunk.old, range)) {
        return None;
    }
    let Some(before) = hunks.iter().rfind(|hunk| hunk.old.end < range.start) else {
        return Some(range.clone());
    };
    let start = before.new.end.saturating_add(range.start - before.old.end);
    Some(start..start.saturating_add(range.len()))
}
