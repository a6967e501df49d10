//! Telling a direct edit of the current text from the save of a stale copy.

use std::{collections::HashSet, sync::OnceLock};

use super::{
    Store, digest, git,
    history::{Event, HistoryFile, Record, stamp_of},
};
use crate::{
    format::{
        document::{Document, decode},
        merge,
        outline::line_count,
    },
    model::{Warning, path_argument},
};

/// What to make of a text that differs from the last one known.
pub(super) enum Verdict {
    /// It is the file's content now.
    Stands,
    /// It is an edit of `base`, made without knowing of `current`.
    Stale { base: Vec<u8>, current: Vec<u8> },
}

/// The files that equal git's index copy, asked for once and only if needed.
#[derive(Default)]
pub(super) struct CheckedOut(OnceLock<HashSet<String>>);

impl CheckedOut {
    fn has(&self, store: &Store, path: &str) -> bool {
        self.0.get_or_init(|| git::unmodified(store.root())).contains(path)
    }
}

impl Store {
    pub(super) fn judge(
        &self,
        history: &HistoryFile,
        path: &str,
        bytes: &[u8],
        document: &Document,
        git: &CheckedOut,
    ) -> Verdict {
        let last = history.of(path).rfind(|r| r.event.is_accepted() || r.event == Event::Deleted);
        let Some(head) = last.filter(|last| last.event.is_accepted()) else {
            return Verdict::Stands;
        };
        let stamp = stamp_of(document.text("rev"));
        let is_base =
            |r: &&Record| r.stamp == stamp && (r.event.is_accepted() || r.event == Event::Stale);
        let mut bases: Vec<_> = history.of(path).filter(is_base).collect();
        let same_stamp = stamp == head.stamp;
        if same_stamp {
            // Direct edits leave `rev` alone, and so does sync when it brings one from elsewhere.
            // Only such a write can have overtaken this copy. Going back exactly is deliberate.
            let write = bases.iter().rposition(|record| record.event == Event::Written);
            let undone = bases.iter().any(|record| record.digest == digest(bytes));
            bases.truncate(if undone { 0 } else { write.unwrap_or(0) });
            if bases.is_empty() {
                return Verdict::Stands;
            }
        }
        let Some(current) = history.text(head).filter(|text| Document::parse(text).is_ok()) else {
            return Verdict::Stands;
        };
        let (Ok(incoming), Ok(current_text)) = (decode(bytes), decode(&current)) else {
            return Verdict::Stands;
        };

        // Of equally close texts the oldest is safest: it turns doubt into additions, not removals.
        let measure = |record: &&Record| {
            let base = history.text(record)?;
            let text = decode(&base).ok()?;
            let kin =
                !stamp.is_empty() || merge::dropped(&text, &incoming) * 2 <= line_count(&text);
            kin.then(|| (merge::distance(&text, &incoming), base))
        };
        let closest = bases.iter().filter_map(measure).min_by_key(|(distance, _)| *distance);
        // Someone who rewrites a whole file may leave `rev` out.
        let edits_current = |distance| {
            (same_stamp || stamp.is_empty())
                && merge::distance(&current_text, &incoming) <= distance
        };
        match closest {
            Some((distance, _)) if edits_current(distance) => Verdict::Stands,
            Some((_, base)) if !git.has(self, path) => Verdict::Stale { base, current },
            Some(_) => Verdict::Stands,
            None => {
                let dropped = if same_stamp { 0 } else { merge::dropped(&current_text, &incoming) };
                if dropped > 0 && !git.has(self, path) {
                    let message = format!(
                        "was replaced by a text that is no edit of a kept revision, which dropped \
                         {dropped} line(s); `collab log {}` has them",
                        path_argument(path)
                    );
                    self.warn(Warning::about(path, message));
                }
                Verdict::Stands
            }
        }
    }
}
