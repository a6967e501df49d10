//! A plan as a tree of headings and list items.
//!
//! Lists are read by their indentation alone. Markdown's own rule would take an item that is
//! indented by two spaces under `1.` for no child of it, which is not what its writer meant.

use std::collections::HashMap;

use crate::{
    format::markdown::{self, closes, fence},
    model::limits,
};

/// The line that starts a list item.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    /// As in `3.`, `3)` or `2.1`, without the sign after it.
    pub number: Option<&'a str>,
    /// What stands in its checkbox, if it has one.
    pub mark: Option<char>,
    pub text: &'a str,
}

impl<'a> Entry<'a> {
    /// `line` has no indentation.
    pub fn read(line: &'a str) -> Option<Self> {
        let after_bullet = line.strip_prefix(['-', '*', '+', '•', '–']);
        let after_bullet = after_bullet.filter(|rest| rest.starts_with([' ', '\t', '[']));
        let (number, rest) = match (after_bullet, numbered(line)) {
            (Some(rest), _) => (None, rest),
            (None, Some((number, rest))) => (Some(number), rest),
            // A checkbox may do without a bullet.
            (None, None) => (None, Some(line).filter(|line| checkbox(line).is_some())?),
        };
        let rest = rest.trim_start();
        let (mark, text) = checkbox(rest).map_or((None, rest), |(mark, text)| (Some(mark), text));
        text.contains(char::is_alphanumeric).then(|| Self { number, mark, text: text.trim() })
    }

    pub fn is_ticked(&self) -> bool {
        matches!(self.mark, Some('x' | 'X' | '✓' | '✔' | '✅'))
    }
}

/// The number that starts `text`, as in `3. `, `3) `, `3、` or `2.1 `, and what follows it.
pub(super) fn numbered(text: &str) -> Option<(&str, &str)> {
    let length = text.find(|c: char| !c.is_ascii_digit() && c != '.')?;
    let number = text.get(..length)?.trim_end_matches('.');
    let rest = text.get(number.len()..)?;
    if !number.split('.').all(|part| (1..=6).contains(&part.len())) {
        return None;
    }
    let after_sign = rest.strip_prefix(['.', ')']).or(number.contains('.').then_some(rest));
    let after_sign = after_sign.filter(|rest| rest.starts_with(char::is_whitespace));
    Some((number, after_sign.or_else(|| rest.strip_prefix(['、', '．', '）']))?))
}

fn checkbox(text: &str) -> Option<(char, &str)> {
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let mut signs = inside.trim().chars();
    let mark = signs.next().unwrap_or(' ');
    let is_box = signs.next().is_none() && " xX✓✔✅-~/>!?".contains(mark) && !rest.starts_with('(');
    // Kiro marks an optional task with a star after its box.
    is_box.then(|| (mark, rest.strip_prefix("* ").unwrap_or(rest)))
}

#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    Heading { level: usize },
    Item { indent: usize, entry: Entry<'a> },
}

/// A heading or a list item. Both it and the lines name others by their position.
pub(super) struct Node<'a> {
    pub form: Form<'a>,
    pub text: String,
    pub parent: Option<usize>,
    /// Its own line.
    pub line: usize,
}

impl<'a> Node<'a> {
    pub fn entry(&self) -> Option<Entry<'a>> {
        match self.form {
            Form::Item { entry, .. } => Some(entry),
            Form::Heading { .. } => None,
        }
    }

    pub fn is_heading(&self) -> bool {
        self.entry().is_none()
    }

    pub fn has_checkbox(&self) -> bool {
        self.entry().is_some_and(|entry| entry.mark.is_some())
    }
}

pub(super) struct Line<'a> {
    pub text: &'a str,
    /// The innermost node that it belongs to.
    pub owner: Option<usize>,
    /// Whether it is code or a comment, whose words mean nothing to the plan.
    pub is_verbatim: bool,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub nodes: Vec<Node<'a>>,
    pub lines: Vec<Line<'a>>,
    /// The line of a code fence or comment that never ends.
    pub unclosed: Option<usize>,
}

pub(super) fn indentation(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

impl<'a> Outline<'a> {
    pub fn read(body: &'a str) -> Self {
        let headings: HashMap<_, _> =
            markdown::sections(body).into_iter().map(|s| (s.range.start, s)).collect();
        let mut outline = Self::default();
        // The nodes that the next line may belong to, the outermost first.
        let mut open: Vec<usize> = Vec::new();
        let mut verbatim: Option<Verbatim> = None;
        let mut offset = 0;
        for text in body.split('\n') {
            let heading = headings.get(&offset);
            offset += text.len() + 1;
            if let Some(block) = &verbatim {
                verbatim = verbatim.filter(|_| !block.ends_at(text));
                outline.lines.push(Line { text, owner: open.last().copied(), is_verbatim: true });
                continue;
            }
            let start = match (heading, Entry::read(text.trim())) {
                (Some(heading), _) => {
                    Some((Form::Heading { level: heading.level }, &*heading.title))
                }
                (None, Some(entry)) => {
                    Some((Form::Item { indent: indentation(text), entry }, entry.text))
                }
                (None, None) => None,
            };
            match start {
                Some((form, title)) => outline.start(&mut open, form, title),
                None => outline.close_items_before(&mut open, text),
            }
            verbatim = Verbatim::started_by(text);
            let is_verbatim = verbatim.is_some() || text.trim_start().starts_with("<!--");
            outline.unclosed = Some(outline.lines.len());
            outline.lines.push(Line { text, owner: open.last().copied(), is_verbatim });
        }
        outline.unclosed = outline.unclosed.filter(|_| verbatim.is_some());
        outline
    }

    fn start(&mut self, open: &mut Vec<usize>, form: Form<'a>, text: &str) {
        let holds_it = |outer: &usize| match (self.nodes[*outer].form, form) {
            (Form::Heading { level: outer }, Form::Heading { level }) => outer < level,
            (Form::Heading { .. }, Form::Item { .. }) => true,
            (Form::Item { .. }, Form::Heading { .. }) => false,
            // One stray space makes no child.
            (Form::Item { indent: outer, .. }, Form::Item { indent, .. }) => outer + 1 < indent,
        };
        while open.pop_if(|outer| !holds_it(outer)).is_some() {}
        open.truncate(limits::NESTING - 1);
        let parent = open.last().copied();
        open.push(self.nodes.len());
        self.nodes.push(Node { form, text: text.to_owned(), parent, line: self.lines.len() });
    }

    /// A line of prose belongs to the item that it is indented under, or follows without a gap.
    fn close_items_before(&self, open: &mut Vec<usize>, text: &str) {
        let is_blank = |text: &str| text.trim().is_empty();
        let follows_gap = self.lines.last().is_none_or(|line| is_blank(line.text));
        let is_rule = text.starts_with("---");
        if is_blank(text) || !(follows_gap || is_rule) {
            return;
        }
        let is_left = |node: &mut usize| match self.nodes[*node].form {
            Form::Item { indent, .. } => indentation(text) <= indent,
            Form::Heading { .. } => false,
        };
        while open.pop_if(is_left).is_some() {}
    }

    /// The nodes around `node`, the nearest first.
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[node].parent, |node| self.nodes[*node].parent)
    }

    /// The nearest heading above `node`.
    pub fn section(&self, node: usize) -> Option<usize> {
        self.ancestors(node).find(|outer| self.nodes[*outer].is_heading())
    }
}

#[derive(Clone, Copy)]
enum Verbatim<'a> {
    Code { marks: &'a str },
    Comment,
}

impl<'a> Verbatim<'a> {
    fn started_by(line: &'a str) -> Option<Self> {
        if line.trim_start().starts_with("<!--") && !line.contains("-->") {
            return Some(Self::Comment);
        }
        fence(line).map(|(marks, _)| Self::Code { marks })
    }

    fn ends_at(&self, line: &str) -> bool {
        match self {
            Self::Code { marks } => closes(marks, line),
            Self::Comment => line.contains("-->"),
        }
    }
}
