//! The settings and the registry of a tree.

use super::{AgentId, Lang, Role};

/// The settings and the registry of a tree, in `MANIFEST.md`.
#[derive(Clone, Debug)]
pub(crate) struct Manifest {
    pub project: String,
    /// `None` in a tree that the Node `collab-cli` made.
    pub format: Option<u32>,
    pub lang: Lang,
    pub chief_engineer: AgentId,
    /// Whether the human confirms tasks whose reviewer is `user`.
    pub human_gate: bool,
    /// Each agent's standing role.
    pub registry: Vec<(AgentId, Role)>,
}

impl Default for Manifest {
    fn default() -> Self {
        Self {
            project: String::new(),
            format: None,
            lang: Lang::default(),
            chief_engineer: AgentId::user(),
            human_gate: true,
            registry: Vec::new(),
        }
    }
}

impl Manifest {
    pub fn standing_role(&self, agent: &AgentId) -> Option<Role> {
        self.registry.iter().find(|(id, _)| id == agent).map(|(_, role)| *role)
    }

    /// Who rules on conflicts: the named chief while it is an L4, else the first L4, else the human.
    pub fn chief(&self) -> AgentId {
        let chiefs =
            || self.registry.iter().filter(|(_, role)| *role == Role::L4).map(|(id, _)| id);
        let named = chiefs().find(|id| **id == self.chief_engineer);
        named.or(chiefs().next()).cloned().unwrap_or_else(AgentId::user)
    }
}
