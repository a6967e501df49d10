//! One file's frontmatter, as a kind's reader sees it.

use std::{borrow::Cow, cell::RefCell, fmt::Display};

use serde_json::Value as Json;

use super::{
    Extra, Fault, Key, Readable, Shape,
    key::{means_nothing, trim_invisible},
    same_word,
};

/// A key's value as the file has it.
pub(crate) enum Written<'a> {
    Null,
    /// Text without quotes, which may be meant as a number or a boolean.
    Plain(&'a str),
    Quoted(&'a str),
    List(Vec<&'a str>),
    /// Anything deeper, as its YAML and as what that means.
    Nested(&'a str, Box<Json>),
}

/// One key of a file.
pub(crate) struct Field<'a> {
    /// In lower `snake_case`.
    pub key: &'a str,
    /// As written.
    pub name: &'a str,
    pub line: usize,
    pub value: Written<'a>,
}

impl Field<'_> {
    fn has_value(&self) -> bool {
        match &self.value {
            Written::Null => false,
            Written::Plain(text) | Written::Quoted(text) => !text.is_empty(),
            Written::List(items) => !items.is_empty(),
            Written::Nested(..) => true,
        }
    }

    fn scalar(&self) -> Option<&str> {
        match self.value {
            Written::Plain(text) | Written::Quoted(text) => Some(text),
            _ => None,
        }
    }

    fn json(&self) -> Json {
        match &self.value {
            Written::Null => Json::Null,
            Written::Plain(text) if self.key != Key::REV.name => plain_json(text),
            Written::Plain(text) | Written::Quoted(text) => (*text).into(),
            Written::List(items) => items.as_slice().into(),
            Written::Nested(_, json) => (**json).clone(),
        }
    }
}

/// A number or boolean only where that loses nothing: `007` and `1.10` stay text.
fn plain_json(text: &str) -> Json {
    match (text.parse::<i64>(), text.parse::<bool>()) {
        (Ok(number), _) if number.to_string() == text => number.into(),
        (_, Ok(flag)) => flag.into(),
        _ => text.into(),
    }
}

/// One file's frontmatter and first heading.
///
/// A reader that cannot make sense of the file returns a [`Fault`]. What is odd but leaves the
/// file usable is noted with [`Fields::warn`], and the file is listed all the same.
pub(crate) struct Fields<'a> {
    pub path: &'a str,
    heading: Cow<'a, str>,
    fields: Vec<Field<'a>>,
    warnings: RefCell<Vec<Fault>>,
}

impl<'a> Fields<'a> {
    pub fn new(path: &'a str, heading: Cow<'a, str>, fields: Vec<Field<'a>>) -> Self {
        Self { path, heading, fields, warnings: RefCell::default() }
    }

    fn named(&self, name: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.key == name)
    }

    /// The first of the key's spellings that has a value.
    fn field(&self, key: Key) -> Option<&Field<'a>> {
        key.spellings().filter_map(|name| self.named(name)).find(|field| field.has_value())
    }

    /// Fails for a file with no frontmatter, if the kind has an `example` line to show.
    pub fn require_frontmatter(&self, example: Option<&str>) -> Result<(), Fault> {
        match example {
            Some(example) if self.fields.is_empty() => Err(Fault::new(
                1,
                format!(
                    "no frontmatter: start the file with ---, lines such as `{example}`, and ---"
                ),
            )),
            _ => Ok(()),
        }
    }

    /// The text of the first `# ` heading.
    pub fn heading(&self) -> Option<&str> {
        if self.heading.is_empty() { None } else { Some(&self.heading) }
    }

    /// A fault at the line of `key`.
    pub fn fault(&self, key: Key, cause: impl Display) -> Fault {
        match self.field(key).or_else(|| self.named(key.name)) {
            Some(field) => Fault::new(field.line, format!("{}: {cause}", field.key)),
            None => Fault::new(1, format!("{}: {cause}", key.name)),
        }
    }

    /// Notes something odd that does not stop the file from being listed.
    pub fn warn(&self, fault: Fault) {
        let mut warnings = self.warnings.borrow_mut();
        // Several rows may look at one key.
        if !warnings.contains(&fault) {
            warnings.push(fault);
        }
    }

    pub fn into_warnings(self) -> Vec<Fault> {
        self.warnings.into_inner()
    }

    /// The value as the type that it is meant to be, if there is one.
    pub fn get<T: Readable>(&self, key: Key) -> Result<Option<T>, Fault> {
        T::read(self, key)
    }

    /// As [`Fields::get`], for a value that the file can do without: a wrong one is only a warning.
    pub fn get_or_warn<T: Readable>(&self, key: Key) -> Option<T> {
        self.get(key).unwrap_or_else(|fault| {
            self.warn(fault);
            None
        })
    }

    /// The value as it is written. A list of one item counts as that item.
    pub fn text(&self, key: Key) -> Option<&'a str> {
        match &self.field(key)?.value {
            Written::Null => None,
            Written::Plain(text) | Written::Quoted(text) | Written::Nested(text, _) => Some(text),
            Written::List(items) => {
                if items.len() > 1 {
                    self.warn(self.fault(key, "takes one value, so only the first is used"));
                }
                items.first().copied().filter(|item| !item.is_empty())
            }
        }
    }

    /// An id, name or word, unless it is a way of writing "nothing".
    pub fn token(&self, key: Key) -> Option<&'a str> {
        self.text(key).map(trim_invisible).filter(|text| !means_nothing(text))
    }

    /// The items of a list, or of text with separators between them, under any of its spellings.
    pub fn items(&self, key: Key) -> Vec<&'a str> {
        let mut items = Vec::new();
        for field in key.spellings().filter_map(|name| self.named(name)) {
            let mut more = match &field.value {
                Written::Null => continue,
                Written::List(written) => key.shape.items_in_list(written.iter().copied()),
                Written::Plain(text) | Written::Quoted(text) | Written::Nested(text, _) => {
                    key.shape.items_in_text(text)
                }
            };
            more.retain(|item| !items.contains(item));
            items.append(&mut more);
        }
        items
    }

    /// Warns of each key that looks as if it were meant as one of `keys`, and is not read.
    pub fn warn_of_ignored(&self, keys: &[Key]) {
        for field in &self.fields {
            if field.key == Key::REV.name || keys.iter().any(|key| key.name == field.key) {
                continue;
            }
            if let Some(cause) = self.why_ignored(field, keys) {
                self.warn(Fault::new(field.line, format!("{}: {cause}", field.key)));
            }
        }
    }

    fn why_ignored(&self, field: &Field, keys: &[Key]) -> Option<String> {
        if !field.has_value() {
            return None;
        }
        if let Some(&key) = keys.iter().find(|key| key.aliases.contains(&field.key)) {
            // Only where the difference decides who does what.
            let matters = matches!(key.shape, Shape::Status | Shape::Agent);
            let used = self.field(key)?;
            let differs = !same_word(used.scalar()?, field.scalar()?);
            return (matters && differs)
                .then(|| format!("is ignored, since {} says otherwise", used.key));
        }
        // A short name is too often one letter away from another word.
        let is_misspelling = |name: &str| {
            name.len() >= 6
                && name.len().abs_diff(field.key.len()) <= 1
                && name.as_bytes().first() == field.key.as_bytes().first()
                && strsim::osa_distance(name, field.key) == 1
        };
        let meant = keys.iter().find(|key| key.spellings().any(is_misspelling))?;
        let is_unset = self.field(*meant).is_none();
        is_unset.then(|| format!("is ignored; did you mean {}?", meant.name))
    }

    /// All keys but the `declared` ones, and those that JSON uses for something else.
    pub fn extra(&self, declared: &[&str]) -> Extra {
        let is_taken = |key| declared.contains(&key) || matches!(key, "title" | "path" | "body");
        let others = self.fields.iter().filter(|field| !is_taken(field.key));
        let mut extra: Vec<_> = others.map(|field| (field.name.to_owned(), field.json())).collect();
        // Most files have only `rev` here, and room for three more was a tenth of a list's memory.
        extra.shrink_to_fit();
        Extra(extra)
    }
}
