//! The state of the project now.

use super::{AgentId, Fault, Fields, Key, Layout, Permission, Time, entity, read::or};

entity! {
    /// The state of the project now, in `SHARD.md`.
    pub struct Shard, known by path {
        /// Rises with every write by a command.
        pub version: u64 = VERSION("version") as Version => or(1),
        /// Its first heading.
        pub title: String = TITLE("title") as Prose => read_title,
        /// Who last changed it with a command.
        pub last_updated_by: Option<AgentId> = LAST_UPDATED_BY("last_updated_by"),
        /// When a command last changed it.
        pub last_updated_at: Option<Time> = LAST_UPDATED_AT("last_updated_at"),
    }
    kind {
        noun: "SHARD",
        list_command: "collab shard show",
        layout: Layout::Single(Shard::PATH),
        to_write: Permission::WriteShard,
        searched: true,
    }
}

impl Shard {
    pub(crate) const PATH: &'static str = "SHARD.md";
}

fn read_title(fields: &Fields, _: Key) -> Result<String, Fault> {
    Ok(fields.heading().unwrap_or_default().to_owned())
}
