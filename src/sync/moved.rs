//! Files of a tracked tree that git has moved away from what the team has.
//!
//! Looking at an old branch, or stashing, must not roll back or delete work on other devices. So
//! such a file is held: it is not sent, and is left as git made it. It rejoins the team's text when
//! git brings that back, or when it is next changed here or on another device. An edit made here
//! meanwhile is applied to the team's text, as a merge from the text that git had put there.

use crate::{
    format::merge::{Merged, merge},
    store::{
        Store,
        git::GitView,
        history::{Event, HistoryFile, Record},
    },
};

/// What `node status` says of such a file.
pub(super) const HELD: &str = "git moved it away from the team's text, which other devices keep; \
                               it rejoins that at its next change, or with `collab node pull`";

/// What it says of a file at which a merge, rebase or `stash pop` has stopped.
pub(super) const UNMERGED: &str =
    "git is in the middle of merging it; resolve that, and `git add` it";

/// What it says of a file that `git clean` may have taken.
const CLEANED: &str = "it was never committed and is gone, as after `git clean`, so other devices \
                       keep it; `collab node pull` brings it back, or delete it there too";

/// How a file that git moved differs from the team's text.
pub(super) struct Departure {
    /// The text from git, if the team has had it. What it lacks is then only newer work.
    base: Option<Vec<u8>>,
    /// Whether the file has changed again since git moved it.
    pub is_edited: bool,
}

impl Departure {
    /// `None` if `found` is simply an edit of `team`, the text that was last synced.
    pub fn of(store: &Store, git: &GitView, path: &str, found: &[u8], team: &[u8]) -> Option<Self> {
        if !git.may_track() {
            return None;
        }
        let history = store.history_of(path);
        let mut since_synced = history.of(path).rev().take_while(|record| !record.holds(team));
        let start = since_synced.find(|record| record.is_from_git())?;
        let text = history.text(start)?;
        let base = was_ours(&history, start, &text).then_some(text);
        // A pull or a merge has carried the team's text forward, and that is news for the others.
        if base.is_none() && !git.is_unmerged(path) && git.head_descends_from(path, team) {
            return None;
        }
        Some(Self { base, is_edited: !start.holds(found) })
    }

    /// The team's text, with whatever `found` adds to it.
    pub fn rejoin(&self, found: &[u8], team: &[u8]) -> Merged {
        merge(self.base.as_deref(), team, found)
    }
}

/// Whether `text` was in the file before `start`, other than by git's doing.
fn was_ours(history: &HistoryFile, start: &Record, text: &[u8]) -> bool {
    history
        .before(start)
        .any(|record| record.event.is_accepted() && !record.is_from_git() && record.matches(text))
}

/// Why a file that is gone is not deleted on other devices, if git may have taken it away without
/// anyone having meant that.
pub(super) fn why_gone(
    store: &Store,
    git: &GitView,
    path: &str,
    team: &[u8],
) -> Option<&'static str> {
    if !git.may_track() {
        return None;
    }
    let history = store.history_of(path);
    let is_by_command = |last: &Record| last.event == Event::Deleted && !last.by.is_empty();
    if history.records.last().is_some_and(is_by_command) {
        return None;
    }
    if git.has_put_away(path, team) {
        // A deletion that is staged or committed on top of the team's text is meant.
        return (!git.head_descends_from(path, team)).then_some(HELD);
    }
    let last_seen = history.last_accepted(path)?.at;
    git.may_have_cleaned(path, last_seen).then_some(CLEANED)
}
