//! Telling a direct edit of the current text from the save of a stale copy.
//!
//! A save is merged as stale only on evidence: it carries a `rev`, or a field, that a command has
//! since replaced. It stands if it undoes nothing that its author may not have seen. Otherwise it
//! is either a stale copy or a deliberate reversal, and nothing in it tells which. Then it stands
//! too, since reversing a deliberate edit would be wrong, and a conflict record keeps the other text.

use std::cell::OnceCell;

use chrono::{DateTime, Utc};

use super::{
    Store,
    announced::Basis,
    evidence::{Lines, Step},
    git::{GitView, Moved},
    history::{Event, HistoryFile, MERGE, Record, stamp_of},
};
use crate::{
    format::{
        document::{Document, decode},
        merge::{self, Merged},
        outline::line_count,
    },
    model::{Warning, is_markdown, path_argument},
};

/// What to make of a text that differs from the last one known.
pub(super) enum Verdict {
    /// It is the file's content now.
    Stands,
    /// Git put it there. It is the file's content, and the start of a new line of edits.
    FromGit,
    /// It is an edit of a text that git put there, and that nobody saw until now.
    AfterGit { start: Vec<u8>, doubt: Option<Merged> },
    /// Git put this other text there before it, and nobody saw that. It is to be judged against that.
    OverGit(Vec<u8>),
    /// It was made without knowing of the current text, and this is the merge of the two.
    Stale { merged: Merged, adds_nothing: bool },
    /// It undoes what its author may not have seen. The other side is the text that still has that.
    Doubtful(Merged),
}

/// One kept text, which is loaded only if it has to be compared.
struct Kept<'a> {
    history: &'a HistoryFile,
    record: &'a Record,
    lines: OnceCell<Lines>,
}

impl<'a> Kept<'a> {
    fn new(history: &'a HistoryFile, record: &'a Record) -> Self {
        Self { history, record, lines: OnceCell::new() }
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| {
            let text = self.history.text(self.record).unwrap_or_default();
            Document::parse(&text).map(|document| Lines::of(&document)).unwrap_or_default()
        })
    }
}

/// A save, beside the texts that it may have been made from.
struct Case<'a> {
    history: &'a HistoryFile,
    path: &'a str,
    save: &'a [u8],
    saved_at: DateTime<Utc>,
    lines: Lines,
    stamp: String,
    /// What a hook says that it was made from.
    basis: Option<Basis>,
    /// The file's texts since it was last made or moved by git, oldest first. The last is `current`.
    texts: Vec<Kept<'a>>,
    current: Vec<u8>,
}

impl Store {
    pub(super) fn judge(
        &self,
        history: &HistoryFile,
        path: &str,
        save: &[u8],
        document: Option<&Document>,
        git: &GitView,
    ) -> Verdict {
        let current = history.last_accepted(path).and_then(|record| history.text(record));
        match git.moved(history, path, save) {
            Moved::No => {}
            Moved::ToThis => return Verdict::FromGit,
            Moved::Past(text) => return Verdict::OverGit(text),
            Moved::To(start) => {
                // After `git reset --hard` and an edit, the text before is gone on purpose. After
                // `git stash pop` and a stale save it is not, and the two look the same.
                let only_here = current.filter(|text| !git.has_committed(path, text));
                let doubt = only_here.map(|text| merge::whole_file(save, &text));
                return Verdict::AfterGit { start, doubt };
            }
        }
        let (Some(document), Some(current)) = (document, current) else { return Verdict::Stands };
        let texts: Vec<_> = history.line(path).map(|record| Kept::new(history, record)).collect();
        if texts.is_empty() || !is_markdown(path) || Document::parse(&current).is_err() {
            return Verdict::Stands;
        }
        let basis = self.announced_basis(path, &current);
        if matches!(basis, Some(Basis::Patch)) {
            return Verdict::Stands;
        }
        let case = Case {
            history,
            path,
            save,
            saved_at: self.stat(path).unwrap_or_default().modified().into(),
            lines: Lines::of(document),
            stamp: stamp_of(document),
            basis,
            texts,
            current,
        };
        let verdict = case.verdict();
        if matches!(verdict, Verdict::Stands) {
            self.warn_if_replaced(&case);
        }
        verdict
    }

    fn warn_if_replaced(&self, case: &Case) {
        let has_base = case.texts.iter().any(|text| text.record.stamp == case.stamp);
        if has_base || case.history.has_held(case.path, case.save) {
            return;
        }
        let (Ok(current), Ok(save)) = (decode(&case.current), decode(case.save)) else { return };
        let dropped = merge::dropped(&current, &save);
        if dropped > 0 {
            let message = format!(
                "was replaced by a text that is no edit of a kept revision, which dropped \
                 {dropped} line(s); `collab log {}` has them",
                path_argument(case.path)
            );
            self.warn(Warning::about(case.path, message));
        }
    }
}

impl Case<'_> {
    fn verdict(&self) -> Verdict {
        if self.was_last_write_cut_short() {
            return self.stale(self.save);
        }
        let has_stamp = |text: &Kept| !self.stamp.is_empty() && text.record.stamp == self.stamp;
        let oldest = self.texts.iter().position(has_stamp);
        let newest = self.texts.iter().rposition(has_stamp);
        let (Some(oldest), Some(newest)) = (oldest, newest) else { return self.without_stamp() };
        let (until_stamp, since) = self.texts.split_at(newest + 1);
        if since.iter().any(|text| self.is_by_collab(text.record)) {
            return self.overtaken(self.since_last_seen(until_stamp.split_at(oldest).1));
        }
        // Direct edits leave `rev` alone, and so does sync when it brings one from another device.
        let possible = self.since_last_seen(self.texts.split_at(oldest).1);
        if self.undoes_a_step(possible) { self.doubtful(possible) } else { Verdict::Stands }
    }

    /// Whether the file was written after the last text went into history.
    fn is_new_save(&self) -> bool {
        self.texts.last().is_some_and(|last| last.record.precedes(self.saved_at))
    }

    /// A write goes into history first. If its process dies then, the file still has the text and
    /// the time from before. `rev` cannot tell, since a peer's direct edit arrives with the same one.
    fn was_last_write_cut_short(&self) -> bool {
        let [.., before, last] = self.texts.as_slice() else { return false };
        last.record.event == Event::Written && !self.is_new_save() && before.record.holds(self.save)
    }

    /// Whether `collab` wrote this text, or the text that it is an edit of.
    fn is_by_collab(&self, record: &Record) -> bool {
        let is_its_write = |other: &Record| {
            other.event == Event::Written && !record.stamp.is_empty() && other.stamp == record.stamp
        };
        record.event == Event::Written || self.history.of(self.path).any(is_its_write)
    }

    /// The end of `texts`, from the newest that the save's author is known to have seen.
    fn since_last_seen<'t, 'k>(&self, texts: &'t [Kept<'k>]) -> &'t [Kept<'k>] {
        let was_seen = |pair: &[Kept]| match pair {
            // A merge adds the lines of a stale copy, whose author has them without having seen it.
            [before, after] if after.record.by != MERGE => {
                Step::new(before.lines(), after.lines(), &self.lines).was_seen()
            }
            _ => false,
        };
        let quoted = texts.windows(2).rposition(was_seen).map(|before| before + 1);
        let read = texts.iter().rposition(|text| self.was_read(text));
        texts.split_at(quoted.max(read).unwrap_or(0)).1
    }

    /// Whether a hook saw the save's author read or save this text.
    fn was_read(&self, text: &Kept) -> bool {
        matches!(self.basis, Some(Basis::LastRead(Some(digest))) if digest == text.record.digest)
    }

    /// Whether the save undoes a change from one of `texts` to the next. The last is the current one.
    fn undoes_a_step(&self, texts: &[Kept]) -> bool {
        let Some(current) = texts.last() else { return false };
        texts.iter().zip(texts.iter().skip(1)).any(|(before, after)| {
            let step = Step::new(before.lines(), after.lines(), &self.lines);
            // With no word from a hook, a direct edit on this machine may be this author's own.
            let is_anothers = after.record.event == Event::Written || self.basis.is_some();
            if is_anothers {
                step.is_undone(current.lines())
            } else {
                step.is_overwritten(current.lines()) || step.is_passed_over(current.lines())
            }
        })
    }

    /// The save has the `rev` of the `possible` bases, and a later write has replaced that.
    fn overtaken(&self, possible: &[Kept]) -> Verdict {
        let Some((record, base)) = self.closest(possible) else { return Verdict::Stands };
        // Exactly an earlier text is an editor's undo, or an old copy saved untouched. But if the
        // file is older than the last write, that write was cut short, or a backup was copied in.
        let is_earlier_text = record.event.is_accepted() && base == self.save;
        if is_earlier_text && self.is_new_save() {
            return Verdict::Doubtful(merge::whole_file(self.save, &self.current));
        }
        self.stale(&base)
    }

    /// The save has no `rev`, as when its author rewrote the whole file, or one that is not known.
    fn without_stamp(&self) -> Verdict {
        let possible = self.since_last_seen(&self.texts);
        if self.undoes_a_step(possible) {
            return match self.closest(possible) {
                Some((record, base)) if self.is_copy_of(record, &base) => self.stale(&base),
                _ => self.doubtful(possible),
            };
        }
        if possible.len() == self.texts.len() && self.undoes_the_start() {
            return Verdict::Doubtful(merge::whole_file(self.save, &self.current));
        }
        Verdict::Stands
    }

    /// Whether a save with no `rev` shows that it was made from `base`, before a command wrote.
    fn is_copy_of(&self, record: &Record, base: &[u8]) -> bool {
        let (Some(current), Ok(base), Ok(save)) =
            (self.texts.last(), decode(base), decode(self.save))
        else {
            return false;
        };
        let is_related = merge::dropped(&base, &save) * 2 <= line_count(&base);
        if !is_related || !self.stamp.is_empty() || record.stamp == current.record.stamp {
            return false;
        }
        let base = Kept::new(self.history, record);
        record.stamp.is_empty() || self.lines.has_outdated_field(base.lines(), current.lines())
    }

    /// Whether the save replaces what the file first held here, with no sign of having seen it.
    fn undoes_the_start(&self) -> bool {
        let (Some(first), Some(current)) = (self.texts.first(), self.texts.last()) else {
            return false;
        };
        if self.was_read(first) {
            return false;
        }
        let nothing = Lines::default();
        let earlier = self.history.before(first.record);
        let before = if first.record.is_from_git() {
            // Going back to a text that was here before takes nothing in that could be missed.
            let is_return = earlier.clone().any(|record| record.digest == first.record.digest);
            if is_return || self.history.has_held(self.path, self.save) {
                return false;
            }
            let previous = earlier.rev().find(|record| record.event.is_accepted());
            previous.map(|record| Kept::new(self.history, record))
        } else if first.record.event == Event::Written {
            None
        } else {
            // History began with a text that it found, and any line of that may be somebody's newest.
            let has_lost_rev = self.stamp.is_empty() && !first.record.stamp.is_empty();
            let step = Step::new(&nothing, first.lines(), &self.lines);
            return has_lost_rev && step.is_overwritten(current.lines());
        };
        let before = before.as_ref().map_or(&nothing, Kept::lines);
        let step = Step::new(before, first.lines(), &self.lines);
        !step.was_seen() && step.is_undone(current.lines())
    }

    /// The base that the save differs least from, among those that the evidence leaves possible.
    /// Earlier saves of the same stale copy count too. Of equally close texts the oldest is safest:
    /// it turns doubt into additions, not removals.
    fn closest<'k>(&'k self, possible: &[Kept<'k>]) -> Option<(&'k Record, Vec<u8>)> {
        let save = decode(self.save).ok()?;
        let is_earlier_save =
            |record: &&Record| record.event == Event::Stale && record.stamp == self.stamp;
        let earlier_saves = self.history.of(self.path).filter(is_earlier_save);
        let bases = possible.iter().map(|text| text.record).chain(earlier_saves);
        let measured = bases.filter_map(|record| {
            let base = self.history.text(record)?;
            let distance = merge::distance(&decode(&base).ok()?, &save);
            Some((distance, record, base))
        });
        measured.min_by_key(|(distance, ..)| *distance).map(|(_, record, base)| (record, base))
    }

    fn stale(&self, base: &[u8]) -> Verdict {
        let adds_nothing = base == self.save;
        Verdict::Stale { merged: merge::merge(Some(base), &self.current, self.save), adds_nothing }
    }

    /// The other side is what the file should hold if the save was stale, so that one ruling mends it.
    fn doubtful(&self, possible: &[Kept]) -> Verdict {
        let base = possible.first().and_then(|text| self.history.text(text.record));
        let merged = merge::merge(base.as_deref(), &self.current, self.save);
        let has_both = merged.collisions.is_empty() && merged.bytes != self.save;
        let other = if has_both { &merged.bytes } else { &self.current };
        Verdict::Doubtful(merge::whole_file(self.save, other))
    }
}
