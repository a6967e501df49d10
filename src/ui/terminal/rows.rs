//! The rows of whatever is opened over the panes.

use ratatui::{
    style::{Color, Stylize},
    text::{Line, Span},
};

use super::{
    chat,
    lists::Item,
    paint::{self, fit, hang, muted, plain, prose, speaker, wrap},
};
use crate::{
    model::{AgentId, Status, Time},
    ops::turn::{Step, Turn},
    ui::{
        comparison::{Comparison, Piece},
        detail::TaskDetail,
        diff::Diff,
        landed::Landed,
        rooms::Transcript,
        snapshot::Team,
        timeline::{clock, day_and_clock},
    },
};

#[derive(Default)]
pub(super) struct Layout {
    pub rows: Vec<Line<'static>>,
    /// The rows that can be chosen, in order. Each starts with a span of one space, for the mark.
    pub stops: Vec<usize>,
    /// In a diff, `FILE:LINE` for each stop.
    pub places: Vec<String>,
}

impl From<Vec<Line<'static>>> for Layout {
    fn from(rows: Vec<Line<'static>>) -> Self {
        Self { rows, ..Self::default() }
    }
}

/// A stop's row, with the mark of the chosen one.
pub(super) fn chosen(row: &Line<'static>) -> Line<'static> {
    let mut row = row.clone();
    if let Some(first) = row.spans.first_mut() {
        *first = "▌".fg(paint::ACCENT);
    }
    row.bold()
}

pub(super) fn list(items: &[Item], width: usize) -> Layout {
    let mut layout = Layout::default();
    let inside = width.saturating_sub(1);
    for item in items {
        match item {
            Item::Heading(title) => {
                let blank = usize::from(layout.rows.is_empty());
                layout.rows.extend(heading(title).into_iter().skip(blank));
            }
            Item::Remark(spans) => layout.rows.extend(hang(vec![" ".into()], wrap(spans, inside))),
            Item::Link(_, spans) => {
                layout.stops.push(layout.rows.len());
                layout.rows.extend(hang(vec![" ".into()], vec![fit(spans, inside).into()]));
            }
        }
    }
    if items.is_empty() {
        layout.rows.push(muted("There are none.").into());
    }
    layout
}

fn heading(title: &str) -> [Line<'static>; 2] {
    [Line::default(), plain(title).bold().fg(paint::ACCENT).into()]
}

/// `diff` is `None` while it is being read.
pub(super) fn task(detail: &TaskDetail, diff: Option<&Diff>, team: &Team, width: usize) -> Layout {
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
    if card.is_landed {
        rows.extend(wrap(
            &["It has landed on the team branch. A shows what there is to accept.".green()],
            width,
        ));
    }
    rows.extend(
        detail.dropped_criteria.iter().flat_map(|notice| wrap(&[plain(notice).yellow()], width)),
    );
    if let Some(check) = &detail.check {
        let result = if check.passed { "Check passed".green() } else { "Check failed".red() };
        rows.extend([Line::default(), result.bold().into()]);
        let is_fence = |line: &str| line.len() >= 3 && line.chars().all(|c| c == '`');
        let lines = check.text.lines().filter(|line| !line.is_empty() && !is_fence(line));
        rows.extend(lines.flat_map(|line| wrap(&[muted(line)], width)));
    }
    if detail.commit.is_some() && diff.is_some_and(|diff| detail.commit != diff.commit) {
        let warning = "A newer commit has been handed off. Open the task again to see it.";
        rows.splice(..0, wrap(&[warning.yellow()], width));
    }
    let mut layout = Layout::from(rows);
    match diff {
        Some(diff) => add_changes(&mut layout, diff, &detail.files, width),
        None if detail.commit.is_some() => layout.rows.extend(heading("Reading the changes…")),
        None => {}
    }
    let rows = &mut layout.rows;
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
    layout
}

pub(super) fn landed(landed: &Landed, width: usize) -> Layout {
    let mut rows = vec![match landed.diff.commit {
        Some(_) => plain(format!("Accepting merges this into {}:", landed.target)).into(),
        None => muted("Nothing is ready to be accepted.").into(),
    }];
    for task in &landed.tasks {
        let spans = [
            muted(format!("{} ", task.id)),
            plain(&task.title).bold(),
            muted(format!("  {}", task.byline)),
        ];
        rows.extend(wrap(&spans, width));
    }
    rows.extend(landed.remarks.iter().flat_map(|remark| wrap(&[plain(remark).yellow()], width)));
    let mut layout = Layout::from(rows);
    add_changes(&mut layout, &landed.diff, &[], width);
    layout
}

/// An agent's state, and the steps of its latest turn.
pub(super) fn agent(
    id: &AgentId,
    turn: Option<&Turn>,
    steps: &[Step],
    team: &Team,
    width: usize,
) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    for agent in team.agents.iter().filter(|agent| agent.id == *id) {
        let objective = plain(format!("  {}", agent.objective.as_deref().unwrap_or_default()));
        rows.extend(wrap(
            &[speaker(team, id), "  ".into(), paint::activity(agent.state), objective],
            width,
        ));
        let facts = [agent.role.as_str(), &agent.place, &agent.usage];
        let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
        rows.extend(wrap(&[muted(facts.join(" · "))], width));
    }
    for one in
        team.needs.iter().filter(|one| one.need.kind.is_about_agent() && one.need.id == id.as_str())
    {
        rows.extend(wrap(
            &[plain(&one.need.title).yellow(), muted(format!("  {}", one.need.command))],
            width,
        ));
    }
    let Some(turn) = turn else {
        rows.push(Line::default());
        rows.extend(wrap(
            &[muted("It has had no turn under `collab run` on this machine.")],
            width,
        ));
        return rows;
    };
    rows.extend(heading(&turn.title));
    rows.extend(wrap(&[muted(format!("The whole log is {}", turn.log.display()))], width));
    for step in steps {
        let at =
            muted(format!("{:6}", Time::new(&step.at).instant().map(clock).unwrap_or_default()));
        let text = step.text.lines().flat_map(|line| wrap(&[plain(line)], width.saturating_sub(6)));
        rows.extend(hang(vec![at], text.collect()));
    }
    rows.extend(wrap(
        &[if turn.is_running { plain(&turn.state).green() } else { muted(&turn.state) }],
        width,
    ));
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

/// `names` are the changed files, for when the diff has none.
fn add_changes(layout: &mut Layout, diff: &Diff, names: &[String], width: usize) {
    let Layout { rows, stops, places } = layout;
    if diff.commit.is_none() && diff.files.is_empty() && names.is_empty() {
        return;
    }
    let at = diff.commit.as_ref().map(|commit| format!(" at {commit:.12}")).unwrap_or_default();
    rows.extend(heading(&format!("Changes{at}")));
    rows.extend(diff.remark.iter().flat_map(|remark| wrap(&[muted(remark)], width)));
    if diff.files.is_empty() {
        rows.extend(names.iter().map(|file| Line::from(plain(file))));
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
            if line.number.is_some() {
                stops.push(rows.len());
                places.push(format!("{}:{}", file.path, line.at));
            }
            let number =
                muted(format!("{:>4} ", line.number.map(|n| n.to_string()).unwrap_or_default()));
            rows.extend(hang(vec![" ".into(), number], wrap(&[code], width.saturating_sub(6))));
        }
        if file.left_out > 0 {
            rows.push(
                muted(format!("{} more lines; `collab diff` prints them all.", file.left_out))
                    .into(),
            );
        }
    }
}

pub(super) fn room(room: &Transcript, team: &Team, width: usize) -> Vec<Line<'static>> {
    let mut rows = prose(&room.context, width);
    if !room.turns.is_empty() {
        rows.extend(wrap(&[muted(&room.turns)], width));
    }
    rows.extend(room.lines.iter().flat_map(|line| chat::rows(team, line, width)));
    rows
}
