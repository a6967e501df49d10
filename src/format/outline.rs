//! The sections that `collab` knows by name, and edits to one section of a body.

use std::ops::Range;

use super::markdown::{self, BlockKind, Section};
use crate::model::{Lang, same_word};

/// A heading in both languages, and other ways to ask for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Heading {
    pub en: &'static str,
    pub zh: &'static str,
    pub also: &'static [&'static str],
}

impl Heading {
    pub fn text(self, lang: Lang) -> &'static str {
        lang.pick(self.en, self.zh)
    }

    pub fn matches(self, title: &str) -> bool {
        [self.en, self.zh].iter().chain(self.also).any(|name| same_word(name, title))
    }

    pub fn find(self, body: &str) -> Option<Section> {
        markdown::sections(body).into_iter().find(|s| s.level > 1 && self.matches(&s.title))
    }

    /// The text under this heading.
    pub fn content(self, body: &str) -> Option<&str> {
        self.find(body).map(|section| slice(body, &section.content).trim())
    }

    /// `body` with `text` under this heading, which is added at the end if it is missing.
    pub fn set(self, body: &str, lang: Lang, text: &str) -> String {
        match self.find(body) {
            Some(section) => set_content(body, &section, text),
            None => append_section(body, self.text(lang), text),
        }
    }
}

pub(crate) fn slice<'a>(body: &'a str, range: &Range<usize>) -> &'a str {
    body.get(range.clone()).unwrap_or_default()
}

/// `body` with the whole lines in `range` replaced by `lines`.
pub(crate) fn splice(body: &str, range: &Range<usize>, lines: &str) -> String {
    let before = slice(body, &(0..range.start));
    let unended = !before.is_empty() && !before.ends_with('\n') && !lines.is_empty();
    [before, if unended { "\n" } else { "" }, lines, slice(body, &(range.end..body.len()))].concat()
}

/// `body` with `text` in place of what stood under the heading of `section`.
pub(crate) fn set_content(body: &str, section: &Section, text: &str) -> String {
    let gap = if section.content.end < body.len() { "\n" } else { "" };
    let lines = match text.trim_matches('\n').trim_end() {
        "" => gap.to_owned(),
        text => format!("\n{text}\n{gap}"),
    };
    splice(body, &section.content, &lines)
}

/// `body` and then `block`, with a blank line between them.
pub(crate) fn append(body: &str, block: &str) -> String {
    let gap = match body {
        "" => "\n",
        _ if body.ends_with("\n\n") || body == "\n" => "",
        _ if body.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    format!("{body}{gap}{}\n", block.trim_matches('\n').trim_end())
}

pub(crate) fn append_section(body: &str, title: &str, text: &str) -> String {
    append(body, &format!("## {title}\n\n{}", text.trim_matches('\n')))
}

/// The first table within a part of a body.
pub(crate) struct Table {
    pub head: Range<usize>,
    pub rows: Vec<Range<usize>>,
}

impl Table {
    pub fn within(body: &str, part: &Range<usize>) -> Option<Self> {
        let blocks = markdown::blocks(slice(body, part));
        let shift = |range: Range<usize>| range.start + part.start..range.end + part.start;
        let mut blocks = blocks.into_iter().skip_while(|block| block.kind != BlockKind::TableHead);
        let head = shift(blocks.next()?.range);
        let rows = blocks.take_while(|block| block.kind == BlockKind::TableRow);
        Some(Self { head, rows: rows.map(|block| shift(block.range)).collect() })
    }

    pub fn end(&self) -> usize {
        self.rows.last().unwrap_or(&self.head).end
    }
}

/// The two lines that start a table.
pub(super) fn table_head(columns: &[&str]) -> String {
    format!("{}|{}\n", markdown::row(columns), "---|".repeat(columns.len()))
}

/// Whether `text` is only an italic note in brackets, as templates leave for someone to fill in.
pub(crate) fn is_placeholder(text: &str) -> bool {
    let text = text.trim();
    !text.contains('\n')
        && (text.starts_with("_(") && text.ends_with(")_")
            || text.starts_with("_（") && text.ends_with("）_"))
}

/// The lines that count towards a limit.
pub(crate) fn line_count(text: &str) -> usize {
    text.lines().filter(|line| !line.trim().is_empty()).count()
}

/// `text` in a code fence that nothing in it can close.
pub(crate) fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}\n", text.strip_suffix('\n').unwrap_or(text))
}

/// What [`fenced`] was given, ending in a newline.
pub(super) fn unfenced(text: &str) -> Option<&str> {
    let (fence, rest) = text.trim().split_once('\n')?;
    rest.strip_suffix(fence).filter(|_| fence.starts_with("```"))
}
