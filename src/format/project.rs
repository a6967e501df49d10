//! A project's file. Its comments are a progress log, as a task's are.

use super::{Entity, Fields};
use crate::model::{AgentId, Fault, Project, ProjectStatus};

pub(crate) const FOLDER: &str = "projects";

impl Entity for Project {
    const NOUN: &'static str = "project";
    const LIST: &'static str = "collab project list --all";

    fn read(fields: &Fields) -> Result<Self, Fault> {
        fields.require_frontmatter("owner: user")?;
        let id = &fields.id();
        Ok(Self {
            id: id.to_owned(),
            title: fields.title().unwrap_or(id).to_owned(),
            status: fields.keyword_or("status", ProjectStatus::Active),
            owner: fields.agent("owner").unwrap_or_else(AgentId::user),
            created_at: fields.time("created_at"),
            path: fields.path.to_owned(),
            extra: fields.extra(),
        })
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn path(&self) -> &str {
        &self.path
    }
}
