//! Which lines an agent has changed, as other machines hear of it.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{amend, record, say, silence};
use crate::{
    model::AgentId,
    ops::{Context, repository, roster},
};

const FILES: usize = 50;
const HUNKS: usize = 20;
const PATH_BYTES: usize = 300;
const EXCERPT_BYTES: usize = 200;
/// How much text of its changes one agent passes on in all.
const TEXT_BYTES: usize = 4000;
/// After this silence, nobody is warned of an agent's changes.
const FORGOTTEN: TimeDelta = TimeDelta::days(1);

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ChangedFile {
    /// From the top of the repository.
    pub path: String,
    /// The joined repository that it is in; `None` for the one that holds the tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// Git's id of the text that the agent started from; `None` for a new file.
    pub base: Option<String>,
    /// Of the text now; `None` if it was deleted.
    pub hash: Option<u32>,
    /// Empty for a binary or deleted file.
    pub hunks: Vec<ChangedLines>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ChangedLines {
    /// The first line, counted from 0, and the one after the last.
    pub old: [usize; 2],
    pub new: [usize; 2],
    /// Of the new lines.
    pub hash: u32,
    /// The start of the new lines.
    pub text: String,
}

/// Cuts `files` down to what a record may hold. Hunks past the limit become one that spans them.
pub(super) fn bound(files: &mut Vec<ChangedFile>) {
    files.retain(|file| {
        file.path.len() + file.repository.as_ref().map_or(0, String::len) <= PATH_BYTES
            && file.base.as_ref().is_none_or(|id| id.len() <= 64)
    });
    files.truncate(FILES);
    let mut room = TEXT_BYTES;
    for file in files {
        let last = file.hunks.last().cloned().unwrap_or_default();
        file.hunks.truncate(HUNKS);
        if let Some(spanning) = file.hunks.last_mut() {
            spanning.old[1] = last.old[1];
            spanning.new[1] = last.new[1];
        }
        for hunk in &mut file.hunks {
            hunk.text.truncate(hunk.text.floor_char_boundary(EXCERPT_BYTES.min(room)));
            room -= hunk.text.len();
        }
    }
}

/// Changes what other machines are told of the files that `agent` has changed here.
pub(crate) fn publish_changes(
    context: &Context,
    agent: &AgentId,
    change: impl FnOnce(&mut Vec<ChangedFile>),
) {
    let old = record::read(context, agent);
    let before = old.as_ref().map(|old| old.said.changes.clone()).unwrap_or_default();
    let here = repository::here(context);
    let (mut changes, of_other_repositories): (Vec<_>, Vec<_>) =
        before.iter().cloned().partition(|file| file.repository.as_deref() == here);
    change(&mut changes);
    for file in &mut changes {
        file.repository = here.map(str::to_owned);
    }
    changes.extend(of_other_repositories);
    bound(&mut changes);
    if changes == before {
        return;
    }
    if old.is_some() {
        amend(context, agent, |said| Some(record::Statement { changes, ..said.clone() }));
    } else {
        // Its changes are the first sign of it.
        let _ = say(context, agent, |said| said.changes = changes);
    }
}

/// Each file of the caller's repository that an agent on another machine has changed.
pub(crate) fn changes_elsewhere(context: &Context) -> Vec<(AgentId, ChangedFile)> {
    let mut found = Vec::new();
    for badge in roster::active(context).unwrap_or_default() {
        if let Some(record) = record::read(context, &badge.agent_id)
            && !record.local
            && silence(context, &record) < FORGOTTEN
        {
            found
                .extend(record.said.changes.into_iter().map(|file| (badge.agent_id.clone(), file)));
        }
    }
    found.retain(|(_, file)| file.repository.as_deref() == repository::here(context));
    found
}
