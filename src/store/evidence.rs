//! What the lines of a save show about the texts that its author had seen.
//!
//! Lines are compared by their words, so spacing, punctuation and line ends tell nothing.

use std::collections::HashSet;

use crate::{
    format::document::Document,
    model::{Key, MailStatus, Status, Task},
};

/// Two authors may well write the same line if it is shorter than this.
const TELLING_BYTES: usize = 6;
/// What the `[x]` of a ticked item puts before its words.
const TICK: &str = " x";
/// Searching lines within lines is quadratic, so only this many of a save's new lines are searched.
const SEARCHED_LINES: usize = 200;

/// One text, as sets of what it says.
#[derive(Default)]
pub(super) struct Lines {
    /// Each field, with its key.
    fields: HashSet<String>,
    /// The fields that commands and merges keep up to date by themselves, such as times.
    bookkeeping: HashSet<String>,
    /// Each line of the body.
    body: HashSet<String>,
    /// The same without their ticks.
    wordings: HashSet<String>,
    headings: HashSet<String>,
    /// The value of `status`, and that field as `fields` has it.
    status: String,
    status_field: String,
}

/// The words of a line, with a space around each, so that `contains` matches only whole words.
fn words(line: &str) -> String {
    let mut words = String::from(" ");
    for character in line.chars() {
        // Chinese and Japanese have no spaces, so there each character counts as a word.
        let stands_alone = character >= '\u{2e80}';
        let ends_word = stands_alone || !character.is_alphanumeric();
        if ends_word && !words.ends_with(' ') {
            words.push(' ');
        }
        if character.is_alphanumeric() || stands_alone {
            words.push(character);
        }
        if stands_alone {
            words.push(' ');
        }
    }
    if !words.ends_with(' ') {
        words.push(' ');
    }
    words
}

fn is_bookkeeping(key: &str) -> bool {
    key.ends_with("_at") || key.starts_with("last_updated") || key == "version"
}

impl Lines {
    pub fn of(document: &Document) -> Self {
        let mut lines = Self::default();
        for field in document.fields().iter().filter(|field| field.key != Key::REV.name) {
            let source = words(document.source(field.key.as_str()).unwrap_or_default());
            if is_bookkeeping(&field.key) {
                lines.bookkeeping.insert(source);
            } else {
                lines.fields.insert(source);
            }
        }
        lines.status = document.text(Task::STATUS).unwrap_or_default().to_owned();
        lines.status_field = words(document.source(Task::STATUS.name).unwrap_or_default());
        for line in document.body().lines() {
            let wording = words(&line.replacen("[x]", "", 1).replacen("[X]", "", 1));
            if wording.trim().is_empty() {
                continue;
            }
            if line.starts_with('#') {
                lines.headings.insert(wording.clone());
            }
            lines.body.insert(words(line));
            lines.wordings.insert(wording);
        }
        lines
    }

    fn all(&self) -> impl Iterator<Item = &String> {
        self.fields.iter().chain(&self.body)
    }

    fn has(&self, line: &str) -> bool {
        self.fields.contains(line) || self.body.contains(line)
    }

    /// Whether this has a field as `older` had it, and as `newer` no longer does.
    pub fn has_outdated_field(&self, older: &Self, newer: &Self) -> bool {
        let mut outdated = older.fields.difference(&newer.fields);
        let mut outdated_bookkeeping = older.bookkeeping.difference(&newer.bookkeeping);
        outdated.any(|field| self.fields.contains(field))
            || outdated_bookkeeping.any(|field| self.bookkeeping.contains(field))
    }
}

/// One change to a file, and a later save whose author may or may not have seen it.
pub(super) struct Step<'a> {
    before: &'a Lines,
    after: &'a Lines,
    save: &'a Lines,
    /// The wordings of the save that were not there before the change.
    fresh: Vec<&'a String>,
}

impl<'a> Step<'a> {
    pub fn new(before: &'a Lines, after: &'a Lines, save: &'a Lines) -> Self {
        let mut fresh: Vec<_> = save.wordings.difference(&before.wordings).collect();
        fresh.sort_unstable();
        fresh.truncate(SEARCHED_LINES);
        Self { before, after, save, fresh }
    }

    fn added_wordings(&self) -> impl Iterator<Item = &'a String> {
        self.after.wordings.difference(&self.before.wordings)
    }

    /// Whether the save has a wording that the change added, perhaps ticked or with more words.
    fn save_quotes(&self, wording: &str) -> bool {
        self.save.wordings.contains(wording) || self.fresh.iter().any(|line| line.contains(wording))
    }

    /// Whether the save has text that its author can only have got from this change.
    ///
    /// A value or a tick proves nothing, since two authors often choose the same one. Nor does a
    /// line that is merely similar: two agents who each add a note to a list write much alike.
    pub fn was_seen(&self) -> bool {
        self.added_wordings()
            .filter(|wording| wording.trim().len() >= TELLING_BYTES)
            .filter(|wording| !self.after.headings.contains(*wording))
            .any(|wording| self.save_quotes(wording))
    }

    /// Whether the save undoes a part of this change that still holds in `current`.
    pub fn is_undone(&self, current: &Lines) -> bool {
        let is_dropped = |line: &String| {
            let is_new_wording =
                self.after.wordings.contains(line) && !self.before.wordings.contains(line);
            let is_kept = self.save.has(line)
                || (is_new_wording && self.save_quotes(line))
                || self.save_adds_words_to(line)
                || (*line == self.after.status_field && self.save_carries_status_on());
            current.has(line) && !is_kept
        };
        let is_brought_back = |line: &String| !current.has(line) && self.save.has(line);
        let mut added = self.after.all().filter(|line| !self.before.has(line));
        let mut removed = self.before.all().filter(|line| !self.after.has(line));
        added.any(is_dropped) || removed.any(is_brought_back)
    }

    /// Whether the save has this ticked line with its tick, and more words.
    fn save_adds_words_to(&self, line: &str) -> bool {
        let Some(wording) = line.strip_prefix(TICK) else { return false };
        let is_ticked = |other: &str| self.save.body.contains(&format!("{TICK}{other}"));
        self.fresh.iter().any(|other| other.contains(wording) && is_ticked(other))
    }

    /// Whether the save has a status that can follow the one that the change set, and could not
    /// have followed the one before. That is the next step of the work, whoever takes it.
    fn save_carries_status_on(&self) -> bool {
        let words = [self.before, self.after, self.save].map(|text| text.status.as_str());
        if let [Ok(before), Ok(after), Ok(save)] = words.map(str::parse::<Status>) {
            return after.next().contains(&save)
                && !before.next().contains(&save)
                && save != before;
        }
        let [_, after, save] = words.map(str::parse::<MailStatus>);
        matches!((after, save), (Ok(after), Ok(save)) if save > after)
    }

    /// Whether the save is the text from before this change, with an edit somewhere else.
    ///
    /// So it looks when two agents read a file and then save it in turn. One author may also undo
    /// an edit and make another at once, which is why this is only a doubt.
    pub fn is_passed_over(&self, current: &Lines) -> bool {
        let mut added = self.after.all().filter(|line| !self.before.has(line));
        let mut removed = self.before.all().filter(|line| !self.after.has(line));
        let mut own: Vec<_> =
            self.save.all().filter(|line| !self.before.has(line) && !current.has(line)).collect();
        own.sort_unstable();
        own.truncate(SEARCHED_LINES);
        let is_dropped = |line: &String| {
            current.has(line) && !self.save.has(line) && !own.iter().any(|new| resembles(line, new))
        };
        !own.is_empty()
            && self.is_undone(current)
            && removed.all(|line| self.save.has(line))
            && added.all(is_dropped)
    }

    /// Whether this change only added lines, and the save has unrelated lines in their stead.
    ///
    /// This is the test for a change that was itself a direct edit on this machine. Its author is
    /// most likely the one who saves again, and may reword or remove their own lines freely.
    pub fn is_overwritten(&self, current: &Lines) -> bool {
        if !self.before.wordings.is_subset(&self.after.wordings) {
            return false;
        }
        let own: Vec<_> =
            self.fresh.iter().filter(|line| !current.wordings.contains(**line)).collect();
        let is_reworded = |wording: &str| own.iter().any(|line| resembles(wording, line));
        !own.is_empty()
            && self
                .added_wordings()
                .filter(|wording| current.wordings.contains(*wording))
                .any(|wording| !self.save_quotes(wording) && !is_reworded(wording))
    }
}

/// Whether at least half the words of `old` are in `new`, whole or but for their ends.
fn resembles(old: &str, new: &str) -> bool {
    let start = |word: &str| word.chars().take(3).collect::<String>().to_lowercase();
    let starts: HashSet<_> = new.split_whitespace().map(start).collect();
    let kept = old.split_whitespace().filter(|word| starts.contains(&start(word))).count();
    kept * 2 >= old.split_whitespace().count()
}
