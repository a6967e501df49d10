//! What a search needs of one file, in the form in which it is cached.

use std::borrow::Cow;

use super::{
    Hit,
    query::{Query, fold},
};
use crate::{
    format::{
        document::Document,
        fields::{Packed, put_bytes, put_number},
        markdown, text,
    },
    model::{Task, TopicFile, stem},
    ops::memory,
};

pub(super) const PURPOSE: &str = "search-2";
const SNIPPET_BYTES: usize = 200;
/// How many characters a snippet shows before a match that is far into its line.
const LEAD_CHARS: usize = 30;

pub(super) struct Page<'a> {
    title: &'a [u8],
    /// With the tags, and the id or else the file's name.
    pub folded_title: &'a [u8],
    /// One on each line.
    folded_tags: &'a [u8],
    body: &'a [u8],
    /// Line for line as the body.
    pub folded: Cow<'a, [u8]>,
    first_line: usize,
    pub uses: usize,
}

pub(super) fn pack(path: &str, document: &Document) -> Vec<u8> {
    pack_within(path, document, None, 0)
}

/// As [`pack`], for a document that stands `lines_above` lines down in another file, and whose title
/// is to start with `label`.
pub(super) fn pack_within(
    path: &str,
    document: &Document,
    label: Option<&str>,
    lines_above: usize,
) -> Vec<u8> {
    let body = document.body();
    let title =
        document.text(Task::TITLE).map(str::to_owned).or_else(|| markdown::first_heading(body));
    let title = title.as_deref().unwrap_or(stem(path));
    let id = document.text(Task::ID).unwrap_or(stem(path));
    let tags = [TopicFile::TAGS, Task::LABELS].map(|key| memory::tags(document, key));
    let folded_tags = fold(&tags.concat().join("\n"));
    let names = if id == title { id.to_owned() } else { format!("{title}\n{id}") };
    let folded_title = format!("{}\n{folded_tags}", fold(&names));
    // Most text folds by ASCII case alone, which is quicker to redo than to load.
    let folded = Some(fold(body)).filter(|folded| *folded != body.to_ascii_lowercase());
    let mut out = Vec::with_capacity(body.len() + 200);
    let title = label.map_or_else(|| title.to_owned(), |label| format!("{label}: {title}"));
    for text in [&*title, &folded_title, &folded_tags, body, &folded.unwrap_or_default()] {
        put_bytes(&mut out, text.as_bytes());
    }
    put_number(&mut out, lines_above + document.body_line());
    put_number(&mut out, usize::try_from(memory::uses(document)).unwrap_or(usize::MAX));
    out
}

/// The line of `text` that has this many before it.
fn line(text: &[u8], index: usize) -> &str {
    let start = index.checked_sub(1).and_then(|last| memchr::memchr_iter(b'\n', text).nth(last));
    let rest = text.get(start.map_or(0, |at| at + 1)..).unwrap_or_default();
    let line = rest.split_at(memchr::memchr(b'\n', rest).unwrap_or(rest.len())).0;
    str::from_utf8(line).unwrap_or_default()
}

impl<'a> Page<'a> {
    pub fn unpack(packed: &'a [u8]) -> Option<Self> {
        let mut packed = Packed(packed);
        let title = packed.bytes()?;
        let folded_title = packed.bytes()?;
        let folded_tags = packed.bytes()?;
        let body = packed.bytes()?;
        Some(Self {
            title,
            folded_title,
            folded_tags,
            body,
            folded: match packed.bytes()? {
                [] => body.to_ascii_lowercase().into(),
                folded => folded.into(),
            },
            first_line: packed.number()?,
            uses: packed.number()?,
        })
    }

    pub fn has_tag(&self, folded: &str) -> bool {
        self.folded_tags.split(|byte| *byte == b'\n').any(|tag| tag == folded.as_bytes())
    }

    /// The start of the first line that is neither blank nor a heading.
    fn opening(&self) -> usize {
        let lines = self.folded.split_inclusive(|byte| *byte == b'\n');
        let skipped = lines.take_while(|line| line.trim_ascii().first().is_none_or(|b| *b == b'#'));
        Some(skipped.map(<[u8]>::len).sum()).filter(|at| *at < self.folded.len()).unwrap_or(0)
    }

    pub fn hit(&self, path: &str, query: &Query) -> Hit {
        let at = query.best_place(&self.folded).unwrap_or_else(|| self.opening());
        let before = self.folded.get(..at).unwrap_or_default();
        let index = memchr::memchr_iter(b'\n', before).count();
        let lead = before.split_at(memchr::memrchr(b'\n', before).map_or(0, |at| at + 1)).1;
        let whole = line(self.body, index);
        // Folding can change the length of a character, but seldom how many there are.
        let skip = String::from_utf8_lossy(lead).chars().count().saturating_sub(LEAD_CHARS);
        let snippet = match whole.char_indices().nth(skip) {
            Some((start, _)) if start > 0 && whole.len() > SNIPPET_BYTES => {
                format!("…{}", text::line(whole.split_at(start).1, SNIPPET_BYTES))
            }
            _ => text::line(whole.trim(), SNIPPET_BYTES),
        };
        let title = String::from_utf8_lossy(self.title).into_owned();
        let snippet = if snippet.is_empty() { text::line(&title, SNIPPET_BYTES) } else { snippet };
        Hit { path: path.to_owned(), title, line: self.first_line + index, snippet }
    }
}
