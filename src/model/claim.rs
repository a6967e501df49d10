//! Claims on files of the project.

use serde::Serialize;

use super::{AgentId, Extra, TaskId, Time, keywords};

keywords! {
    /// What the holder of a claim means to do with its files.
    #[derive(Default)]
    pub enum Intent as "claim's intent" {
        /// Add them.
        Create = "create" | "add" | "new",
        /// Change them.
        #[default]
        Modify = "modify" | "edit" | "change",
        /// Remove them.
        Delete = "delete" | "remove",
    }
}

/// An agent's reservation of files of the project, in `claims/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Claim {
    /// Its id, such as `CL-3fa85f64`.
    pub id: String,
    /// The reason for it.
    pub title: String,
    /// Who holds it.
    pub agent: AgentId,
    /// Paths and globs, relative to the project.
    pub paths: Vec<String>,
    /// What the holder means to do.
    pub intent: Intent,
    /// The task that it ends with.
    pub task: Option<TaskId>,
    /// For how many seconds it outlasts its last renewal.
    pub ttl: u64,
    /// When it was made.
    pub created_at: Option<Time>,
    /// When it ends unless it is renewed, by the holder's clock.
    pub expires_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    /// Whether an agent that cannot delete files has marked it as ended.
    #[serde(skip)]
    pub(crate) released: bool,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}
