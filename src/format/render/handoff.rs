//! A handoff as text.

use super::{facts, listed, or_dash};
use crate::{
    format::inbox::text_of,
    model::{Handoff, WithBody},
};

/// Enough of a commit's id to find it by.
pub(crate) fn abbreviated(commit: &str) -> String {
    commit.chars().take(12).collect()
}

/// A handoff with its commit, files and notes. `missing` says that the commit is not in this clone.
pub(crate) fn long(handoff: &WithBody<Handoff>, missing: Option<&str>) -> String {
    let Handoff { id, task, from, to, title, files, .. } = &handoff.item;
    let more = match handoff.files_total.saturating_sub(files.len() as u64) {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    let facts = facts(&[
        ("commit", handoff.commit.clone()),
        ("branch", handoff.branch.clone()),
        ("base", handoff.base.as_deref().map(abbreviated)),
        ("files", listed(files).map(|files| files + &more)),
        ("uncommitted", listed(&handoff.uncommitted)),
        ("dropped criteria", listed(&handoff.dropped_criteria)),
        ("check", handoff.check.map(|result| result.to_string())),
        ("missing", missing.map(str::to_owned)),
    ]);
    let from = or_dash(from.as_ref());
    format!("{id} of {task} from {from} to {to}: {title}\n{facts}\n{}", text_of(&handoff.body))
}
