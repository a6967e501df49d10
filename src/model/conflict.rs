//! Conflict records.

use super::{
    AgentId, ConflictStatus, Fault, Fields, Key, Permission, Time, entity, inert_id, stem,
};

entity! {
    /// A disagreement that needs a ruling, in `conflicts/`.
    pub struct Conflict, known by id {
        /// Its id, such as `C-3fa85f64`.
        pub id: String = ID("id") => read_id,
        /// Its first heading.
        pub title: String = TITLE("title") as Prose => read_title,
        /// Whether it has been ruled on.
        pub status: ConflictStatus = STATUS("status") as Status => read_status,
        /// The path of the file in dispute.
        pub file: String = FILE("file"),
        /// The first party to the disagreement, if known.
        pub agent1: Option<AgentId> = AGENT1("agent1"),
        /// The second party, if known.
        pub agent2: Option<AgentId> = AGENT2("agent2"),
        /// When it arose. A record made by sync has no time, since every device must make the same.
        pub created_at: Option<Time> = CREATED_AT("created_at"),
        /// Who ruled on it.
        pub resolved_by: Option<AgentId> = RESOLVED_BY("resolved_by"),
        /// When it was ruled on.
        pub resolved_at: Option<Time> = RESOLVED_AT("resolved_at"),
        /// Which text won in each place that has been ruled on, such as `1: other`. The number is
        /// the place's, and the word is `kept`, `other`, `new`, or `current` for the file as it was.
        pub winners: Vec<String> = WINNERS("winners"),
    }
    kind {
        noun: "conflict",
        list_command: "collab conflict list",
        folder: "conflicts",
        prefix: "C-",
        to_write: Permission::ManageConflicts,
        example: Some("status: open"),
    }
}

impl Conflict {
    /// The word for the text that won in the place of this number, if it has been ruled on.
    pub(crate) fn winner_at(&self, place: usize) -> Option<&str> {
        let prefix = format!("{place}:");
        self.winners.iter().find_map(|winner| winner.strip_prefix(&prefix)).map(str::trim)
    }
}

/// The Node `collab-cli` named a record after its time, so the whole name stands in for the id.
fn read_id(fields: &Fields, key: Key) -> Result<String, Fault> {
    Ok(inert_id(fields.token(key).unwrap_or(stem(fields.path))))
}

fn read_title(fields: &Fields, _: Key) -> Result<String, Fault> {
    match fields.heading() {
        Some(heading) => Ok(heading.to_owned()),
        None => read_id(fields, Conflict::ID),
    }
}

fn read_status(fields: &Fields, key: Key) -> Result<ConflictStatus, Fault> {
    Ok(fields.get(key)?.unwrap_or(ConflictStatus::Open))
}
