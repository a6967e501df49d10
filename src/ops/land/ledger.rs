//! What git says has landed. Tasks only record it, and are corrected from here.
//!
//! Each landing is one merge commit with a trailer `Collab-Landed: TASK COMMIT`, and each revert
//! one commit with `Collab-Reverted: TASK`. Moving the team branch to such a commit is the one step
//! that lands or reverts, so a crash leaves it either done or not begun.

use std::collections::HashSet;

use crate::{
    git::{Merged, Repository},
    model::{Handoff, Result, TaskId},
};

const LANDED: &str = "Collab-Landed: ";
const REVERTED: &str = "Collab-Reverted: ";

pub(super) fn landed_trailer(task: &TaskId, work: &str) -> String {
    format!("{LANDED}{task} {work}\n")
}

pub(super) fn reverted_trailer(task: &TaskId) -> String {
    format!("{REVERTED}{task}\n")
}

/// A landing or a revert of one task.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    /// The commit that made it.
    pub commit: String,
    pub task: TaskId,
    /// The commit that was landed; `None` for a revert.
    pub work: Option<String>,
}

/// The landings and reverts that `tip` has and `since` lacks, the oldest first.
pub(crate) fn events(repository: &Repository, tip: &str, since: &str) -> Result<Vec<Event>> {
    let log = ["log", "-z", "--reverse", "--topo-order", "--no-show-signature", "--format=%H%n%B"];
    let entries = repository.git(&log).args([tip, "--not", since, "--"]).entries()?;
    let mut events = Vec::new();
    for entry in &entries {
        let Some((commit, message)) = entry.split_once('\n') else { continue };
        for line in message.lines() {
            let landed = line.strip_prefix(LANDED).and_then(|rest| rest.rsplit_once(' '));
            let (task, work) = match (landed, line.strip_prefix(REVERTED)) {
                (Some((task, work)), _) => (task, Some(work.to_owned())),
                (None, Some(task)) => (task, None),
                (None, None) => continue,
            };
            events.push(Event { commit: commit.to_owned(), task: TaskId::written(task), work });
        }
    }
    Ok(events)
}

/// Whether a branch holds a handoff's work.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Place {
    Absent,
    /// It has since this commit.
    Present(String),
    /// This commit took the task's work out, and the handoff does not know of it.
    Reverted(String),
}

/// Looks for `work`, the commit of `handoff`, in the branch at `tip`: landed, merged by hand,
/// rebased or squashed.
pub(super) fn locate(
    repository: &Repository,
    tip: &str,
    handoff: &Handoff,
    work: &str,
) -> Result<Place> {
    // Only what the work does not itself descend from can have landed it or taken it out.
    let events = events(repository, tip, work)?;
    match events.into_iter().rfind(|event| event.task == handoff.task) {
        Some(Event { commit, work: None, .. }) => return Ok(Place::Reverted(commit)),
        Some(event) if event.work.as_deref() == Some(work) => {
            return Ok(Place::Present(event.commit));
        }
        _ => {}
    }
    if repository.is_ancestor(work, tip)? {
        return Ok(Place::Present(first_holding(repository, tip, work)?));
    }
    if repository.merge_base(tip, work)?.is_none() {
        return Ok(Place::Absent);
    }
    let is_squashed = match repository.merge_commits(tip, work)? {
        Merged::Clean(tree) => tree == repository.tree_of(tip)?,
        // Later changes to the same lines hide a rebase from the merge, but not from the patches.
        Merged::Conflicts(_) => {
            let twins = repository.git(&["cherry", tip, work]).lines()?;
            !twins.is_empty() && twins.iter().all(|line| line.starts_with('-'))
        }
    };
    Ok(if is_squashed { Place::Present(tip.to_owned()) } else { Place::Absent })
}

/// The oldest commit on the branch's own line that holds `work`.
fn first_holding(repository: &Repository, tip: &str, work: &str) -> Result<String> {
    let after = format!("{work}..{tip}");
    let descendants = repository.git(&["rev-list", "--ancestry-path", &after]).lines()?;
    let descendants: HashSet<_> = descendants.iter().map(String::as_str).chain([work]).collect();
    let line = repository.git(&["rev-list", "--first-parent", "--parents", &after]).lines()?;
    // Each row is a commit and then its parents, of which the first is on the line too.
    let on_line = line.iter().flat_map(|row| row.split(' ').take(2).collect::<Vec<_>>());
    let first = on_line.rev().find(|commit| descendants.contains(commit));
    Ok(first.unwrap_or(work).to_owned())
}
