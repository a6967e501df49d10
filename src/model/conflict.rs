//! Conflict records.

use serde::Serialize;

use super::{AgentId, ConflictStatus, Extra, Time};

/// A disagreement that needs a ruling, in `conflicts/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// Its id.
    pub id: String,
    /// Its first heading.
    pub title: String,
    /// Whether it has been ruled on.
    pub status: ConflictStatus,
    /// The file in dispute.
    pub file: String,
    /// One party, if known.
    pub agent1: Option<AgentId>,
    /// The other.
    pub agent2: Option<AgentId>,
    /// When it arose. A record made by sync has no time, since every device must make the same.
    pub created_at: Option<Time>,
    /// Who ruled.
    pub resolved_by: Option<AgentId>,
    /// When.
    pub resolved_at: Option<Time>,
    /// Its own file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}
