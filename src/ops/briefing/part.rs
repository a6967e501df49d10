//! The lists that a briefing is made of, and how they share its few bytes.

use crate::format::text;

const LINE_BYTES: usize = 160;
/// More lines than these would never fit.
const MOST_LINES: usize = 100;

/// A titled list, of which the briefing shows as much as fits.
pub(super) struct Part {
    title: String,
    lines: Vec<String>,
    /// How many items there are, shown or not.
    pub total: usize,
    /// The command that shows the rest.
    more: String,
    /// How many lines it gets in each round of sharing out the space.
    share: usize,
    /// How many lines it has been given.
    shown: usize,
}

impl Part {
    /// A list with a dash before each item, and their number in its title.
    pub fn list(title: &str, items: impl ExactSizeIterator<Item = String>, more: &str) -> Self {
        let title = format!("{title} ({})", items.len());
        Self::text(title, items.map(|item| format!("- {item}")), more)
    }

    /// Lines as they are.
    pub fn text(title: String, lines: impl ExactSizeIterator<Item = String>, more: &str) -> Self {
        let total = lines.len();
        let lines = lines.take(MOST_LINES).map(|line| text::line(&line, LINE_BYTES)).collect();
        Self { title, lines, total, more: format!("collab {more}"), share: 1, shown: 0 }
    }

    pub fn with_share(self, share: usize) -> Self {
        Self { share, ..self }
    }

    fn render(&self) -> String {
        let mut text = format!("\n## {}\n", self.title);
        for line in self.lines.iter().take(self.shown) {
            text += line;
            text.push('\n');
        }
        if self.shown < self.total {
            text += &format!("… {} more: {}\n", self.total - self.shown, self.more);
        }
        text
    }

    /// Shows up to its share of further lines, out of the bytes that are `left`. Says if it did.
    fn grow(&mut self, left: &mut usize) -> bool {
        let before = self.shown;
        for line in self.lines.iter().skip(before).take(self.share) {
            let Some(rest) = left.checked_sub(line.len() + 1) else { break };
            *left = rest;
            self.shown += 1;
        }
        self.shown > before
    }
}

/// Gives the parts lines in turn until `budget` bytes are used, so that none crowds out the others.
pub(super) fn share_out(mut parts: Vec<Part>, budget: usize) -> String {
    parts.retain(|part| part.total > 0);
    let titles = |parts: &[Part]| parts.iter().map(|part| part.render().len()).sum::<usize>();
    // Only very long ids and paths leave no room for every title. The least urgent parts then go.
    while titles(&parts) > budget {
        parts.pop();
    }
    let mut left = budget - titles(&parts);
    loop {
        let mut has_grown = false;
        for part in &mut parts {
            has_grown |= part.grow(&mut left);
        }
        if !has_grown {
            return parts.iter().map(Part::render).collect();
        }
    }
}
