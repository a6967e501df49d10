//! The text in which a task, a message or a room's entry is shown, short and long.
//!
//! The command line, MCP, hooks and the briefing all use these, so an agent meets one form of each.

pub(crate) mod handoff;
pub(crate) mod inbox;
pub(crate) mod room;
pub(crate) mod task;

use super::text::printable;

/// For a rendering that takes a limit in bytes, where the whole text is wanted.
pub(crate) const WHOLE: usize = usize::MAX;

/// The margin of a text that is set among words of ours.
const QUOTE: &str = "  > ";

/// A line for each fact that has a value.
pub(crate) fn facts(facts: &[(&str, Option<String>)]) -> String {
    let mut lines = String::new();
    for (name, value) in facts {
        if let Some(value) = value {
            lines += &format!("{name}: {value}\n");
        }
    }
    lines
}

/// The items with commas between them, if there are any.
pub(crate) fn listed(items: &[impl AsRef<str>]) -> Option<String> {
    if items.is_empty() {
        return None;
    }
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    Some(items.join(", "))
}

/// The first few of `items`, and how many more there are.
pub(crate) fn some_of(items: &[String]) -> String {
    match items.split_at_checked(4) {
        Some((first, rest @ [_, ..])) => format!("{} +{}", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

/// A value that may be absent, for a column.
pub(crate) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// Someone's text, to follow a headline. Each line starts with a newline and `margin`, so that
/// none can pass for a headline of ours. Past `bytes` it is cut, and a last line names the file at
/// `path`, which has the rest.
fn quoted(text: &str, margin: &str, bytes: usize, path: &str) -> String {
    let mut quote = String::new();
    if text.is_empty() {
        return quote;
    }
    for line in printable(text).split(['\n', '\u{2028}', '\u{2029}']) {
        quote.push('\n');
        quote += format!("{margin}{line}").trim_end();
        if quote.len() > bytes {
            quote.truncate(quote.floor_char_boundary(bytes));
            quote += &format!("\n{margin}… cut here; the rest is in {}", printable(path));
            break;
        }
    }
    quote
}
