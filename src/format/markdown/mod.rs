//! The structure of a Markdown body with LF line ends. Ranges are byte ranges of whole lines.

mod fence;
mod inert;
#[cfg(test)]
mod laws;
mod table;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(super) use fence::{closes, fence};
pub(crate) use inert::inert;
use pulldown_cmark::{Event, Options, Parser, Tag};
pub(crate) use table::{cells, is_delimiter, row, unpadded};

/// A heading and all that stands under it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Section {
    pub level: usize,
    /// The heading's source text.
    pub title: String,
    /// The heading and its content, up to the next heading of the same or a higher level.
    pub range: Range<usize>,
    pub content: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockKind {
    Heading,
    /// The header and the delimiter line.
    TableHead,
    TableRow,
    /// A top-level list item with its continuation.
    Item,
    Paragraph,
    /// Code, a quote, HTML, a rule or link definitions.
    Other,
}

/// A run of lines that can be moved as one. Blank lines between blocks belong to none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub kind: BlockKind,
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checkbox {
    pub checked: bool,
    /// The offset of the character between the brackets.
    pub mark: usize,
    /// The source text after the brackets, to the end of that line.
    pub text: String,
}

/// Each event with its range and the number of elements round it.
fn events(body: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>, usize)> {
    let parser = Parser::new_ext(body, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS);
    parser.into_offset_iter().scan(0, |depth: &mut usize, (event, range)| {
        *depth -= usize::from(matches!(event, Event::End(_)));
        let around = *depth;
        *depth += usize::from(matches!(event, Event::Start(_)));
        Some((event, range, around))
    })
}

fn slice(body: &str, range: Range<usize>) -> &str {
    body.get(range).unwrap_or("")
}

/// The whole lines that `range` touches, without blank ones at its end.
fn whole_lines(body: &str, range: Range<usize>) -> Range<usize> {
    let last = range.start + slice(body, range.clone()).trim_end_matches([' ', '\t', '\n']).len();
    let start = slice(body, 0..range.start).rfind('\n').map_or(0, |at| at + 1);
    start..slice(body, last..body.len()).find('\n').map_or(body.len(), |at| last + at + 1)
}

/// The level and lines of each heading that is not inside a list or quote.
fn headings(body: &str) -> impl Iterator<Item = (usize, Range<usize>)> {
    events(body).filter_map(|(event, range, depth)| match event {
        Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
            Some((level as usize, whole_lines(body, range)))
        }
        _ => None,
    })
}

fn title(heading: &str) -> &str {
    let heading = heading.trim();
    if let Some((text, _underline)) = heading.rsplit_once('\n') {
        return text.trim();
    }
    let text = heading.trim_start_matches('#');
    text.trim_end_matches('#').strip_suffix(' ').unwrap_or(text).trim()
}

/// Every section, nested ones too, in the order of their headings.
pub(crate) fn sections(body: &str) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (level, lines) in headings(body) {
        while let Some((_, index)) = open.pop_if(|(open_level, _)| *open_level >= level) {
            if let Some(section) = sections.get_mut(index) {
                (section.range.end, section.content.end) = (lines.start, lines.start);
            }
        }
        open.push((level, sections.len()));
        let title = title(slice(body, lines.clone())).to_owned();
        sections.push(Section {
            level,
            title,
            range: lines.start..body.len(),
            content: lines.end..body.len(),
        });
    }
    sections
}

/// The source text of the first top-level heading.
pub(crate) fn first_heading(body: &str) -> Option<String> {
    let verbatim = |lines: &str| Some(lines.lines().next()?.strip_prefix("# ")?.trim().to_owned());
    verbatim(body.trim_start_matches('\n')).or_else(|| {
        let heading = slice(body, headings(body).find(|(level, _)| *level == 1)?.1);
        verbatim(heading.trim_start()).or_else(|| Some(title(heading).to_owned()))
    })
}

/// The top-level blocks, in order. Together they hold every line that is not blank.
pub(crate) fn blocks(body: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut at = 0;
    for (event, range, depth) in events(body) {
        let kind = match (event, depth) {
            (Event::Start(Tag::List(_) | Tag::Table(_)), 0) => continue,
            (Event::Start(Tag::Heading { .. }), 0) => BlockKind::Heading,
            (Event::Start(Tag::Paragraph), 0) => BlockKind::Paragraph,
            (Event::Start(_) | Event::Rule, 0) => BlockKind::Other,
            (Event::Start(Tag::Item), 1) => BlockKind::Item,
            (Event::Start(Tag::TableHead), 1) => BlockKind::TableHead,
            // To Markdown, prose straight after a table is one more row; its writer thought otherwise.
            (Event::Start(Tag::TableRow), 1) if !slice(body, range.clone()).contains('|') => {
                BlockKind::Paragraph
            }
            (Event::Start(Tag::TableRow), 1) => BlockKind::TableRow,
            _ => continue,
        };
        let Range { start, mut end } = whole_lines(body, range);
        if kind == BlockKind::TableHead {
            end = whole_lines(body, end..end).end;
        }
        if end > at {
            blocks.extend(unreported(body, at..start));
            blocks.push(Block { kind, range: start.max(at)..end });
            at = end;
        }
    }
    blocks.extend(unreported(body, at..body.len()));
    blocks
}

/// Link definitions give no event.
fn unreported(body: &str, gap: Range<usize>) -> Option<Block> {
    let start = gap.start + slice(body, gap.clone()).find(|c| !matches!(c, ' ' | '\t' | '\n'))?;
    Some(Block { kind: BlockKind::Other, range: whole_lines(body, start..gap.end) })
}

/// Every task-list checkbox, nested ones too.
pub(crate) fn checkboxes(body: &str) -> Vec<Checkbox> {
    if !["[ ]", "[x]", "[X]"].iter().any(|mark| body.contains(mark)) {
        return Vec::new();
    }
    let checkbox = |(event, range, _): (Event<'_>, Range<usize>, usize)| {
        let Event::TaskListMarker(checked) = event else { return None };
        let mark = range.start + slice(body, range).find('[')? + 1;
        let text = body.get(mark + 2..)?.lines().next().unwrap_or("").trim().to_owned();
        Some(Checkbox { checked, mark, text })
    };
    events(body).filter_map(checkbox).collect()
}
