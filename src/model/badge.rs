//! Badges.

use serde::Serialize;

use super::{AgentId, Extra, Role, Time};

/// An agent's role and scope, in `BADGE-{agent}.md`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Badge {
    /// Whose it is.
    pub agent_id: AgentId,
    /// Its first heading.
    pub title: String,
    /// The role in force.
    pub role: Role,
    /// The role to return to, while `role` is only lent.
    pub standing_role: Option<Role>,
    /// Which tool the agent runs in, such as `claude`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// The device that the agent lives on.
    pub device: Option<String>,
    /// Who issued it.
    pub assigned_by: Option<AgentId>,
    /// Globs of the project's paths that the agent may claim and edit.
    pub scope: Vec<String>,
    /// When it was issued.
    pub issued_at: Option<Time>,
    /// When a lent role ends: a time, or `session_end`.
    pub expires_at: Option<Time>,
    /// Whether it was withdrawn.
    pub revoked: bool,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

impl Badge {
    /// Its role, or the higher one that returns when a loan ends.
    pub(crate) fn rank(&self) -> Role {
        self.standing_role.map_or(self.role, |standing| standing.max(self.role))
    }
}
