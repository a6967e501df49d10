//! The words of a search, and where a text has them. All text here is folded UTF-8.

use memchr::memmem::Finder;
use unicode_normalization::UnicodeNormalization;

use crate::{
    format::room::is_cjk,
    model::{Error, Result},
};

const MOST_WORDS: usize = 32;
const MOST_BYTES: usize = 1000;
/// Occurrences past this many change no rank worth the time.
const MOST_PLACES: usize = 200;
/// An occurrence in a title counts as this many.
const TITLE_WEIGHT: f64 = 3.0;
/// One in another form, such as `tokens` for `token`, counts as this much.
const OTHER_FORM: f64 = 0.5;

/// `text` with the differences of case, width and composition removed.
pub(super) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfkc().flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c }).collect()
}

/// Whether `c` belongs to a word of a script that puts spaces between words.
fn is_spaced(c: char) -> bool {
    // Thai, Lao, Tibetan and Burmese, then Khmer.
    let unspaced = matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}');
    c.is_alphanumeric() && !is_cjk(c) && !unspaced
}

fn is_spaced_at(text: &[u8], at: usize) -> bool {
    let start = text.get(at..text.len().min(at + 4)).and_then(|bytes| bytes.utf8_chunks().next());
    start.is_some_and(|chunk| chunk.valid().starts_with(is_spaced))
}

fn is_spaced_before(text: &[u8], at: usize) -> bool {
    let start = text.iter().take(at).rposition(|byte| byte & 0xc0 != 0x80);
    start.is_some_and(|start| is_spaced_at(text, start))
}

/// An English word without its ending, where enough is left to mean the same.
fn stem(word: &str) -> &str {
    if !word.bytes().all(|b| b.is_ascii_alphabetic()) {
        return word;
    }
    let mut stems = ["ies", "ing", "ed", "es", "s"].iter().filter_map(|end| word.strip_suffix(end));
    stems.find(|stem| stem.len() >= 4).unwrap_or(word)
}

struct Word {
    text: String,
    stem: Finder<'static>,
    /// Whether it counts only at the start of a word.
    anchored: bool,
    /// For Chinese, Japanese and Korean: each two neighbouring characters.
    pairs: Vec<Finder<'static>>,
}

fn finder(text: &str) -> Finder<'static> {
    Finder::new(text).into_owned()
}

impl Word {
    fn new(text: &str) -> Self {
        let chars: Vec<_> = text.chars().collect();
        let mut pairs = Vec::new();
        if chars.len() > 2 && text.starts_with(is_cjk) {
            pairs.extend(chars.windows(2).map(|pair| finder(&String::from_iter(pair))));
        }
        Self {
            text: text.to_owned(),
            stem: finder(stem(text)),
            anchored: text.starts_with(is_spaced),
            pairs,
        }
    }

    fn places(&self, text: &[u8]) -> impl Iterator<Item = usize> {
        let places = self.stem.find_iter(text);
        places.filter(|at| !(self.anchored && is_spaced_before(text, *at))).take(MOST_PLACES)
    }

    fn count(&self, text: &[u8]) -> f64 {
        let exact = |at: usize| {
            text.get(at..).is_some_and(|rest| rest.starts_with(self.text.as_bytes()))
                && !(self.anchored && is_spaced_at(text, at + self.text.len()))
        };
        self.places(text).map(|at| if exact(at) { 1.0 } else { OTHER_FORM }).sum()
    }

    /// The share of its pairs that occur, if that is at least half. It never makes a whole word.
    fn share(&self, texts: [&[u8]; 2]) -> f64 {
        let occurs = |pair: &&Finder| texts.iter().any(|text| pair.find(text).is_some());
        let share =
            self.pairs.iter().filter(occurs).count() as f64 / self.pairs.len().max(1) as f64;
        if share < 0.5 { 0.0 } else { share.min(0.9) }
    }
}

pub(super) struct Query {
    words: Vec<Word>,
    phrase: Option<Finder<'static>>,
}

/// Cuts at spaces, at the punctuation of sentences, and where the script changes to or from CJK.
fn split(folded: &str) -> Vec<String> {
    let chars: Vec<_> = folded.chars().collect();
    let runs = chars.chunk_by(|a, b| is_cjk(*a) == is_cjk(*b)).map(String::from_iter);
    let text = runs.collect::<Vec<_>>().join(" ");
    let pieces = text.split(|c: char| c.is_whitespace() || ",;?!\"“”()[]、。・「」".contains(c));
    let words = pieces.map(|piece| piece.trim_matches(['.', ':', '\'', '`', '*']));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

impl Query {
    pub fn parse(text: &str) -> Result<Self> {
        let folded = fold(text.trim());
        let mut words = split(&folded);
        let phrase = (words.len() > 1).then(|| finder(&folded));
        words.sort();
        words.dedup();
        if words.is_empty() {
            return Err(Error::invalid("there is no word to search for")
                .with_hint("give some, as in: collab search token expiry"));
        }
        if words.len() > MOST_WORDS || text.len() > MOST_BYTES {
            let message =
                format!("a search takes at most {MOST_WORDS} words and {MOST_BYTES} bytes");
            return Err(Error::invalid(message).with_hint("give the few that matter"));
        }
        Ok(Self { words: words.iter().map(|word| Word::new(word)).collect(), phrase })
    }

    pub fn words(&self) -> usize {
        self.words.len()
    }

    /// How much each word occurs, and the share of the words that do; `None` if none does.
    pub fn measure(&self, title: &[u8], body: &[u8]) -> Option<(Vec<f64>, f64)> {
        let mut covered = 0.0;
        let count = |word: &Word| {
            let count = TITLE_WEIGHT * word.count(title) + word.count(body);
            let share = if count > 0.0 { 1.0 } else { word.share([title, body]) };
            covered += share;
            if count > 0.0 { count } else { share }
        };
        let counts = self.words.iter().map(count).collect();
        (covered > 0.0).then(|| (counts, covered / self.words.len() as f64))
    }

    /// Whether `text` has the words just as they were typed.
    pub fn is_phrase_in(&self, text: &[u8]) -> bool {
        self.phrase.as_ref().is_some_and(|phrase| phrase.find(text).is_some())
    }

    /// The first match in the line that has most of the words. A heading comes second to a line
    /// with as many, since a hit shows the title anyway.
    pub fn best_place(&self, text: &[u8]) -> Option<usize> {
        let mut places = Vec::new();
        for (index, word) in self.words.iter().enumerate() {
            let known = places.len();
            places.extend(word.places(text).map(|at| (at, index)));
            if places.len() == known {
                places.extend(word.pairs.iter().filter_map(|pair| Some((pair.find(text)?, index))));
            }
        }
        places.sort_unstable();
        let same_line = |a: &(usize, usize), b: &(usize, usize)| {
            text.get(a.0..b.0).is_some_and(|between| memchr::memchr(b'\n', between).is_none())
        };
        let rank = |line: &[(usize, usize)]| {
            let at = line.first()?.0;
            let start = memchr::memrchr(b'\n', text.get(..at)?).map_or(0, |end| end + 1);
            let words = line.iter().fold(0u64, |words, (_, index)| words | 1 << index);
            Some((words.count_zeros(), text.get(start) == Some(&b'#'), at))
        };
        places.chunk_by(same_line).filter_map(rank).min().map(|(.., at)| at)
    }
}
