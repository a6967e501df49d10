//! Edits to a TOML settings file that keep its comments and layout.

use serde_json::Value;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike};

use crate::model::Fault;

pub(super) struct Toml {
    document: DocumentMut,
    /// The text as it came.
    source: String,
    /// The text as it prints unedited, which may differ: printing changes line ends.
    unedited: String,
}

impl Toml {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or("");
            Fault::new(before.matches('\n').count() + 1, error.message().trim())
        })?;
        Ok(Self { source: text.to_owned(), unedited: document.to_string(), document })
    }

    pub fn text(&self) -> String {
        let Self { source, unedited, .. } = self;
        let text = self.document.to_string();
        if text == *unedited {
            source.clone()
        } else if source.contains("\r\n") {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text
        }
    }

    fn table(&mut self, keys: &[&str]) -> Option<&mut dyn TableLike> {
        let top: &mut dyn TableLike = self.document.as_table_mut();
        keys.iter().try_fold(top, |table, key| table.get_mut(key)?.as_table_like_mut())
    }

    fn make_table(&mut self, keys: &[&str]) -> Result<&mut dyn TableLike, Fault> {
        let source = &self.source;
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for key in keys {
            if !table.contains_key(key) {
                let mut new = Table::new();
                new.set_implicit(true);
                table.insert(key, Item::Table(new));
            }
            let next = table.get_mut(key).and_then(Item::as_table_like_mut);
            table = next.ok_or_else(|| misshapen(source, key, "a table"))?;
        }
        Ok(table)
    }

    /// Sets the fields of `fields` in the table at `keys`, leaving its other fields.
    pub fn merge(&mut self, keys: &[&str], fields: &Value) -> Result<(), Fault> {
        merge_into(self.make_table(keys)?, fields);
        Ok(())
    }

    pub fn get(&mut self, keys: &[&str]) -> Option<Value> {
        let fields = self.table(keys)?.iter().map(|(key, item)| (key.to_owned(), plain(item)));
        Some(Value::Object(fields.collect()))
    }

    pub fn remove(&mut self, keys: &[&str]) {
        let Some((last, parents)) = keys.split_last() else { return };
        let Some(table) = self.table(parents) else { return };
        let Some(removed) = table.remove(last) else { return };
        let emptied = table.is_empty();
        // A comment above a header is stored with that table, but we wrote none.
        let above = removed.as_table().and_then(|t| t.decor().prefix()?.as_str()).unwrap_or("");
        if above.contains('#') {
            let rest = self.document.trailing().as_str().unwrap_or("");
            self.document.set_trailing(format!("{above}{rest}"));
        }
        if emptied {
            self.remove(parents);
        }
    }

    pub fn add_item(&mut self, keys: &[&str], item: &str) -> Result<(), Fault> {
        let Some((last, parents)) = keys.split_last() else { return Ok(()) };
        let fault = misshapen(&self.source, last, "a list");
        let list = self.make_table(parents)?.entry(last).or_insert(toml_edit::value(Array::new()));
        let list = list.as_array_mut().ok_or(fault)?;
        if !list.iter().any(|value| value.as_str() == Some(item)) {
            list.push(item);
        }
        Ok(())
    }

    pub fn remove_items(&mut self, keys: &[&str], unwanted: impl Fn(&str) -> bool) {
        let Some((last, parents)) = keys.split_last() else { return };
        let list = self.table(parents).and_then(|table| table.get_mut(last)?.as_array_mut());
        let Some(list) = list else { return };
        let was_empty = list.is_empty();
        list.retain(|value| !value.as_str().is_some_and(&unwanted));
        if list.is_empty() && !was_empty {
            self.remove(keys);
        }
    }

    /// Sets `fields` in the `[[key]]` table that has the same `name`, adding one if need be.
    pub fn merge_named(&mut self, key: &str, fields: &Value) -> Result<(), Fault> {
        let fault = misshapen(&self.source, key, "a list of tables");
        let list = self.document.entry(key).or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
        let list = list.as_array_of_tables_mut().ok_or(fault)?;
        if !list.iter().any(|table| same_name(table, fields)) {
            let mut table = Table::new();
            merge_into(&mut table, fields);
            list.push(table);
        }
        list.iter_mut().filter(|t| same_name(t, fields)).for_each(|t| merge_into(t, fields));
        Ok(())
    }

    pub fn remove_named(&mut self, key: &str, fields: &Value) {
        if let Some(list) = self.document.get_mut(key).and_then(Item::as_array_of_tables_mut) {
            list.retain(|table| !same_name(table, fields));
        }
    }
}

fn same_name(table: &Table, fields: &Value) -> bool {
    table.get("name").map(plain).as_ref() == fields.get("name")
}

fn merge_into(table: &mut dyn TableLike, fields: &Value) {
    for (key, value) in fields.as_object().into_iter().flatten() {
        if table.get(key).map(plain).as_ref() != Some(value) {
            let item = match value {
                Value::Array(items) => {
                    toml_edit::value(items.iter().filter_map(Value::as_str).collect::<Array>())
                }
                other => toml_edit::value(other.as_str().unwrap_or_default()),
            };
            table.insert(key, item);
        }
    }
}

/// Text and lists of text, which is all that we write.
fn plain(item: &Item) -> Value {
    match item.as_array() {
        Some(list) => list.iter().map(|value| Value::from(value.as_str())).collect(),
        None => item.as_bool().map_or_else(|| item.as_str().into(), Value::from),
    }
}

fn misshapen(source: &str, key: &str, shape: &str) -> Fault {
    let line = source.lines().position(|line| line.contains(key)).unwrap_or(0) + 1;
    Fault::new(line, format!("`{key}` is not {shape}"))
}
