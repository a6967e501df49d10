//! Others' text, made unable to change the structure round it.

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use super::{events, slice, whole_lines};

/// `text` made safe to stand, between blank lines, under a heading of level `below`.
///
/// Headings of that level or higher are escaped, an open code fence is closed, and HTML that never ends
/// is escaped. Other text is unchanged but for its line ends, which become LF.
pub(crate) fn inert(text: &str, below: usize) -> String {
    let original = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut text = original.clone();
    // One mend can uncover another, as when escaped HTML held a heading.
    for _ in 0..6 {
        let mends = mends(&text, below);
        if mends.is_empty() {
            return text;
        }
        let mut mended = String::with_capacity(text.len() + mends.len());
        let mut at = 0;
        for (offset, insertion) in &mends {
            mended.extend([slice(&text, at..*offset), insertion]);
            at = *offset;
        }
        text = mended + slice(&text, at..text.len());
    }
    original.split_inclusive('\n').flat_map(|line| ["> ", line]).collect()
}

/// What to insert where, in order.
fn mends(text: &str, below: usize) -> Vec<(usize, String)> {
    let probed = format!("{text}\n\n# end\n");
    let mut mends = Vec::new();
    for (event, range, depth) in events(&probed) {
        let (Event::Start(tag), 0, true) = (event, depth, range.start < text.len()) else {
            continue;
        };
        let runs_on = range.end == probed.len();
        let lines = whole_lines(&probed, range);
        let source = slice(&probed, lines.clone());
        let escape = |line: usize| {
            let rest = slice(&probed, line..lines.end);
            (lines.end - rest.trim_start().len(), "\\".to_owned())
        };
        match tag {
            Tag::Heading { level, .. } if level as usize <= below => {
                mends.push(escape(
                    lines.start + source.trim_end().rfind('\n').map_or(0, |at| at + 1),
                ));
            }
            Tag::HtmlBlock if runs_on => mends.push(escape(lines.start)),
            Tag::CodeBlock(CodeBlockKind::Fenced(_)) if runs_on => {
                let source = source.trim_start();
                let fence: String = source.chars().take_while(|c| source.starts_with(*c)).collect();
                mends.push((
                    text.len(),
                    if text.ends_with('\n') { fence + "\n" } else { format!("\n{fence}") },
                ));
            }
            _ => {}
        }
    }
    mends
}
