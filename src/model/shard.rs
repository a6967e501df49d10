//! The state of the project now.

use serde::Serialize;

use super::{AgentId, Extra, Time};

/// The state of the project now, in `SHARD.md`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shard {
    /// Rises with every write by a command.
    pub version: u64,
    /// Its first heading.
    pub title: String,
    /// Who wrote last.
    pub last_updated_by: Option<AgentId>,
    /// When.
    pub last_updated_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}
