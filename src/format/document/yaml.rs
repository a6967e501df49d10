//! YAML as people write it, read line by line. Every scalar stays text.

use std::{borrow::Cow, collections::BTreeMap};

use serde_json::{Map, Value as Json};

use super::{flow::Flow, key, scalar};
use crate::model::{Fault, limits};

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// Without its line end.
    pub raw: &'a str,
    /// Without its indentation too.
    pub text: &'a str,
    pub indent: usize,
    pub number: usize,
    pub start: usize,
    /// Where the next line starts.
    pub end: usize,
}

impl Line<'_> {
    /// Whether the line is neither blank nor a comment.
    pub fn counts(&self) -> bool {
        !self.text.is_empty() && !self.text.starts_with('#')
    }

    pub fn is_conflict_marker(&self) -> bool {
        ["<<<<<<<", "=======", ">>>>>>>", "|||||||"]
            .iter()
            .any(|marker| self.raw.starts_with(marker))
    }

    pub fn fault(&self) -> Fault {
        match self.is_conflict_marker() {
            true => Fault::new(
                self.number,
                "git conflict markers; keep one side and delete the markers",
            ),
            false => Fault::new(self.number, "this line is not `key: value`"),
        }
    }
}

/// The lines of `text`, which begins at byte `start` and line `number` of its file.
pub(super) fn lines(
    text: &str,
    mut start: usize,
    number: usize,
) -> impl Iterator<Item = Line<'_>> + Clone {
    text.split_inclusive('\n').zip(number..).map(move |(whole, number)| {
        let raw = whole.strip_suffix('\n').unwrap_or(whole);
        let text = raw.trim_start();
        let margin = raw.split_at(raw.len() - text.len()).0;
        let indent = margin.chars().map(|c| if c == '\t' { 4 } else { 1 }).sum();
        start += whole.len();
        Line { raw, text, indent, number, start: start - whole.len(), end: start }
    })
}

/// A key with the lines of its value.
pub(super) struct Entry<'l, 'a> {
    pub key: String,
    pub pair: key::Pair<'a>,
    pub first: Line<'a>,
    pub rest: &'l [Line<'a>],
}

/// Takes the first entry off `lines`.
pub(super) fn next_entry<'l, 'a>(
    lines: &mut &'l [Line<'a>],
) -> Result<Option<Entry<'l, 'a>>, Fault> {
    let start = lines.iter().position(Line::counts).unwrap_or(lines.len());
    let Some((&first, following)) = lines.split_at(start).1.split_first() else { return Ok(None) };
    let pair = key::split(first.text)
        .filter(|_| !first.is_conflict_marker())
        .ok_or_else(|| first.fault())?;
    let key = key::normalise(pair.name);
    let (rest, after) =
        following.split_at(extent(&key, pair.rest.trim_start(), first.indent, following));
    *lines = after;
    Ok(Some(Entry { key, pair, first, rest }))
}

/// How many of the `following` lines belong to a value that begins with `inline`.
fn extent(key: &str, inline: &str, indent: usize, following: &[Line<'_>]) -> usize {
    let is_free = key::is_free_text(key);
    let inline = if is_free { inline } else { cut_properties(inline).1 };
    let is_block = scalar::block_header(inline).is_some();
    let is_empty =
        inline.is_empty() || (inline.starts_with('#') && scalar::is_comment(key, inline));
    let mut closer = match inline.as_bytes().first() {
        Some(&quote @ (b'"' | b'\'')) if scalar::cut_quoted(inline).is_none() => {
            Some(char::from(quote))
        }
        Some(b'[' | b'{')
            if !is_free
                && inline.matches(['[', '{']).count() > inline.matches([']', '}']).count() =>
        {
            Some(']')
        }
        _ => None,
    };
    let mut taken = 0;
    for (index, line) in following.iter().enumerate() {
        let is_deeper = line.indent > indent;
        let in_quotes = closer.is_some_and(|closer| closer != ']');
        let is_text = || is_block || in_quotes || (is_free && !scalar::is_comment(key, line.text));
        if line.text.is_empty() || (line.text.starts_with('#') && !(is_deeper && is_text())) {
            continue;
        }
        let belongs = if is_deeper {
            let is_stray_key = |pair: key::Pair<'_>| pair.is_known() || (pair.regular && !is_free);
            is_block
                || is_empty
                || closer.is_some()
                || !key::split(line.text).is_some_and(is_stray_key)
        } else if key::item(line.text).is_some() {
            is_empty
        } else {
            let may_wrap = closer.is_some() || (is_free && !is_empty && index == taken);
            may_wrap && !line.is_conflict_marker() && key::split(line.text).is_none()
        };
        if !belongs {
            break;
        }
        taken = index + 1;
        closer = closer.filter(|&closer| !(in_quotes && line.text.trim_end().ends_with(closer)));
    }
    taken
}

pub(super) fn cut_anchor(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('&')?;
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let name = text.split_at(text.len() - rest.len()).0;
    (!name.is_empty() && rest.chars().next().is_none_or(char::is_whitespace))
        .then(|| (name, rest.trim_start()))
}

/// Cuts off an anchor, which is returned, and a standard tag, which says nothing where all is text.
fn cut_properties(inline: &str) -> (Option<&str>, &str) {
    let (anchor, rest) =
        cut_anchor(inline).map_or((None, inline), |(name, rest)| (Some(name), rest));
    let untagged = rest.strip_prefix("!!").and_then(|tagged| {
        let (tag, rest) = tagged.split_once(' ').unwrap_or((tagged, ""));
        matches!(tag, "str" | "int" | "float" | "bool" | "timestamp" | "seq" | "map")
            .then(|| rest.trim_start())
    });
    (anchor, untagged.unwrap_or(rest))
}

/// Reads values, and keeps what aliases copy within a fixed budget.
#[derive(Default)]
pub(super) struct Reader {
    anchors: BTreeMap<String, Json>,
    copied: usize,
    /// How many anchors and aliases were met.
    pub links: usize,
    /// Whether the last scalar was in quotes or a block.
    pub quoted: bool,
}

impl Reader {
    pub fn check_depth(depth: usize, line: usize) -> Result<(), Fault> {
        match depth > limits::NESTING {
            true => Err(Fault::new(
                line,
                format!("values are nested more than {} levels deep", limits::NESTING),
            )),
            false => Ok(()),
        }
    }

    pub fn define(&mut self, name: &str, value: &Json, line: usize) -> Result<(), Fault> {
        self.charge(value, 0, line)?;
        self.links += 1;
        self.anchors.insert(name.to_owned(), value.clone());
        Ok(())
    }

    /// What `text` stands for if it is an alias. With no such anchor, `*word` is only text.
    pub fn alias(&mut self, text: &str, line: usize) -> Result<Option<Json>, Fault> {
        let Some(value) = text.strip_prefix('*').and_then(|name| self.anchors.get(name)).cloned()
        else {
            return Ok(None);
        };
        self.links += 1;
        self.charge(&value, 0, line)?;
        Ok(Some(value))
    }

    fn charge(&mut self, value: &Json, depth: usize, line: usize) -> Result<(), Fault> {
        Self::check_depth(depth, line)?;
        self.copied += 2 + value.as_str().map_or(0, str::len);
        if self.copied > limits::FRONTMATTER_BYTES {
            return Err(Fault::new(
                line,
                "YAML aliases expand to more than 64 KiB; write the values out",
            ));
        }
        match value {
            Json::Array(items) => {
                items.iter().try_for_each(|item| self.charge(item, depth + 1, line))
            }
            Json::Object(map) => map.iter().try_for_each(|(name, item)| {
                self.copied += name.len();
                self.charge(item, depth + 1, line)
            }),
            _ => Ok(()),
        }
    }

    pub fn entry(&mut self, entry: &Entry<'_, '_>, depth: usize) -> Result<Json, Fault> {
        self.value(&entry.key, entry.pair.rest.trim_start(), entry.rest, entry.first.number, depth)
    }

    /// A value that begins with `inline`, on the line of its key or bullet, and goes on in `rest`.
    pub fn value(
        &mut self,
        key: &str,
        inline: &str,
        rest: &[Line<'_>],
        line: usize,
        depth: usize,
    ) -> Result<Json, Fault> {
        let (anchor, inline) =
            if key::is_free_text(key) { (None, inline) } else { cut_properties(inline) };
        let value = if let Some(header) =
            scalar::block_header(inline).filter(|_| !rest.is_empty() || !key::is_free_text(key))
        {
            self.quoted = true;
            block(key, header, rest).into()
        } else if inline.is_empty() || (inline.starts_with('#') && scalar::is_comment(key, inline))
        {
            self.node(key, rest, depth)?
        } else {
            self.flat(key, inline, rest, line, depth)?
        };
        if let Some(name) = anchor {
            self.define(name, &value, line)?;
        }
        Ok(value)
    }

    /// A value on lines of its own.
    pub fn node(&mut self, key: &str, lines: &[Line<'_>], depth: usize) -> Result<Json, Fault> {
        let lines = lines.split_at(lines.iter().position(Line::counts).unwrap_or(lines.len())).1;
        let Some((first, rest)) = lines.split_first() else { return Ok(Json::Null) };
        Self::check_depth(depth, first.number)?;
        let is_free = key::is_free_text(key);
        if !is_free && key::item(first.text).is_some() {
            self.list(lines, depth + 1)
        } else if !is_free && key::split(first.text).is_some_and(|pair| pair.is_certain()) {
            self.map(lines, depth + 1)
        } else {
            self.value(key, first.text, rest, first.number, depth + 1)
        }
    }

    pub fn map(&mut self, mut lines: &[Line<'_>], depth: usize) -> Result<Json, Fault> {
        let mut map = Map::new();
        while let Some(entry) = next_entry(&mut lines)? {
            let value = self.entry(&entry, depth)?;
            if map.get(entry.pair.name).is_some_and(|earlier| *earlier != value) {
                return Err(repeated(entry.pair.name, entry.first.number));
            }
            map.insert(entry.pair.name.to_owned(), value);
        }
        Ok(Json::Object(map))
    }

    fn list(&mut self, mut lines: &[Line<'_>], depth: usize) -> Result<Json, Fault> {
        let mut items = Vec::new();
        while let Some((first, following)) = lines.split_first() {
            let after_bullet = key::item(first.text).ok_or_else(|| first.fault())?;
            let text = after_bullet.trim_start();
            let holds_more = text.is_empty()
                || text.starts_with(['|', '>', '&', '#'])
                || key::item(text).is_some()
                || key::split(text).is_some_and(|pair| pair.is_certain());
            let is_next = |line: &Line<'_>| {
                key::item(line.text).is_some() && (line.indent <= first.indent || !holds_more)
            };
            let (rest, after) =
                following.split_at(following.iter().position(is_next).unwrap_or(following.len()));
            let head =
                Line { text, indent: first.indent + first.text.len() - text.len(), ..*first };
            items.push(match text.starts_with('#') && !scalar::is_comment("", text) {
                true => self.flat("", text, rest, first.number, depth)?,
                false => self.node("", &[&[head], rest].concat(), depth)?,
            });
            lines = after;
        }
        Ok(Json::Array(items))
    }

    /// A scalar or a collection in brackets, perhaps wrapped over several lines.
    fn flat(
        &mut self,
        key: &str,
        inline: &str,
        rest: &[Line<'_>],
        line: usize,
        depth: usize,
    ) -> Result<Json, Fault> {
        let source = match rest {
            [] => Cow::Borrowed(inline),
            _ => Cow::Owned(
                rest.iter().fold(inline.to_owned(), |text, line| text + "\n" + line.text),
            ),
        };
        self.quoted = false;
        if let Some((inner, _)) = scalar::cut_quoted_value(key, &source) {
            self.quoted = true;
            return Ok(scalar::unquote(&source, inner).into());
        }
        let is_free = key::is_free_text(key);
        if !is_free && source.starts_with(['[', '{']) {
            let mut flow = Flow { reader: self, rest: &source, line };
            if let Some(value) =
                flow.value(depth)?.filter(|_| scalar::is_blank_or_comment(flow.rest))
            {
                return Ok(value);
            }
        }
        let bare = |line| scalar::cut_comment(key, line).0.trim_end();
        let text = match rest {
            [] => Cow::Borrowed(bare(inline)),
            _ => {
                let lines =
                    source.split('\n').filter(|line| line.is_empty() || !bare(line).is_empty());
                Cow::Owned(
                    scalar::fold(lines.map(bare).collect::<Vec<_>>().join("\n").trim(), false)
                        .into_owned(),
                )
            }
        };
        Ok(if is_free {
            text.into()
        } else if scalar::is_null(&text) {
            Json::Null
        } else {
            self.alias(&text, line)?.unwrap_or_else(|| scalar::undecorate(&text).into())
        })
    }
}

pub(super) fn repeated(name: &str, line: usize) -> Fault {
    Fault::new(line, format!("`{name}` is given twice with different values; keep one"))
}

/// The text of a literal or folded scalar. Its indentation is made regular for the strict parser.
fn block(key: &str, header: &str, lines: &[Line<'_>]) -> String {
    let margin = lines
        .iter()
        .filter(|line| !line.text.is_empty())
        .map(|line| line.indent)
        .min()
        .unwrap_or(0);
    let mut source: String = header.chars().filter(|c| !c.is_ascii_digit()).collect();
    source.insert_str(0, "k: ");
    source.push_str("1\n");
    for line in lines {
        let depth = if line.text.is_empty() { 0 } else { line.indent - margin + 1 };
        source.extend(std::iter::repeat_n(" ", depth).chain([line.text, "\n"]));
    }
    let strict = serde_yaml::from_str::<BTreeMap<String, String>>(&source)
        .ok()
        .and_then(|mut map| map.remove("k"));
    let separator = if header.starts_with('|') { "\n" } else { " " };
    let text = strict
        .unwrap_or_else(|| lines.iter().map(|line| line.text).collect::<Vec<_>>().join(separator));
    if key::is_free_text(key) || key::is_known(key) { text.trim_end().to_owned() } else { text }
}
