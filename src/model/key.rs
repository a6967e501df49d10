//! The keys of frontmatter, and the shapes of their values.

use std::sync::LazyLock;

use super::{KINDS, Shape::*};

/// One key of frontmatter. Each is declared in its kind's file, as a constant such as
/// `Task::STATUS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    /// The name that `collab` writes.
    pub name: &'static str,
    /// Other names, which are read when `name` has no value. A list has the items of them all.
    pub aliases: &'static [&'static str],
    pub shape: Shape,
}

impl Key {
    /// The hash of the text that an editor began from. Every kind has it.
    pub const REV: Self = Self { name: "rev", aliases: &[], shape: Name };

    /// Its name, and then its aliases.
    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }
}

/// What a key's value is. This alone decides how the value is read, whether a strict YAML parser
/// would misread it, and how two changes to it merge.
///
/// The parser and the merge see bytes and no path, so they do not know a file's kind. A name
/// therefore has the same shape in every kind that declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Words in which `:`, `#` and `[` are most likely meant as text.
    Prose,
    /// An id, branch, checksum or the like, which is text even if it looks like a number.
    Name,
    /// An agent's id, in any letter case and with or without `@`.
    Agent,
    /// A task's id.
    Task,
    /// One of a few words, or true or false, in any letter case.
    Word,
    /// Where a task, message or other document stands.
    Status,
    /// `P0` to `P3`, or a word for one of them.
    Priority,
    /// A time that someone chose.
    Time,
    /// The time at which something happened or ends. Of two, the later holds.
    Timestamp,
    /// A number that every write raises by one.
    Version,
    /// A number that counts events, to which both sides of a merge may have added.
    Count,
    /// A list of texts, which may hold spaces.
    List,
    /// A list of agents' ids.
    Agents,
    /// A list of tasks' ids.
    Tasks,
    /// A number, or anything else that has no rule of its own.
    Other,
}

impl Shape {
    /// The shape of the key with this name. A key that no kind declares goes by its ending.
    pub fn of(name: &str) -> Self {
        if let Some(key) = declared().find(|key| key.name == name) {
            return key.shape;
        }
        match name.rsplit_once('_') {
            Some((_, "at")) => Timestamp,
            Some((_, "by")) => Agent,
            Some((_, "id")) => Name,
            _ => Other,
        }
    }

    /// The same as `Shape::of(name) == Prose`. The parser asks this of every line that it reads.
    pub fn is_prose(name: &str) -> bool {
        static PROSE: LazyLock<Vec<&str>> = LazyLock::new(|| {
            declared().filter(|key| key.shape == Prose).map(|key| key.name).collect()
        });
        PROSE.contains(&name)
    }

    pub fn is_list(self) -> bool {
        matches!(self, List | Agents | Tasks)
    }

    /// Whether a parser that took the value for a number or a boolean would misread it.
    pub fn is_text_only(self) -> bool {
        matches!(self, Prose | Name | Agent | Task | Agents | Tasks)
    }

    /// The items of a list that was written as one text, such as `T-1; T-2`.
    pub fn items_in_text(self, text: &str) -> Vec<&str> {
        self.items_in_list(split_list(text))
    }

    /// The items of a list that was written as one. An id holds no separator or space, so an item
    /// that has any is several ids. A word for "nothing" is no item.
    pub fn items_in_list<'a>(self, written: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        let mut items = Vec::new();
        for item in written {
            if matches!(self, Agents | Tasks) {
                let ids = split_list(item).into_iter().flat_map(str::split_whitespace);
                // People write `#T-1 and [[T-2]]`.
                let ids = ids.map(|id| trim_invisible(id).trim_matches(['#', '[', ']']));
                items.extend(ids.filter(|id| !matches!(*id, "and" | "&")));
            } else {
                items.push(trim_invisible(item));
            }
        }
        items.retain(|item| !means_nothing(item));
        items
    }
}

fn declared() -> impl Iterator<Item = &'static Key> {
    KINDS.iter().flat_map(|kind| kind.keys).chain([&Key::REV])
}

/// `text` without the spaces, of any width or none, that pasting from a web page puts round it.
pub(crate) fn trim_invisible(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace()
            || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
    })
}

/// Whether `text` is one of the ways in which people write that a key has no value.
pub(crate) fn means_nothing(text: &str) -> bool {
    const WORDS: &[&str] = &["", "-", "—", "null", "none", "nobody", "unassigned", "n/a", "无"];
    WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Splits at commas and semicolons of any width. Those inside `{}` belong to a glob.
pub(crate) fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0usize;
    let parts = text.split(|c| {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(c, ',' | ';' | '，' | '；' | '、')
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_one_shape_in_every_kind() {
        for key in declared() {
            assert_eq!(key.shape, Shape::of(key.name), "{}", key.name);
        }
    }

    #[test]
    fn ids_are_parted_by_any_separator_and_other_items_keep_their_spaces() {
        assert_eq!(Tasks.items_in_text("A; B、C D, none"), ["A", "B", "C", "D"]);
        assert_eq!(Tasks.items_in_list(["A; B", "C"]), ["A", "B", "C"]);
        assert_eq!(List.items_in_text("my notes.md; *.{c,h}"), ["my notes.md", "*.{c,h}"]);
        assert_eq!(List.items_in_list(["a, b.md"]), ["a, b.md"]);
    }
}
