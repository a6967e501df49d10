//! Values as strict YAML that every parser, 1.1 or 1.2, reads back as the same type.

use std::fmt::Write;

use serde_json::Value as Json;

use super::{Value, key};

/// A value to put in frontmatter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Null,
    Text(String),
    Number(u64),
    Bool(bool),
    List(Vec<String>),
}

impl From<&str> for Scalar {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Scalar {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Option<&str>> for Scalar {
    fn from(text: Option<&str>) -> Self {
        text.map_or(Self::Null, Self::from)
    }
}

impl From<u64> for Scalar {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Scalar {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<Vec<String>> for Scalar {
    fn from(items: Vec<String>) -> Self {
        Self::List(items)
    }
}

impl Scalar {
    /// Its YAML as the value of `key`, and what that reads back as.
    pub(super) fn written(self, key: &str) -> (String, Value) {
        match self {
            Self::Number(number) => (number.to_string(), Value::Text(number.to_string())),
            Self::Bool(flag) => (flag.to_string(), Value::Text(flag.to_string())),
            Self::Null => with_source(key, Value::Null),
            Self::Text(text) => with_source(key, Value::Text(text)),
            Self::List(items) => with_source(key, Value::List(items)),
        }
    }
}

fn with_source(key: &str, value: Value) -> (String, Value) {
    (source(key, &value), value)
}

/// The YAML for `value`, on one line.
pub(super) fn source(key: &str, value: &Value) -> String {
    match value {
        Value::Null if key::is_free_text(key) => String::new(),
        Value::Null => "null".to_owned(),
        Value::Text(value) => text(value, false),
        Value::List(items) => format!(
            "[{}]",
            items.iter().map(|item| text(item, true)).collect::<Vec<_>>().join(", ")
        ),
        Value::Nested(source) => flow(&super::nested_json(source)),
    }
}

pub(super) fn flow(value: &Json) -> String {
    match value {
        Json::String(value) if is_number_or_flag(value) => value.clone(),
        Json::String(value) => text(value, true),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        Json::Object(map) => {
            let pairs =
                map.iter().map(|(name, value)| format!("{}: {}", text(name, true), flow(value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// Whether `text` is a whole number or a boolean in its one canonical spelling.
pub(super) fn is_number_or_flag(text: &str) -> bool {
    matches!(text, "true" | "false")
        || text.parse::<u64>().is_ok_and(|number| number.to_string() == text)
}

/// Whether some YAML parser takes this word for a boolean, a number, a date or null.
pub(super) fn is_reserved(text: &str) -> bool {
    const WORDS: [&str; 12] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
        || text.bytes().all(|b| b.is_ascii_digit() || b":._-".contains(&b))
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

pub(super) fn text(text: &str, in_brackets: bool) -> String {
    if text.contains(needs_escape) {
        return escaped(text);
    }
    let has_syntax = text.ends_with(|c: char| c.is_whitespace() || c == ':')
        || text.contains(": ")
        || text.contains('#')
        || (in_brackets && text.contains([',', '，', '、', '[', ']', '{', '}', ':', '?']));
    let is_plain = text.starts_with(char::is_alphabetic) && !has_syntax && !is_reserved(text);
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', "''")) }
}

fn escaped(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            c if needs_escape(c) => drop(write!(out, "\\u{:04X}", u32::from(c))),
            c => out.push(c),
        }
    }
    out + "\""
}

/// How to write a key that was spelled `name`: the same if that is safe.
pub(super) fn name(name: &str) -> String {
    let is_safe = |name: &str| {
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c))
    };
    let key = key::normalise(name);
    match (is_safe(name) && !name.ends_with(' '), key::is_known(&key) && is_safe(&key)) {
        (true, _) => name.to_owned(),
        (_, true) => key,
        // Keys are read without escapes, so a name that needs one gives way to its normal form.
        _ if name.contains(needs_escape) || (name.contains('\'') && name.contains(['"', '\\'])) => {
            format!("'{key}'")
        }
        _ if name.contains('\'') => format!("\"{name}\""),
        _ => format!("'{name}'"),
    }
}
