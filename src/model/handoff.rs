//! Handoffs.

use super::{
    AgentId, Fault, Fields, Key, Permission, TaskId, Time, entity,
    read::{self, required},
};

entity! {
    /// Finished work as its author passes it to a reviewer, in `handoffs/`.
    pub struct Handoff, known by id {
        /// Its id, such as `HO-3fa85f64`.
        pub id: String = ID("id") => read::id,
        /// Its first heading.
        pub title: String = TITLE("title") as Prose => read::title(Self::ID),
        /// The task whose work is handed off.
        pub task: TaskId = TASK("task" | "related_task") => required("give the task's id"),
        /// The author of the work.
        pub from: Option<AgentId> = FROM("from"),
        /// Who is asked to review.
        pub to: AgentId = TO("to") => required("name a reviewer"),
        /// The commit to review.
        pub commit: Option<String> = COMMIT("commit"),
        /// The branch that has the commit.
        pub branch: Option<String> = BRANCH("branch"),
        /// The commit that `files` are compared with.
        pub base: Option<String> = BASE("base"),
        /// The changed files, or the first of very many.
        pub files: Vec<String> = FILES("files"),
        /// How many files changed.
        pub files_total: u64 = FILES_TOTAL("files_total") => read_files_total,
        /// The files that had changes beyond the commit.
        pub uncommitted: Vec<String> = UNCOMMITTED("uncommitted"),
        /// When it was made.
        pub created_at: Option<Time> = CREATED_AT("created_at"),
    }
    kind {
        noun: "handoff",
        list_command: "collab handoff list",
        folder: "handoffs",
        prefix: "HO-",
        to_write: Permission::WriteOwnTasks,
        example: Some("task: T-3fa85f64"),
    }
}

/// It is never less than the number of files that are listed.
fn read_files_total(fields: &Fields, key: Key) -> Result<u64, Fault> {
    let listed = fields.items(Handoff::FILES).len() as u64;
    Ok(fields.get_or_warn(key).unwrap_or(0).max(listed))
}
