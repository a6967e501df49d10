//! One thing opened over the panes: a task, a question, a conflict or the help.

use ratatui::{
    style::{Color, Stylize},
    text::{Line, Span},
};

use super::{
    paint::{self, fit, hang, muted, plain, prose, speaker, wrap},
    state::{Kind, Subject},
};
use crate::{
    model::{Result, Status},
    ops::Context,
    ui::{
        comparison::{self, Comparison, Piece},
        detail::{self, TaskDetail},
        snapshot::{Snapshot, Team},
        timeline::day_and_clock,
    },
};

enum Content {
    Text(String),
    Task(Box<TaskDetail>),
    Conflict(Comparison),
}

pub(super) struct Sheet {
    pub title: String,
    pub subject: Option<Subject>,
    /// The first row in sight.
    pub top: usize,
    content: Content,
}

fn load(subject: &Subject, context: &Context, snapshot: &Snapshot) -> Result<Content> {
    let id = &subject.id;
    Ok(match subject.kind {
        Kind::Task { .. } => Content::Task(Box::new(detail::of(context, &snapshot.board, id)?)),
        Kind::Question => Content::Text(detail::question(context, id)?),
        Kind::Conflict => Content::Conflict(comparison::of(context, id)?),
        Kind::Agent => Content::Text(subject.title.clone()),
        Kind::Claim => Content::Text(format!("{id}: {}", subject.title)),
    })
}

impl Sheet {
    pub fn text(title: &str, text: &str) -> Self {
        let content = Content::Text(text.to_owned());
        Self { title: title.to_owned(), subject: None, top: 0, content }
    }

    pub fn of(subject: Subject, context: &Context, snapshot: &Snapshot) -> Self {
        let blank = Self::text(&subject.title, "");
        let mut sheet = Self { subject: Some(subject), ..blank };
        sheet.reload(context, snapshot);
        sheet
    }

    pub fn reload(&mut self, context: &Context, snapshot: &Snapshot) {
        let Some(subject) = &mut self.subject else { return };
        self.content = load(subject, &context.with_own_warnings(), snapshot)
            .unwrap_or_else(|error| Content::Text(error.message));
        if let Content::Task(task) = &self.content {
            subject.kind = Kind::Task { in_review: task.card.status == Status::Review };
        }
    }

    pub fn comparison(&self) -> Option<&Comparison> {
        match &self.content {
            Content::Conflict(comparison) => Some(comparison),
            _ => None,
        }
    }

    pub fn rows(&self, team: &Team, width: usize) -> Vec<Line<'static>> {
        match &self.content {
            Content::Text(text) => prose(text, width),
            Content::Task(detail) => task(detail, team, width),
            Content::Conflict(comparison) => conflict(comparison, width),
        }
    }
}

fn heading(title: &str) -> [Line<'static>; 2] {
    [Line::default(), plain(title).bold().fg(paint::ACCENT).into()]
}

fn task(detail: &TaskDetail, team: &Team, width: usize) -> Vec<Line<'static>> {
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

fn side(title: &'static str, pieces: &[Piece], colour: Color, width: usize) -> Vec<Line<'static>> {
    let mut lines: Vec<Vec<Span>> = vec![vec![title.fg(colour).bold()], Vec::new()];
    for Piece { text, differs } in pieces {
        for (number, part) in text.split('\n').enumerate() {
            lines.extend((number > 0).then(Vec::new));
            let part = if *differs { plain(part).fg(colour).underlined() } else { plain(part) };
            lines.last_mut().into_iter().for_each(|line| line.push(part.clone()));
        }
    }
    lines.iter().flat_map(|line| wrap(line, width)).collect()
}

fn conflict(comparison: &Comparison, width: usize) -> Vec<Line<'static>> {
    let half = width.saturating_sub(3) / 2;
    let mut rows = vec![muted(format!("{}  {}", comparison.id, comparison.status)).into()];
    for place in &comparison.places {
        rows.extend(heading(&place.title));
        let kept = side("1 Kept by the merge", &place.kept, Color::Green, half);
        let other = side("2 Set aside", &place.other, Color::Yellow, half);
        for row in 0..kept.len().max(other.len()) {
            let cell = |side: &[Line]| fit(side.get(row).map_or(&[], |line| &line.spans), half);
            rows.push([cell(&kept), vec![muted(" │ ")], cell(&other)].concat().into());
        }
    }
    [rows, vec![Line::default()], prose(&comparison.remarks, width)].concat()
}
