//! Batches.

use serde::Serialize;

use super::{AgentId, Extra, Time, keywords};

keywords! {
    /// Whether new tasks count towards a batch.
    pub enum BatchStatus as "batch status" {
        /// They do.
        Open = "open" | "active",
        /// They no longer do.
        Closed = "closed" | "done",
    }
}

/// A stretch of work: the tasks created while it is open. In `batches/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Batch {
    /// Its id, such as `B-3fa85f64`.
    pub id: String,
    /// Its name.
    pub title: String,
    /// Whether it is open.
    pub status: BatchStatus,
    /// Who started it.
    pub created_by: Option<AgentId>,
    /// When.
    pub created_at: Option<Time>,
    /// When it was closed.
    pub closed_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}
