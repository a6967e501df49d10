//! When a changed file is believed. Damage, or the gap in an editor's save, must not be spread.
//!
//! The store tells whether a file is still being written. What is left for this module is a file
//! whose writer stopped half way, and one that is gone.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use super::Digest;
use crate::{format::document::Document, model::is_markdown, store::has_lost_its_end};

/// A file written in place is read once it has been left alone this long.
const QUIET: Duration = Duration::from_millis(50);
/// A file that is never left alone is read this often.
const BUSY: Duration = Duration::from_secs(1);
/// Editors remove a file for a moment while they save it.
const ABSENCE: Duration = Duration::from_secs(1);
/// Deletes wait for further deletes, to be judged together, for at most this long.
const LONGEST_ABSENCE: Duration = Duration::from_secs(60);
/// A file that looks unfinished is believed once it has stayed so for this long.
pub(super) const DOUBT: Duration = Duration::from_secs(3);

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Sound,
    /// It may be a save that is not yet complete.
    Doubtful,
    /// It is not sent until it changes again, for this reason.
    Damaged(String),
}

/// Judges `text`, which has replaced `before`.
pub(super) fn judge(path: &str, text: &[u8], before: Option<&[u8]>) -> Verdict {
    let fault = |text| if is_markdown(path) { Document::parse(text).err() } else { None };
    let Some(before) = before else {
        let is_whole = !text.is_empty() && fault(text).is_none();
        return if is_whole { Verdict::Sound } else { Verdict::Doubtful };
    };
    // A file that was broken already is not made worse by sending it.
    if fault(before).is_none()
        && let Some(fault) = fault(text)
    {
        return Verdict::Damaged(format!("line {}: {}", fault.line, fault.cause));
    }
    let lost = before.strip_prefix(text).unwrap_or_default();
    let is_mid_line = !text.ends_with(b"\n") && !matches!(lost, [] | [b'\r' | b'\n', ..]);
    if is_mid_line && before.starts_with(b"---") {
        return Verdict::Damaged("it was cut short".to_owned());
    }
    if has_lost_its_end(text, before) { Verdict::Doubtful } else { Verdict::Sound }
}

struct PendingFile {
    since: Instant,
    due: Instant,
    is_finished: bool,
    /// What it held when it was doubted (`None` if it was absent), and until when.
    doubt: Option<(Option<Digest>, Instant)>,
}

/// The files that are to be looked at, and when.
#[derive(Default)]
pub(super) struct Pending {
    files: HashMap<String, PendingFile>,
    last_vanished: Option<Instant>,
}

impl Pending {
    /// `is_finished` says that the file came whole, by a rename, or has long been left alone.
    pub fn touch(&mut self, path: String, is_finished: bool, now: Instant) {
        let fresh = PendingFile { since: now, due: now, is_finished, doubt: None };
        let pending = self.files.entry(path).or_insert(fresh);
        if pending.doubt.is_some() {
            pending.since = now;
        }
        pending.is_finished = is_finished;
        pending.due = if is_finished { now } else { (now + QUIET).min(pending.since + BUSY) };
    }

    /// Looks again soon at a file that is being written. Says whether that has gone on for long.
    pub fn wait_for_writer(&mut self, path: &str, now: Instant) -> bool {
        let Some(file) = self.files.get_mut(path) else { return false };
        let is_long = now.duration_since(file.since) > DOUBT;
        file.is_finished = false;
        file.due = now + if is_long { BUSY } else { QUIET };
        is_long
    }

    pub fn contains(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.files.values().map(|pending| pending.due).min()
    }

    pub fn due(&self, now: Instant, limit: usize) -> Vec<String> {
        let due = self.files.iter().filter(|(_, pending)| pending.due <= now);
        due.map(|(path, _)| path.clone()).take(limit).collect()
    }

    pub fn clear(&mut self, path: &str) {
        self.files.remove(path);
        if self.files.is_empty() {
            // The first look at a tree holds every file.
            self.files.shrink_to_fit();
        }
    }

    pub fn is_finished(&self, path: &str) -> bool {
        self.files.get(path).is_some_and(|pending| pending.is_finished)
    }

    /// Says whether the file has held `digest`, or been absent, for long enough. If not, it comes due again.
    pub fn has_lasted(&mut self, path: &str, digest: Option<Digest>, now: Instant) -> bool {
        let Some(pending) = self.files.get_mut(path) else { return true };
        let until = match pending.doubt {
            Some((doubted, until)) if doubted == digest => until,
            _ if digest.is_some() => now + DOUBT,
            _ => *self.last_vanished.insert(now) + ABSENCE,
        };
        pending.doubt = Some((digest, until));
        pending.due = match self.last_vanished {
            // While more files keep vanishing, the tree may be being emptied.
            Some(last) if digest.is_none() => {
                (last + ABSENCE).clamp(until, until + LONGEST_ABSENCE)
            }
            _ => until,
        };
        pending.due <= now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TASK: &[u8] = b"---\nid: T-1\nstatus: IN_PROGRESS\n---\n\n# T-1: Parse\n\nLast line.\n";

    #[test]
    fn no_beginning_of_a_document_passes_for_a_sound_save() {
        for len in 0..TASK.len() - 1 {
            assert_ne!(judge("tasks/a.md", &TASK[..len], Some(TASK)), Verdict::Sound, "{len}");
        }
    }

    #[test]
    fn an_edit_that_shortens_a_document_is_sound() {
        let edited = String::from_utf8_lossy(TASK).replace("IN_PROGRESS", "REVIEW");
        assert_eq!(judge("tasks/a.md", edited.as_bytes(), Some(TASK)), Verdict::Sound);
    }

    #[test]
    fn a_delete_waits_while_other_files_keep_vanishing() {
        let mut pending = Pending::default();
        let start = Instant::now();
        let at = |ms| start + Duration::from_millis(ms);
        pending.touch("a".into(), false, at(0));
        pending.touch("b".into(), false, at(0));
        assert!(!pending.has_lasted("a", None, at(50)));
        assert!(!pending.has_lasted("b", None, at(900)));
        assert!(!pending.has_lasted("a", None, at(1100)));
        assert!(pending.has_lasted("a", None, at(1900)));
    }
}
