//! What the first line of a task says besides its title.

use super::outline::numbered;
use crate::model::{Priority, same_word};

/// Words that may stand before a task's number.
pub(super) const TASK_WORDS: &[&str] = &["task", "step", "item", "任务", "步骤"];
/// Words that may stand before the number of a group of tasks.
pub(super) const PHASE_WORDS: &[&str] = &["phase", "stage", "milestone", "wave", "阶段"];

/// A title, taken apart.
#[derive(Default)]
pub(super) struct Title {
    /// As in `T012` or `API-3`, which stays when items are inserted before it.
    pub id: Option<String>,
    /// As in `3.`, `2.1` or `Task 3:`.
    pub number: Option<String>,
    /// Whether it calls itself a task, by a word before its number or by an id.
    pub is_named_task: bool,
    /// spec-kit's `[P]`: it may run beside its neighbours.
    pub is_parallel: bool,
    pub is_struck_out: bool,
    pub priority: Option<Priority>,
    pub labels: Vec<String>,
    pub text: String,
}

impl Title {
    pub fn read(line: &str) -> Self {
        let mut title = Self::default();
        let plain = without_bold(line);
        let mut rest = plain.trim();
        if let Some((struck, _)) = rest.strip_prefix("~~").and_then(|rest| rest.split_once("~~")) {
            // A correction, as in `~~old~~ new`, leaves the task standing.
            let after = rest.get(struck.len() + 4..).unwrap_or_default().trim_start();
            if !after.starts_with(char::is_alphanumeric) {
                (title.is_struck_out, rest) = (true, struck);
            }
        }
        while let Some(after) = title.take_prefix(rest) {
            let after =
                after.trim_start_matches(|c: char| c.is_whitespace() || ":：-–—".contains(c));
            if after.is_empty() {
                break;
            }
            rest = after;
        }
        title.text = rest.to_owned();
        title.take_priority();
        title
    }

    /// Takes one id, number or tag from the start of `text`, and gives what follows it.
    fn take_prefix<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        if let Some((tag, rest)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            if tag.len() > 24 || tag.trim().is_empty() || rest.starts_with('(') {
                return None;
            }
            match tag {
                "P" | "p" => self.is_parallel = true,
                _ if level(tag).is_some() => self.priority = level(tag),
                _ if is_id(tag) && !tag.starts_with("US") => self.id = Some(tag.to_owned()),
                _ => self.labels.push(tag.trim().to_owned()),
            }
            return Some(rest);
        }
        if self.id.is_some() || self.number.is_some() {
            return None;
        }
        if let Some((number, rest)) = numbered(text).or_else(|| worded(text, TASK_WORDS)) {
            self.is_named_task = numbered(text).is_none();
            self.number = Some(number.to_owned());
            return Some(rest);
        }
        let (word, rest) = text.split_once(|c: char| c.is_whitespace() || ":：".contains(c))?;
        // `S3 bucket` and `UTF-8 names` are titles, so any id but `T12` takes a colon.
        let has_colon = text.get(word.len()..)?.starts_with([':', '：']);
        let word = word.trim_end_matches(['.', ')']);
        let is_usual = word.strip_prefix(['T', 't']).is_some_and(|rest| {
            rest.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        });
        if let Some(priority) = level(word).filter(|_| has_colon) {
            self.priority = Some(priority);
        } else if is_id(word) && (has_colon || is_usual) {
            (self.id, self.is_named_task) = (Some(word.to_owned()), true);
        } else {
            return None;
        }
        Some(rest)
    }

    /// Takes a `(P1)`, `[P1]` or `(Priority: high)` out of the text.
    fn take_priority(&mut self) {
        for (start, _) in self.text.match_indices(['(', '[']) {
            let (before, rest) = self.text.split_at(start);
            let Some((inside, after)) = rest.get(1..).and_then(|r| r.split_once([')', ']'])) else {
                return;
            };
            let named = inside.split_once(':').filter(|(key, _)| same_word(key, "priority"));
            if let Some(priority) = named.and_then(|(_, word)| word.parse().ok()).or(level(inside))
            {
                self.priority = Some(priority);
                self.text = format!("{}{after}", before.trim_end());
                return;
            }
        }
    }
}

/// `text` without the `**` of bold print. Those in code, or in a glob, are text.
pub(super) fn without_bold(text: &str) -> String {
    let is_pairs = |part: &str| !part.contains("**/") && !part.contains("/**");
    let parts = text.split('`').enumerate().map(|(position, part)| {
        if position % 2 == 0 && is_pairs(part) { part.replace("**", "") } else { part.to_owned() }
    });
    parts.collect::<Vec<_>>().join("`")
}

fn level(word: &str) -> Option<Priority> {
    (word.len() == 2 && word.starts_with(['p', 'P'])).then(|| word.parse().ok())?
}

/// Whether `word` is a few letters and then a number, such as `T012`, `T3a` or `API-2.1`.
pub(super) fn is_id(word: &str) -> bool {
    let rest = word.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let letters = word.len() - rest.len();
    (1..=6).contains(&letters) && is_number(rest.strip_prefix('-').unwrap_or(rest))
}

/// Whether `word` is a number such as `3`, `2.1` or `3a`.
pub(super) fn is_number(word: &str) -> bool {
    let digits = word.strip_suffix(|c: char| ('a'..='f').contains(&c)).unwrap_or(word);
    digits.split('.').all(|part| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit()))
}

/// The number after one of `words`, as in `Phase 2: Setup`, and what follows it.
pub(super) fn worded<'a>(text: &'a str, words: &[&str]) -> Option<(&'a str, &'a str)> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic())?);
    let rest = rest.trim_start().trim_start_matches('#');
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '.').unwrap_or(rest.len());
    let (number, rest) = rest.split_at(end);
    let number = number.trim_end_matches('.');
    let is_worded = words.iter().any(|known| same_word(known, word));
    (is_worded && (is_number(number) || is_id(number))).then_some((number, rest))
}

/// One spelling for `T012`, `t12` and `T-12`.
pub(super) fn canonical(id: &str) -> String {
    let id = id.to_lowercase().replace('-', "");
    let (letters, digits) = id.split_at(id.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    format!("{letters}{}", digits.trim_start_matches('0'))
}
