//! One text written as pieces of another, so that a small edit is small to keep and to send.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{model::limits::DOCUMENT_BYTES, sync::Blob};

/// Long lines are matched in parts of this size.
const PART_BYTES: usize = 256;
/// A shorter match costs more to describe than to repeat.
const SHORTEST_COPY: usize = 8;
/// A merge of several full documents may pass the limit on one; a forged delta must not go on for ever.
const LONGEST_TEXT: usize = 4 * DOCUMENT_BYTES;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Piece {
    Copy { start: usize, len: usize },
    Insert(Blob),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Delta(Vec<Piece>);

impl Delta {
    /// A delta that needs no base.
    pub fn literal(text: &[u8]) -> Self {
        Self(vec![Piece::Insert(Blob(text.to_vec()))])
    }

    /// Describes `text` in terms of `base`, in time linear in both.
    pub fn between(base: &[u8], text: &[u8]) -> Self {
        let mut places = HashMap::new();
        let mut offset = 0;
        for part in parts(base) {
            places.entry(part).or_insert(offset);
            offset += part.len();
        }
        let mut pieces = Vec::new();
        let mut rest = text;
        while let Some(part) = parts(rest).next() {
            let copy = places.get(part).map(|&start| {
                let from = base.get(start..).unwrap_or_default();
                (start, from.iter().zip(rest).take_while(|(a, b)| a == b).count())
            });
            let used = match (copy, pieces.last_mut()) {
                (Some((start, len)), _) if len >= SHORTEST_COPY => {
                    pieces.push(Piece::Copy { start, len });
                    len
                }
                (_, Some(Piece::Insert(Blob(bytes)))) => {
                    bytes.extend_from_slice(part);
                    part.len()
                }
                _ => {
                    pieces.push(Piece::Insert(Blob(part.to_vec())));
                    part.len()
                }
            };
            rest = rest.get(used..).unwrap_or_default();
        }
        Self(pieces)
    }

    /// The text, or `None` if this delta was not made from `base`.
    pub fn apply(&self, base: &[u8]) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        for piece in &self.0 {
            text.extend_from_slice(match piece {
                Piece::Copy { start, len } => base.get(*start..)?.get(..*len)?,
                Piece::Insert(Blob(bytes)) => bytes,
            });
            if text.len() > LONGEST_TEXT {
                return None;
            }
        }
        Some(text)
    }
}

fn parts(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let window = text.get(..PART_BYTES).unwrap_or(text);
        let len = memchr::memchr(b'\n', window).map_or(window.len(), |end| end + 1);
        let (part, rest) = text.split_at(len);
        text = rest;
        (!part.is_empty()).then_some(part)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::encode;

    #[test]
    fn any_text_is_rebuilt_from_its_delta() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut text = || -> Vec<u8> {
            let words = ["", "\n", "status: REVIEW\n", "| a | b |\r\n", "多字节", &"x".repeat(300)];
            (0..rng.usize(0..30)).flat_map(|_| words[rng.usize(0..words.len())].bytes()).collect()
        };
        for _ in 0..500 {
            let base = text();
            let text = text();
            assert_eq!(Delta::between(&base, &text).apply(&base), Some(text));
        }
    }

    #[test]
    fn edits_at_both_ends_of_a_large_file_stay_small() {
        let body: String = (0..20_000).map(|n| format!("line number {n}\n")).collect();
        let base = format!("rev: 1\n{body}");
        let text = format!("rev: 2\n{body}one more\n");
        assert!(encode(&Delta::between(base.as_bytes(), text.as_bytes())).len() < 60);
    }

    #[test]
    fn a_delta_that_reaches_outside_its_base_is_refused() {
        assert_eq!(Delta(vec![Piece::Copy { start: 2, len: usize::MAX }]).apply(b"abc"), None);
    }
}
