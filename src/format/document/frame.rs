//! Where the frontmatter and the body lie in a text.

use std::ops::Range;

use super::{
    fields::Fields,
    key, scalar,
    yaml::{self, Line},
};
use crate::{
    format::markdown::{closes, fence},
    model::{Fault, limits},
};

/// Byte ranges of whole lines. What lies outside them is blank lines, dashes and a wrapping fence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Frame {
    /// The lines between the dashes.
    pub front: Option<Range<usize>>,
    pub body: Range<usize>,
}

fn is_dashes(text: &str) -> bool {
    let text = text.trim_end();
    (text.len() >= 3 && text.bytes().all(|b| b == b'-'))
        || (!text.is_empty() && text.chars().all(|c| "—–－".contains(c)))
}

fn is_open(text: &str) -> bool {
    is_dashes(text)
        || text
            .strip_prefix("---")
            .is_some_and(|rest| matches!(rest.trim(), "yaml" | "yml") || rest.starts_with(" #"))
}

pub(super) fn is_close(text: &str) -> bool {
    is_dashes(text) || text.trim_end() == "..."
}

fn is_known_key(line: &Line<'_>) -> bool {
    key::split(line.text).is_some_and(|pair| pair.is_known())
}

fn opens_text(text: &str) -> bool {
    let value = key::item(text).unwrap_or(text).trim_start();
    let value = key::split(value).map_or(value, |pair| pair.rest.trim_start());
    scalar::block_header(value).is_some()
        || (value.starts_with(['"', '\'']) && !value.trim_end().ends_with(['"', '\'']))
}

/// Finds the parts of `text` and reads its fields.
pub(super) fn read(text: &str) -> Result<(Frame, Fields), Fault> {
    let mut lines = yaml::lines(text, 0, 1).skip_while(|line| line.text.is_empty()).peekable();
    let Some(first) = lines.peek().copied() else { return Err(Fault::new(1, "the file is empty")) };
    if first.raw.starts_with("<<<<<<<") {
        return Err(first.fault());
    }
    let wrapper = fence(first.text).map(|(marks, info)| (marks, info.to_ascii_lowercase()));
    let wrapper = wrapper.filter(|(_, info)| {
        matches!(&**info, "" | "markdown" | "md" | "yaml" | "yml" | "text" | "txt")
    });
    let marks = wrapper.as_ref().map(|(marks, _)| *marks);
    let is_yaml = wrapper.as_ref().is_some_and(|(_, info)| info.starts_with('y'));
    if marks.is_some() {
        lines.next();
        while lines.next_if(|line| line.text.is_empty()).is_some() {}
    }
    let last_line = text.trim_end().rfind('\n').map_or(0, |at| at + 1);
    let last_fence =
        marks.filter(|marks| closes(marks, text.split_at(last_line).1.trim())).map(|_| last_line);

    let Some((front, mut start, fields)) = frontmatter(lines, marks)? else {
        let is_markdown = wrapper.is_some_and(|(_, info)| info.starts_with('m'));
        let body = last_fence
            .filter(|end| is_markdown && *end >= first.end)
            .map_or(0..text.len(), |end| first.end..end);
        return Ok((Frame { front: None, body }, Fields::default()));
    };
    let is_closer = |line: &Line<'_>| marks.is_some_and(|marks| closes(marks, line.text));
    let mut end = last_fence.filter(|end| *end >= start).unwrap_or(text.len());
    // The fence may wrap the frontmatter alone.
    if text.get(front.end..start).is_some_and(|close| fence(close.trim()).is_some()) {
        end = text.len();
    } else if (is_yaml || last_fence.is_none())
        && let Some(closer) = yaml::lines(text.split_at(start).1, start, 1).next().filter(is_closer)
    {
        (start, end) = (closer.end, text.len());
    }
    Ok((Frame { front: Some(front), body: start..end }, fields))
}

/// The frontmatter's range, where the body starts, and the fields.
fn frontmatter<'a>(
    mut lines: impl Iterator<Item = Line<'a>>,
    marks: Option<&str>,
) -> Result<Option<(Range<usize>, usize, Fields)>, Fault> {
    let Some(open) = lines.next() else { return Ok(None) };
    let is_opened = is_open(open.text);
    if !is_opened && !is_known_key(&open) {
        return Ok(None);
    }
    let start = if is_opened { open.end } else { open.start };
    let mut inside = Vec::with_capacity(16);
    inside.extend(Some(open).filter(|_| !is_opened));
    let (mut close, mut overflows) = (None, false);
    // Dashes indented under a block scalar or an open quote are text.
    let mut text_indent = None;
    for line in lines {
        let is_end = is_close(line.text)
            || (!is_opened && marks.is_some_and(|marks| closes(marks, line.text)));
        if is_end && text_indent.is_none_or(|indent| line.indent <= indent) {
            close = Some(line);
            break;
        }
        overflows = line.end - start > limits::FRONTMATTER_BYTES;
        if overflows {
            // Its text may yet show that the body began earlier.
            inside.extend(Some(line).filter(|line| key::split(line.text).is_none()));
            break;
        }
        if !line.text.is_empty() && text_indent.is_none_or(|indent| line.indent <= indent) {
            text_indent = opens_text(line.text).then_some(line.indent);
        }
        inside.push(line);
    }
    let closed = close.map(|close| {
        Fields::read(&inside).map(|fields| Some((start..close.start, close.end, fields)))
    });
    if !is_opened {
        let is_plausible = inside.iter().filter(|line| is_known_key(line)).count() >= 2;
        return Ok(closed.and_then(Result::ok).flatten().filter(|_| is_plausible));
    }
    if let Some(Ok(found)) = closed {
        return Ok(found);
    }
    let first = inside.iter().find(|line| line.counts());
    let has_fields = first
        .is_some_and(|line| key::split(line.text).is_some() || line.is_conflict_marker())
        || inside.iter().any(is_known_key);
    if !has_fields
        && !overflows
        && inside.iter().any(|line| !line.text.is_empty() && !line.is_conflict_marker())
    {
        // The dashes are a rule at the top of plain Markdown.
        return Ok(None);
    }
    if let Some((front, body)) = unclosed(&inside)
        && let Some(end) = body.first().map(|line| line.start)
        && !(close.is_some() && body.iter().any(is_known_key))
        && !(close.is_some() && body.iter().any(Line::is_conflict_marker))
        && let Ok(fields) = Fields::read(front)
    {
        return Ok(Some((start..end, end, fields)));
    }
    closed.unwrap_or_else(|| {
        Err(match inside.iter().find(|line| line.is_conflict_marker()) {
            Some(marker) => marker.fault(),
            None if overflows => {
                Fault::new(open.number, "the frontmatter is larger than the limit of 64 KiB")
            }
            None => Fault::new(
                inside.last().unwrap_or(&open).number,
                "the frontmatter has no closing `---`; the file may be cut off",
            ),
        })
    })
}

/// Cuts frontmatter that lacks its closing dashes from the body, at a blank line or heading that no field follows.
fn unclosed<'l, 'a>(lines: &'l [Line<'a>]) -> Option<(&'l [Line<'a>], &'l [Line<'a>])> {
    let mut gap = None;
    for (index, line) in lines.iter().enumerate().skip_while(|(_, line)| !line.counts()) {
        if !line.counts() {
            gap = gap.or(Some(index));
        } else if gap.is_some() && line.indent == 0 && !is_known_key(line) {
            break;
        } else {
            gap = None;
        }
    }
    let (front, body) = lines.split_at(gap?);
    body.iter().any(|line| !line.text.is_empty()).then_some((front, body))
}
