//! Rooms as the views show them.

use serde::Serialize;

use super::{
    timeline::{Channel, KEPT, Line},
    verb::Verb,
};
use crate::{
    model::{Entry, EntryKind, Result, RoomStatus, Time, same_id},
    ops::{Context, room},
};

/// The room that a post opens when there is none.
const FIRST: &str = "general";

#[derive(Clone, Serialize)]
pub(super) struct Room {
    pub name: String,
    pub open: bool,
    pub entries: u64,
}

/// Open ones first, and of those the last spoken in.
pub(super) fn list(context: &Context) -> Result<Vec<Room>> {
    let rooms = room::list(context)?.into_iter();
    Ok(rooms
        .map(|r| Room { name: r.name, open: r.status == RoomStatus::Open, entries: r.entries })
        .collect())
}

/// Where a post goes unless it names a room: the open one last spoken in, or else a new one.
pub(super) fn default_name(rooms: &[Room]) -> String {
    if let Some(room) = rooms.first().filter(|room| room.open) {
        return room.name.clone();
    }
    let names = (1..).map(|n| if n == 1 { FIRST.to_owned() } else { format!("{FIRST}-{n}") });
    let mut free = names.filter(|name| !rooms.iter().any(|room| same_id(&room.name, name)));
    free.next().unwrap_or_default()
}

/// A room with some of its entries, each whole.
pub(super) struct Transcript {
    pub lines: Vec<Line>,
    /// How many entries come before these.
    pub earlier: u64,
    /// What a newcomer should know, in Markdown.
    pub context: String,
    /// Who speaks in which order, as a sentence; empty if anyone may.
    pub turns: String,
    pub offers: Vec<Verb>,
}

/// The entries after number `since`, or else the last ones. Nothing is marked read.
pub(super) fn transcript(context: &Context, name: &str, since: Option<u64>) -> Result<Transcript> {
    let limit = if since.is_some() { None } else { Some(KEPT) };
    let room::Transcript { room, context: about, entries, more } =
        room::peek(context, name, &room::Read { since, limit })?;
    let line = |entry: &Entry| Line {
        serial: entry.n,
        at: entry.at.as_ref().and_then(Time::instant),
        place: room.name.clone(),
        label: if entry.kind == EntryKind::Note { String::new() } else { entry.kind.to_string() },
        ..Line::new(Channel::Room, &room.path, &entry.author, &entry.text)
    };
    let order: Vec<_> = room.turns.iter().map(ToString::to_string).collect();
    let turns =
        room.turn.as_ref().map(|next| format!("Turns: {}. Next is {next}.", order.join(", ")));
    let mut offers = vec![Verb::OpenRoom];
    if room.status == RoomStatus::Open {
        offers.push(Verb::CloseRoom);
    }
    Ok(Transcript {
        lines: entries.iter().map(line).collect(),
        earlier: since.unwrap_or(more),
        context: about,
        turns: turns.unwrap_or_default(),
        offers,
    })
}

/// What a reply would answer, as Markdown: the room's last few entries, newest first.
pub(super) fn recent(context: &Context, name: &str) -> Result<String> {
    let lines = transcript(context, name, None)?.lines;
    let latest =
        lines.iter().rev().take(5).map(|line| format!("**{}**: {}\n\n", line.from, line.text));
    Ok(latest.collect())
}
