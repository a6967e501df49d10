//! Bytes to LF text, and back to the very same bytes.

use std::borrow::Cow;

use encoding_rs::{GBK, WINDOWS_1250, WINDOWS_1252};

use crate::model::Fault;

const BOM: char = '\u{feff}';

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Charset {
    #[default]
    Utf8,
    Utf16 {
        big_endian: bool,
    },
    Legacy(&'static encoding_rs::Encoding),
}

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
    charset: Charset,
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
        let (whole, charset) = characters(bytes)?;
        let text = whole.trim_start_matches(BOM);
        let boms = (whole.len() - text.len()) / BOM.len_utf8();
        if memchr::memchr2(b'\r', 0, text.as_bytes()).is_none() {
            return Ok((text.to_owned(), Self { charset, boms, ends: Vec::new() }));
        }
        if let Some((before, _)) = text.split_once('\0') {
            let cause = "this is not text (it holds NUL bytes); save it as UTF-8";
            return Err(Fault::new(count_lines(before.as_bytes()) + 1, cause));
        }
        let (text, ends) = split_ends(text);
        Ok((text, Self { charset, boms, ends }))
    }

    /// The line end for a new line.
    pub fn usual_end(&self) -> LineEnd {
        let sample = self.ends.iter().take(32);
        let count = |end: &&LineEnd| sample.clone().filter(|other| other == end).count();
        sample.clone().rev().max_by_key(count).copied().unwrap_or(LineEnd::LF)
    }

    /// Falls back on UTF-8 for a text that would not be recognised again in the file's own encoding.
    pub fn write(&self, text: &str) -> Vec<u8> {
        let mut whole = String::with_capacity(text.len() + self.ends.len() + 3 * self.boms);
        whole.extend(std::iter::repeat_n(BOM, self.boms));
        self.join_ends(text, &mut whole);
        let bytes: Vec<u8> = match self.charset {
            Charset::Utf8 => return whole.into_bytes(),
            Charset::Utf16 { big_endian: true } => {
                whole.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Charset::Utf16 { big_endian: false } => {
                whole.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Charset::Legacy(encoding) => encoding.encode(&whole).0.into_owned(),
        };
        if characters(&bytes).is_ok_and(|(again, _)| again == whole) {
            bytes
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
    let (mut out, mut ends) = (String::with_capacity(text.len()), Vec::new());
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

fn characters(bytes: &[u8]) -> Result<(Cow<'_, str>, Charset), Fault> {
    if let Some(big_endian) = utf16_order(bytes) {
        return Ok((Cow::Owned(utf16(bytes, big_endian)?), Charset::Utf16 { big_endian }));
    }
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok((Cow::Borrowed(text), Charset::Utf8)),
        Err(error) => legacy(bytes).ok_or_else(|| {
            let line = count_lines(bytes.get(..error.valid_up_to()).unwrap_or_default()) + 1;
            match error.error_len() {
                Some(_) => Fault::new(line, "this is not valid UTF-8; save the text as UTF-8"),
                None => Fault::new(
                    line,
                    "the text is cut off inside a character, or is not UTF-8; save it as UTF-8",
                ),
            }
        }),
    }
}

/// Without a BOM, UTF-16 shows as a zero in the same half of many code units.
fn utf16_order(bytes: &[u8]) -> Option<bool> {
    match bytes {
        [0xff, 0xfe, ..] => return Some(false),
        [0xfe, 0xff, ..] => return Some(true),
        _ => memchr::memchr(0, bytes.get(..64).unwrap_or(bytes))?,
    };
    let units = bytes.as_chunks::<2>().0.iter().take(32);
    let big = units.clone().filter(|unit| matches!(unit, [0, 9..=126])).count();
    let little = units.clone().filter(|unit| matches!(unit, [9..=126, 0])).count();
    (big.max(little) * 4 > units.len() && big.min(little) * 4 < big.max(little))
        .then_some(big > little)
}

fn utf16(bytes: &[u8], big_endian: bool) -> Result<String, Fault> {
    let (units, odd) = bytes.as_chunks::<2>();
    let units = units
        .iter()
        .map(|&unit| if big_endian { u16::from_be_bytes(unit) } else { u16::from_le_bytes(unit) });
    let broken = |text: &str| {
        Fault::new(
            count_lines(text.as_bytes()) + 1,
            "this UTF-16 text is damaged or cut off; save it as UTF-8",
        )
    };
    let mut text = String::with_capacity(bytes.len() / 2);
    for character in char::decode_utf16(units) {
        text.push(character.map_err(|_| broken(&text))?);
    }
    if odd.is_empty() { Ok(text) } else { Err(broken(&text)) }
}

/// Most legacy text decodes without error in several encodings, so only two cases are trusted: GBK that
/// yields one of our own headings, and lone accents or punctuation on which the Latin code pages agree.
fn legacy(bytes: &[u8]) -> Option<(Cow<'_, str>, Charset)> {
    const HEADINGS: [&str; 8] = [
        "验收标准",
        "进度日志",
        "项目状态",
        "当前焦点",
        "协作体系",
        "冲突记录",
        "# 工牌",
        "# 归档",
    ];
    let exactly = |encoding: &'static encoding_rs::Encoding| {
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
        (*encoding.encode(&text).0 == *bytes).then_some(text)
    };
    if let Some(text) =
        exactly(GBK).filter(|text| HEADINGS.iter().any(|heading| text.contains(heading)))
    {
        return Some((text, Charset::Legacy(GBK)));
    }
    let is_latin = |window: &[u8]| match *window {
        [before, 0xc0..=0xff, after] => {
            after.is_ascii() && (before.is_ascii_alphabetic() || after.is_ascii_alphabetic())
        }
        [_, 0x80 | 0x85 | 0x91..=0x97 | 0xa0 | 0xa7 | 0xa9 | 0xb0, after] => after.is_ascii(),
        [_, byte, _] => byte.is_ascii(),
        _ => false,
    };
    let latin =
        bytes.first()?.is_ascii() && bytes.last()?.is_ascii() && bytes.windows(3).all(is_latin);
    let text = exactly(WINDOWS_1252)
        .filter(|text| latin && Some(text) == exactly(WINDOWS_1250).as_ref())?;
    Some((text, Charset::Legacy(WINDOWS_1252)))
}
