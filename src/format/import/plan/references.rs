//! Order that is given in words: "depends on 3", "after T012, T013", "blocks step 5".

use std::ops::Range;

use super::title::{PHASE_WORDS, TASK_WORDS, is_id, is_number};
use crate::model::same_word;

/// Words that always speak of order, so that whatever follows them must be understood or named.
const SURELY_WAITS: &[&[&str]] = &[
    &["depends", "on"],
    &["depends", "upon"],
    &["depend", "on"],
    &["dependent", "on"],
    &["blocked", "by"],
    &["depends_on"],
    &["depends-on"],
    &["blocked-by"],
    &["depends", ":"],
    &["dependencies", ":"],
    &["dependency", ":"],
    &["deps", ":"],
    &["dep", ":"],
    &["prerequisite", ":"],
    &["prerequisites", ":"],
    &["after", ":"],
    &["依赖", ":"],
];
/// Words that also begin "after 3 failed attempts".
const MAY_WAIT: &[&[&str]] = &[
    &["after"],
    &["requires"],
    &["needs"],
    &["depends"],
    &["once"],
    &["waits", "for"],
    &["wait", "for"],
    &["依赖"],
    &["依赖于"],
];
const MAY_BLOCK: &[&[&str]] = &[&["blocks"], &["before"]];
const NOTHING: &[&str] = &["none", "nothing", "no", "n", "na", "无"];
/// A longer range is not meant as one.
const RANGE: u32 = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Target {
    /// A task's id or number, as written.
    Task(String),
    Phase(String),
    /// Words that may be a task's title.
    Words(String),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Clause {
    /// Whether the targets wait for the subject, and not the subject for them.
    pub(super) is_reversed: bool,
    pub(super) targets: Vec<Target>,
    /// Whether its words surely speak of order.
    pub(super) is_sure: bool,
    pub(super) span: Range<usize>,
}

struct Token<'a> {
    text: &'a str,
    start: usize,
}

/// Words, and each other sign alone. Emphasis and spaces are left out.
fn tokens(line: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(rest) = line.get(start..)
        && let Some(first) = rest.chars().next()
    {
        let length = if first.is_ascii_alphanumeric() {
            let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"._-/".contains(c));
            rest.split_at(end.unwrap_or(rest.len())).0.trim_end_matches(['.', '_', '-', '/']).len()
        } else if first.is_alphabetic() {
            rest.find(|c: char| !c.is_alphabetic() || c.is_ascii()).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let text = if first == '：' { ":" } else { rest.split_at(length).0 };
        if !first.is_whitespace() && !"*_`".contains(first) {
            tokens.push(Token { text, start });
        }
        start += length;
    }
    tokens
}

struct Cursor<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.tokens.get(self.at).map(|token| token.text)
    }

    fn is_at(&self, words: &[&str]) -> bool {
        self.peek().is_some_and(|text| words.iter().any(|word| word.eq_ignore_ascii_case(text)))
    }

    fn skip(&mut self, words: &[&str]) -> bool {
        let before = self.at;
        while self.is_at(words) {
            self.at += 1;
        }
        self.at > before
    }

    fn take_phrase(&mut self, phrases: &[&[&str]]) -> bool {
        let ahead = self.tokens.get(self.at..).unwrap_or_default();
        let is_ahead = |phrase: &&&[&str]| {
            phrase.len() <= ahead.len()
                && phrase.iter().zip(ahead).all(|(word, next)| word.eq_ignore_ascii_case(next.text))
        };
        phrases.iter().find(is_ahead).map(|phrase| self.at += phrase.len()).is_some()
    }

    fn take_noun(&mut self, nouns: &[&str]) -> bool {
        let word = self.peek().unwrap_or_default();
        let is_noun = nouns.iter().any(|noun| same_word(noun, word.trim_end_matches(['s', 'S'])));
        self.at += usize::from(is_noun);
        is_noun
    }

    /// Takes a list such as `tasks 1, 3-5 and T7`. The flag says that it is numbers and no more.
    fn take_list(&mut self) -> (Vec<Target>, bool) {
        let mut targets = Vec::new();
        let (mut is_phase, mut is_bare) = (false, true);
        let mut end = self.at;
        loop {
            let names_phase = self.take_noun(PHASE_WORDS);
            let names_task = self.take_noun(TASK_WORDS) | self.skip(&["#"]);
            is_phase = names_phase || is_phase && !names_task;
            let Some(ids) = self.take_ids() else { break };
            is_bare &= !names_phase && !names_task && ids.iter().all(|id| is_number(id));
            targets.extend(ids.into_iter().map(if is_phase {
                Target::Phase
            } else {
                Target::Task
            }));
            end = self.at;
            self.skip_aside();
            if !self.skip(&[",", "，", "、", "and", "&", "+", "和"]) {
                break;
            }
        }
        self.at = end;
        (targets, is_bare)
    }

    /// Passes the words in brackets of `T1 (the schema), T2`.
    fn skip_aside(&mut self) {
        if self.is_at(&["("]) {
            let mut ahead = self.tokens.iter().skip(self.at).take(40);
            self.at += ahead.position(|token| token.text == ")").map_or(0, |close| close + 1);
        }
    }

    /// Takes one id, a range of them, or several that `/` joins.
    fn take_ids(&mut self) -> Option<Vec<String>> {
        let is_reference = |word: &str| is_number(word) || is_id(word);
        let word = self.peek()?;
        if !is_reference(word) {
            let parts: Vec<_> = word.split('/').map(str::to_owned).collect();
            let joined = parts.iter().all(|part| is_reference(part)).then_some(parts);
            let mut dashes = word.match_indices('-').map(|(at, _)| word.split_at(at));
            let ids = joined.or_else(|| dashes.find_map(|(from, to)| range(from, to.get(1..)?)))?;
            self.at += 1;
            return Some(ids);
        }
        self.at += 1;
        let after = self.at;
        if self.skip(&["-", "–", "—", "~", "to", "through", "thru"])
            && let Some(ids) = self.peek().and_then(|last| range(word, last))
        {
            self.at += 1;
            return Some(ids);
        }
        self.at = after;
        Some(vec![word.to_owned()])
    }
}

/// Every id from `first` to `last`.
fn range(first: &str, last: &str) -> Option<Vec<String>> {
    let start = first.trim_end_matches(|c: char| c.is_ascii_digit());
    let from: u32 = first.strip_prefix(start)?.parse().ok()?;
    let to: u32 = last.strip_prefix(start).unwrap_or(last).parse().ok()?;
    let width = first.len() - start.len();
    let is_range = (is_id(first) || is_number(first)) && from < to && to - from <= RANGE;
    is_range.then(|| (from..=to).map(|number| format!("{start}{number:0width$}")).collect())
}

/// What one line says of order.
pub(super) fn clauses(line: &str) -> Vec<Clause> {
    let tokens = tokens(line);
    let offset = |at: usize| tokens.get(at).map_or(line.len(), |token| token.start);
    let mut cursor = Cursor { tokens: &tokens, at: 0 };
    let mut clauses = Vec::new();
    while cursor.peek().is_some() {
        let start = cursor.at;
        let is_denied = cursor.take_phrase(&[&["not"], &["no"], &["t"], &["never"]]);
        let is_sure = cursor.take_phrase(SURELY_WAITS);
        let is_reversed = !is_sure && cursor.take_phrase(MAY_BLOCK);
        if !(is_sure || is_reversed || cursor.take_phrase(MAY_WAIT)) {
            cursor.at = start + 1;
            continue;
        }
        // "Not before T3" says the same as "after T3".
        if is_denied && !is_reversed {
            continue;
        }
        let is_reversed = is_reversed && !is_denied;
        let is_keyed = cursor.skip(&[":"]);
        cursor.skip(&["[", "both", "completing", "completion", "of"]);
        let (mut targets, is_bare) = cursor.take_list();
        let ends_here = cursor.peek().is_none()
            || cursor.is_at(&[")", "]", ".", ";", ",", "(", "）", "。", "is", "are", "lands"]);
        if is_bare && !ends_here && !is_sure && !is_keyed {
            continue;
        }
        // In "depends on 1, other-plan/Task 4" the list goes on with something that is no id.
        let mut rest =
            tokens.iter().skip(cursor.at).take_while(|token| !").;".contains(token.text));
        let goes_on = is_sure
            && cursor.is_at(&[",", "and"])
            && rest.clone().any(|token| is_number(token.text))
            && !rest.any(|token| ["after", "blocks", "before"].contains(&token.text));
        if goes_on {
            cursor.skip(&[",", "and"]);
        }
        if targets.is_empty() || goes_on {
            if !is_sure {
                continue;
            }
            let from = offset(cursor.at);
            let says_nothing = cursor.is_at(NOTHING);
            while cursor.peek().is_some() && !cursor.is_at(&[")", "]", ".", ";"]) {
                cursor.at += 1;
            }
            let words = line.get(from..offset(cursor.at)).unwrap_or_default().trim();
            if !says_nothing && words.contains(char::is_alphanumeric) {
                targets.push(Target::Words(words.to_owned()));
            }
        }
        let span = offset(start)..offset(cursor.at);
        clauses.push(Clause { is_reversed, targets, is_sure, span });
    }
    clauses
}

/// The tasks that a sentence such as "Tests (T4-T7) before T8" is about, from the words before its
/// first clause.
pub(super) fn subjects(words: &str) -> Vec<Target> {
    let tokens = tokens(words);
    let mut cursor = Cursor { tokens: &tokens, at: 0 };
    while cursor.peek().is_some() {
        let is_first = cursor.at == 0;
        let (targets, is_bare) = cursor.take_list();
        if !targets.is_empty() && (is_first || !is_bare) {
            return targets;
        }
        cursor.at += 1;
    }
    Vec::new()
}

/// The numbers in "blocked by #12" and "depends on #3, #4" in the body of an issue.
pub(crate) fn issues_awaited(body: &str) -> Vec<String> {
    let mut numbers = Vec::new();
    for line in body.lines().filter(|line| line.contains('#')) {
        let says_hash =
            |clause: &Clause| line.get(clause.span.clone()).is_some_and(|s| s.contains('#'));
        for clause in clauses(line).into_iter().filter(|c| c.is_sure && says_hash(c)) {
            numbers.extend(clause.targets.into_iter().filter_map(|target| match target {
                Target::Task(number) if is_number(&number) => Some(number),
                _ => None,
            }));
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> String {
        let mut words = Vec::new();
        for clause in clauses(line) {
            let sign = if clause.is_reversed { ">" } else { "" };
            words.extend(clause.targets.iter().map(|target| match target {
                Target::Task(id) => format!("{sign}{id}"),
                Target::Phase(number) => format!("{sign}phase{number}"),
                Target::Words(words) => format!("'{words}'"),
            }));
        }
        words.join(" ")
    }

    #[test]
    fn order_is_read_from_the_ways_in_which_people_say_it() {
        for (line, expected) in [
            ("Add the API (depends on 3)", "3"),
            ("Ship it, after T012, T013.", "T012 T013"),
            ("**Depends on:** Tasks 1, 2 and 4", "1 2 4"),
            ("(blocked by T008-T010)", "T008 T009 T010"),
            ("DEPENDS ON #1 – 3", "1 2 3"),
            ("depends on T1 (the schema), T2/T3", "T1 T2 T3"),
            ("after 2.1 is done; blocks step 5", "2.1 >5"),
            ("Depends on: Task 1, cart/Task 4", "1 'cart/Task 4'"),
            ("requires phase 2", "phase2"),
            ("not before T3", "T3"),
            ("（依赖：1、2）", "1 2"),
            ("(depends on \"Add the schema\")", "'\"Add the schema\"'"),
        ] {
            assert_eq!(read(line), expected, "{line}");
        }
    }

    #[test]
    fn other_numbers_are_no_order() {
        for line in [
            "Lock the account after 3 failed attempts",
            "A merge requires 2 approvals",
            "Expire after 30s",
            "Dependencies: none",
            "This does not depend on 3",
            "It doesn't depend on T3",
        ] {
            assert_eq!(read(line), "", "{line}");
        }
    }
}
