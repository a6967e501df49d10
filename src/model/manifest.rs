//! The settings and the registry of a tree.

use super::{AgentId, Fault, Fields, Lang, Layout, Permission, Role, Shape, kind};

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

kind! {
    impl Manifest {
        noun: "MANIFEST",
        layout: Layout::Single(Manifest::PATH),
        to_write: Permission::ManageManifest,
        read: |fields| Manifest::read(fields).map(|_| None),
    }
    keys {
        SYSTEM = "system" as Shape::Name,
        VERSION = "version" as Shape::Version,
        FORMAT = "format" as Shape::Other,
        PROJECT = "project" as Shape::Prose,
        CREATED = "created" as Shape::Time,
        CHIEF_ENGINEER = "chief_engineer" as Shape::Agent,
        LANG = "lang" as Shape::Word,
        HUMAN_GATE = "human_gate" as Shape::Word,
    }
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
    pub const PATH: &'static str = "MANIFEST.md";

    /// The settings. The registry is in the body, and is left empty here.
    pub fn read(fields: &Fields) -> Result<Self, Fault> {
        // The Node `collab-cli` wrote Chinese and had no key for it.
        let implied_lang =
            if fields.heading() == Some("协作体系声明") { Lang::Zh } else { Lang::En };
        Ok(Self {
            project: fields.text(Self::PROJECT).unwrap_or_default().to_owned(),
            format: Self::read_format(fields)?,
            lang: fields.get_or_warn(Self::LANG).unwrap_or(implied_lang),
            chief_engineer: fields.get_or_warn(Self::CHIEF_ENGINEER).unwrap_or_else(AgentId::user),
            human_gate: fields.get_or_warn(Self::HUMAN_GATE).unwrap_or(true),
            registry: Vec::new(),
        })
    }

    pub fn read_format(fields: &Fields) -> Result<Option<u32>, Fault> {
        let number = fields.get::<u64>(Self::FORMAT)?;
        Ok(number.map(|number| u32::try_from(number).unwrap_or(u32::MAX)))
    }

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
