//! The rows of the three lists: what needs the human, the team and the board.

use std::collections::BTreeSet;

use ratatui::{
    style::Stylize,
    text::{Line, Span},
};

use super::{
    paint::{self, ACCENT, fit, muted, name_width, plain, speaker, spread},
    state::Cursor,
};
use crate::{
    model::{AgentId, Status},
    ui::{
        board::Card,
        snapshot::{Member, Snapshot, Team, Waiting},
        timeline::clock,
    },
};

/// The room that a list has, and whether the keys go to it.
#[derive(Clone, Copy)]
pub(super) struct Space {
    pub width: usize,
    pub height: usize,
    pub focused: bool,
}

/// The rows of the items in sight, each `tall` rows high, with the cursor's among them.
fn list<T>(
    items: &[T],
    cursor: &mut Cursor,
    space: Space,
    tall: usize,
    draw: impl Fn(&T, usize) -> Vec<Line<'static>>,
) -> Vec<Line<'static>> {
    let fitting = (space.height / tall).max(1);
    let top = cursor.top.clamp((cursor.at + 1).saturating_sub(fitting), cursor.at);
    cursor.top = top.min(items.len().saturating_sub(fitting));
    let mut rows = Vec::new();
    for (at, item) in items.iter().enumerate().skip(cursor.top).take(fitting) {
        let chosen = space.focused && at == cursor.at;
        for mut row in draw(item, space.width.saturating_sub(1)) {
            row.spans.insert(0, if chosen { "▌".fg(ACCENT) } else { Span::raw(" ") });
            rows.push(if chosen { row.bold() } else { row });
        }
    }
    rows
}

pub(super) fn needs(team: &Team, cursor: &mut Cursor, space: Space) -> Vec<Line<'static>> {
    if team.needs.is_empty() && !team.steps.is_empty() {
        return (1..)
            .zip(&team.steps)
            .map(|(n, step)| plain(format!(" {n}. {step}")).into())
            .collect();
    }
    if team.needs.is_empty() {
        return vec![muted(" Nothing waits for you.").into()];
    }
    list(&team.needs, cursor, space, 1, |Waiting { need, .. }, width| {
        let kind = format!("{:8} ", need.kind).fg(paint::need(need.kind));
        vec![fit(&[kind, plain(&need.title)], width).into()]
    })
}

pub(super) fn team(team: &Team, cursor: &mut Cursor, space: Space) -> Vec<Line<'static>> {
    if team.agents.is_empty() {
        return vec![muted(" No agents yet.").into()];
    }
    let names = name_width(team) + 1;
    let roomy = space.height >= team.agents.len() * 2;
    list(&team.agents, cursor, space, 1 + usize::from(roomy), |agent: &Member, width| {
        let mut first = fit(&[speaker(team, &agent.id)], names);
        first.extend(fit(&[paint::activity(agent.state)], 10));
        first.extend(agent.objective.iter().map(plain));
        let claims = plain(agent.claims.join(" ")).cyan();
        if !roomy {
            let claims = fit(std::slice::from_ref(&claims), claims.width().min(width / 3));
            return vec![spread(&first, &claims, width)];
        }
        let mut facts = vec![agent.role.to_string()];
        facts.extend((!agent.place.is_empty()).then(|| agent.place.clone()));
        facts.extend((agent.unread > 0).then(|| format!("{} unread", agent.unread)));
        if !agent.usage.is_empty() {
            facts.push(agent.usage.clone());
        }
        let second = [muted(format!("{:names$}{} ", "", facts.join(" · "))), claims];
        let seen = agent.since.map(|since| muted(clock(since)));
        vec![spread(&first, seen.as_slice(), width), fit(&second, width).into()]
    })
}

fn task(team: &Team, card: &Card, width: usize) -> Line<'static> {
    let status = format!("{:12}", card.status).fg(paint::status(card.status));
    let title = if card.status.is_final() { muted(&card.title) } else { plain(&card.title) };
    let mut left = vec![status, paint::priority(card.priority), " ".into(), title];
    if card.is_landed {
        left.push(" landed".green());
    } else if card.status == Status::Review && !card.approvals.is_empty() {
        left.push(" ✓".green());
    }
    left.extend((card.waits > 0).then(|| muted(format!(" waits for {}", card.waits))));
    let assignee = card.assignee.as_ref().map(|id: &AgentId| speaker(team, id));
    spread(&left, &fit(assignee.as_slice(), name_width(team)), width)
}

pub(super) fn board(
    snapshot: &Snapshot,
    filter: &str,
    marked: &BTreeSet<String>,
    cursor: &mut Cursor,
    space: Space,
) -> Vec<Line<'static>> {
    let team = &snapshot.team;
    let board = &snapshot.board;
    let mut rows = Vec::new();
    for batch in team.batches.iter().take(space.height / 3) {
        let title = plain(format!(" {} ", batch.title));
        let tally = format!(" {}", batch.tally);
        let title = fit(std::slice::from_ref(&title), title.width().min(space.width / 3));
        let length = space.width.saturating_sub(Line::from(title.clone()).width() + tally.len());
        let filled = length * usize::from(batch.tally.percent.unwrap_or(0)) / 100;
        let bar = ["━".repeat(filled).green(), muted("─".repeat(length - filled)), tally.into()];
        rows.push([title, bar.to_vec()].concat().into());
    }
    let tasks = board.matching(filter);
    let space = Space { height: space.height - rows.len(), ..space };
    let advice = if filter.is_empty() { " No tasks yet." } else { " No task matches." };
    rows.extend(tasks.is_empty().then(|| muted(advice).into()));
    rows.extend(list(&tasks, cursor, space, 1, |one, width| {
        let row = task(team, &board.card(one), width);
        vec![if marked.contains(&one.path) { row.reversed() } else { row }]
    }));
    rows
}
