//! Other people's text, made fit to show.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

pub(crate) use crate::model::is_unprintable;

/// `text` with a visible symbol for each control character but newline and tab.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let symbol = |c: char| match c {
        c if !is_unprintable(c) => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.chars().map(symbol).collect()
}

/// `text` as one printable line of at most `bytes` bytes.
pub(crate) fn line(text: &str, bytes: usize) -> String {
    let start = text.get(..text.floor_char_boundary(bytes.saturating_add(4))).unwrap_or_default();
    let mut line = printable(start).replace(['\n', '\t'], " ");
    if line.len() > bytes {
        line.truncate(line.floor_char_boundary(bytes.saturating_sub('…'.len_utf8())));
        line.push('…');
    }
    line
}

/// The lines that differ, as a unified diff without file names.
pub(crate) fn diff(old: &str, new: &str) -> String {
    let mut config = similar::TextDiff::configure();
    let diff = config.timeout(std::time::Duration::from_millis(200)).diff_lines(old, new);
    diff.unified_diff().context_radius(1).missing_newline_hint(false).to_string()
}

/// Eight hex digits that every device derives alike from the same cause.
pub(crate) fn serial_of(cause: &[&str]) -> String {
    let mut hash = Sha256::new();
    for part in cause {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hex::encode(hash.finalize().iter().take(4).copied().collect::<Vec<_>>())
}

/// `text` with Markdown's signs escaped, so that it shows as it is written.
pub(crate) fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "\\`*_[]<>&~|#".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
