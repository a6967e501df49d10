//! Projects.

use serde::Serialize;

use super::{AgentId, Extra, Time, keywords};

keywords! {
    /// Whether a project takes new tasks.
    pub enum ProjectStatus as "project status" {
        /// It does.
        Active = "active" | "open",
        /// It is put away.
        Archived = "archived" | "closed" | "已归档",
    }
}

/// An owned group of tasks, in `projects/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Project {
    /// Its id, such as `P-3fa85f64`.
    pub id: String,
    /// Its name.
    pub title: String,
    /// Whether it is archived.
    pub status: ProjectStatus,
    /// Who answers for it.
    pub owner: AgentId,
    /// When it was created.
    pub created_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}
