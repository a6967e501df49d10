//! What git has left undone in a tracked tree.

use super::{Findings, Problem, git_merge};
use crate::ops::Context;

/// What is said of a file with conflict markers, by which `fix` knows it again.
pub(super) const MARKERS: &str =
    "has git's conflict markers; once `collab doctor --fix` has merged them, `git add` it";

/// Notes the file if it has conflict markers, and says whether it has.
pub(super) fn check_markers(
    context: &Context,
    path: &str,
    bytes: &[u8],
    findings: &mut Findings,
) -> bool {
    let has_markers = git_merge::marked_sides(&context.store().git(), path, bytes).is_some();
    if has_markers {
        findings.add_fixable(Problem::Broken, path, MARKERS.to_owned());
    }
    has_markers
}

/// Nothing is amiss in the tree without the driver, so this is a warning and no finding.
pub(super) fn check_driver(context: &Context) {
    match git_merge::lacks_driver(context) {
        Ok(None) => {}
        Ok(Some(_)) => context.warn(
            "git merges the tracked tree by line, so branches will collide at `rev`; \
             `collab doctor --fix` gives this clone collab's merge",
        ),
        Err(error) => context.warn(error.message),
    }
}
