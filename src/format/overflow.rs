//! Choosing the oldest entries of an overlong SHARD or memory topic, and cutting them out.

use std::ops::Range;

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};

use super::{
    markdown::{self, BlockKind},
    outline::{is_placeholder, line_count, slice},
    shard,
};
use crate::model::limits;

/// A body, divided.
pub(crate) struct Split {
    pub kept: String,
    /// Markdown that stands on its own: rows come with their table's head, entries with their heading.
    pub moved: String,
    pub entries: usize,
}

/// The smallest piece that can leave on its own.
struct Entry {
    range: Range<usize>,
    /// The nearest heading above it, and the head of its table.
    heading: Option<Range<usize>>,
    table: Option<Range<usize>>,
}

fn entries(body: &str) -> Vec<Entry> {
    let (mut heading, mut table) = (None, None);
    let mut entries = Vec::new();
    for block in markdown::blocks(body) {
        let text = slice(body, &block.range);
        let mut add = |range, table| entries.push(Entry { range, heading: heading.clone(), table });
        match block.kind {
            BlockKind::Heading => heading = Some(block.range),
            BlockKind::TableHead => table = Some(block.range),
            BlockKind::TableRow => add(block.range, table.clone()),
            BlockKind::Paragraph if is_placeholder(text) => {}
            BlockKind::Paragraph => {
                let mut start = block.range.start;
                for line in text.split_inclusive('\n') {
                    add(start..start + line.len(), None);
                    start += line.len();
                }
            }
            _ => add(block.range, None),
        }
    }
    entries
}

/// The first date near the start of `text`, year first.
fn date_in(text: &str) -> Option<NaiveDate> {
    let start: String = text.chars().take(80).collect();
    let numbers: Vec<_> =
        start.split(|c: char| !c.is_ascii_digit()).filter(|n| !n.is_empty()).collect();
    numbers.windows(3).find_map(|window| match window {
        [year, month, day] if year.len() == 4 && year.starts_with("20") => {
            NaiveDate::from_ymd_opt(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
        }
        _ => None,
    })
}

/// Cuts out `leaving`, and the `bare` ranges, whose text the caller has taken care of.
fn cut(body: &str, mut leaving: Vec<&Entry>, bare: &[Range<usize>]) -> Option<Split> {
    if leaving.is_empty() && bare.is_empty() {
        return None;
    }
    leaving.sort_by_key(|entry| entry.range.start);
    let mut moved = String::new();
    let mut last: Option<&Entry> = None;
    for entry in &leaving {
        let new_heading = last.is_none_or(|last| last.heading != entry.heading);
        if let Some(heading) = entry.heading.as_ref().filter(|_| new_heading) {
            let title = slice(body, heading).lines().next().unwrap_or_default();
            moved += &format!("\n### {}\n", title.trim_start_matches(['#', ' ']));
        }
        let same_table =
            entry.table.is_some() && last.is_some_and(|last| last.table == entry.table);
        if !same_table && last.is_none_or(|last| last.range.end != entry.range.start) {
            moved.push('\n');
        }
        if let Some(table) = entry.table.as_ref().filter(|_| !same_table) {
            moved += slice(body, table);
        }
        moved += slice(body, &entry.range).trim_end();
        moved.push('\n');
        last = Some(entry);
    }
    let mut holes: Vec<_> = leaving.iter().map(|entry| &entry.range).chain(bare).collect();
    holes.sort_by_key(|hole| hole.start);
    let (mut kept, mut from) = (String::new(), 0);
    for hole in holes.into_iter().chain([&(body.len()..body.len())]) {
        let piece = slice(body, &(from..hole.start.max(from)));
        let after_gap = from > 0 && (kept.ends_with("\n\n") || kept == "\n");
        kept += if after_gap { piece.trim_start_matches('\n') } else { piece };
        from = from.max(hole.end);
    }
    Some(Split { kept, moved: markdown::inert(&moved, 2), entries: leaving.len() })
}

/// Takes from `queue` until `excess` lines are gone or it is empty.
fn take<'a>(
    body: &str,
    queue: impl IntoIterator<Item = &'a Entry>,
    mut excess: usize,
) -> Vec<&'a Entry> {
    let wanted = |entry: &&Entry| {
        let wanted = excess > 0;
        excess = excess.saturating_sub(line_count(slice(body, &entry.range)));
        wanted
    };
    queue.into_iter().take_while(wanted).collect()
}

/// Moves whole sections, from the top, while `body` has more than `limit` lines.
fn shed_sections(
    body: &str,
    limit: usize,
    may_go: impl Fn(&markdown::Section) -> bool,
) -> Option<Split> {
    let mut excess = line_count(body).saturating_sub(limit);
    let (mut moved, mut holes) = (String::new(), Vec::<Range<usize>>::new());
    for section in markdown::sections(body).into_iter().filter(|s| s.level > 1 && may_go(s)) {
        if excess > 0 && holes.last().is_none_or(|last| last.end <= section.range.start) {
            excess = excess.saturating_sub(line_count(slice(body, &section.range)));
            let text = markdown::inert(slice(body, &section.range), 2);
            moved += &format!("\n{}\n", text.trim_end());
            holes.push(section.range);
        }
    }
    Some(Split { moved, entries: holes.len(), ..cut(body, Vec::new(), &holes)? })
}

/// Applies `step` to what `first` kept.
fn then(
    body: &str,
    first: Option<Split>,
    step: impl FnOnce(&str) -> Option<Split>,
) -> Option<Split> {
    let Some(first) = first else { return step(body) };
    Some(match step(&first.kept) {
        Some(next) => Split {
            moved: first.moved + &next.moved,
            entries: first.entries + next.entries,
            ..next
        },
        None => first,
    })
}

/// Brings a memory topic within its limit: whole entries from the top, then lines of the last.
pub(crate) fn of_topic(body: &str) -> Option<Split> {
    if line_count(body) <= limits::MEMORY_LINES {
        return None;
    }
    // Text above the first entry is older than all of them, unless it is a short introduction.
    let sections = markdown::sections(body);
    let first = sections.iter().find(|s| s.level > 1).map_or(0, |s| s.range.start);
    let by_lines = |body: &str, before: usize| {
        let excess = line_count(body).saturating_sub(limits::MEMORY_LINES);
        let entries = entries(body);
        cut(
            body,
            take(body, entries.iter().filter(|entry| entry.range.start < before), excess),
            &[],
        )
    };
    let long_start = line_count(slice(body, &(0..first))) > 5;
    let split = long_start.then(|| by_lines(body, first)).flatten();
    let split = then(body, split, |body| {
        shed_sections(body, limits::MEMORY_LINES, |section| section.range.end < body.len())
    });
    then(body, split, |body| by_lines(body, usize::MAX))
}

/// Brings SHARD within its limit, sparing the current focus. Completed work leaves first, then
/// dated entries from the oldest, then the top of the longest section. With `now`, work that was
/// completed over three days earlier leaves in any case.
pub(crate) fn of_shard(body: &str, now: Option<DateTime<Utc>>) -> Option<Split> {
    let excess = line_count(body).saturating_sub(limits::SHARD_LINES);
    if excess == 0 && now.is_none() {
        return None;
    }
    let range_of = |heading: super::outline::Heading| heading.find(body).map_or(0..0, |s| s.range);
    let (focus, completed) = (range_of(shard::FOCUS), range_of(shard::COMPLETED));
    let mut entries = entries(body);
    entries.retain(|entry| !focus.contains(&entry.range.start));

    let mut queue = Vec::new();
    for section in entries.chunk_by(|a, b| a.heading == b.heading) {
        for (index, entry) in section.iter().enumerate() {
            let date = date_in(slice(body, &entry.range)).unwrap_or(NaiveDate::MAX);
            let open = !completed.contains(&entry.range.start);
            queue.push(((open, date, std::cmp::Reverse(section.len() - index)), entry));
        }
    }
    queue.sort_by_key(|(order, _)| *order);
    let cutoff = now.map_or(NaiveDate::MIN, |now| (now - TimeDelta::days(3)).date_naive());
    let aged = queue.iter().take_while(|((open, date, _), _)| !open && *date < cutoff);
    let aged_lines = aged.map(|(_, entry)| line_count(slice(body, &entry.range))).sum();

    // Many small sections cannot be thinned to the limit, since each keeps its heading.
    let movable: usize = entries.iter().map(|entry| line_count(slice(body, &entry.range))).sum();
    let crowded = markdown::sections(body).len() > limits::SHARD_LINES / 4;
    if crowded && excess > 0 {
        let added = |s: &markdown::Section| {
            !shard::is_standard(&s.title)
                && !s.range.contains(&focus.start)
                && !focus.contains(&s.range.start)
        };
        if let Some(split) = shed_sections(body, limits::SHARD_LINES, added) {
            return then(body, Some(split), |body| of_shard(body, now));
        }
    }
    // Emptying everything else would not help when the focus alone is too long.
    let lines = if movable < excess { aged_lines } else { excess.max(aged_lines) };
    cut(body, take(body, queue.into_iter().map(|(_, entry)| entry), lines), &[])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Lang;

    fn shard_with(heading: &str, text: &str) -> String {
        let body = shard::FOCUS.set(&shard::body(Lang::En), Lang::En, "Ship 2020-01-01 fixes");
        let section = shard::section(&body, heading).unwrap();
        crate::format::outline::set_content(&body, &section, text)
    }

    fn assert_nothing_lost(body: &str, split: &Split) {
        for line in body.lines() {
            let line = line.trim_start_matches('#');
            assert!(split.kept.contains(line) || split.moved.contains(line), "lost {line}");
        }
    }

    #[test]
    fn oldest_rows_leave_with_the_head_of_their_table() {
        let rows: String =
            (1..=90).rev().map(|n| format!("| {}-01-01 | job {n} | a |\n", 2000 + n)).collect();
        let body = shard_with("completed", &format!("| Date | Task | By |\n|---|---|---|\n{rows}"));
        let split = of_shard(&body, None).unwrap();
        assert_eq!(line_count(&split.kept), limits::SHARD_LINES);
        assert!(split.kept.contains("job 90 ") && split.kept.contains("Ship 2020-01-01 fixes"));
        assert!(split.moved.contains("| Date | Task | By |\n|---|---|---|\n| 20"));
        assert!(split.moved.contains("job 1 "));
        assert_nothing_lost(&body, &split);
    }

    #[test]
    fn many_small_sections_leave_whole() {
        let sections: String = (0..100).map(|n| format!("\n## Note {n}\n\ntext {n}.\n")).collect();
        let body = shard::body(Lang::En) + &sections;
        let split = of_shard(&body, None).unwrap();
        assert!(line_count(&split.kept) <= limits::SHARD_LINES);
        assert!(split.kept.contains("## Current focus") && split.kept.contains("text 99."));
        assert_nothing_lost(&body, &split);
    }

    #[test]
    fn an_overlong_focus_costs_the_other_sections_nothing() {
        let focus: String = (0..100).map(|n| format!("- aim {n}\n")).collect();
        let body = shard::FOCUS.set(&shard_with("todo", "- keep me"), Lang::En, &focus);
        assert!(of_shard(&body, None).is_none());
    }

    #[test]
    fn a_topic_sheds_whole_entries_and_keeps_its_title() {
        let entries: String =
            (0..30).map(|n| format!("\n## day {n} (a)\n\nfact {n}.\nmore {n}.\n")).collect();
        let body = format!("# Decisions\n{entries}");
        let split = of_topic(&body).unwrap();
        assert!(split.kept.starts_with("# Decisions\n\n## day 14 (a)\n"), "{}", split.kept);
        assert_nothing_lost(&body, &split);
    }

    #[test]
    fn a_fence_that_was_left_open_hides_nothing_in_the_archive() {
        let body = format!("```\n{}", "output\n".repeat(60));
        let archive = of_topic(&body).unwrap().moved + "\n## Later\n";
        assert_eq!(markdown::sections(&archive).len(), 1, "{archive}");
    }

    #[test]
    fn a_topic_without_headings_sheds_its_first_lines() {
        let body: String = (0..60).map(|n| format!("- fact {n}.\n")).collect();
        let split = of_topic(&body).unwrap();
        assert!(split.kept.starts_with("- fact 10.\n"));
        assert_nothing_lost(&body, &split);
    }
}
