//! A Markdown file with YAML frontmatter: read forgivingly, written strictly, and otherwise left alone.

mod edit;
mod encoding;
mod fields;
mod flow;
mod frame;
mod key;
#[cfg(test)]
mod laws;
mod scalar;
mod strict;
#[cfg(test)]
mod tests;
mod write;
mod yaml;

use std::ops::Range;

pub(crate) use edit::Patch;
pub(crate) use encoding::decode;
pub(crate) use fields::{loose_yaml, nested_json};
pub(crate) use key::KeyName;
pub(crate) use write::Scalar;

use crate::model::{Fault, Key, limits};

/// What a key holds. Scalars are source text, never numbers or booleans.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Value {
    Null,
    Text(String),
    List(Vec<String>),
    /// The YAML of anything deeper, for [`nested_json`].
    Nested(String),
}

/// One top-level key of the frontmatter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    /// In lower `snake_case`.
    pub key: String,
    /// As written.
    pub name: String,
    pub value: Value,
    /// Whether the value is text in quotes or a block, and so surely meant as text.
    pub quoted: bool,
    /// The line of the file, counted from 1.
    pub line: usize,
    /// An index into the spans: where the key first stands.
    span: usize,
}

/// A file's text with the knowledge to write it back byte for byte.
///
/// Edits are not held to the size limits: parse the new bytes before storing them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Document {
    /// The whole file, with LF line ends.
    text: String,
    encoding: encoding::Encoding,
    frame: frame::Frame,
    fields: fields::Fields,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        if bytes.len() > limits::DOCUMENT_BYTES {
            return Err(Fault::new(1, "the file is larger than the limit of 4 MiB"));
        }
        let (text, encoding) = encoding::Encoding::read(bytes).map_err(|fault| {
            let cure = "or convert it with `collab doctor --fix --encoding NAME`";
            Fault::new(fault.line, format!("{}, {cure}", fault.cause))
        })?;
        let (frame, fields) = frame::read(&text)?;
        Ok(Self { text, encoding, frame, fields })
    }

    /// A document without fields, in UTF-8 with LF line ends.
    pub fn new(body: &str) -> Self {
        let mut document = Self::default();
        document.set_body(body);
        document
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.encoding.write(&self.text)
    }

    /// In the order of the file, each key once.
    pub fn fields(&self) -> &[Field] {
        &self.fields.list
    }

    pub fn field(&self, key: impl KeyName) -> Option<&Field> {
        self.fields.get(key.name())
    }

    /// The value of `key` if it is a scalar other than null.
    pub fn text(&self, key: impl KeyName) -> Option<&str> {
        match &self.field(key)?.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The lines that hold `key` and its value.
    pub fn source(&self, key: impl KeyName) -> Option<&str> {
        self.fields.spans.get(self.field(key)?.span).map(|span| self.slice(&span.range))
    }

    /// All that follows the frontmatter, with LF line ends and without a wrapping fence.
    pub fn body(&self) -> &str {
        self.slice(&self.frame.body)
    }

    /// The line of the file on which the body starts, counted from 1.
    pub fn body_line(&self) -> usize {
        self.line_at(self.frame.body.start)
    }

    /// A short hash of the text that does not depend on `rev`, the encoding or the line ends.
    pub fn revision(&self) -> String {
        let mut skipped: Vec<_> =
            self.fields.spans_of(Key::REV.name).map(|span| span.range.clone()).collect();
        if self.front().len() == skipped.iter().map(Range::len).sum::<usize>() {
            skipped = vec![0..self.frame.body.start, self.frame.body.end..self.text.len()];
        }
        let mut hash = xxhash_rust::xxh3::Xxh3Default::new();
        let mut at = 0;
        for range in skipped {
            hash.update(self.slice(&(at..range.start)).as_bytes());
            at = range.end;
        }
        hash.update(self.slice(&(at..self.text.len())).as_bytes());
        format!("{:012x}", hash.digest() >> 16)
    }

    /// Sets `rev` to the revision.
    pub fn stamp(&mut self) {
        self.set(Key::REV, self.revision());
        // Making room for the key may have had to mend other lines.
        self.set(Key::REV, self.revision());
    }

    fn front(&self) -> &str {
        self.frame.front.as_ref().map_or("", |front| self.slice(front))
    }

    fn slice(&self, range: &Range<usize>) -> &str {
        self.text.get(range.clone()).unwrap_or("")
    }

    fn line_at(&self, offset: usize) -> usize {
        encoding::count_lines(self.slice(&(0..offset)).as_bytes()) + 1
    }
}
