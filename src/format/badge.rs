//! A badge's file.

use super::{Entity, Fields};
use crate::model::{AgentId, Badge, Fault, inert_id, stem};

const PREFIX: &str = "BADGE-";
/// The value of `expires_at` for a role that is lent until the agent's session ends.
pub(crate) const SESSION_END: &str = "session_end";

pub(crate) fn path_of(agent: &AgentId) -> String {
    format!("{PREFIX}{agent}.md")
}

impl Entity for Badge {
    const NOUN: &'static str = "agent";
    const LIST: &'static str = "collab badge list";

    fn read(fields: &Fields) -> Result<Self, Fault> {
        fields.require_frontmatter("role: L1")?;
        // Commands find a badge by its file name, so that outranks the key.
        let name = stem(fields.path).get(PREFIX.len()..).unwrap_or_default();
        let named = AgentId::written(&inert_id(name));
        let agent_id = match fields.agent("agent_id") {
            Some(id) if id == named => id,
            Some(id) => {
                fields
                    .doubt("agent_id", format!("says {id}, but the file is the badge of {named}"));
                named
            }
            None => named,
        };
        let scope = fields.list("scope", str::to_owned);
        Ok(Self {
            title: fields.heading().unwrap_or(agent_id.as_str()).to_owned(),
            agent_id,
            role: fields
                .keyword("role")?
                .ok_or_else(|| fields.fault("role", "missing; use L0 to L4"))?,
            standing_role: fields.keyword("standing_role")?,
            kind: fields.string("type"),
            device: fields.string("device"),
            assigned_by: fields.agent("assigned_by"),
            scope: if scope.is_empty() { vec!["**".to_owned()] } else { scope },
            issued_at: fields.time("issued_at"),
            expires_at: fields.time("expires_at"),
            revoked: fields.flag("revoked").unwrap_or(false),
            path: fields.path.to_owned(),
            extra: fields.extra(),
        })
    }

    fn id(&self) -> &str {
        self.agent_id.as_str()
    }

    fn path(&self) -> &str {
        &self.path
    }

    fn is_named(name: &str) -> bool {
        name.starts_with(PREFIX)
    }
}
