//! A badge's file.

use crate::model::{AgentId, Badge};

/// The value of `expires_at` for a role that is lent until the agent's session ends.
pub(crate) const SESSION_END: &str = "session_end";

pub(crate) fn path_of(agent: &AgentId) -> String {
    format!("{}{agent}.md", Badge::KIND.prefix)
}
