//! How each type of value is read from frontmatter, and the readers that several kinds share.

use std::str::FromStr;

use super::{
    AgentId, Error, Fault, Fields, Key, Shape, TaskId, Time, id_in_name, inert_id, same_word,
};

/// A type that a key's value can be read as.
pub(crate) trait Readable: Sized {
    /// The shape of a key of this type, unless its row names another.
    const SHAPE: Shape;

    /// `None` if the key is absent or has no value.
    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault>;
}

impl<T: Readable> Readable for Option<T> {
    const SHAPE: Shape = T::SHAPE;

    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault> {
        Ok(T::read(fields, key)?.map(Some))
    }
}

impl Readable for String {
    const SHAPE: Shape = Shape::Name;

    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault> {
        Ok(fields.token(key).map(str::to_owned))
    }
}

impl Readable for AgentId {
    const SHAPE: Shape = Shape::Agent;

    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault> {
        Ok(fields.token(key).map(|id| AgentId::written(&inert_id(id))))
    }
}

impl Readable for TaskId {
    const SHAPE: Shape = Shape::Task;

    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault> {
        Ok(fields.token(key).map(TaskId::written))
    }
}

impl Readable for Time {
    const SHAPE: Shape = Shape::Timestamp;

    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault> {
        // A time that cannot be understood is still shown as it is written.
        let time = fields.token(key).map(Time::new);
        if let Some(unclear) = time.as_ref().filter(|time| time.instant().is_none()) {
            let advice = "write it as 2026-12-31 or 2026-12-31T17:00+08:00";
            fields.warn(fields.fault(key, format!("'{unclear}' is no clear date; {advice}")));
        }
        Ok(time)
    }
}

impl Readable for bool {
    const SHAPE: Shape = Shape::Word;

    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault> {
        let Some(text) = fields.token(key) else { return Ok(None) };
        let is_among = |words: &[&str]| words.iter().any(|word| same_word(text, word));
        if is_among(&["false", "no", "n", "off", "0", "否"]) {
            Ok(Some(false))
        } else if is_among(&["true", "yes", "y", "on", "1", "是"]) {
            Ok(Some(true))
        } else {
            Err(fields.fault(key, format!("'{text}' is neither true nor false")))
        }
    }
}

impl Readable for u64 {
    const SHAPE: Shape = Shape::Other;

    /// It may also be written as `3.0` or `v3`.
    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault> {
        let Some(text) = fields.token(key) else { return Ok(None) };
        match text.trim_start_matches(['v', 'V']).trim_end_matches(".0").parse() {
            Ok(number) => Ok(Some(number)),
            Err(_) => Err(fields.fault(key, format!("'{text}' is not a whole number"))),
        }
    }
}

impl Readable for Vec<String> {
    const SHAPE: Shape = Shape::List;

    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault> {
        Ok(list(fields, key, str::to_owned))
    }
}

impl Readable for Vec<AgentId> {
    const SHAPE: Shape = Shape::Agents;

    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault> {
        Ok(list(fields, key, AgentId::written))
    }
}

impl Readable for Vec<TaskId> {
    const SHAPE: Shape = Shape::Tasks;

    fn read(fields: &Fields, key: Key) -> Result<Option<Self>, Fault> {
        Ok(list(fields, key, TaskId::written))
    }
}

/// An empty list counts as no value.
fn list<T>(fields: &Fields, key: Key, item: impl Fn(&str) -> T) -> Option<Vec<T>> {
    let items = fields.items(key);
    if items.is_empty() { None } else { Some(items.into_iter().map(item).collect()) }
}

/// How an enum that [`keywords!`](super::keywords) declares is read.
pub(crate) fn keyword<K>(fields: &Fields, key: Key) -> Result<Option<K>, Fault>
where
    K: FromStr<Err = Error>,
{
    let Some(text) = fields.token(key) else { return Ok(None) };
    text.parse().map(Some).map_err(|error: Error| {
        fields.fault(key, format!("{}; {}", error.message, error.hint.unwrap_or_default()))
    })
}

/// The reader of a row that names none. An absent value, or a wrong one after a warning, is the
/// type's default: `None`, `false` or an empty list.
pub(crate) fn optional<T: Readable + Default>(fields: &Fields, key: Key) -> Result<T, Fault> {
    Ok(fields.get_or_warn(key).unwrap_or_default())
}

/// As [`optional`], with a default of the row's own.
pub(crate) fn or<T: Readable>(default: T) -> impl FnOnce(&Fields, Key) -> Result<T, Fault> {
    move |fields, key| Ok(fields.get_or_warn(key).unwrap_or(default))
}

/// A value without which the file has no meaning. `advice` says what to write.
pub(crate) fn required<T: Readable>(advice: &str) -> impl FnOnce(&Fields, Key) -> Result<T, Fault> {
    move |fields, key| {
        fields.get(key)?.ok_or_else(|| fields.fault(key, format!("missing; {advice}")))
    }
}

/// A field that is filled in from the body later, whatever a key of its name says.
pub(crate) fn from_body<T: Default>(_: &Fields, _: Key) -> Result<T, Fault> {
    Ok(T::default())
}

/// The key, or else the id that starts the file's name.
pub(crate) fn id(fields: &Fields, key: Key) -> Result<String, Fault> {
    Ok(inert_id(fields.token(key).unwrap_or_else(|| id_in_name(fields.path))))
}

/// The key, or else the first heading, or else the file's id, which is under `id_key`.
pub(crate) fn title(id_key: Key) -> impl FnOnce(&Fields, Key) -> Result<String, Fault> {
    move |fields, key| match fields.text(key).or(fields.heading()) {
        Some(title) => Ok(title.to_owned()),
        None => id(fields, id_key),
    }
}
