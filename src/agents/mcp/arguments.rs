//! A tool's arguments: one struct gives both their schema and the reading of a call.
//!
//! The reading is forgiving, because models send numbers as text, lists as one value, and an empty
//! text for what they mean to leave out.

use std::ops::Deref;

use serde_json::{Map, Value, json};

use crate::model::{
    AgentId, ConflictStatus, EntryKind, Error, MailType, Priority, Result, Role, Status, Time,
    Verdict, split_list,
};

/// The arguments of a call, by name.
pub(super) type Values = Map<String, Value>;

/// One argument, as a client is told of it.
#[derive(Clone, Copy)]
pub(super) struct Parameter {
    pub name: &'static str,
    pub shape: Shape,
    pub is_required: bool,
}

/// A JSON Schema type, or a list of one.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    One(&'static str),
    ListOf(&'static str),
}

impl Shape {
    pub fn schema(self) -> Value {
        match self {
            Self::One(kind) => json!({ "type": kind }),
            Self::ListOf(kind) => json!({ "type": "array", "items": { "type": kind } }),
        }
    }
}

/// All the arguments of one tool. [`arguments!`] implements this.
pub(super) trait Arguments: Sized {
    const PARAMETERS: &'static [Parameter];

    fn read(values: &Values) -> Result<Self>;
}

/// Declares a tool's arguments. A field is required unless it is an `Option`, a `bool` or a list.
macro_rules! arguments {
    ($(#[$meta:meta])* struct $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        $(#[$meta])*
        pub(super) struct $name {
            $($field: $type,)*
        }

        impl super::arguments::Arguments for $name {
            const PARAMETERS: &'static [super::arguments::Parameter] =
                &[$(super::arguments::parameter::<$type>(stringify!($field))),*];

            fn read(_values: &super::arguments::Values) -> crate::model::Result<Self> {
                Ok(Self { $($field: super::arguments::read(_values, stringify!($field))?),* })
            }
        }
    };
}
pub(super) use arguments;

/// The name that clients know a field by: `type` for `r#type`.
const fn public_name(field: &'static str) -> &'static str {
    match field.as_bytes() {
        [b'r', b'#', ..] => field.split_at(2).1,
        _ => field,
    }
}

pub(super) const fn parameter<T: Argument>(field: &'static str) -> Parameter {
    Parameter { name: public_name(field), shape: T::SHAPE, is_required: T::IS_REQUIRED }
}

pub(super) fn read<T: Argument>(values: &Values, field: &'static str) -> Result<T> {
    let name = public_name(field);
    T::read(name, values.get(name).unwrap_or(&Value::Null))
}

/// Whether a value only says that the argument is left out.
pub(super) fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

/// A type that a field may have.
pub(super) trait Argument: Sized {
    const SHAPE: Shape;
    const IS_REQUIRED: bool = false;

    /// `value` is null if the call lacks the argument.
    fn read(name: &str, value: &Value) -> Result<Self>;
}

/// A single value.
pub(super) trait Scalar: Sized {
    const TYPE: &'static str = "string";

    fn from_text(name: &str, text: String) -> Result<Self>;
}

impl Scalar for String {
    fn from_text(_: &str, text: String) -> Result<Self> {
        Ok(text)
    }
}

impl Scalar for u64 {
    const TYPE: &'static str = "integer";

    fn from_text(name: &str, text: String) -> Result<Self> {
        // Some clients have only one kind of number, and send 5 as 5.0.
        let text = text.trim();
        text.strip_suffix(".0").unwrap_or(text).parse().map_err(|_| must_be(name, "a whole number"))
    }
}

macro_rules! parsed_scalars {
    ($($type:ty),*) => {$(
        impl Scalar for $type {
            fn from_text(_: &str, text: String) -> Result<Self> {
                text.parse()
            }
        }
    )*};
}
parsed_scalars!(
    AgentId,
    ConflictStatus,
    EntryKind,
    MailType,
    Priority,
    Role,
    Status,
    Time,
    Verdict
);

fn must_be(name: &str, wanted: &str) -> Error {
    Error::invalid(format!("the argument {name} must be {wanted}"))
}

fn text_of(name: &str, value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        Value::Null => Err(Error::invalid(format!("the argument {name} is missing"))),
        Value::Array(_) | Value::Object(_) => Err(must_be(name, "text")),
    }
}

impl<T: Scalar> Argument for T {
    const SHAPE: Shape = Shape::One(T::TYPE);
    const IS_REQUIRED: bool = true;

    fn read(name: &str, value: &Value) -> Result<Self> {
        T::from_text(name, text_of(name, value)?)
    }
}

impl<T: Scalar> Argument for Option<T> {
    const SHAPE: Shape = Shape::One(T::TYPE);

    fn read(name: &str, value: &Value) -> Result<Self> {
        if is_blank(value) { Ok(None) } else { T::read(name, value).map(Some) }
    }
}

impl Argument for bool {
    const SHAPE: Shape = Shape::One("boolean");

    fn read(name: &str, value: &Value) -> Result<Self> {
        if is_blank(value) {
            return Ok(false);
        }
        let text = text_of(name, value)?.to_lowercase();
        text.parse().map_err(|_| must_be(name, "true or false"))
    }
}

/// The items of a list, or of a list that was sent as its JSON text. `None` for any other value.
fn items_of(name: &str, value: &Value) -> Result<Option<Vec<String>>> {
    let items = match value {
        _ if is_blank(value) => Vec::new(),
        Value::Array(items) => items.clone(),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(items) => items,
            Err(_) if starts_like_a_list(text) => {
                return Err(must_be(name, "a list").with_hint(r#"write it as ["one", "two"]"#));
            }
            Err(_) => return Ok(None),
        },
        _ => return Ok(None),
    };
    let given = items.iter().filter(|item| !is_blank(item));
    given.map(|item| text_of(name, item)).collect::<Result<_>>().map(Some)
}

/// A bracket alone does not tell: `[id]/page.tsx` is a path, and `[ ] works` a criterion.
fn starts_like_a_list(text: &str) -> bool {
    let inside = text.trim_start().strip_prefix('[');
    inside.is_some_and(|inside| inside.trim_start().starts_with(['"', '\'']))
}

/// A list of sentences. One text in its place is one item, whatever commas it has.
impl Argument for Vec<String> {
    const SHAPE: Shape = Shape::ListOf("string");

    fn read(name: &str, value: &Value) -> Result<Self> {
        match items_of(name, value)? {
            Some(items) => Ok(items),
            None => Ok(vec![text_of(name, value)?]),
        }
    }
}

/// A list of paths, ids or numbers. One text in its place is split at commas and line ends.
pub(super) struct Words<T>(pub Vec<T>);

impl<T> Deref for Words<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Scalar> Argument for Words<T> {
    const SHAPE: Shape = Shape::ListOf(T::TYPE);

    fn read(name: &str, value: &Value) -> Result<Self> {
        let items = match items_of(name, value)? {
            Some(items) => items,
            None => split_words(&text_of(name, value)?),
        };
        let items = items.into_iter().map(|item| T::from_text(name, item));
        items.collect::<Result<_>>().map(Self)
    }
}

fn split_words(text: &str) -> Vec<String> {
    let text = text.trim();
    let list = match text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(inside) if inside.contains(',') => inside,
        _ => text,
    };
    list.lines().flat_map(split_list).map(str::to_owned).collect()
}
