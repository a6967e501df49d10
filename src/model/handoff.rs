//! Handoffs.

use super::{
    AgentId, Code, Error, Fault, Fields, Key, Permission, TaskId, Time, entity, keywords,
    read::{self, required},
};

keywords! {
    /// What came of the team's check.
    pub enum CheckResult as "result of a check" {
        /// It ended with success.
        Passed = "passed",
        /// It ended with a failure, or ran out of time.
        Failed = "failed",
    }
}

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
        /// The task's own commits, abbreviated, the oldest first. Empty if there are very many.
        pub commits: Vec<String> = COMMITS("commits"),
        /// The changed files, or the first of very many.
        pub files: Vec<String> = FILES("files"),
        /// How many files changed.
        pub files_total: u64 = FILES_TOTAL("files_total") => read_files_total,
        /// The files that had changes beyond the commit.
        pub uncommitted: Vec<String> = UNCOMMITTED("uncommitted"),
        /// The acceptance criteria that the task had once, but not when it was handed off.
        pub dropped_criteria: Vec<String> = DROPPED_CRITERIA("dropped_criteria"),
        /// The id of the attachment that has the changes as a patch, for other devices.
        pub patch: Option<String> = PATCH("patch"),
        /// The id of the attachment that has the commits as a git bundle, for other devices.
        pub bundle: Option<String> = BUNDLE("bundle"),
        /// What came of the team's check when it last ran on this work.
        pub check: Option<CheckResult> = CHECK("check"),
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

impl Handoff {
    /// The commit to review. A name such as a branch's will not do, since an approval would move with it.
    pub(crate) fn commit_id(&self) -> Result<&str, Error> {
        let is_id = |text: &&str| {
            (7..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_hexdigit())
        };
        self.commit.as_deref().filter(is_id).ok_or_else(|| {
            Error::new(Code::NotFound, format!("{} names no commit by its id", self.id)).with_hint(
                "commit the work in a git repository, then run `collab handoff create` again",
            )
        })
    }

    /// Whether the commit with this full id is one of the task's own.
    pub(crate) fn includes(&self, id: &str) -> bool {
        if self.commits.is_empty() {
            return self.base != self.commit
                && self.commit_id().is_ok_and(|own| id.starts_with(own));
        }
        self.commits.iter().any(|own| id.starts_with(own.as_str()))
    }
}

/// It is never less than the number of files that are listed.
fn read_files_total(fields: &Fields, key: Key) -> Result<u64, Fault> {
    let listed = fields.items(Handoff::FILES).len() as u64;
    Ok(fields.get_or_warn(key).unwrap_or(0).max(listed))
}
