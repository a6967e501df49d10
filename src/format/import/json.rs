//! What the JSON formats share: telling them apart, and reading a field.

use serde_json::{Deserializer, Value};

use super::{Backlog, Input, Item, Place, beads, github, task_master};
use crate::model::{Result, same_word};

/// Whether a text with no telling name is JSON. Markdown may start with `[` too, in a link.
pub(super) fn looks_like(text: &str) -> bool {
    let text = text.trim_start();
    let in_array = text.strip_prefix('[').map(str::trim_start);
    text.starts_with('{') || in_array.is_some_and(|rest| rest.starts_with(['{', ']']))
}

/// Reads one value, or several in a row, as JSON Lines and `gh api --paginate` have them.
pub(super) fn read(input: &Input, text: &str) -> Result<Backlog> {
    let mut values = Vec::new();
    let mut stream = Deserializer::from_str(text).into_iter::<Value>();
    let (mut line, mut counted) = (1, 0);
    while let Some(value) = stream.next() {
        let value = value.map_err(|error| {
            input.place(Some(error.line())).broken(format!("this is not valid JSON: {error}"))
        })?;
        let source = text.get(counted..stream.byte_offset()).unwrap_or_default();
        line += source.matches('\n').count();
        counted = stream.byte_offset();
        // The parser gives no positions within a value, so only JSON Lines have a line to name.
        let place = input.place((!source.trim().contains('\n')).then_some(line));
        match value {
            Value::Array(items) => values.extend(items.into_iter().map(|v| (v, place.clone()))),
            value => values.push((value, place)),
        }
    }
    let records: Vec<_> = values.iter().map(|(value, place)| Record { value, place }).collect();
    if records.iter().any(|record| record.get("number").is_some()) {
        github::read(&records)
    } else if records.iter().any(task_master::holds_tasks) {
        task_master::read(&records)
    } else if records.is_empty() || records.iter().any(|record| record.get("title").is_some()) {
        beads::read(&records)
    } else {
        Err(input.place(None).broken("this JSON is not from Beads, Task Master or GitHub"))
    }
}

/// A JSON value, and where it stands.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub value: &'a Value,
    pub place: &'a Place,
}

impl<'a> Record<'a> {
    /// A field that is not null. `created_at` finds `createdAt` too.
    pub fn get(&self, key: &str) -> Option<Self> {
        let fields = self.value.as_object()?;
        let respelled = || fields.iter().find(|(name, _)| same_word(name, key)).map(|(_, v)| v);
        let value = fields.get(key).or_else(respelled).filter(|value| !value.is_null())?;
        Some(Self { value, ..*self })
    }

    /// The value itself, if it is a number or a text that is not blank.
    pub fn scalar(&self) -> Option<String> {
        match self.value {
            Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
            // A spreadsheet or a data frame turns 3 into 3.0.
            Value::Number(number) => Some(number.to_string().trim_end_matches(".0").to_owned()),
            _ => None,
        }
    }

    /// The value itself, or its field `key`: a label may be `"bug"` or `{"name": "bug"}`.
    pub fn scalar_or(&self, key: &str) -> Option<String> {
        self.scalar().or_else(|| self.text(key))
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.scalar()
    }

    /// The items of a list, which GraphQL puts under `nodes`. A lone value is a list of one.
    pub fn list(&self, key: &str) -> Vec<Self> {
        let Some(field) = self.get(key) else { return Vec::new() };
        let field = field.get("nodes").unwrap_or(field);
        match field.value {
            Value::Array(items) => items.iter().map(|value| Self { value, ..*self }).collect(),
            _ => vec![field],
        }
    }

    /// Each item of a list, as [`Record::scalar_or`] reads it.
    pub fn texts(&self, key: &str, inner: &str) -> Vec<String> {
        self.list(key).iter().filter_map(|item| item.scalar_or(inner)).collect()
    }

    /// A field without which the record is no task.
    pub fn required(&self, key: &str) -> Result<String> {
        self.text(key).ok_or_else(|| {
            let start = crate::format::text::line(&self.value.to_string(), 80);
            self.place.broken(format!("this entry has no `{key}`: {start}"))
        })
    }

    /// The item with this record's title.
    pub fn item(&self, source: String, name: &str) -> Result<Item> {
        Ok(Item::new(source, name, self.place.clone(), &self.required("title")?))
    }

    /// Adds the comments, whose words are under `text_key`, to the description of `item`.
    pub fn describe_comments(&self, item: &mut Item, text_key: &str) {
        for comment in self.list("comments") {
            let author = comment.get("author").and_then(|author| author.scalar_or("login"));
            let heading = format!("Comment by {}", author.as_deref().unwrap_or("someone"));
            item.describe_under(&heading, comment.text(text_key));
        }
    }
}
