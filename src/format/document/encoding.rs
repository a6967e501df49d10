//! Bytes to LF text, and back to the very same bytes.
//!
//! Text is UTF-8, or what its byte order mark says. Nothing is guessed: most text in an older
//! encoding decodes without an error in several of them, each time as something else.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::model::Fault;

const BOM: char = '\u{feff}';

/// How one line ends. Repeated conversion leaves several CRs before an LF, which is still one end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LineEnd(u32);

impl LineEnd {
    const LF: Self = Self(0);
    const CR: Self = Self(u32::MAX);
}

/// Everything about a file's bytes that its LF text does not say.
#[derive(Clone, Debug, Default)]
pub(super) struct Encoding {
    /// The encoding that a byte order mark named.
    marked: Option<&'static encoding_rs::Encoding>,
    /// Repeated conversion leaves several.
    boms: usize,
    /// One for each LF of the text, or none if the file has no CR.
    pub ends: Vec<LineEnd>,
}

/// Reads any text input as UTF-8 with LF line ends and no BOM.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, Fault> {
    Encoding::read(bytes).map(|(text, _)| text)
}

/// `text` as a document can hold it: with LF line ends and without NUL.
pub(super) fn clean(text: &str) -> Cow<'_, str> {
    match memchr::memchr2(b'\r', 0, text.as_bytes()) {
        Some(_) => Cow::Owned(split_ends(&text.replace('\0', "\u{fffd}")).0),
        None => Cow::Borrowed(text),
    }
}

pub(super) fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

impl Encoding {
    pub fn read(bytes: &[u8]) -> Result<(String, Self), Fault> {
        let (whole, encoding, has_errors) = UTF_8.decode(bytes);
        let fault = |sign: char, cause: String| {
            let before = whole.split(sign).next().unwrap_or_default();
            Fault::new(count_lines(before.as_bytes()) + 1, format!("{cause}; save it as UTF-8"))
        };
        if has_errors {
            let cause = format!("this is not valid {}", encoding.name());
            return Err(fault(char::REPLACEMENT_CHARACTER, cause));
        }
        if whole.contains('\0') {
            return Err(fault('\0', "this is not UTF-8 text (it holds NUL bytes)".to_owned()));
        }
        // Decoding took off the first mark.
        let marked = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let text = whole.trim_start_matches(BOM);
        let boms = usize::from(marked.is_some()) + (whole.len() - text.len()) / BOM.len_utf8();
        let (text, ends) =
            if text.contains('\r') { split_ends(text) } else { (text.to_owned(), Vec::new()) };
        Ok((text, Self { marked, boms, ends }))
    }

    /// The line end for a new line.
    pub fn usual_end(&self) -> LineEnd {
        let sample = self.ends.iter().take(32);
        let count = |end: &&LineEnd| sample.clone().filter(|other| other == end).count();
        sample.clone().rev().max_by_key(count).copied().unwrap_or(LineEnd::LF)
    }

    pub fn write(&self, text: &str) -> Vec<u8> {
        let mut whole = String::with_capacity(text.len() + self.ends.len() + 3 * self.boms);
        whole.extend(std::iter::repeat_n(BOM, self.boms));
        self.join_ends(text, &mut whole);
        if self.marked == Some(UTF_16LE) {
            whole.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.marked == Some(UTF_16BE) {
            whole.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            whole.into_bytes()
        }
    }

    fn join_ends(&self, text: &str, out: &mut String) {
        if self.ends.is_empty() {
            return out.push_str(text);
        }
        let mut ends = self.ends.iter();
        for line in text.split_inclusive('\n') {
            let Some(line) = line.strip_suffix('\n') else { return out.push_str(line) };
            out.push_str(line);
            let end = ends.next().copied().unwrap_or(LineEnd::LF);
            // An LF straight after a lone CR would fuse with it into one line end.
            if end == LineEnd::CR || out.ends_with('\r') {
                out.push('\r');
            } else {
                out.extend(std::iter::repeat_n('\r', end.0 as usize));
                out.push('\n');
            }
        }
    }
}

fn split_ends(text: &str) -> (String, Vec<LineEnd>) {
    let mut out = String::with_capacity(text.len());
    let mut ends = Vec::new();
    for line in text.split_inclusive('\n') {
        let ended = line.strip_suffix('\n');
        let content = ended.map_or(line, |line| line.trim_end_matches('\r'));
        for (index, part) in content.split('\r').enumerate() {
            if index > 0 {
                out.push('\n');
                ends.push(LineEnd::CR);
            }
            out.push_str(part);
        }
        if let Some(line) = ended {
            out.push('\n');
            ends.push(LineEnd(u32::try_from(line.len() - content.len()).unwrap_or(1)));
        }
    }
    (out, ends)
}
