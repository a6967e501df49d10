//! Changes to a document that leave all other lines as they were.

use std::{
    collections::{HashMap, VecDeque},
    ops::Range,
};

use super::{
    Document, Scalar, Value,
    encoding::{self, count_lines},
    fields::Fields,
    frame::{self, Frame},
    key, scalar, write, yaml,
};

impl Document {
    /// Gives `key` this value, adding the key or the frontmatter if it is missing.
    pub fn set(&mut self, key: &str, value: impl Into<Scalar>) {
        let (source, value) = value.into().written(key);
        if self.field(key).is_some_and(|field| field.value == value) {
            return;
        }
        self.change(key, Some(&value), |document| {
            let old = document.fields.spans_of(key).next().map(|span| document.slice(&span.range));
            Some(document.rewritten(key, old, &source, &value))
        });
    }

    /// Deletes the lines of `key`.
    pub fn remove(&mut self, key: &str) {
        if self.field(key).is_some() {
            self.change(key, None, |_| None);
        }
    }

    /// Makes `key` what it is in `other`, in the same words where they fit.
    pub fn copy_field(&mut self, key: &str, other: &Self) {
        let (Some(field), Some(span)) = (other.field(key), other.fields.spans_of(key).next())
        else {
            return self.remove(key);
        };
        if self.field(key).is_some_and(|own| own.value == field.value)
            && self.source(key) == other.source(key)
        {
            return;
        }
        let lines = other.slice(&span.range);
        if !self.try_change(key, Some(&field.value), Some(lines)) {
            let source = write::source(key, &field.value);
            self.change(key, Some(&field.value), |own| {
                Some(own.rewritten(key, Some(lines), &source, &field.value))
            });
        }
    }

    /// Replaces the body. Lines that it shares with the old one keep their line ends.
    pub fn set_body(&mut self, body: &str) {
        let mut body = encoding::clean(body).into_owned();
        if body == self.body() && !self.text.is_empty() {
            return;
        }
        let Range { mut start, mut end } = self.frame.body;
        if end < self.text.len() && !body.is_empty() && !body.ends_with('\n') {
            body.push('\n');
        }
        if start > 0 && !self.slice(&(0..start)).ends_with('\n') {
            self.splice(start..start, "\n");
            (start, end) = (start + 1, end + 1);
        }
        self.splice(start..end, &body);
        self.frame.body = start..start + body.len();
        self.settle();
    }

    /// Sloppy neighbours can read differently after an edit; then they are made strict first.
    fn change(
        &mut self,
        key: &str,
        value: Option<&Value>,
        lines: impl Fn(&Self) -> Option<String>,
    ) {
        if self.try_change(key, value, lines(self).as_deref()) {
            return;
        }
        self.rewrite_fields(true);
        self.replace(key, lines(self).as_deref());
        self.settle();
    }

    fn try_change(&mut self, key: &str, value: Option<&Value>, lines: Option<&str>) -> bool {
        let front = self.frame.front.clone();
        let (old_front, old_fields) = (self.front().to_owned(), self.fields.clone());
        let is_read = self.replace(key, lines);
        let others = |fields: &Fields| -> Vec<(String, Value)> {
            fields
                .list
                .iter()
                .filter(|f| f.key != key)
                .map(|f| (f.key.clone(), f.value.clone()))
                .collect()
        };
        let is_right = is_read
            && self.field(key).map(|field| &field.value) == value
            && others(&self.fields) == others(&old_fields);
        if is_right {
            self.settle();
        } else if let Some(range) = self.frame.front.clone() {
            self.splice_front(range, if front.is_some() { &old_front } else { "" });
            self.fields = old_fields;
        }
        is_right
    }

    /// Puts `lines` in the place of `key`, and says whether the frontmatter can still be read.
    fn replace(&mut self, key: &str, lines: Option<&str>) -> bool {
        let ranges: Vec<_> = self.fields.spans_of(key).map(|span| span.range.clone()).collect();
        for (index, range) in ranges.iter().enumerate().rev() {
            self.splice_front(range.clone(), lines.filter(|_| index == 0).unwrap_or(""));
        }
        if let Some(lines) = lines.filter(|_| ranges.is_empty()) {
            let end = self.open_front().end;
            self.splice_front(end..end, lines);
        }
        self.reread()
    }

    pub(super) fn reread(&mut self) -> bool {
        let front = self.frame.front.clone().unwrap_or_default();
        let lines: Vec<_> =
            yaml::lines(self.slice(&front), front.start, self.line_at(front.start)).collect();
        Fields::read(&lines).map(|fields| self.fields = fields).is_ok()
    }

    /// The lines for `key` with a new value, keeping the spelling and the comments of its `old` lines.
    pub(super) fn rewritten(
        &self,
        key: &str,
        old: Option<&str>,
        source: &str,
        value: &Value,
    ) -> String {
        let mut lines = yaml::lines(old.unwrap_or(""), 0, 1);
        let pair = lines.next().and_then(|line| key::split(line.text));
        let first = self.fields.spans.first().map_or("", |span| self.slice(&span.range));
        let margin = first.split_at(first.len() - first.trim_start_matches(' ').len()).0;
        let space = if source.is_empty() { "" } else { " " };
        let line =
            format!("{margin}{}:{space}{source}", write::name(pair.map_or(key, |pair| pair.name)));

        let inline = pair.map_or("", |pair| pair.rest);
        let is_text = scalar::block_header(inline.trim_start()).is_some()
            || inline.trim_start().starts_with(['"', '\'']);
        let mut out = String::new();
        for line in lines.filter(|_| !is_text) {
            let comment = comment(key, key::item(line.text).unwrap_or(line.text)).trim_start();
            if !comment.is_empty() {
                out.extend([margin, comment, "\n"]);
            }
        }
        let comment = comment(key, inline);
        let gap = if comment.starts_with('#') { " " } else { "" };
        let commented = format!("{line}{gap}{comment}\n");
        let read = Fields::read(&yaml::lines(&commented, 0, 1).collect::<Vec<_>>());
        if comment.is_empty()
            || read.is_ok_and(|read| read.list.first().is_some_and(|field| field.value == *value))
        {
            commented + &out
        } else {
            format!("{margin}{}\n{line}\n{out}", comment.trim_start())
        }
    }

    /// The range of the frontmatter, which is created if there is none.
    fn open_front(&mut self) -> Range<usize> {
        if self.frame.front.is_none() {
            let Range { start, end } = self.frame.body;
            self.splice(start..start, "---\n---\n");
            self.frame = Frame { front: Some(start + 4..start + 4), body: start + 8..end + 8 };
        }
        self.frame.front.clone().unwrap_or_default()
    }

    /// Gives the frontmatter plain dashes if the parts would otherwise be found elsewhere on the next read.
    fn settle(&mut self) {
        let is_found = frame::read(&self.text).is_ok_and(|(frame, _)| frame == self.frame);
        if !is_found || self.text.starts_with('\u{feff}') {
            self.reframe();
        }
    }

    /// Leaves nothing round the frontmatter and the body but two lines of three dashes.
    pub(super) fn reframe(&mut self) {
        let front = self.open_front();
        let body = self.frame.body.clone();
        self.splice(body.end..self.text.len(), "");
        self.splice(front.end..body.start, "---\n");
        self.splice(0..front.start, "---\n");
        self.frame =
            Frame { front: Some(4..4 + front.len()), body: 8 + front.len()..self.text.len() };
        self.reread();
    }

    pub(super) fn splice_front(&mut self, range: Range<usize>, lines: &str) {
        let shift = |at: usize| at + lines.len() - range.len();
        self.frame.front = self.frame.front.take().map(|front| front.start..shift(front.end));
        self.frame.body = shift(self.frame.body.start)..shift(self.frame.body.end);
        self.splice(range, lines);
    }

    /// Replaces whole lines, and keeps the line ends in step.
    pub(super) fn splice(&mut self, range: Range<usize>, lines: &str) {
        if !self.encoding.ends.is_empty() {
            let first = self.line_at(range.start) - 1;
            let old = self.slice(&range);
            let replaced = first..first + count_lines(old.as_bytes());
            let old_ends = self.encoding.ends.get(replaced.clone()).unwrap_or_default();
            let usual = match old_ends {
                [only] => *only,
                _ => self.encoding.usual_end(),
            };
            let mut ends = vec![usual; count_lines(lines.as_bytes())];
            if old_ends.iter().any(|end| *end != usual) {
                let mut kept: HashMap<&str, VecDeque<_>> = HashMap::new();
                for (line, end) in old.split('\n').zip(old_ends) {
                    kept.entry(line).or_default().push_back(*end);
                }
                for (line, end) in lines.split('\n').zip(&mut ends) {
                    *end = kept.get_mut(line).and_then(VecDeque::pop_front).unwrap_or(usual);
                }
            }
            self.encoding.ends.splice(replaced, ends);
        }
        self.text.replace_range(range, lines);
    }
}

/// The comment that ends one line of a value, with the space before it.
fn comment<'a>(key: &str, line: &'a str) -> &'a str {
    let value = line.trim_start();
    let after = match scalar::cut_quoted_value(key, value) {
        Some((_, rest)) => rest,
        None if value.starts_with(['[', '{']) && !key::is_free_text(key) => {
            let mut flow =
                super::flow::Flow { reader: &mut yaml::Reader::default(), rest: value, line: 1 };
            match flow.value(0) {
                Ok(Some(_)) if !flow.rest.is_empty() && scalar::is_blank_or_comment(flow.rest) => {
                    flow.rest
                }
                Ok(Some(_)) if value.trim_end().ends_with([']', '}']) => "",
                _ => scalar::cut_comment(key, line).1,
            }
        }
        None => scalar::cut_comment(key, line).1,
    };
    if after.trim().is_empty() { "" } else { after }
}
