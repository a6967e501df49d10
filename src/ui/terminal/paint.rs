//! Colours, and fitting text to a width as a terminal counts it.

use ratatui::{
    style::{Color, Style, Stylize},
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use crate::{
    format::text,
    model::{Activity, AgentId, Priority, Status},
    ops::status::NeedKind,
    ui::{
        snapshot::{COLOURS, Team},
        timeline,
    },
};

const ORANGE: Color = Color::Indexed(208);
const PURPLE: Color = Color::Indexed(141);
pub(super) const ACCENT: Color = Color::Indexed(105);
/// Readable on both a dark and a light ground.
pub(super) const MUTED: Color = Color::Indexed(245);
const SPEAKERS: [Color; COLOURS] = {
    use Color::*;
    [Cyan, ORANGE, LightBlue, Magenta, Green, PURPLE, Yellow, LightRed]
};

/// Anyone's text, on one line and without control characters.
pub(super) fn plain(words: impl AsRef<str>) -> Span<'static> {
    Span::raw(text::line(words.as_ref(), usize::MAX))
}

pub(super) fn muted(words: impl AsRef<str>) -> Span<'static> {
    plain(words).fg(MUTED)
}

pub(super) fn speaker(team: &Team, id: &AgentId) -> Span<'static> {
    let member = team.agents.iter().find(|member| member.id == *id);
    let colour = member.and_then(|member| SPEAKERS.get(member.colour));
    plain(id).bold().fg(colour.copied().unwrap_or(Color::Reset))
}

/// How wide a column of the agents' names is.
pub(super) fn name_width(team: &Team) -> usize {
    team.agents.iter().map(|agent| agent.id.as_str().width()).max().unwrap_or(0).clamp(4, 16)
}

pub(super) fn status(status: Status) -> Color {
    match status {
        Status::Draft | Status::Cancelled => MUTED,
        Status::Assigned => Color::Cyan,
        Status::InProgress => Color::LightBlue,
        Status::Blocked => Color::Red,
        Status::Review => PURPLE,
        Status::Rework => ORANGE,
        Status::Done => Color::Green,
    }
}

pub(super) fn priority(priority: Priority) -> Span<'static> {
    priority.as_str().fg(match priority {
        Priority::P0 => Color::Red,
        Priority::P1 => ORANGE,
        _ => MUTED,
    })
}

pub(super) fn need(kind: NeedKind) -> Color {
    match kind {
        NeedKind::Confirm | NeedKind::Accept => Color::Green,
        NeedKind::Question => Color::LightBlue,
        NeedKind::Conflict | NeedKind::Blocked | NeedKind::Urgent => Color::Red,
        NeedKind::Review => PURPLE,
        _ => Color::Yellow,
    }
}

pub(super) fn activity(activity: Activity) -> Span<'static> {
    match activity {
        Activity::Working | Activity::Active => format!("● {activity}").green(),
        Activity::Limited => format!("● {activity}").red(),
        Activity::Offline => muted(format!("○ {activity}")),
        Activity::Quiet | Activity::Waiting => format!("● {activity}").yellow(),
        Activity::Idle | Activity::Unseen => muted(format!("● {activity}")),
    }
}

/// What happened to a task: the status that it went to, and what was said.
pub(super) fn event(line: &timeline::Line) -> [Span<'static>; 2] {
    let moved = line.status.map(|to| format!(" → {to}").fg(status(to)));
    [moved.unwrap_or_default(), muted(format!(" {}", line.text).trim_end())]
}

/// What a reader takes for single characters, each with its style.
fn glyphs<'a>(spans: &'a [Span]) -> impl Iterator<Item = (&'a str, Style)> {
    let all = spans.iter().flat_map(|span| span.styled_graphemes(Style::new()));
    all.map(|glyph| (glyph.symbol, glyph.style))
}

fn join(glyphs: &[(&str, Style)]) -> Vec<Span<'static>> {
    let run = |run: &[(&str, Style)]| {
        let text: String = run.iter().map(|(symbol, _)| *symbol).collect();
        Span::styled(text, run.first().map(|(_, style)| *style).unwrap_or_default())
    };
    glyphs.chunk_by(|a, b| a.1 == b.1).map(run).collect()
}

/// `spans` padded or cut to exactly `width` columns.
pub(super) fn fit(spans: &[Span], width: usize) -> Vec<Span<'static>> {
    let too_long = spans.iter().map(Span::width).sum::<usize>() > width;
    let mut kept = Vec::new();
    let mut used = 0;
    for (symbol, style) in glyphs(spans).take_while(|_| width > 0) {
        if too_long && used + symbol.width() >= width {
            kept.push(("…", style));
            used += 1;
            break;
        }
        kept.push((symbol, style));
        used += symbol.width();
    }
    let mut spans = join(&kept);
    spans.push(" ".repeat(width.saturating_sub(used)).into());
    spans
}

/// A row with `right` at its far end, if there is room for both.
pub(super) fn spread(left: &[Span], right: &[Span<'static>], width: usize) -> Line<'static> {
    let taken: usize = right.iter().map(Span::width).sum();
    if taken == 0 || taken * 2 > width {
        return fit(left, width).into();
    }
    [fit(left, width - taken - 1), vec![" ".into()], right.to_vec()].concat().into()
}

/// `spans` broken into rows of at most `width` columns: at a space or a wide character if possible.
pub(super) fn wrap(spans: &[Span], width: usize) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    let mut row = Vec::<(&str, Style)>::new();
    let mut used = 0;
    let mut gap = 0;
    for (symbol, style) in glyphs(spans) {
        let wide = symbol.width() > 1;
        let space = symbol == " ";
        if wide || space {
            gap = row.len();
        }
        if used + symbol.width() > width && !row.is_empty() {
            let rest = row.split_off(if gap > 0 { gap } else { row.len() });
            rows.push(join(&std::mem::replace(&mut row, rest)).into());
            used = row.iter().map(|(symbol, _)| symbol.width()).sum();
            gap = 0;
            if space {
                continue;
            }
        }
        row.push((symbol, style));
        used += symbol.width();
        if wide || space {
            gap = row.len();
        }
    }
    rows.push(join(&row).into());
    rows
}

/// Rows for Markdown source, with its headings in bold.
pub(super) fn prose(text: &str, width: usize) -> Vec<Line<'static>> {
    let row = |line: &str| match line.trim_start_matches('#').strip_prefix(' ') {
        Some(heading) if line.starts_with('#') => wrap(&[plain(heading).bold()], width),
        _ => wrap(&[plain(line.replace('\t', "    "))], width),
    };
    text.lines().flat_map(row).collect()
}

/// `rows` with `first` before the first, and as much space before the others.
pub(super) fn hang(first: Vec<Span<'static>>, mut rows: Vec<Line<'static>>) -> Vec<Line<'static>> {
    let indent = Span::raw(" ".repeat(first.iter().map(Span::width).sum()));
    let mut first = Some(first);
    for row in &mut rows {
        row.spans.splice(..0, first.take().unwrap_or_else(|| vec![indent.clone()]));
    }
    rows
}
