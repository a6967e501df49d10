//! A badge's file.

use crate::model::{AgentId, Badge};

pub(crate) fn path_of(agent: &AgentId) -> String {
    format!("{}{agent}.md", Badge::KIND.prefix)
}
