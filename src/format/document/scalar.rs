//! Reading one YAML scalar as its writer meant it.

use std::borrow::Cow;

use super::key;

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

/// Whether `text`, which starts with `#`, is a comment in the value of `key` rather than part of it.
pub(super) fn is_comment(key: &str, text: &str) -> bool {
    let after = text.trim_start_matches('#');
    if key::is_free_text(key) {
        let word = after.trim_start();
        return after.starts_with(char::is_whitespace)
            && !word.starts_with(|c: char| c.is_ascii_digit())
            && !word.starts_with("of ");
    }
    !after.starts_with(|c: char| c.is_ascii_digit()) || key::is_known(key)
}

/// Cuts one line of plain text into the value and its comment, which keeps the space before it.
pub(super) fn cut_comment<'a>(key: &str, line: &'a str) -> (&'a str, &'a str) {
    let start = memchr::memchr_iter(b'#', line.as_bytes()).find(|&at| {
        let (before, after) = line.split_at(at);
        before.chars().next_back().is_none_or(char::is_whitespace) && is_comment(key, after)
    });
    match start {
        Some(at) => line.split_at(line.split_at(at).0.trim_end().len()),
        None => (line, ""),
    }
}

/// Cuts text that starts with a quote into what the quotes hold and what follows, by YAML's rules.
pub(super) fn cut_quoted(text: &str) -> Option<(&str, &str)> {
    let quote = *text.as_bytes().first().filter(|first| matches!(first, b'"' | b'\''))?;
    let mut bytes = text.bytes().enumerate().skip(1).peekable();
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\\' && quote == b'"' {
            bytes.next();
        } else if byte == quote
            && (quote == b'"' || bytes.next_if(|(_, next)| *next == quote).is_none())
        {
            return Some((text.get(1..at)?, text.get(at + 1..)?));
        }
    }
    None
}

pub(super) fn is_blank_or_comment(text: &str) -> bool {
    text.lines().map(str::trim_start).all(|line| line.is_empty() || line.starts_with('#'))
}

/// As [`cut_quoted`] for a whole value, but also when quotes inside it were left unescaped.
pub(super) fn cut_quoted_value<'a>(key: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let is_tail = |rest: &str| {
        let comment = rest.trim_start();
        let is_reference =
            key::is_free_text(key) && comment.starts_with('#') && !is_comment(key, comment);
        is_blank_or_comment(rest) && !(is_reference && comment.ends_with(quote))
    };
    if let Some(cut) = cut_quoted(text).filter(|(_, rest)| is_tail(rest)) {
        return Some(cut);
    }
    let (inner, rest) =
        text.get(1..)?.rsplit_once(quote).filter(|(_, rest)| is_blank_or_comment(rest))?;
    // In `"this" and "that"` the outer quotes are not a pair.
    let closes_first =
        inner.split_once(quote).is_some_and(|(before, _)| !before.ends_with([' ', '(']));
    let opens_last = inner.rsplit_once(quote).is_some_and(|(before, _)| before.ends_with(' '));
    (!(closes_first && opens_last)).then_some((inner, rest))
}

/// The text that `inner` stands for between the quotes that `source` starts with.
pub(super) fn unquote(source: &str, inner: &str) -> String {
    if source.starts_with('\'') {
        return fold(inner, false).replace("''", "'");
    }
    // One bad escape shows that the backslashes were meant literally, as in a Windows path.
    unescape(&fold(inner, true)).unwrap_or_else(|| fold(inner, false).into_owned())
}

/// Joins wrapped lines with a space; each blank line is a line break.
pub(super) fn fold(text: &str, escapes: bool) -> Cow<'_, str> {
    if !text.contains('\n') {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    let mut lines = text.split('\n').enumerate().peekable();
    let mut joined = true;
    while let Some((index, line)) = lines.next() {
        let is_last = lines.peek().is_none();
        let line = if index == 0 { line } else { line.trim_start_matches([' ', '\t']) };
        if line.is_empty() && index > 0 && !is_last {
            out.push('\n');
            joined = true;
            continue;
        }
        if !joined {
            out.push(' ');
        }
        joined = escapes && !is_last && (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
        out.push_str(match (joined, is_last) {
            (true, _) => line.strip_suffix('\\').unwrap_or(line),
            (_, true) => line,
            _ => line.trim_end_matches([' ', '\t']),
        });
    }
    Cow::Owned(out)
}

fn unescape(text: &str) -> Option<String> {
    fn hex(chars: &mut std::str::Chars<'_>, digits: usize) -> Option<u32> {
        (0..digits).try_fold(0, |code, _| Some(code << 4 | chars.next()?.to_digit(16)?))
    }
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            out.push(c);
            continue;
        }
        out.push(match chars.next()? {
            '0' => '\0',
            'a' => '\x07',
            'b' => '\x08',
            't' => '\t',
            'n' => '\n',
            'v' => '\x0b',
            'f' => '\x0c',
            'r' => '\r',
            'e' => '\x1b',
            'N' => '\u{85}',
            '_' => '\u{a0}',
            'L' => '\u{2028}',
            'P' => '\u{2029}',
            'x' => char::from_u32(hex(&mut chars, 2)?)?,
            'U' => char::from_u32(hex(&mut chars, 8)?)?,
            'u' => match hex(&mut chars, 4)? {
                high @ 0xd800..0xdc00 => {
                    chars = chars.as_str().strip_prefix("\\u")?.chars();
                    let low = hex(&mut chars, 4)?.checked_sub(0xdc00).filter(|low| *low < 0x400)?;
                    char::from_u32(0x10000 + ((high - 0xd800) << 10) + low)?
                }
                code => char::from_u32(code)?,
            },
            same @ (' ' | '\t' | '"' | '\'' | '/' | '\\') => same,
            _ => return None,
        });
    }
    Some(out)
}

/// Takes off the quotes that a word processor or a Markdown habit puts round a name.
pub(super) fn undecorate(text: &str) -> &str {
    let inner = |(open, close): (char, char)| {
        text.strip_prefix(open)?.strip_suffix(close).filter(|t| !t.contains(close))
    };
    [('“', '”'), ('‘', '’'), ('`', '`')].into_iter().find_map(inner).unwrap_or(text)
}

/// The indicators of a block scalar, such as `>-`, if that is all `inline` holds.
pub(super) fn block_header(inline: &str) -> Option<&str> {
    let indicators = inline.strip_prefix(['|', '>'])?;
    let rest = indicators.trim_start_matches(|c| matches!(c, '+' | '-' | '1'..='9'));
    (indicators.len() - rest.len() <= 2 && is_blank_or_comment(rest))
        .then(|| inline.split_at(inline.len() - rest.len()).0)
}
