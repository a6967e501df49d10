//! Batches.

use super::{AgentId, Fault, Fields, Key, Permission, Time, entity, keywords, read};

keywords! {
    /// Whether new tasks count towards a batch.
    pub enum BatchStatus as "batch status" {
        /// New tasks join the batch.
        Open = "open" | "active",
        /// New tasks no longer join it; those that did still count.
        Closed = "closed" | "done",
    }
}

entity! {
    /// A stretch of work: the tasks created while it is open. In `batches/`.
    pub struct Batch, known by id {
        /// Its id, such as `B-3fa85f64`.
        pub id: String = ID("id") => read::id,
        /// The name that it was started with, or else its day.
        pub title: String = TITLE("title") as Prose => read::title(Self::ID),
        /// Whether it is open.
        pub status: BatchStatus = STATUS("status") as Status => read_status,
        /// Who started it.
        pub created_by: Option<AgentId> = CREATED_BY("created_by"),
        /// When it was started.
        pub created_at: Option<Time> = CREATED_AT("created_at"),
        /// When it was closed.
        pub closed_at: Option<Time> = CLOSED_AT("closed_at"),
    }
    kind {
        noun: "batch",
        list_command: "collab batch list",
        folder: "batches",
        prefix: "B-",
        to_write: Permission::AssignTasks,
        example: Some("status: open"),
    }
}

fn read_status(fields: &Fields, key: Key) -> Result<BatchStatus, Fault> {
    let implied = match fields.token(Batch::CLOSED_AT) {
        Some(_) => BatchStatus::Closed,
        None => BatchStatus::Open,
    };
    Ok(fields.get(key)?.unwrap_or(implied))
}
