//! A call's parameters. They are ProtoJSON, which has more spellings than the A2A types read.

use a2a::A2AError;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::session::Outcome;

/// The values of A2A's two enums, by their numbers in its schema.
const ROLES: [&str; 3] = ["ROLE_UNSPECIFIED", "ROLE_USER", "ROLE_AGENT"];
const STATES: [&str; 9] = [
    "TASK_STATE_UNSPECIFIED",
    "TASK_STATE_SUBMITTED",
    "TASK_STATE_WORKING",
    "TASK_STATE_COMPLETED",
    "TASK_STATE_FAILED",
    "TASK_STATE_CANCELED",
    "TASK_STATE_INPUT_REQUIRED",
    "TASK_STATE_REJECTED",
    "TASK_STATE_AUTH_REQUIRED",
];

pub(super) fn parse<T: DeserializeOwned>(params: Value) -> Outcome<T> {
    serde_json::from_value(canonical(params))
        .map_err(|error| A2AError::invalid_params(error.to_string()))
}

/// `value` with names in camel case, enums by name and numbers unquoted.
fn canonical(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(canonical).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(name, value)| field(camel_case(&name), value)).collect()
        }
        other => other,
    }
}

fn field(name: String, value: Value) -> (String, Value) {
    let by_number = |names: &[&str]| {
        let number = usize::try_from(value.as_u64()?).ok()?;
        names.get(number).map(|name| Value::from(*name))
    };
    let respelt = match name.as_str() {
        // What these hold is the client's own, not A2A's.
        "metadata" | "data" => return (name, value),
        "role" => by_number(&ROLES),
        "status" => by_number(&STATES),
        "pageSize" | "historyLength" => whole_number(&value).map(Value::from),
        _ => None,
    };
    (name, respelt.unwrap_or_else(|| canonical(value)))
}

/// A whole number may be quoted, and may be written as `5.0` or `1e2`.
fn whole_number(value: &Value) -> Option<i64> {
    let number: f64 = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    (number.fract() == 0.0).then_some(number as i64)
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        joined.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        joined.extend(letters);
    }
    joined
}
