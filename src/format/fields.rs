//! Typed access to frontmatter, over a packed form that the index can store as it is.

use std::{
    cell::{Cell, RefCell},
    str::FromStr,
};

use super::{
    document::{self, Document, Value},
    markdown,
};
use crate::model::{AgentId, Error, Extra, Fault, TaskId, Time, id_in_name, inert_id, same_word};

/// A kind of document that can be read from its frontmatter and first heading alone.
pub(crate) trait Entity: Sized + Send {
    /// What errors call it.
    const NOUN: &'static str;
    /// The command that lists this kind.
    const LIST: &'static str;

    fn read(fields: &Fields) -> Result<Self, Fault>;
    fn id(&self) -> &str;
    fn path(&self) -> &str;

    /// Whether a Markdown file of this name, in the kind's folder, is meant to be one.
    fn is_named(name: &str) -> bool {
        !name.eq_ignore_ascii_case("README.md")
    }

    fn of(path: &str, document: &Document) -> Result<Self, Fault> {
        Self::read(&Fields::unpack(path, &pack(document)))
    }
}

const NULL: usize = 0;
const TEXT: usize = 1;
const QUOTED: usize = 2;
const LIST: usize = 3;
const NESTED: usize = 4;

/// Appends `number` in seven-bit groups.
pub(crate) fn put_number(out: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Appends `bytes` after their length.
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len());
    out.extend_from_slice(bytes);
}

/// Reads back what [`put_number`] and [`put_bytes`] wrote.
#[derive(Clone, Copy)]
pub(crate) struct Packed<'a>(pub &'a [u8]);

impl<'a> Packed<'a> {
    pub fn number(&mut self) -> Option<usize> {
        if let [small @ ..0x80, rest @ ..] = self.0 {
            self.0 = rest;
            return Some(usize::from(*small));
        }
        let mut number = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.0.split_off(..length)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }
}

/// All that an [`Entity`] is read from.
pub(crate) fn pack(document: &Document) -> Vec<u8> {
    let mut out = Vec::with_capacity(320);
    let heading = markdown::first_heading(document.body()).unwrap_or_default();
    put_bytes(&mut out, heading.as_bytes());
    let mut items = Vec::new();
    for field in document.fields() {
        let (kind, value) = match &field.value {
            Value::Null => (NULL, &[][..]),
            Value::Text(text) => (if field.quoted { QUOTED } else { TEXT }, text.as_bytes()),
            Value::Nested(source) => (NESTED, source.as_bytes()),
            Value::List(list) => {
                items.clear();
                list.iter().for_each(|item| put_bytes(&mut items, item.as_bytes()));
                (LIST, items.as_slice())
            }
        };
        put_bytes(&mut out, field.key.as_bytes());
        put_bytes(&mut out, if field.name == field.key { &[] } else { field.name.as_bytes() });
        put_number(&mut out, field.line);
        put_number(&mut out, kind);
        put_bytes(&mut out, value);
    }
    out
}

struct Entry<'a> {
    key: &'a [u8],
    /// The key as written, where that differs.
    name: &'a [u8],
    line: usize,
    kind: usize,
    value: &'a [u8],
    used: Cell<bool>,
}

impl<'a> Entry<'a> {
    #[inline]
    fn unpack(packed: &mut Packed<'a>) -> Option<Self> {
        Some(Self {
            key: packed.bytes()?,
            name: packed.bytes()?,
            line: packed.number()?,
            kind: packed.number()?,
            value: packed.bytes()?,
            used: Cell::new(false),
        })
    }

    fn items(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut packed = Packed(self.value);
        std::iter::from_fn(move || packed.text())
    }

    fn json(&self) -> serde_json::Value {
        let text = String::from_utf8_lossy(self.value);
        match self.kind {
            NULL => serde_json::Value::Null,
            LIST => self.items().collect(),
            NESTED => document::nested_json(&text),
            // Only where that loses nothing: `007` and `1.10` stay text.
            TEXT if self.key != b"rev" => match (text.parse::<i64>(), text.parse::<bool>()) {
                (Ok(number), _) if number.to_string() == text => number.into(),
                (_, Ok(flag)) => flag.into(),
                _ => text.into(),
            },
            _ => text.into(),
        }
    }
}

/// One file's frontmatter. Whatever is not asked for ends up in [`Fields::extra`].
pub(crate) struct Fields<'a> {
    pub path: &'a str,
    heading: &'a [u8],
    entries: Vec<Entry<'a>>,
    doubts: RefCell<Vec<Fault>>,
}

impl<'a> Fields<'a> {
    pub fn unpack(path: &'a str, packed: &'a [u8]) -> Self {
        let mut packed = Packed(packed);
        let heading = packed.bytes().unwrap_or_default();
        let mut entries = Vec::with_capacity(16);
        entries.extend(std::iter::from_fn(|| Entry::unpack(&mut packed)));
        Self { path, heading, entries, doubts: RefCell::default() }
    }

    fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        let is_it = |entry: &&Entry| {
            entry.key.len() == key.len() && entry.key.iter().copied().eq(key.bytes())
        };
        let entry = self.entries.iter().find(is_it)?;
        entry.used.set(true);
        Some(entry)
    }

    /// Fails for a file with no frontmatter, showing an `example` line.
    pub fn require_frontmatter(&self, example: &str) -> Result<(), Fault> {
        if self.entries.is_empty() {
            let cause = format!(
                "no frontmatter: start the file with ---, lines such as `{example}`, and ---"
            );
            return Err(Fault::new(1, cause));
        }
        Ok(())
    }

    /// The text of the first `# ` heading.
    pub fn heading(&self) -> Option<&'a str> {
        str::from_utf8(self.heading).ok().filter(|text| !text.is_empty())
    }

    /// The `id` key, or else the id that starts the file's name.
    pub fn id(&self) -> String {
        inert_id(self.token("id").unwrap_or_else(|| id_in_name(self.path)))
    }

    /// The `title` key, or else the first heading.
    pub fn title(&self) -> Option<&'a str> {
        self.text("title").or(self.heading())
    }

    /// Keeps `key` out of [`Self::extra`], since its value comes from elsewhere.
    pub fn ignore(&self, key: &str) {
        self.entry(key);
    }

    /// A fault at the line of `key`.
    pub fn fault(&self, key: &str, cause: impl std::fmt::Display) -> Fault {
        Fault::new(self.entry(key).map_or(1, |entry| entry.line), format!("{key}: {cause}"))
    }

    /// Notes something odd about `key` that does not stop the file from being listed.
    pub fn doubt(&self, key: &str, cause: impl std::fmt::Display) {
        let fault = self.fault(key, cause);
        self.doubts.borrow_mut().push(fault);
    }

    pub fn into_doubts(self) -> Vec<Fault> {
        self.doubts.into_inner()
    }

    /// Free text. A list of one item counts as that item.
    pub fn text(&self, key: &str) -> Option<&'a str> {
        let entry = self.entry(key)?;
        let text = match entry.kind {
            NULL => None,
            LIST => {
                if entry.items().nth(1).is_some() {
                    self.doubt(key, "takes one value, so only the first is used");
                }
                entry.items().next()
            }
            _ => str::from_utf8(entry.value).ok(),
        };
        text.filter(|text| !text.is_empty())
    }

    /// An id, name or other token, unless it is a way of writing "nothing".
    pub fn token(&self, key: &str) -> Option<&'a str> {
        self.text(key).map(str::trim).filter(|text| !is_nothing(text))
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.token(key).map(str::to_owned)
    }

    pub fn agent(&self, key: &str) -> Option<AgentId> {
        self.token(key).map(|id| AgentId::written(&inert_id(id)))
    }

    pub fn task(&self, key: &str) -> Option<TaskId> {
        self.token(key).map(TaskId::written)
    }

    pub fn time(&self, key: &str) -> Option<Time> {
        self.token(key).map(Time::new)
    }

    /// A keyword without which the file has no clear meaning.
    pub fn keyword<K: FromStr<Err = Error>>(&self, key: &str) -> Result<Option<K>, Fault> {
        let explain = |error: Error| {
            self.fault(key, format!("{}; {}", error.message, error.hint.unwrap_or_default()))
        };
        self.token(key).map(|text| text.parse().map_err(explain)).transpose()
    }

    /// A keyword that the file can do without: a wrong one is only named in a warning.
    pub fn keyword_or<K: FromStr<Err = Error>>(&self, key: &str, fallback: K) -> K {
        let keyword = self.keyword(key).map_err(|fault| self.doubts.borrow_mut().push(fault));
        keyword.ok().flatten().unwrap_or(fallback)
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        let text = self.token(key)?;
        let among = |words: &[&str]| words.iter().any(|word| same_word(text, word));
        if among(&["false", "no", "n", "off", "0", "否"]) {
            Some(false)
        } else if among(&["true", "yes", "y", "on", "1", "是"]) {
            Some(true)
        } else {
            self.doubt(key, format!("'{text}' is neither true nor false"));
            None
        }
    }

    /// A whole number, also when written as `3.0` or `v3`.
    pub fn number(&self, key: &str) -> Option<u64> {
        let text = self.token(key)?;
        let number = text.trim_start_matches(['v', 'V']).trim_end_matches(".0").parse().ok();
        if number.is_none() {
            self.doubt(key, format!("'{text}' is not a whole number"));
        }
        number
    }

    /// A list, or text with commas between the items. A comma inside `{}` belongs to a glob.
    pub fn list<T>(&self, key: &str, item: impl Fn(&str) -> T) -> Vec<T> {
        let Some(entry) = self.entry(key) else { return Vec::new() };
        let items: Vec<_> = match entry.kind {
            NULL => return Vec::new(),
            LIST => entry.items().collect(),
            _ => split_list(str::from_utf8(entry.value).unwrap_or_default()),
        };
        items.into_iter().map(str::trim).filter(|text| !is_nothing(text)).map(item).collect()
    }

    /// The keys that were not asked for. Call it last.
    pub fn extra(&self) -> Extra {
        let ours = |key: &[u8]| matches!(key, b"title" | b"path" | b"body");
        let unused = self.entries.iter().filter(|entry| !entry.used.get() && !ours(entry.key));
        let pair = |entry: &Entry| {
            let name = if entry.name.is_empty() { entry.key } else { entry.name };
            (String::from_utf8_lossy(name).into_owned(), entry.json())
        };
        let mut pairs = Vec::with_capacity(unused.clone().count());
        pairs.extend(unused.map(pair));
        Extra(pairs)
    }
}

fn is_nothing(text: &str) -> bool {
    const WORDS: &[&str] = &["", "-", "—", "null", "none", "nobody", "unassigned", "n/a", "无"];
    WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Splits at commas and semicolons of any width, except inside `{}`.
pub(crate) fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0usize;
    let parts = text.split(|c| {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(c, ',' | ';' | '，' | '；' | '、')
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}
