//! The rows of an opened task, diff, room or conflict.

use ratatui::{
    style::{Color, Stylize},
    text::{Line, Span},
};

use super::{
    chat,
    paint::{self, fit, hang, muted, plain, prose, speaker, wrap},
};
use crate::{
    model::Status,
    ui::{
        comparison::{Comparison, Piece},
        detail::TaskDetail,
        diff::Diff,
        rooms::Transcript,
        snapshot::Team,
        timeline::day_and_clock,
    },
};

fn heading(title: &str) -> [Line<'static>; 2] {
    [Line::default(), plain(title).bold().fg(paint::ACCENT).into()]
}

pub(super) fn task(
    detail: &TaskDetail,
    diff: &Diff,
    team: &Team,
    width: usize,
) -> Vec<Line<'static>> {
    let card = &detail.card;
    let status = |status: Status| format!("{status}  ").fg(paint::status(status));
    let mut facts = vec![status(card.status), paint::priority(card.priority)];
    facts.push(muted(format!("  {}", card.id)));
    let roles = card.assignee.iter().map(|agent| ("assignee", agent));
    let roles = roles.chain([("reviewer", &detail.reviewer)]);
    for (role, agent) in roles.chain(card.approvals.iter().map(|agent| ("approved by", agent))) {
        facts.extend([muted(format!("  {role} ")), speaker(team, agent)]);
    }
    facts.extend(detail.deadline.iter().map(|deadline| muted(format!("  due {deadline}"))));
    let mut rows =
        [wrap(&facts, width), vec![Line::default()], prose(&detail.text, width)].concat();
    rows.extend(
        detail
            .pull_requests
            .iter()
            .flat_map(|link| wrap(&[muted("Pull request "), plain(link)], width)),
    );
    if detail.commit.is_some() && detail.commit != diff.commit {
        let warning = "A newer commit has been handed off. Open the task again to see it.";
        rows.splice(..0, wrap(&[warning.yellow()], width));
    }
    rows.extend(changes(detail, diff, width));
    for (title, cards) in [("Depends on", &detail.before), ("Needed by", &detail.after)] {
        if !cards.is_empty() {
            rows.extend(heading(title));
        }
        rows.extend(cards.iter().flat_map(|c| wrap(&[status(c.status), plain(&c.title)], width)));
    }
    for (title, text) in &detail.papers {
        rows.extend(heading(title).into_iter().chain(prose(text, width)));
    }
    rows.extend(heading("Progress"));
    for row in &detail.log {
        let at = muted(format!("{:12} ", row.at.map(day_and_clock).unwrap_or_default()));
        let event = [&[speaker(team, &row.from)], &paint::event(row)[..]].concat();
        let event = wrap(&event, width.saturating_sub(at.width()));
        rows.extend(hang(vec![at], event));
    }
    rows
}

fn side(title: String, pieces: &[Piece], colour: Color, width: usize) -> Vec<Line<'static>> {
    let mut lines: Vec<Vec<Span>> = vec![vec![plain(title).fg(colour).bold()], Vec::new()];
    for Piece { text, differs } in pieces {
        for (number, part) in text.split('\n').enumerate() {
            lines.extend((number > 0).then(Vec::new));
            let part = if *differs { plain(part).fg(colour).underlined() } else { plain(part) };
            lines.last_mut().into_iter().for_each(|line| line.push(part.clone()));
        }
    }
    lines.iter().flat_map(|line| wrap(line, width)).collect()
}

pub(super) fn conflict(comparison: &Comparison, width: usize) -> Vec<Line<'static>> {
    let half = width.saturating_sub(3) / 2;
    let mut rows = vec![muted(format!("{}  {}", comparison.id, comparison.status)).into()];
    for place in &comparison.places {
        rows.extend(heading(&place.title));
        let kept = side(format!("1 {}", place.kept_title), &place.kept, Color::Green, half);
        let other = side(format!("2 {}", place.other_title), &place.other, Color::Yellow, half);
        for row in 0..kept.len().max(other.len()) {
            let cell = |side: &[Line]| fit(side.get(row).map_or(&[], |line| &line.spans), half);
            rows.push([cell(&kept), vec![muted(" │ ")], cell(&other)].concat().into());
        }
    }
    [rows, vec![Line::default()], prose(&comparison.remarks, width)].concat()
}

fn changes(detail: &TaskDetail, diff: &Diff, width: usize) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    if diff.commit.is_none() && diff.files.is_empty() && detail.files.is_empty() {
        return rows;
    }
    let at = diff.commit.as_ref().map(|commit| format!(" at {commit:.12}")).unwrap_or_default();
    rows.extend(heading(&format!("Changes{at}")));
    rows.extend(diff.remark.iter().flat_map(|remark| wrap(&[muted(remark)], width)));
    if diff.files.is_empty() {
        rows.extend(detail.files.iter().map(|file| Line::from(plain(file))));
    }
    for file in &diff.files {
        let added = format!("  +{}", file.added).green();
        rows.extend(wrap(
            &[plain(&file.path).bold(), added, format!(" -{}", file.removed).red()],
            width,
        ));
        for line in &file.lines {
            let code = plain(format!("{} {}", line.sign, line.text));
            let code = match line.sign {
                '+' => code.green(),
                '-' => code.red(),
                '@' => muted(&line.text),
                _ => code,
            };
            let number =
                muted(format!("{:>5} ", line.number.map(|n| n.to_string()).unwrap_or_default()));
            rows.extend(hang(vec![number], wrap(&[code], width.saturating_sub(6))));
        }
        if file.left_out > 0 {
            rows.push(
                muted(format!("{} more lines; `collab diff` prints them all.", file.left_out))
                    .into(),
            );
        }
    }
    rows
}

pub(super) fn room(room: &Transcript, team: &Team, width: usize) -> Vec<Line<'static>> {
    let mut rows = prose(&room.context, width);
    if !room.turns.is_empty() {
        rows.extend(wrap(&[muted(&room.turns)], width));
    }
    rows.extend(room.lines.iter().flat_map(|line| chat::rows(team, line, width)));
    rows
}
