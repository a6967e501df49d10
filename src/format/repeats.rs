//! Entries that two devices both moved to the archive while they were apart.

use std::{collections::HashSet, ops::Range};

use super::{
    markdown::{self, BlockKind, Section},
    outline::slice,
};

/// One move of entries from SHARD or a topic, which is one section of an archive.
pub(crate) struct Move {
    /// Starts with the time, so that titles sort in the order of the moves.
    pub title: String,
    source: String,
    section: Section,
}

/// The moves in the body of an archive. What someone archived by hand is not among them.
pub(crate) fn moves(body: &str) -> Vec<Move> {
    let sections = markdown::sections(body).into_iter().filter(|section| section.level == 2);
    let of = |section: Section| {
        let (_, source) = section.title.split_once(") from ")?;
        Some(Move { title: section.title.clone(), source: source.to_owned(), section })
    };
    sections.filter_map(of).collect()
}

/// The entries that earlier moves hold: the file that each came from, its heading, and its text.
#[derive(Default)]
pub(crate) struct Seen(HashSet<(String, String, String)>);

/// A heading of a move, or its start, with what follows up to the next heading.
struct Group {
    heading: String,
    range: Range<usize>,
    /// The entries in it, without the heading and the heads of tables.
    entries: Vec<Range<usize>>,
}

impl Move {
    fn groups(&self, body: &str) -> Vec<Group> {
        let Range { start, end } = self.section.content;
        let mut groups =
            vec![Group { heading: String::new(), range: start..end, entries: Vec::new() }];
        for block in markdown::blocks(slice(body, &self.section.content)) {
            let range = start + block.range.start..start + block.range.end;
            let Some(last) = groups.last_mut() else { break };
            let text = slice(body, &range);
            match block.kind {
                BlockKind::Heading if !text.starts_with("####") => {
                    last.range.end = range.start;
                    let heading = text.trim().to_owned();
                    groups.push(Group { heading, range: range.start..end, entries: Vec::new() });
                }
                BlockKind::TableHead => {}
                _ => last.entries.push(range),
            }
        }
        groups.retain(|group| !group.heading.is_empty() || !group.entries.is_empty());
        groups
    }

    /// The ranges of `body` in which this move repeats an earlier one. Its own entries join `seen`.
    ///
    /// A topic's entry leaves whole, under its own heading, and so is compared whole. From SHARD
    /// single rows and items leave, under the heading of their section.
    pub fn repeats(&self, body: &str, seen: &mut Seen) -> Vec<Range<usize>> {
        let groups = self.groups(body);
        let mut own = Vec::new();
        let mut holes = Vec::new();
        let mut repeated_groups = 0;
        for group in &groups {
            let is_whole = self.source.contains('/') && !group.heading.is_empty();
            let entries =
                if is_whole { std::slice::from_ref(&group.range) } else { &group.entries };
            let mut repeated = Vec::new();
            for entry in entries {
                let text = slice(body, entry).trim().to_owned();
                let key = (self.source.clone(), group.heading.clone(), text);
                if seen.0.contains(&key) {
                    repeated.push(entry.clone());
                }
                own.push(key);
            }
            if !entries.is_empty() && repeated.len() == entries.len() {
                repeated_groups += 1;
                holes.push(group.range.clone());
            } else {
                holes.append(&mut repeated);
            }
        }
        seen.0.extend(own);
        if repeated_groups > 0 && repeated_groups == groups.len() {
            return vec![self.section.range.clone()];
        }
        holes
    }
}

/// `body` without `holes`, which do not overlap.
pub(crate) fn without(body: &str, mut holes: Vec<Range<usize>>) -> String {
    holes.sort_by_key(|hole| hole.start);
    let mut kept = String::new();
    let mut from = 0;
    for hole in holes {
        kept += slice(body, &(from..hole.start));
        from = hole.end;
    }
    kept += slice(body, &(from..body.len()));
    format!("{}\n", kept.trim_end())
}
