//! A document's [`Fields`], straight from its text or from the packed form that the index stores.

use super::{
    document::{Document, Value, nested_json},
    markdown,
};
pub(crate) use crate::model::split_list;
use crate::model::{Field, Fields, HasFields, Written};

impl HasFields for Document {
    fn fields_at<'a>(&'a self, path: &'a str) -> Fields<'a> {
        let heading = markdown::first_heading(self.body()).unwrap_or_default();
        let fields = self.fields().iter().map(|field| {
            let value = match &field.value {
                Value::Null => Written::Null,
                Value::Text(text) if field.quoted => Written::Quoted(text),
                Value::Text(text) => Written::Plain(text),
                Value::List(items) => Written::List(items.iter().map(String::as_str).collect()),
                Value::Nested(source) => nested(source),
            };
            Field { key: &field.key, name: &field.name, line: field.line, value }
        });
        Fields::new(path, heading.into(), fields.collect())
    }
}

fn nested(source: &str) -> Written<'_> {
    Written::Nested(source, Box::new(nested_json(source)))
}

// In the packed form, these say which sort of value follows.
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

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }
}

/// All that an [`Entity`](crate::model::Entity) is read from.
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

impl<'a> Fields<'a> {
    /// Reads back what [`pack`] wrote.
    pub fn unpack(path: &'a str, packed: &'a [u8]) -> Self {
        let mut packed = Packed(packed);
        let heading = packed.text().unwrap_or_default();
        let mut fields = Vec::with_capacity(16);
        while let Some(field) = unpack_field(&mut packed) {
            fields.push(field);
        }
        Self::new(path, heading.into(), fields)
    }
}

fn unpack_field<'a>(packed: &mut Packed<'a>) -> Option<Field<'a>> {
    let key = packed.text()?;
    // The name as written is stored only where it differs from the key.
    let name = match packed.text()? {
        "" => key,
        name => name,
    };
    let line = packed.number()?;
    let value = match packed.number()? {
        TEXT => Written::Plain(packed.text()?),
        QUOTED => Written::Quoted(packed.text()?),
        NESTED => nested(packed.text()?),
        LIST => {
            let mut items = Packed(packed.bytes()?);
            Written::List(std::iter::from_fn(|| items.text()).collect())
        }
        _ => {
            packed.bytes()?;
            Written::Null
        }
    };
    Some(Field { key, name, line, value })
}
