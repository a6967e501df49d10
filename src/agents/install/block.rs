//! Our lines between markers in a file that is otherwise someone else's.

use std::ops::Range;

use crate::model::Fault;

/// The lines that open and close a block. An opening line may go on after its marker.
#[derive(Debug)]
pub(super) struct Markers {
    begin: String,
    begin_rest: &'static str,
    end: String,
    /// Whether a formatter may have laid the block out anew.
    is_prose: bool,
}

impl Markers {
    pub fn markdown() -> Self {
        Self {
            begin: "<!-- collab:begin".to_owned(),
            begin_rest: " (`collab install` rewrites this block) -->",
            end: "<!-- collab:end -->".to_owned(),
            is_prose: true,
        }
    }

    /// Projects in several folders of one repository share its hooks, so each has its own block.
    pub fn shell(folder: &str) -> Self {
        let name =
            if folder.is_empty() { "collab".to_owned() } else { format!("collab {folder:?}") };
        let begin = format!("# {name}:begin");
        Self { begin, begin_rest: "", end: format!("# {name}:end"), is_prose: false }
    }

    /// The block's lines, with the line end of the last.
    pub fn find(&self, text: &str) -> Result<Option<Range<usize>>, Fault> {
        let mut offset = 0;
        // Where the block starts, as a byte and a line, once that has been seen.
        let mut open = None;
        let mut fenced = false;
        for (index, line) in text.split_inclusive('\n').enumerate() {
            let next = offset + line.len();
            match open {
                // A quoted example of the markers is only text.
                None if line.starts_with("```") => fenced = !fenced,
                None if line.starts_with(&self.begin) => {
                    let quoted = fenced && text.get(next..).is_some_and(has_odd_fences);
                    if !quoted {
                        open = Some((offset, index + 1));
                    }
                }
                Some((start, _)) if line.trim() == self.end => return Ok(Some(start..next)),
                Some(_) if line.starts_with(&self.begin) => break,
                _ => {}
            }
            offset = next;
        }
        match open {
            Some((_, line)) => Err(Fault::new(line, format!("no `{}` follows", self.end))),
            None => Ok(None),
        }
    }

    /// `text` with `body` as its block. A new block goes at byte `place`.
    pub fn put(&self, text: &str, body: &str, place: usize) -> Result<String, Fault> {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let block = format!("{}{}\n{}\n{}\n", self.begin, self.begin_rest, body.trim(), self.end)
            .replace("\r\n", "\n")
            .replace('\n', newline);
        let mut text = text.to_owned();
        match self.find(&text)? {
            Some(range) if self.is_prose && same_wording(&text[range.clone()], &block) => {}
            Some(range) => text.replace_range(range, &block),
            None if text.is_empty() => text = block,
            // One line end more, which `remove` takes back, even where the last line had none.
            None => text.insert_str(place, &format!("{newline}{block}")),
        }
        Ok(text)
    }

    pub fn remove(&self, text: &str) -> Result<String, Fault> {
        let Some(range) = self.find(text)? else { return Ok(text.to_owned()) };
        let before = &text[..range.start];
        let after = &text[range.end..];
        let shorter = before.strip_suffix("\r\n").or(before.strip_suffix('\n')).unwrap_or(before);
        let keeps_lines_apart = after.is_empty() || shorter.is_empty() || shorter.ends_with('\n');
        Ok(format!("{}{after}", if keeps_lines_apart { shorter } else { before }))
    }
}

/// Whether two texts differ only as a formatter would make them: in spacing, bullets, the rules of
/// tables, escapes, quotes and optional punctuation.
pub(super) fn same_wording(one: &str, other: &str) -> bool {
    let is_wording = |c: &char| !c.is_whitespace() && !r#"*_-\'";,()"#.contains(*c);
    one.chars().filter(is_wording).eq(other.chars().filter(is_wording))
}

fn has_odd_fences(text: &str) -> bool {
    text.lines().filter(|line| line.starts_with("```")).count() % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_a_block_gives_back_the_exact_text() {
        let quoted = "```\n<!-- collab:begin -->\n```\n";
        for text in ["", "a", "a\n", "a\n\n", "a\r\nb\r\n", "```\nnever closed\n", quoted] {
            let with = Markers::markdown().put(text, "one\n```\ntwo\n```", text.len()).unwrap();
            assert!(with.starts_with(text) && with.contains("two"));
            assert_eq!(
                Markers::markdown().put(&with, "one\n```\ntwo\n```", with.len()).unwrap(),
                with
            );
            assert_eq!(Markers::markdown().remove(&with).unwrap(), text);
        }
    }

    #[test]
    fn removing_a_block_from_the_top_of_a_script_gives_back_the_exact_text() {
        for (text, place) in [("npm test\n", 0), ("#!/bin/sh\nnpm test\n", 10)] {
            assert_eq!(
                Markers::shell("")
                    .remove(&Markers::shell("").put(text, "guard", place).unwrap())
                    .unwrap(),
                text
            );
        }
    }

    #[test]
    fn a_block_is_replaced_where_it_stands() {
        let text = Markers::markdown().put("top\n", "old", 4).unwrap() + "bottom\n";
        let new = Markers::markdown().put(&text, "new", text.len()).unwrap();
        assert_eq!(new, text.replace("old", "new"));
    }

    #[test]
    fn a_block_without_its_end_is_refused() {
        assert_eq!(
            Markers::markdown().put("a\n<!-- collab:begin -->\nmine\n", "x", 0).unwrap_err().line,
            2
        );
    }
}
