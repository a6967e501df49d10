//! What a briefing shows of SHARD.

use super::Part;
use crate::{
    format::{
        markdown::{self, BlockKind},
        outline::{self, slice},
        shard::FOCUS,
    },
    ops::{Context, shard},
};

pub(super) fn state(context: &Context) -> Option<Part> {
    let shard = shard::read_if_intact(context)?;
    let title = format!("State (SHARD version {})", shard.version);
    Some(Part::text(title, lines(&shard.body).into_iter(), "shard show").with_share(2))
}

/// SHARD's lines, the focus first, without the sections that are still empty.
fn lines(body: &str) -> Vec<String> {
    let mut sections = markdown::sections(body);
    sections.retain(|section| section.level == 2);
    if sections.is_empty() {
        return indented(body);
    }
    sections.sort_by_key(|section| !FOCUS.matches(&section.title));
    let mut lines = Vec::new();
    for section in &sections {
        let content = slice(body, &section.content);
        let blocks = markdown::blocks(content);
        let is_filled = blocks.iter().any(|block| block.kind != BlockKind::TableHead);
        if is_filled && !outline::is_placeholder(content) {
            lines.push(format!("{}:", section.title));
            lines.extend(indented(content));
        }
    }
    lines
}

fn indented(text: &str) -> Vec<String> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| format!("  {line}")).collect()
}
