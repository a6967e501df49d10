//! Text being typed, and completing names in it.

use ratatui::{
    crossterm::event::{KeyCode, KeyEvent, KeyModifiers},
    style::Style,
    text::Span,
};
use unicode_width::UnicodeWidthStr;

use crate::format::text;

#[derive(Default)]
pub(super) struct Field {
    before: String,
    after: String,
    /// Which of the completions on offer is chosen.
    pub choice: usize,
}

/// The length in bytes of the first or last character, as a reader counts them.
fn glyph_len(text: &str, last: bool) -> usize {
    let edge = if last { text.chars().next_back() } else { text.chars().next() };
    if let Some(control) = edge.filter(|edge| edge.is_control()) {
        return control.len_utf8();
    }
    let span = Span::raw(text);
    let mut lengths = span.styled_graphemes(Style::new()).map(|glyph| glyph.symbol.len());
    if last { lengths.last() } else { lengths.next() }.unwrap_or(0)
}

impl Field {
    pub fn new(text: &str) -> Self {
        Self { before: text.to_owned(), ..Self::default() }
    }

    pub fn text(&self) -> String {
        [&*self.before, &self.after].concat()
    }

    pub fn insert(&mut self, text: &str) {
        self.before += &text.replace("\r\n", "\n").replace('\r', "\n");
        self.choice = 0;
    }

    fn take_last(&mut self) -> String {
        self.before.split_off(self.before.len() - glyph_len(&self.before, true))
    }

    fn take_next(&mut self) -> String {
        self.after.drain(..glyph_len(&self.after, false)).collect()
    }

    /// Moves to the end of the line above, if there is one.
    pub fn up(&mut self) -> bool {
        let Some(end) = self.before.rfind('\n') else { return false };
        self.after = self.before.split_off(end) + &self.after;
        true
    }

    /// Moves to the end of the line below, if there is one.
    pub fn down(&mut self) -> bool {
        let Some((_, below)) = self.after.split_once('\n') else { return false };
        let rest = below.find('\n').map_or(0, |end| below.len() - end);
        self.before.extend(self.after.drain(..self.after.len() - rest));
        true
    }

    pub fn edit(&mut self, key: KeyEvent) {
        // AltGr, which many layouts need for `@`, arrives on Windows as Ctrl with Alt.
        let held = |modifier| key.modifiers.contains(modifier);
        match (key.code, held(KeyModifiers::CONTROL) && !held(KeyModifiers::ALT)) {
            (KeyCode::Char(c), false) => self.insert(c.encode_utf8(&mut [0; 4])),
            (KeyCode::Enter, _) | (KeyCode::Char('j'), _) => self.insert("\n"),
            (KeyCode::Backspace | KeyCode::Char('h'), _) => drop(self.take_last()),
            (KeyCode::Delete, _) => drop(self.take_next()),
            (KeyCode::Left, _) => self.after = self.take_last() + &self.after,
            (KeyCode::Right, _) => {
                let next = self.take_next();
                self.before += &next;
            }
            (KeyCode::Home | KeyCode::Char('a'), _) => {
                *self = Self { after: self.text(), ..Self::default() };
            }
            (KeyCode::End | KeyCode::Char('e'), _) => *self = Self::new(&self.text()),
            (KeyCode::Char('u'), _) => self.before.clear(),
            (KeyCode::Char('w'), _) => {
                let rest = self.before.trim_end().trim_end_matches(|c: char| !c.is_whitespace());
                self.before.truncate(rest.len());
            }
            _ => {}
        }
    }

    /// What is typed so far of a name after `sign`. Chinese needs no space before the sign.
    pub fn partial(&self, sign: char) -> Option<&str> {
        let (earlier, name) = self.before.rsplit_once(sign)?;
        let starts_word = !earlier.ends_with(|c: char| c.is_ascii_alphanumeric());
        let in_place = starts_word && (sign == '@' || earlier.is_empty());
        (in_place && !name.contains(char::is_whitespace)).then_some(name)
    }

    /// Puts `name`, which starts with its sign, for what is typed of it.
    pub fn complete(&mut self, name: &str) {
        if let Some(start) = name.chars().next().and_then(|sign| self.before.rfind(sign)) {
            self.before.truncate(start);
            self.insert(&format!("{name} "));
        }
    }

    /// Its lines as they are shown in `width` columns, and the cursor's row and column among them.
    pub fn window(&self, width: usize) -> (Vec<String>, usize, usize) {
        let shown = |part: &str| text::line(part, usize::MAX);
        let mut above: Vec<_> = self.before.split('\n').collect();
        let start = above.pop().unwrap_or_default();
        let near = start.ceil_char_boundary(start.len().saturating_sub(width * 8));
        let mut own = shown(start.get(near..).unwrap_or_default());
        while own.width() >= width.max(1) {
            own.remove(0);
        }
        let column = own.width();
        let mut below = self.after.split('\n');
        own += &shown(below.next().unwrap_or_default());
        let row = above.len();
        let lines = above.into_iter().map(shown).chain([own]).chain(below.map(shown));
        (lines.collect(), row, column)
    }
}
