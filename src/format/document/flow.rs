//! Lists and maps in brackets: `[a, b]` and `{a: b}`.

use serde_json::{Map, Value as Json};

use super::{scalar, yaml::Reader};
use crate::model::Fault;

const COMMAS: [char; 3] = [',', '，', '、'];

pub(super) struct Flow<'r, 'a> {
    pub reader: &'r mut Reader,
    pub rest: &'a str,
    pub line: usize,
}

impl<'a> Flow<'_, 'a> {
    /// The next value, or `None` if the text only looked like a collection.
    pub fn value(&mut self, depth: usize) -> Result<Option<Json>, Fault> {
        self.skip_space();
        if let Some((name, rest)) = super::yaml::cut_anchor(self.rest) {
            self.rest = rest;
            Reader::check_depth(depth, self.line)?;
            let value = self.value(depth + 1)?;
            value.iter().try_for_each(|value| self.reader.define(name, value, self.line))?;
            return Ok(value);
        }
        if self.eat(&['[']) {
            return self.collection(']', depth + 1);
        }
        if self.eat(&['{']) {
            return self.collection('}', depth + 1);
        }
        let ends_value =
            |rest: &str| rest.trim_start().chars().next().is_none_or(|c| ",，、]}:#".contains(c));
        if let Some((inner, rest)) =
            scalar::cut_quoted(self.rest).filter(|(_, rest)| ends_value(rest))
        {
            let text = scalar::unquote(self.rest, inner);
            self.rest = rest;
            return Ok(Some(Json::String(text)));
        }
        let text = self.plain();
        if let Some(value) = self.reader.alias(text, self.line)? {
            return Ok(Some(value));
        }
        Ok(Some(match scalar::is_null(text) {
            true => Json::Null,
            false => scalar::undecorate(&scalar::fold(text, false)).into(),
        }))
    }

    fn collection(&mut self, close: char, depth: usize) -> Result<Option<Json>, Fault> {
        Reader::check_depth(depth, self.line)?;
        let (mut items, mut map) = (Vec::new(), Map::new());
        // A forgotten closing bracket is forgiven at the end of the value.
        while !self.eat(&[close]) && !self.rest.is_empty() {
            let Some(first) = self.value(depth)? else { return Ok(None) };
            let name = || first.as_str().map_or_else(|| first.to_string(), str::to_owned);
            if self.eat(&[':']) {
                let Some(value) =
                    self.value(depth)?.filter(|_| !first.is_array() && !first.is_object())
                else {
                    return Ok(None);
                };
                if close == '}' {
                    map.insert(name(), value);
                } else {
                    items.push(Json::Object(Map::from_iter([(name(), value)])));
                }
            } else if close == ']' {
                items.push(first);
            } else if first.is_string() {
                map.insert(name(), Json::Null);
            } else {
                return Ok(None);
            }
            if !self.eat(&COMMAS) && !self.rest.is_empty() && !self.rest.starts_with(close) {
                return Ok(None);
            }
        }
        Ok(Some(if close == '}' { Json::Object(map) } else { Json::Array(items) }))
    }

    fn plain(&mut self) -> &'a str {
        let ends = |&(at, c): &(usize, char)| {
            let (before, after) = self.rest.split_at(at);
            match c {
                ':' => after.chars().nth(1).is_none_or(char::is_whitespace),
                '#' => before.ends_with(char::is_whitespace) && scalar::is_comment("", after),
                _ => COMMAS.contains(&c) || "[]{}".contains(c),
            }
        };
        let (text, rest) = self
            .rest
            .split_at(self.rest.char_indices().find(ends).map_or(self.rest.len(), |(at, _)| at));
        self.rest = rest;
        text.trim_end()
    }

    fn eat(&mut self, marks: &[char]) -> bool {
        self.skip_space();
        self.rest.strip_prefix(marks).map(|rest| self.rest = rest).is_some()
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') && scalar::is_comment("", self.rest) {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
    }
}
