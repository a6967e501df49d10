//! Finding and mending what a strict YAML parser would reject or misread.

use serde_json::Value as Json;
use serde_yaml::Value as Yaml;

use super::{Document, Field, Value, fields::Span, nested_json, write, yaml};
use crate::model::Shape;

impl Document {
    /// Whether any YAML parser reads the frontmatter as we do.
    pub fn is_strict(&self) -> bool {
        self.has_plain_frame() && self.mended_front(false) == self.front()
    }

    /// Rewrites the lines that keep [`Self::is_strict`] from holding, and no others.
    pub fn make_strict(&mut self) {
        self.rewrite_fields(false);
        if !self.has_plain_frame() {
            self.reframe();
        }
    }

    fn has_plain_frame(&self) -> bool {
        let is_whole = self.frame.body.end == self.text.len();
        let is_dashes =
            |text: &str| text.strip_suffix('\n').unwrap_or(text).trim_end_matches(' ') == "---";
        match &self.frame.front {
            Some(front) => {
                is_whole
                    && is_dashes(self.slice(&(0..front.start)))
                    && is_dashes(self.slice(&(front.end..self.frame.body.start)))
            }
            None => is_whole,
        }
    }

    /// With `unlink`, anchors and aliases are written out too.
    pub(super) fn rewrite_fields(&mut self, unlink: bool) {
        let mended = self.mended_front(unlink);
        if mended != self.front() {
            self.replace_front(&mended, |old, new| old.list.len() == new.list.len());
        }
    }

    fn mended_front(&self, unlink: bool) -> String {
        let front = self.frame.front.clone().unwrap_or_default();
        let first = self.fields.spans.first().map_or("", |span| self.slice(&span.range));
        let margin = |lines: &str| lines.len() - lines.trim_start_matches(' ').len();
        let mut out = String::with_capacity(front.len());
        let (mut at, mut next_field) = (front.start, 0);
        for span in &self.fields.spans {
            mend_comments(self.slice(&(at..span.range.start)), &mut out);
            at = span.range.end;
            let Some(field) = self.fields.list.get(span.field).filter(|_| span.field == next_field)
            else {
                continue;
            };
            next_field += 1;
            let lines = self.slice(&span.range);
            if margin(lines) == margin(first)
                && !(unlink && span.linked)
                && reads_alike(field, span, lines)
            {
                out.push_str(lines);
            } else {
                let source = match &field.value {
                    Value::Text(text)
                        if !field.quoted
                            && !is_name(&field.key)
                            && write::is_number_or_flag(text) =>
                    {
                        text.clone()
                    }
                    value => write::source(&field.key, value),
                };
                out.push_str(&self.rewritten(&field.key, Some(lines), &source, &field.value));
            }
        }
        mend_comments(self.slice(&(at..front.end)), &mut out);
        out
    }
}

/// YAML allows only spaces before a comment and on a blank line.
fn mend_comments(lines: &str, out: &mut String) {
    for line in yaml::lines(lines, 0, 1) {
        out.extend([
            if line.raw.trim_start_matches(' ') == line.text { line.raw } else { line.text },
            "\n",
        ]);
    }
}

/// Whether a number or boolean in this key would be a misreading.
fn is_name(key: &str) -> bool {
    Shape::of(key).is_text_only()
}

fn reads_alike(field: &Field, span: &Span, lines: &str) -> bool {
    if span.linked {
        return true;
    }
    // The strict parser has no budget for aliases that our reader took for text.
    if lines.contains('&') && lines.matches('*').count() > 16 && !field.quoted {
        return false;
    }
    let Ok(Yaml::Mapping(map)) = serde_yaml::from_str(lines) else { return false };
    let Some((name, theirs)) = map.iter().next().filter(|_| map.len() == 1) else { return false };
    let ours = match &field.value {
        Value::Null => Json::Null,
        Value::Text(text) if !field.quoted && is_name(&field.key) && write::is_reserved(text) => {
            return false;
        }
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.as_slice().into(),
        Value::Nested(source) => nested_json(source),
    };
    agree(&field.name.as_str().into(), name, false) && agree(&ours, theirs, is_name(&field.key))
}

fn agree(ours: &Json, theirs: &Yaml, text_only: bool) -> bool {
    match (ours, theirs) {
        (Json::Null, Yaml::Null) => true,
        (Json::String(ours), Yaml::String(theirs)) => {
            ours == theirs || ours == theirs.trim_end_matches('\n')
        }
        (Json::String(ours), Yaml::Number(_) | Yaml::Bool(_)) => {
            !text_only && !ours.contains(char::is_whitespace)
        }
        (Json::Array(ours), Yaml::Sequence(theirs)) => {
            let ours: Vec<_> = ours.iter().filter(|item| !item.is_null()).collect();
            let theirs: Vec<_> = theirs.iter().filter(|item| !item.is_null()).collect();
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(ours, theirs)| agree(ours, theirs, text_only))
        }
        (Json::Object(ours), Yaml::Mapping(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|((name, ours), (their_name, theirs))| {
                    agree(&name.as_str().into(), their_name, false) && agree(ours, theirs, false)
                })
        }
        _ => false,
    }
}
