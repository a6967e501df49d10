//! The top-level fields of frontmatter, and whole YAML files.

use std::{collections::BTreeMap, ops::Range};

use serde_json::{Map, Value as Json};

use super::{
    Field, Value, decode, frame, key,
    yaml::{self, Entry, Line, Reader},
};
use crate::{
    format::markdown::fence,
    model::{Fault, limits},
};

/// Where a key stands in the text. A key repeated with the same value has several.
#[derive(Clone, Debug)]
pub(super) struct Span {
    /// An index into the fields.
    pub field: usize,
    pub range: Range<usize>,
    /// Whether it holds an anchor or alias, and so cannot be read on its own.
    pub linked: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Fields {
    pub list: Vec<Field>,
    pub spans: Vec<Span>,
    /// The fields after the first few, which it is quicker to search.
    index: BTreeMap<String, usize>,
}

const FEW: usize = 32;

impl Fields {
    pub fn read(mut lines: &[Line<'_>]) -> Result<Self, Fault> {
        let mut reader = Reader::default();
        let expected = lines.len().min(FEW);
        let mut fields = Self {
            list: Vec::with_capacity(expected),
            spans: Vec::with_capacity(expected),
            ..Self::default()
        };
        while let Some(entry) = yaml::next_entry(&mut lines)? {
            let links = reader.links;
            let value = flatten(reader.entry(&entry, 0)?, &entry);
            let count = fields.list.len();
            let earlier = fields.position(&entry.key).unwrap_or(count);
            if earlier == count && count >= FEW {
                fields.index.insert(entry.key.clone(), count);
            }
            let range = entry.first.start..entry.rest.last().unwrap_or(&entry.first).end;
            fields.spans.push(Span { field: earlier, range, linked: reader.links > links });
            match fields.list.get(earlier) {
                Some(field) if field.value == value => {}
                Some(_) => return Err(yaml::repeated(entry.pair.name, entry.first.number)),
                None => fields.list.push(Field {
                    span: fields.spans.len() - 1,
                    key: entry.key,
                    name: entry.pair.name.to_owned(),
                    quoted: reader.quoted && matches!(value, Value::Text(_)),
                    value,
                    line: entry.first.number,
                }),
            }
        }
        Ok(fields)
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.list
            .iter()
            .take(FEW)
            .position(|field| field.key == key)
            .or_else(|| self.index.get(key).copied())
    }

    pub fn get(&self, key: &str) -> Option<&Field> {
        self.list.get(self.position(key)?)
    }

    pub fn spans_of(&self, key: &str) -> impl Iterator<Item = &Span> {
        let index = self.position(key);
        self.spans.iter().filter(move |span| Some(span.field) == index)
    }
}

fn flatten(value: Json, entry: &Entry<'_, '_>) -> Value {
    match value {
        Json::Null => Value::Null,
        Json::String(text) => Value::Text(text),
        Json::Array(items) if items.iter().all(|item| item.is_string() || item.is_null()) => {
            Value::List(items.iter().filter_map(Json::as_str).map(str::to_owned).collect())
        }
        _ if entry.pair.rest.trim_start().starts_with('*') => {
            Value::Nested(super::write::flow(&value))
        }
        _ => Value::Nested(
            entry
                .rest
                .iter()
                .fold(entry.pair.rest.trim().to_owned(), |text, line| text + "\n" + line.raw),
        ),
    }
}

/// The content of a [`Value::Nested`], with its keys as written and every scalar as text or null.
pub(crate) fn nested_json(source: &str) -> Json {
    let lines: Vec<_> = yaml::lines(source, 0, 1).collect();
    Reader::default().node("", &lines, 0).unwrap_or_else(|_| source.into())
}

/// Reads a whole YAML file as forgivingly as frontmatter. Keys are normalised; scalars are text or null.
pub(crate) fn loose_yaml(bytes: &[u8]) -> Result<Json, Fault> {
    let too_large = || Fault::new(1, "the file is larger than the limit of 64 KiB for YAML");
    if bytes.len() > 2 * limits::FRONTMATTER_BYTES {
        return Err(too_large());
    }
    let text = decode(bytes)?;
    if text.len() > limits::FRONTMATTER_BYTES {
        return Err(too_large());
    }
    let is_frame = |line: &Line<'_>| {
        line.indent == 0
            && (frame::is_close(line.text)
                || fence(line.text).is_some()
                || line.text.starts_with('%'))
    };
    let lines: Vec<_> = yaml::lines(&text, 0, 1).filter(|line| !is_frame(line)).collect();
    let mut reader = Reader::default();
    let value = match lines.iter().find(|line| line.counts()) {
        Some(first) if first.text.starts_with(['{', '[', '-']) => reader.node("", &lines, 0)?,
        _ => {
            // Read as fields too, so that a key repeated in another spelling is reported with its line.
            Fields::read(&lines)?;
            reader.map(&lines, 0)?
        }
    };
    Ok(normalise_keys(value))
}

fn normalise_keys(value: Json) -> Json {
    match value {
        Json::Array(items) => items.into_iter().map(normalise_keys).collect(),
        Json::Object(map) => map
            .into_iter()
            .map(|(name, value)| (key::normalise(&name), normalise_keys(value)))
            .collect::<Map<_, _>>()
            .into(),
        scalar => scalar,
    }
}
