//! A tool's parameters: their schema, and the checked reading of a call's arguments.

use std::{path::PathBuf, str::FromStr};

use serde_json::{Map, Value, json};

use crate::model::{AgentId, Error, Result};

/// One parameter, written as its name and then marks: `*` required, `[]` a list, `?` a flag,
/// `#` a number, `@` it names the caller.
#[derive(Clone, Copy)]
struct Parameter<'a> {
    name: &'a str,
    marks: &'a str,
}

fn parameters(spec: &str) -> impl Iterator<Item = Parameter<'_>> + Clone {
    spec.split_whitespace().map(|word| {
        let (name, marks) =
            word.split_at(word.find(['*', '[', '?', '#', '@']).unwrap_or(word.len()));
        Parameter { name, marks }
    })
}

pub(super) fn schema(spec: &str) -> Map<String, Value> {
    let property = |parameter: Parameter| {
        let kind = match parameter.marks.trim_matches(['*', '@']) {
            "[]" => json!({ "type": "array", "items": { "type": "string" } }),
            "?" => json!({ "type": "boolean" }),
            "#" => json!({ "type": "integer" }),
            _ => json!({ "type": "string" }),
        };
        (parameter.name.to_owned(), kind)
    };
    let mut schema = Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), Value::Object(parameters(spec).map(property).collect()));
    let required: Vec<_> =
        parameters(spec).filter(|p| p.marks.contains('*')).map(|p| p.name).collect();
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema
}

/// The arguments of one call. Models send numbers as text and lists as one value, and both are taken.
pub(super) struct Arguments {
    values: Map<String, Value>,
    /// Who the call says that it comes from.
    pub caller: Option<AgentId>,
    /// The folder that paths are seen from.
    pub folder: PathBuf,
    /// Whether the client has given up on the answer.
    pub is_cancelled: Cancellation,
}

pub(super) type Cancellation = Box<dyn Fn() -> bool + Send>;

impl Arguments {
    pub fn check(
        spec: &str,
        mut values: Map<String, Value>,
        folder: PathBuf,
        is_cancelled: Cancellation,
    ) -> Result<Self> {
        let is_required = |name: &str| parameters(spec).any(|p| p.name == name && p.marks == "*");
        values.retain(|name, value| !value.is_null() && (*value != "" || is_required(name)));
        // Any tool takes `agent_id`, since some clients do not tell which session is calling.
        let names = || parameters(spec).map(|parameter| parameter.name).chain(["agent_id"]);
        if let Some(unknown) = values.keys().find(|key| !names().any(|name| name == *key)) {
            let known = format!("the arguments are {}", names().collect::<Vec<_>>().join(", "));
            return Err(Error::unknown("argument", unknown, names(), &known));
        }
        let mut arguments = Self { values, caller: None, folder, is_cancelled };
        let mut required =
            parameters(spec).filter(|p| p.marks.contains('*') && !p.marks.contains('@'));
        if let Some(missing) = required.find(|p| !arguments.values.contains_key(p.name)) {
            return Err(Error::invalid(format!("the argument {} is missing", missing.name)));
        }
        let mut naming = parameters(spec).filter(|p| p.marks.contains('@')).map(|p| p.name);
        let is_subject = parameters(spec).any(|p| p.name == "agent_id" && !p.marks.contains('@'));
        let name = naming.find(|name| arguments.values.contains_key(*name));
        if let Some(name) = name.or((!is_subject).then_some("agent_id")) {
            arguments.caller = arguments.parsed(name)?;
        }
        Ok(arguments)
    }

    pub fn optional(&self, name: &str) -> Result<Option<String>> {
        self.values.get(name).map(|value| scalar(name, value)).transpose()
    }

    /// The text, or none.
    pub fn text(&self, name: &str) -> Result<String> {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    pub fn parsed<T: FromStr<Err = Error>>(&self, name: &str) -> Result<Option<T>> {
        self.optional(name)?.map(|text| text.parse()).transpose()
    }

    pub fn required<T: FromStr<Err = Error>>(&self, name: &str) -> Result<T> {
        self.text(name)?.parse()
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.typed(name, "true or false")?.unwrap_or(false))
    }

    pub fn number(&self, name: &str) -> Result<Option<u64>> {
        self.typed(name, "a whole number")
    }

    fn typed<T: FromStr>(&self, name: &str, wanted: &str) -> Result<Option<T>> {
        let wrong = |_| Error::invalid(format!("the argument {name} must be {wanted}"));
        self.optional(name)?.map(|text| text.parse().map_err(wrong)).transpose()
    }

    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        match self.values.get(name) {
            Some(Value::Array(items)) => items.iter().map(|item| scalar(name, item)).collect(),
            _ => Ok(self.optional(name)?.into_iter().collect()),
        }
    }
}

fn scalar(name: &str, value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(Error::invalid(format!("the argument {name} must be text"))),
    }
}
