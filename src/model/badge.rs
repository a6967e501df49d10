//! Badges.

use super::{
    AgentId, Fault, Fields, Key, Layout, Permission, Role, Time, entity, inert_id,
    read::{or, required},
    same_word, stem,
};

entity! {
    /// An agent's role and scope, in `BADGE-{agent}.md`.
    pub struct Badge, known by agent_id {
        /// The agent whose badge it is.
        pub agent_id: AgentId = AGENT_ID("agent_id") => read_agent,
        /// Its first heading.
        pub title: String = TITLE("title") as Prose => read_title,
        /// The role in force.
        pub role: Role = ROLE("role") => required("use L0 to L4"),
        /// The role to return to, while `role` is only lent.
        pub standing_role: Option<Role> = STANDING_ROLE("standing_role") => Fields::get,
        /// Which tool the agent runs in, such as `claude`.
        #[serde(rename = "type")]
        pub kind: Option<String> = TYPE("type") as Word,
        /// The device that the agent lives on.
        pub device: Option<String> = DEVICE("device"),
        /// What the agent owns, and when it should speak up.
        pub about: Option<String> = ABOUT("about") as Prose,
        /// The joined repository in which it was last briefed; `None` for the one that holds the tree.
        pub repository: Option<String> = REPOSITORY("repository"),
        /// Who issued it.
        pub assigned_by: Option<AgentId> = ASSIGNED_BY("assigned_by"),
        /// Globs of the project's paths that the agent may claim and edit.
        pub scope: Vec<String> = SCOPE("scope") => or(vec!["**".to_owned()]),
        /// When it was issued.
        pub issued_at: Option<Time> = ISSUED_AT("issued_at"),
        /// When a lent role ends: a time, or `session_end`.
        pub expires_at: Option<Time> = EXPIRES_AT("expires_at") => read_expiry,
        /// Whether it was withdrawn.
        pub revoked: bool = REVOKED("revoked"),
    }
    other keys {
        /// Written by the Node `collab-cli`.
        SESSION_ID("session_id") as Name,
    }
    kind {
        noun: "agent",
        list_command: "collab badge list",
        layout: Layout::Prefixed,
        prefix: "BADGE-",
        to_write: Permission::ManageBadges,
        example: Some("role: L1"),
    }
}

/// Commands find a badge by its file's name, so that outranks the key.
fn read_agent(fields: &Fields, key: Key) -> Result<AgentId, Fault> {
    let name = stem(fields.path).get(Badge::KIND.prefix.len()..).unwrap_or_default();
    let named = AgentId::written(&inert_id(name));
    match fields.get::<AgentId>(key)? {
        // The two may differ in letter case, and then the key has the agent's own spelling.
        Some(id) if id == named => Ok(id),
        Some(id) => {
            let cause = format!("says {id}, but the file is the badge of {named}");
            fields.warn(fields.fault(key, cause));
            Ok(named)
        }
        None => Ok(named),
    }
}

fn read_title(fields: &Fields, _: Key) -> Result<String, Fault> {
    match fields.heading() {
        Some(heading) => Ok(heading.to_owned()),
        None => Ok(read_agent(fields, Badge::AGENT_ID)?.to_string()),
    }
}

fn read_expiry(fields: &Fields, key: Key) -> Result<Option<Time>, Fault> {
    let Some(text) = fields.token(key) else { return Ok(None) };
    if same_word(text, "never") {
        return Ok(None);
    }
    if same_word(text, Badge::SESSION_END) {
        return Ok(Some(Time::new(Badge::SESSION_END)));
    }
    let time = Time::new(text);
    if time.end().is_none() {
        let cause = format!("'{text}' is no clear date, so a lent role counts as ended");
        fields.warn(fields.fault(key, cause));
    }
    Ok(Some(time))
}

impl Badge {
    /// The value of `expires_at` for a role that is lent until the agent's session ends.
    pub(crate) const SESSION_END: &'static str = "session_end";

    pub(crate) fn is_lent_for_session(&self) -> bool {
        self.expires_at == Some(Time::new(Self::SESSION_END))
    }

    /// Its role, or the higher one that returns when a loan ends.
    pub(crate) fn rank(&self) -> Role {
        self.standing_role.map_or(self.role, |standing| standing.max(self.role))
    }
}
