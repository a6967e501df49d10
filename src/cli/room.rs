//! `collab room`

use serde_json::json;

use super::{
    App,
    arguments::{items, text},
    output::{self, or_dash},
};
use crate::{
    format::render::{self, WHOLE},
    model::{AgentId, Entry, EntryKind, Result, Room},
    ops::room::{self, Transcript},
};

/// Talk with several agents in one file
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Add an entry to a room
    #[command(
        after_help = "Example: collab room post design '@codex-01 REST or gRPC?' --kind question"
    )]
    Post {
        /// The room; a new one is made
        room: String,
        /// Markdown, in which @name and @all call on readers; - reads it from stdin
        #[arg(value_parser = text)]
        text: String,
        /// question, answer or note
        #[arg(long, default_value_t = EntryKind::Note)]
        kind: EntryKind,
    },
    /// Print a room's latest entries, and mark them read
    #[command(after_help = "Example: collab room read design --since 12")]
    Read {
        /// The room
        room: String,
        /// Start after this entry
        #[arg(long, value_name = "N")]
        since: Option<u64>,
    },
    /// Print your unread mentions in all rooms, and mark them read
    #[command(after_help = "Example: collab room mentions --as codex-01")]
    Mentions,
    /// List the rooms
    #[command(after_help = "Example: collab room list")]
    List,
    /// List who takes part in a room
    #[command(after_help = "Example: collab room who design")]
    Who {
        /// The room
        room: String,
    },
    /// Make or reopen a room, or change its task, context or turns
    #[command(
        alias = "create",
        after_help = "Example: collab room open design --context 'Choose the API' --turns claude-01,codex-01"
    )]
    Open {
        /// The room
        room: String,
        /// The task it is about
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        /// What a newcomer should know
        #[arg(long, value_name = "TEXT", value_parser = text)]
        context: Option<String>,
        /// Who speaks, in which order; `none` lets anyone at any time
        #[arg(long, value_name = "IDS")]
        turns: Option<Vec<String>>,
    },
    /// Mark a room complete
    #[command(after_help = "Example: collab room close design")]
    Close {
        /// The room
        room: String,
    },
    /// Print a paragraph that lets an agent without collab take part
    #[command(after_help = "Example: collab room invite design gemini-01")]
    Invite {
        /// The room
        room: String,
        /// The name under which the guest is to write
        guest: Option<AgentId>,
    },
}

fn state(room: &Room) -> String {
    render::room::state(room, "", WHOLE)
}

/// The room's context is for a newcomer, so a reader who goes on `from_an_entry` is spared it.
fn transcript(transcript: &Transcript, from_an_entry: bool) -> String {
    let Transcript { room, context, entries, more } = transcript;
    let context = if from_an_entry { "" } else { context };
    let mut lines = vec![render::room::state(room, context, WHOLE)];
    lines.extend(entries.iter().map(|entry| render::room::long(entry, WHOLE)));
    if entries.is_empty() {
        lines.push("No entries.".to_owned());
    } else if *more > 0 && from_an_entry {
        lines.push(output::more(more));
    } else if *more > 0 {
        lines.insert(1, format!("… {more} more before these (--limit 0 shows all)"));
    }
    lines.join("\n")
}

fn mentions(entries: &[Entry], more: usize) -> String {
    let mut lines: Vec<_> =
        entries.iter().map(|entry| render::room::long_with_room(entry, WHOLE)).collect();
    if more > 0 {
        lines.push(format!("… {more} more (run this again)"));
    } else if entries.is_empty() {
        lines.push("No unread mentions.".to_owned());
    }
    lines.join("\n")
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let tree = &app.context()?;
        let out = &app.out;
        match self {
            Self::Post { room, text, kind } => {
                let entry = room::post(tree, &room::Post { room, text, kind })?;
                let reach = room::reach(tree, &entry)?;
                out.one(&entry, |entry| {
                    format!("Posted entry {} in {}. {reach}", entry.n, entry.room)
                });
            }
            Self::Read { room, since } => {
                let read = room::read(tree, &room, &room::Read { since, limit: out.rows() })?;
                out.one(&read.entries, |_| transcript(&read, since.is_some()));
            }
            Self::Mentions => {
                let (entries, more) = room::take_mentions(tree, out.rows())?;
                out.one(&entries, |entries| mentions(entries, more));
            }
            Self::List => out.list(&room::list(tree)?, "No rooms.", |room| {
                [
                    room.name.clone(),
                    room.status.to_string(),
                    format!("#{}", room.entries),
                    or_dash(room.last_at.as_ref()),
                    room.task.as_ref().map(ToString::to_string).unwrap_or_default(),
                    room.turn.as_ref().map(|turn| format!("turn of {turn}")).unwrap_or_default(),
                ]
            }),
            Self::Who { room } => out.list(&room::who(tree, &room)?, "Nobody yet.", |speaker| {
                [
                    speaker.author.to_string(),
                    format!("wrote {}", speaker.entries),
                    or_dash(speaker.last_at.as_ref()),
                    if speaker.turn { "has the turn" } else { "" }.to_owned(),
                ]
            }),
            Self::Open { room, task, context, turns } => {
                let parse = |turns: Vec<String>| -> Result<Vec<AgentId>> {
                    items(&turns).iter().map(|id| id.parse()).collect()
                };
                let settings =
                    room::Settings { task, context, turns: turns.map(parse).transpose()? };
                out.one(&room::open(tree, &room, &settings)?, state);
            }
            Self::Close { room } => out.one(&room::close(tree, &room)?, state),
            Self::Invite { room, guest } => {
                let text = room::invite(tree, &room, guest.as_ref())?;
                out.one(&json!({ "room": room, "text": text }), |_| text.clone());
            }
        }
        Ok(())
    }
}
