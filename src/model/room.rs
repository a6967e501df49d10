//! Rooms and their entries.

use serde::Serialize;

use super::{
    AgentId, Fault, Fields, Key, Layout, Permission, TaskId, Time, entity, keywords, kind,
    read::{from_body, or},
    stem,
};

keywords! {
    /// Whether a room takes entries.
    pub enum RoomStatus as "room status" {
        /// The room takes entries.
        Open = "open" | "active" | "in progress" | "进行中",
        /// The conversation is over.
        Complete = "complete" | "completed" | "closed" | "done" | "完成" | "已完成",
    }
}

keywords! {
    /// What an entry is for.
    pub enum EntryKind as "kind of entry" {
        /// It asks something.
        Question = "question" | "问题",
        /// It answers a question.
        Answer = "answer" | "回答",
        /// Anything else.
        Note = "note" | "备注",
    }
}

entity! {
    /// A conversation, in `rooms/`.
    pub struct Room, known by name {
        /// Its file's name, without `.md`.
        pub name: String = NAME("name") => read_name,
        /// Its first heading.
        pub title: String = TITLE("title") as Prose => read_title,
        /// Whether it takes entries.
        pub status: RoomStatus = STATUS("status") as Status => or(RoomStatus::Open),
        /// The task it is about.
        pub task: Option<TaskId> = TASK("task"),
        /// Who speaks, in which order. If empty, anyone may at any time.
        pub turns: Vec<AgentId> = TURNS("turns"),
        /// Whose turn it is.
        pub turn: Option<AgentId> = TURN("turn") => from_body,
        /// The highest number of an entry.
        pub entries: u64 = ENTRIES("entries") => from_body,
        /// When that entry was written.
        pub last_at: Option<Time> = LAST_AT("last_at") => from_body,
    }
    kind {
        noun: "room",
        list_command: "collab room list",
        folder: "rooms",
        to_write: Permission::WriteInbox,
        searched: true,
    }
}

/// The file's name decides, whatever a key says.
fn read_name(fields: &Fields, _: Key) -> Result<String, Fault> {
    Ok(stem(fields.path).to_owned())
}

fn read_title(fields: &Fields, key: Key) -> Result<String, Fault> {
    Ok(fields.text(key).or(fields.heading()).unwrap_or(stem(fields.path)).to_owned())
}

/// A run of a room's old entries, in `archive/rooms/{room}/`.
pub(crate) struct RoomSegment;

kind! {
    impl RoomSegment {
        noun: "part of a room's archive",
        folder: "archive/rooms",
        layout: Layout::Subfolders,
        to_write: Permission::WriteMemory,
        searched: true,
    }
    keys {}
}

/// One thing said in a room.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The room's name.
    pub room: String,
    /// Its number. Entries written on different machines may share one.
    pub n: u64,
    /// Who wrote it.
    pub author: AgentId,
    /// When it was written, if its heading says.
    pub at: Option<Time>,
    /// What it is for.
    pub kind: EntryKind,
    /// Markdown, as it was posted.
    pub text: String,
    /// The file that holds it now, relative to `.shared/`.
    pub path: String,
}

impl Entry {
    /// Tells it from the room's other entries, wherever a merge or the archive has put it.
    pub(crate) fn key(&self) -> u64 {
        let at = self.at.as_ref().map(Time::to_string).unwrap_or_default();
        let whole = format!("{}\n{}\n{at}\n{}", self.n, self.author, self.text);
        xxhash_rust::xxh3::xxh3_64(whole.as_bytes())
    }
}
