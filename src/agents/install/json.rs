//! Edits to a JSON or JSONC settings file that keep its comments and layout.

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode},
};
use serde_json::Value;

use crate::model::Fault;

pub(super) struct Json {
    root: CstRootNode,
    top: CstObject,
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        // Anything looser than comments and trailing commas is a mistake that its tool rejects too.
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            ..ParseOptions::default()
        };
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let root = CstRootNode::parse(text, &options)
            .map_err(|error| Fault::new(error.line_display(), error.kind().to_string()))?;
        let top = root.object_value_or_create();
        Ok(Self { top: top.ok_or_else(|| Fault::new(1, "it is not a JSON object"))?, root })
    }

    /// The text, which is empty if nothing but braces is left.
    pub fn text(&self) -> String {
        let text = self.root.to_string();
        if is_bare(&text) { String::new() } else { text }
    }

    pub fn object(&self, keys: &[&str]) -> Option<CstObject> {
        keys.iter().try_fold(self.top.clone(), |object, key| object.object_value(key))
    }

    fn node(&self, keys: &[&str]) -> Option<CstNode> {
        let (last, parents) = keys.split_last()?;
        self.object(parents)?.get(last)?.value()
    }

    pub fn get(&self, keys: &[&str]) -> Option<Value> {
        self.node(keys)?.to_serde_value()
    }

    fn make_object(&self, keys: &[&str]) -> Result<CstObject, Fault> {
        keys.iter().try_fold(self.top.clone(), |object, key| {
            object.object_value_or_create(key).ok_or_else(|| self.misshapen(key, "an object"))
        })
    }

    pub fn make_array(&self, keys: &[&str]) -> Result<CstArray, Fault> {
        let (last, parents) = keys.split_last().unwrap_or((&"", &[]));
        let array = self.make_object(parents)?.array_value_or_create(last);
        array.ok_or_else(|| self.misshapen(last, "a list"))
    }

    fn misshapen(&self, key: &str, shape: &str) -> Fault {
        let quoted = format!("\"{key}\"");
        let line = self.root.to_string().lines().position(|line| line.contains(&quoted));
        Fault::new(line.unwrap_or(0) + 1, format!("{quoted} is not {shape}"))
    }

    /// Sets the fields of `fields` in the object at `keys`, leaving its other fields.
    pub fn merge(&self, keys: &[&str], fields: &Value) -> Result<(), Fault> {
        let object = self.make_object(keys)?;
        for (key, value) in fields.as_object().into_iter().flatten() {
            match object.get(key) {
                Some(old) if old.to_serde_value().as_ref() == Some(value) => {}
                Some(old) => old.set_value(input(value)),
                None => drop(object.append(key, input(value))),
            }
        }
        Ok(())
    }

    pub fn remove(&self, keys: &[&str]) {
        let Some((last, parents)) = keys.split_last() else { return };
        if let Some(property) = self.object(parents).and_then(|object| object.get(last)) {
            property.remove();
            self.prune(parents);
        }
    }

    /// Removes the container at `keys` if it is empty, and so on upward.
    pub fn prune(&self, keys: &[&str]) {
        if self.node(keys).is_some_and(|node| is_bare(&node.to_string())) {
            self.remove(keys);
        }
    }

    pub fn elements(&self, keys: &[&str]) -> Vec<CstNode> {
        self.node(keys).and_then(|node| node.as_array()).map(|a| a.elements()).unwrap_or_default()
    }

    pub fn add_item(&self, keys: &[&str], item: &str) -> Result<(), Fault> {
        if self.item(keys, item).is_none() {
            self.make_array(keys)?.append(item.into());
        }
        Ok(())
    }

    pub fn remove_items(&self, keys: &[&str], unwanted: impl Fn(&str) -> bool) {
        for node in self.elements(keys) {
            if node.to_serde_value().is_some_and(|value| value.as_str().is_some_and(&unwanted)) {
                node.remove();
                self.prune(keys);
            }
        }
    }

    fn item(&self, keys: &[&str], item: &str) -> Option<CstNode> {
        self.elements(keys).into_iter().find(|n| n.to_serde_value().is_some_and(|v| v == item))
    }
}

fn is_bare(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || "{}[]".contains(c))
}

pub(super) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(k, v)| (k.clone(), input(v))).collect())
        }
    }
}
