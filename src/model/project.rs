//! Projects.

use super::{
    AgentId, Permission, Time, entity, keywords,
    read::{self, or},
};

keywords! {
    /// Whether a project takes new tasks.
    pub enum ProjectStatus as "project status" {
        /// The project takes new tasks.
        Active = "active" | "open",
        /// The project is put away, and takes no new tasks.
        Archived = "archived" | "closed" | "已归档",
    }
}

entity! {
    /// An owned group of tasks, in `projects/`.
    pub struct Project, known by id {
        /// Its id, such as `P-3fa85f64`.
        pub id: String = ID("id") => read::id,
        /// The name by which tasks and commands may refer to it.
        pub title: String = TITLE("title") as Prose => read::title(Self::ID),
        /// Whether it is archived.
        pub status: ProjectStatus = STATUS("status") as Status => or(ProjectStatus::Active),
        /// Who answers for it.
        pub owner: AgentId = OWNER("owner") => or(AgentId::user()),
        /// When it was created.
        pub created_at: Option<Time> = CREATED_AT("created_at"),
    }
    kind {
        noun: "project",
        list_command: "collab project list --all",
        folder: "projects",
        prefix: "P-",
        to_write: Permission::WriteInbox,
        example: Some("owner: user"),
    }
}
