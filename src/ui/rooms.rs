//! Rooms as the views show them.

use serde::Serialize;

use super::timeline::{Channel, KEPT, Line};
use crate::{
    model::{Entry, EntryKind, Result, RoomStatus, Time},
    ops::{Context, room},
};

/// The room that a post opens when there is none.
pub(super) const FIRST: &str = "general";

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

/// A room's last entries. Nothing is marked read.
pub(super) fn lines(context: &Context, name: &str) -> Result<Vec<Line>> {
    let request = room::Read { limit: Some(KEPT), ..Default::default() };
    let transcript = room::peek(context, name, &request)?;
    let line = |entry: &Entry| Line {
        serial: entry.n,
        at: entry.at.as_ref().and_then(Time::instant),
        place: transcript.room.name.clone(),
        label: if entry.kind == EntryKind::Note { String::new() } else { entry.kind.to_string() },
        ..Line::new(Channel::Room, &transcript.room.path, &entry.author, &entry.text)
    };
    Ok(transcript.entries.iter().map(line).collect())
}
