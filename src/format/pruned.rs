//! A file of pruned documents: each under its path as a heading, whole, in a code fence.

use std::ops::Range;

use super::{document::Document, markdown::fence};
use crate::model::Fault;

const BOM: &str = "\u{feff}";
// These words, after a fence, say what the bytes had that a text with LF line ends cannot show.
const HAS_BOM: &str = "bom";
const HAS_CRLF: &str = "crlf";
const IS_UNENDED: &str = "unended";

/// One pruned document.
pub(crate) struct Entry<'a> {
    /// Where it was.
    pub path: &'a str,
    /// With LF line ends.
    pub text: &'a str,
    /// The line of the holding file on which `text` starts.
    pub line: usize,
    info: &'a str,
}

impl Entry<'_> {
    /// The very bytes that the file had.
    pub fn bytes(&self) -> Vec<u8> {
        let says = |word: &str| self.info.split(' ').any(|other| other == word);
        let text = if says(IS_UNENDED) { self.text.strip_suffix('\n') } else { None };
        let text = text.unwrap_or(self.text);
        let start = if says(HAS_BOM) { BOM } else { "" };
        let line_end = if says(HAS_CRLF) { "\r\n" } else { "\n" };
        [start, &text.replace('\n', line_end)].concat().into_bytes()
    }
}

/// The section for one document; `None` if its bytes could not be given back exactly, as with
/// UTF-16 or mixed line ends.
pub(crate) fn section(path: &str, bytes: &[u8]) -> Option<String> {
    let whole = str::from_utf8(bytes).ok()?;
    let unmarked = whole.strip_prefix(BOM);
    let mut text = unmarked.unwrap_or(whole).replace("\r\n", "\n");
    let mut info = vec!["markdown"];
    info.extend(unmarked.map(|_| HAS_BOM));
    info.extend(whole.contains("\r\n").then_some(HAS_CRLF));
    if !text.ends_with('\n') {
        info.push(IS_UNENDED);
        text.push('\n');
    }
    let info = info.join(" ");
    let is_exact = Entry { path, text: &text, line: 0, info: &info }.bytes() == bytes;
    if !is_exact || text.contains(['\r', '\0']) || path.contains(['\r', '\n']) {
        return None;
    }
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let marks = "`".repeat(longest.max(2) + 1);
    Some(format!("\n## {path}\n\n{marks}{info}\n{text}{marks}\n"))
}

/// The documents that `holder` has.
pub(crate) fn entries(holder: &Document) -> Result<Vec<Entry<'_>>, Fault> {
    struct Unclosed<'a> {
        marks: &'a str,
        entry: Entry<'a>,
        text: Range<usize>,
    }
    let body = holder.body();
    let mut entries = Vec::new();
    let mut heading = None;
    let mut open: Option<Unclosed> = None;
    let mut offset = 0;
    let mut last = holder.body_line();
    for (line, number) in body.split_inclusive('\n').zip(holder.body_line()..) {
        offset += line.len();
        last = number;
        if let Some(closed) = open.take_if(|open| line.trim_end() == open.marks) {
            entries.push(Entry { text: body.get(closed.text).unwrap_or_default(), ..closed.entry });
        } else if let Some(open) = &mut open {
            open.text.end = offset;
        } else if let Some((marks, info)) = fence(line) {
            let unnamed = || Fault::new(number, "this pruned document has no path above it");
            let entry = Entry {
                path: heading.take().ok_or_else(unnamed)?,
                text: "",
                line: number + 1,
                info,
            };
            open = Some(Unclosed { marks, entry, text: offset..offset });
        } else if let Some(path) = line.strip_prefix("## ")
            && heading.replace(path.trim()).is_some()
        {
            return Err(Fault::new(number, "the pruned document above this has lost its fence"));
        }
    }
    if open.is_some() || heading.is_some() {
        return Err(Fault::new(last, "the last pruned document is cut short"));
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_taken_is_given_back_byte_for_byte() {
        let parts =
            ["a", "\n", "\r\n", "\r", "```", "````\n", "## b.md\n", "---\n", BOM, " ", "~~~"];
        let mut random = fastrand::Rng::with_seed(3);
        let mut taken = 0;
        for _ in 0..3000 {
            let text: String = (0..random.usize(..7)).map(|_| parts[random.usize(..11)]).collect();
            let Some(section) = section("a.md", text.as_bytes()) else { continue };
            taken += 1;
            // Git may give the holding file other line ends.
            let file = format!("# Pruned\n{section}{section}").replace('\n', "\r\n");
            let holder = Document::parse(file.as_bytes()).unwrap();
            let read: Vec<_> = entries(&holder).unwrap().iter().map(Entry::bytes).collect();
            assert_eq!(read, [text.as_bytes(); 2], "{text:?}");
        }
        assert!(taken > 1000, "{taken}");
    }
}
