//! The lists that open over the panes: rooms, memory, conflicts, hits, the digest, the run
//! and the devices.

use ratatui::{style::Stylize, text::Span};
use serde_json::Value;

use super::{
    paint::{self, muted, plain, speaker},
    state::Subject,
};
use crate::{
    model::{Result, Time},
    ops::{Context, conflict, memory},
    ui::{
        board::Card,
        comparison,
        digest::Digest,
        run::{self, Overlaps},
        search::{self, Found},
        snapshot::{Snapshot, Team},
        timeline::{clock, day_and_clock},
        verb::Noun,
    },
};

/// One row of a list.
pub(super) enum Item {
    Heading(String),
    /// Text that leads nowhere.
    Remark(Vec<Span<'static>>),
    /// Something to open, and how it is shown.
    Link(Subject, Vec<Span<'static>>),
}

fn link(subject: Subject, remark: impl AsRef<str>) -> Item {
    let spans = vec![plain(&subject.title).bold(), muted(format!("  {}", remark.as_ref()))];
    Item::Link(subject, spans)
}

fn remark(text: impl AsRef<str>) -> Item {
    Item::Remark(vec![muted(text)])
}

pub(super) fn rooms(team: &Team) -> Vec<Item> {
    let rooms = team.rooms.iter().map(|room| {
        let state =
            if room.open { format!("{} entries", room.entries) } else { "closed".to_owned() };
        link(Subject::new(Noun::Room, &room.name, &format!("#{}", room.name)), state)
    });
    rooms.collect()
}

pub(super) fn memory(context: &Context) -> Result<Vec<Item>> {
    let stats = memory::stats(context)?;
    let notes = stats.shard.iter().chain(&stats.memory);
    let notes = notes.map(|note| {
        link(Subject::of_file(&note.path, &note.title), format!("{} lines", note.lines))
    });
    let archives = stats.archive.iter().rev().map(|path| link(Subject::of_file(path, path), ""));
    Ok(notes.chain(archives).collect())
}

pub(super) fn conflicts(context: &Context) -> Result<Vec<Item>> {
    let records = conflict::list(context, None)?.into_iter().map(|record| {
        let summary = format!("{}  {}", record.status, comparison::summary(context, &record));
        link(Subject::new(Noun::Conflict, &record.id, &record.file), summary)
    });
    Ok(records.collect())
}

pub(super) fn hits(found: Found) -> Vec<Item> {
    let mut items: Vec<_> =
        found.warnings.iter().map(|warning| Item::Remark(vec![plain(warning).yellow()])).collect();
    for search::Hit { hit, byline } in found.hits {
        let place = byline.as_ref().unwrap_or(&hit.path);
        items.push(link(
            Subject::of_file(&hit.path, &hit.title),
            format!("{place}  {}", hit.snippet),
        ));
    }
    if found.more > 0 {
        items.push(remark(format!(
            "{} more are left out; add a word to narrow the search.",
            found.more
        )));
    }
    items
}

pub(super) fn digest(digest: &Digest, team: &Team) -> Vec<Item> {
    let since = digest.since.instant().map(day_and_clock).unwrap_or_default();
    let mut items =
        vec![remark(format!("Since {since}. Spent on this machine: {}.", digest.spent))];
    if digest.sections.is_empty() {
        items.push(remark("Nothing was landed, finished, returned, blocked, decided or asked."));
    }
    for section in &digest.sections {
        items.push(Item::Heading(format!("{} ({})", section.title, section.total)));
        for row in &section.rows {
            let at = row.at.as_ref().and_then(Time::instant).map(clock).unwrap_or_default();
            let mut spans = vec![muted(format!("{at:6}")), plain(format!("{}  ", row.title))];
            spans.extend(row.by.iter().map(|agent| speaker(team, agent)));
            spans.push(muted(format!("  {}", row.note)));
            items.push(Item::Link(Subject::new(row.subject, &row.id, &row.title), spans));
        }
        if section.total > section.rows.len() {
            items.push(remark(format!("and {} earlier", section.total - section.rows.len())));
        }
    }
    items
}

/// `overlaps` is `None` until they have first been looked for.
pub(super) fn run(
    context: &Context,
    snapshot: &Snapshot,
    overlaps: Option<&Result<Overlaps>>,
) -> Vec<Item> {
    let team = &snapshot.team;
    let run = run::of(context, snapshot);
    let mut items = vec![Item::Heading("Agents".to_owned())];
    let names = paint::name_width(team) + 1;
    for agent in &team.agents {
        let mut spans = paint::fit(&[speaker(team, &agent.id)], names);
        spans.extend(paint::fit(&[paint::activity(agent.state)], 10));
        spans.extend(agent.task_title.iter().map(|title| plain(format!("{title}  "))));
        spans.extend(
            agent
                .objective
                .iter()
                .filter(|words| agent.task_title.as_ref() != Some(words))
                .map(muted),
        );
        items.push(Item::Link(Subject::of_agent(&agent.id), spans));
        let mut facts = vec![if agent.usage.is_empty() { "usage unknown" } else { &agent.usage }];
        if run.turns.iter().any(|one| one.agent == agent.id && one.turn.is_running) {
            facts.push("in a turn");
        }
        items.push(remark(format!("{:names$}{}", "", facts.join(" · "))));
    }

    items.push(Item::Heading("Landing".to_owned()));
    let card = |stage: Span<'static>, card: &Card| {
        Item::Link(
            Subject::new(Noun::Task, &card.path, &card.title),
            vec![stage, plain(&card.title)],
        )
    };
    if let Some(checking) = &run.checking {
        items.push(Item::Remark(vec!["checking  ".yellow(), plain(&checking.subject)]));
    }
    items.extend(run.approved.iter().map(|one| card("approved  ".cyan(), one)));
    items.extend(run.landed.iter().map(|one| card("landed    ".green(), one)));
    if run.checking.is_none() && run.approved.is_empty() && run.landed.is_empty() {
        items.push(remark("Nothing is on its way to the main line."));
    }

    items.push(Item::Heading("Overlaps".to_owned()));
    match overlaps {
        None => items.push(remark("Comparing the checkouts…")),
        Some(Err(error)) => items.push(remark(format!("They cannot be compared: {error}"))),
        Some(Ok(Overlaps { found, remarks })) => {
            for overlap in found {
                let about = format!("  {}: {}", overlap.agents.join(" and "), overlap.reason);
                items.push(Item::Remark(vec![plain(&overlap.place).yellow(), plain(about)]));
            }
            if found.is_empty() {
                items.push(remark("No overlap was found."));
            }
            items.extend(remarks.iter().map(remark));
        }
    }
    items
}

/// `status` is what `collab node status --json` prints.
pub(super) fn devices(status: &Value) -> Vec<Item> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let state = if status["paused"] == true {
        "● node paused".yellow()
    } else if status["running"] == true {
        "● node running".green()
    } else {
        muted("○ node stopped; `collab node start` syncs with other machines")
    };
    let mut items = vec![Item::Remark(vec![state, plain(format!("  {}", text(&status["name"])))])];
    let held = list(&status["held"]);
    if !held.is_empty() {
        items.push(Item::Heading("Not synced".to_owned()));
    }
    for file in &held {
        let reason = plain(format!("  {}", text(&file["reason"])));
        items.push(Item::Remark(vec![plain(text(&file["path"])).yellow(), reason]));
    }
    if let Some(message) = status["last_error"]["message"].as_str() {
        items.extend([Item::Heading("Last error".to_owned()), remark(message)]);
    }
    items.push(Item::Heading("Other devices".to_owned()));
    let peers = list(&status["peers"]);
    for peer in &peers {
        let state =
            if peer["online"] == true { "● online   ".green() } else { muted("○ offline  ") };
        let agents: Vec<_> = list(&peer["agents"]).iter().map(text).collect();
        let name = plain(text(&peer["name"])).bold();
        items.push(Item::Remark(vec![state, name, muted(format!("  {}", agents.join(", ")))]));
    }
    if peers.is_empty() {
        items.push(remark(
            "None yet. `collab node invite` prints what another machine needs to join.",
        ));
    }
    items
}
