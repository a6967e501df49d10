//! Changes to a document that leave all other lines as they were.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    ops::Range,
};

use super::{
    Document, Field, KeyName, Scalar, Value,
    encoding::{self, count_lines},
    fields::Fields,
    frame::{self, Frame},
    key, scalar, write, yaml,
};

/// What to do to one key.
pub(crate) enum Patch<'a> {
    Set(Scalar),
    /// Make it what it is in that document, in the same words where they fit.
    Copy(&'a Document),
    Remove,
}

/// A key with its new lines and their value, or with nothing if it goes.
type Planned<'k> = (&'k str, Option<(String, Value)>);

impl Document {
    /// Gives `key` this value, adding the key or the frontmatter if it is missing.
    ///
    /// An alias that a reader took for this key, or would take for it from now on, is removed.
    pub fn set(&mut self, key: impl KeyName, value: impl Into<Scalar>) {
        let value = value.into();
        let had_own_value = self.text(key.name()).is_some();
        let outranks_aliases = !matches!(value, Scalar::Null | Scalar::List(_));
        let mut patches = vec![(key.name(), Patch::Set(value))];
        if !(had_own_value && outranks_aliases) {
            patches.extend(key.aliases().iter().map(|alias| (*alias, Patch::Remove)));
        }
        self.patch(&patches);
    }

    /// Deletes the lines of `key`.
    pub fn remove(&mut self, key: impl KeyName) {
        self.patch(&[(key.name(), Patch::Remove)]);
    }

    /// Changes several different keys in one pass.
    pub fn patch(&mut self, patches: &[(&str, Patch<'_>)]) {
        // Sloppy lines can read differently beside new ones. Then the new, and at last the old, are made strict.
        for attempt in 0..3 {
            if attempt == 2 {
                self.rewrite_fields(true);
            }
            let plan: Vec<_> = patches
                .iter()
                .filter_map(|(key, patch)| self.plan(key, patch, attempt == 0))
                .collect();
            if plan.is_empty() || self.apply(&plan, attempt == 2) {
                return;
            }
        }
    }

    /// Every comment in the frontmatter.
    pub fn comments(&self) -> Vec<&str> {
        let front = self.frame.front.clone().unwrap_or_default();
        let mut comments = Vec::new();
        let mut at = front.start;
        for span in &self.fields.spans {
            comments.extend(self.slice(&(at..span.range.start)).lines().map(str::trim));
            let key = self.fields.list.get(span.field).map_or("", |field| &field.key);
            comments.extend(comments_in(key, self.slice(&span.range)).map(str::trim));
            at = span.range.end;
        }
        comments.extend(self.slice(&(at..front.end)).lines().map(str::trim));
        comments.retain(|comment| !comment.is_empty());
        comments
    }

    /// Drops the `unwanted` comment lines between fields, and adds those of `wanted` that are missing.
    pub fn update_comments(&mut self, wanted: &[&str], unwanted: impl Fn(&str) -> bool) {
        let mut present: HashSet<&str> = self.comments().into_iter().collect();
        let mut lines = String::new();
        let front = self.frame.front.clone().unwrap_or_default();
        let mut at = front.start;
        for range in self
            .fields
            .spans
            .iter()
            .map(|span| span.range.clone())
            .chain(std::iter::once(front.end..front.end))
        {
            lines.extend(
                self.slice(&(at..range.start))
                    .split_inclusive('\n')
                    .filter(|line| !unwanted(line.trim())),
            );
            lines.push_str(self.slice(&range));
            at = range.end;
        }
        lines.extend(
            wanted
                .iter()
                .filter(|comment| present.insert(comment))
                .flat_map(|comment| [comment, "\n"]),
        );
        if lines != self.front() {
            self.replace_front(&lines, |old, new| {
                old.list.iter().map(|f| &f.value).eq(new.list.iter().map(|f| &f.value))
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
            start += 1;
            end += 1;
        }
        self.splice(start..end, &body);
        self.frame.body = start..start + body.len();
        self.check_frame();
    }

    fn plan<'k>(&self, key: &'k str, patch: &Patch<'_>, verbatim: bool) -> Option<Planned<'k>> {
        let old = self.field(key).map(|field| &field.value);
        let new = match patch {
            Patch::Remove => None,
            Patch::Set(value) => {
                let (source, value) = value.clone().written(key);
                if old == Some(&value) {
                    return None;
                }
                Some((self.rewritten(key, self.source(key), &source, &value), value))
            }
            Patch::Copy(other) => {
                other.field(key).zip(other.source(key)).map(|(Field { value, .. }, lines)| {
                    let strict =
                        || self.rewritten(key, Some(lines), &write::source(key, value), value);
                    (if verbatim { lines.to_owned() } else { strict() }, value.clone())
                })
            }
        };
        (old.is_some() || new.is_some()).then_some((key, new))
    }

    /// Unless `forced`, changes nothing if any key would then read otherwise than planned.
    fn apply(&mut self, plan: &[Planned<'_>], forced: bool) -> bool {
        let planned: HashMap<&str, _> =
            plan.iter().map(|(key, new)| (*key, new.as_ref())).collect();
        let front = self.frame.front.clone().unwrap_or_default();
        let mut lines = String::with_capacity(front.len() + 64);
        let mut at = front.start;
        let mut done = HashSet::new();
        for span in &self.fields.spans {
            let key = self.fields.list.get(span.field).map_or("", |field| &field.key);
            if let Some(new) = planned.get(key) {
                lines.push_str(self.slice(&(at..span.range.start)));
                // A key that stood several times gets its new lines only in the first place.
                let is_first = done.insert(key);
                if is_first && let Some((new, _)) = new {
                    lines.push_str(new);
                }
                at = span.range.end;
            }
        }
        lines.push_str(self.slice(&(at..front.end)));
        lines.extend(
            plan.iter()
                .filter(|(key, _)| !done.contains(key))
                .flat_map(|(_, new)| new)
                .map(|(new, _)| new.as_str()),
        );
        self.replace_front(&lines, |old, new| {
            let untouched = old.list.iter().filter(|field| !planned.contains_key(&*field.key));
            let wanted = planned.iter().filter_map(|(key, new)| Some((*key, &(*new)?.1)));
            let wanted: Vec<_> =
                untouched.map(|field| (&*field.key, &field.value)).chain(wanted).collect();
            let is_there = |(key, value): &(&str, &Value)| {
                new.get(key).is_some_and(|field| field.value == **value)
            };
            forced || (wanted.len() == new.list.len() && wanted.iter().all(is_there))
        })
    }

    /// Makes `lines` the frontmatter if they can be read and `accept` likes the old and new fields.
    pub(super) fn replace_front(
        &mut self,
        lines: &str,
        accept: impl Fn(&Fields, &Fields) -> bool,
    ) -> bool {
        let read = Fields::read(&yaml::lines(lines, 0, 1).collect::<Vec<_>>());
        if !read.is_ok_and(|new| accept(&self.fields, &new)) {
            return false;
        }
        let front = self.open_front();
        let shift = |at: usize| at + lines.len() - front.len();
        let Range { start, end } = self.frame.body;
        self.frame =
            Frame { front: Some(front.start..shift(front.end)), body: shift(start)..shift(end) };
        self.splice(front, lines);
        self.check_frame();
        true
    }

    fn reread(&mut self) {
        let front = self.frame.front.clone().unwrap_or_default();
        let lines: Vec<_> =
            yaml::lines(self.slice(&front), front.start, self.line_at(front.start)).collect();
        self.fields = Fields::read(&lines).unwrap_or_default();
    }

    /// The lines for `key` with a new value, keeping the spelling and the comments of its `old` lines.
    pub(super) fn rewritten(
        &self,
        key: &str,
        old: Option<&str>,
        source: &str,
        value: &Value,
    ) -> String {
        let pair =
            yaml::lines(old.unwrap_or(""), 0, 1).next().and_then(|line| key::split(line.text));
        let first = self.fields.spans.first().map_or("", |span| self.slice(&span.range));
        let margin = first.split_at(first.len() - first.trim_start_matches(' ').len()).0;
        let space = if source.is_empty() { "" } else { " " };
        let line =
            format!("{margin}{}:{space}{source}", write::name(pair.map_or(key, |pair| pair.name)));

        let mut comments = comments_in(key, old.unwrap_or(""));
        let comment = comments.next().unwrap_or("");
        let out: String = comments
            .filter(|c| !c.is_empty())
            .flat_map(|c| [margin, c.trim_start(), "\n"])
            .collect();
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
    fn check_frame(&mut self) {
        match frame::read(&self.text) {
            Ok((frame, fields)) if frame == self.frame && !self.text.starts_with('\u{feff}') => {
                self.fields = fields
            }
            _ => self.reframe(),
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

    /// Replaces whole lines, and keeps the line ends in step.
    fn splice(&mut self, range: Range<usize>, lines: &str) {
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

/// For each of the `lines` of a field that can hold a comment, that comment or nothing.
fn comments_in<'a>(key: &str, lines: &'a str) -> impl Iterator<Item = &'a str> {
    let mut lines = yaml::lines(lines, 0, 1);
    let inline = lines.next().and_then(|line| key::split(line.text)).map_or("", |pair| pair.rest);
    let value = inline.trim_start();
    let is_text = scalar::block_header(value).is_some() || value.starts_with(['"', '\'']);
    // In the further lines of a block or a quoted text, `#` is text.
    let further = if is_text { None } else { Some(lines) };
    let rest = further.into_iter().flatten().map(|line| key::item(line.text).unwrap_or(line.text));
    std::iter::once(inline).chain(rest).map(move |line| comment(key, line))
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
