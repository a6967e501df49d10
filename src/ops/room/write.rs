//! Posting in a room, and opening and closing one.

use super::{
    archive,
    file::{self, File},
};
use crate::{
    format::room as format,
    model::{AgentId, Code, Entry, EntryKind, Error, Permission, Result, Room, RoomStatus, Time},
    ops::{Context, roster, task, voice},
    store::Tx,
};

/// Bytes in the text of one entry, or in a room's context.
const TEXT_BYTES: usize = 128 << 10;

/// An entry to add.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Post {
    /// The room's name. A new one is made.
    pub room: String,
    /// Markdown, in which `@name` and `@all` call on readers.
    pub text: String,
    /// What it is for.
    pub kind: EntryKind,
}

impl Post {
    /// A note.
    pub fn new(room: impl Into<String>, text: impl Into<String>) -> Self {
        Self { room: room.into(), text: text.into(), kind: EntryKind::Note }
    }
}

/// What to set in a room. Whatever is `None` stays as it is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The id of the task it is about.
    pub task: Option<String>,
    /// What a newcomer should know, in Markdown.
    pub context: Option<String>,
    /// Who speaks, in which order; empty for anyone at any time.
    pub turns: Option<Vec<AgentId>>,
}

fn check_text(text: &str) -> Result<String> {
    if text.len() > TEXT_BYTES {
        let message = format!("the text is over the limit of {} KiB", TEXT_BYTES >> 10);
        return Err(Error::new(Code::TooLarge, message)
            .with_hint("shorten it, or send it with `collab file send`"));
    }
    if text.contains('\0') {
        return Err(Error::invalid("the text holds a NUL character")
            .with_hint("send binary data with `collab file send`"));
    }
    Ok(format::trimmed(&text.replace("\r\n", "\n").replace('\r', "\n")).to_owned())
}

pub(super) fn require_open(room: &Room) -> Result<()> {
    if room.status == RoomStatus::Open {
        return Ok(());
    }
    Err(Error::new(Code::InvalidTransition, format!("the room {} is complete", room.name))
        .with_hint(format!("to go on in it: collab room open {}", room.name)))
}

fn require_turn(room: &Room, author: &AgentId) -> Result<()> {
    let name = &room.name;
    match &room.turn {
        Some(turn) if turn != author && !author.is_user() => Err(if room.turns.contains(author) {
            Error::new(Code::Held, format!("in {name} it is the turn of {turn}"))
                .with_hint(format!("wait for it: collab wait --room {name}"))
        } else {
            Error::denied(format!("{name} takes turns, and {author} has none"))
                .with_hint(format!("change the order with `collab room open {name} --turns IDS`"))
        }),
        _ => Ok(()),
    }
}

/// The room called `name`, for editing; a new one if there is none.
fn edit(context: &Context, tx: &mut Tx, name: &str) -> Result<File> {
    let path = file::path_for(context, name)?;
    archive::catch_up(context, &path)?;
    File::parse(context, &path, &tx.read_bytes(&path)?.unwrap_or_default())
}

fn save(context: &Context, tx: &mut Tx, mut file: File) -> Result<Room> {
    archive::put(tx, &file.room.path, &mut file.document)?;
    Ok(File::of(context, &file.room.path, file.document)?.room)
}

/// Adds an entry. Takes L1 and, where a room takes turns, the turn; the human needs none.
pub fn post(context: &Context, request: &Post) -> Result<Entry> {
    let actor = context.allowed(Permission::WriteInbox)?;
    let text = check_text(&request.text)?;
    if text.is_empty() {
        return Err(
            Error::invalid("the entry is empty").with_hint("give text, or - to read it from stdin")
        );
    }
    context.store().write(&actor.id, |tx| {
        let File { room, mut document, .. } = edit(context, tx, &request.room)?;
        require_open(&room)?;
        require_turn(&room, &actor.id)?;
        let entry = Entry {
            room: room.name,
            n: room.entries.saturating_add(1),
            author: actor.id.clone(),
            at: Some(Time::at(context.now())),
            kind: request.kind,
            text: text.clone(),
            path: room.path,
        };
        document.set_body(&format::append(document.body(), &entry));
        archive::put(tx, &entry.path, &mut document)?;
        voice::note_entry(context, &entry);
        Ok(entry)
    })
}

fn check_turns(context: &Context, turns: &[AgentId]) -> Result<Vec<String>> {
    let mut seats: Vec<AgentId> = Vec::new();
    for agent in turns {
        if seats.contains(agent) {
            return Err(Error::invalid(format!("{agent} has two turns"))
                .with_hint("name each speaker once; the order repeats"));
        }
        seats.push(roster::able(context, agent, Permission::WriteInbox).or_else(|error| {
            if error.code != Code::NotFound {
                return Err(error);
            }
            context.warn(format!("{agent} has no badge, so it can only write the file directly"));
            Ok(agent.clone())
        })?);
    }
    Ok(seats.iter().map(AgentId::to_string).collect())
}

/// Makes a room, opens a complete one again, or changes one's settings. Takes L1.
pub fn open(context: &Context, name: &str, settings: &Settings) -> Result<Room> {
    let actor = context.allowed(Permission::WriteInbox)?;
    let task = settings.task.as_ref().map(|id| task::find(context, id)).transpose()?;
    let about = settings.context.as_deref().map(check_text).transpose()?;
    let turns = settings.turns.as_ref().map(|turns| check_turns(context, turns)).transpose()?;
    context.store().write(&actor.id, |tx| {
        let mut file = edit(context, tx, name)?;
        let document = &mut file.document;
        document.set(Room::STATUS, RoomStatus::Open.as_str());
        if let Some(task) = &task {
            document.set(Room::TASK, task.item.id.as_str());
        }
        match &turns {
            Some(turns) if turns.is_empty() => document.remove(Room::TURNS),
            Some(turns) => document.set(Room::TURNS, turns.clone()),
            None => {}
        }
        if let Some(about) = &about {
            document.set_body(&format::set_context(document.body(), &file.room.title, about));
        }
        save(context, tx, file)
    })
}

/// Marks a room complete, so that it takes no more entries. Takes L1.
pub fn close(context: &Context, name: &str) -> Result<Room> {
    let actor = context.allowed(Permission::WriteInbox)?;
    context.store().write(&actor.id, |tx| {
        let mut file = edit(context, tx, name)?;
        if context.store().stat(&file.room.path).is_none() {
            return Err(file::unknown(context, &file.room.path));
        }
        file.document.set(Room::STATUS, RoomStatus::Complete.as_str());
        save(context, tx, file)
    })
}
