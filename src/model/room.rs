//! Rooms and their entries.

use serde::Serialize;

use super::{AgentId, Extra, TaskId, Time, keywords};

keywords! {
    /// Whether a room takes entries.
    pub enum RoomStatus as "room status" {
        /// It does.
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

/// A conversation, in `rooms/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Room {
    /// Its file's name, without `.md`.
    pub name: String,
    /// Its first heading.
    pub title: String,
    /// Whether it takes entries.
    pub status: RoomStatus,
    /// The task it is about.
    pub task: Option<TaskId>,
    /// Who speaks, in which order. If empty, anyone may at any time.
    pub turns: Vec<AgentId>,
    /// Whose turn it is.
    pub turn: Option<AgentId>,
    /// The highest number of an entry.
    pub entries: u64,
    /// When that entry was written.
    pub last_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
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
    /// When.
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
