//! Reviews and their findings.

use serde::Serialize;

use super::{
    AgentId, Permission, TaskId, Time, entity, keywords,
    read::{self, required},
};

keywords! {
    /// What a reviewer concludes.
    pub enum Verdict as "verdict" {
        /// The work is good.
        Approved = "approved" | "approve" | "lgtm" | "通过",
        /// The work goes back to its author.
        ChangesRequested = "changes-requested" | "request changes" | "rework" | "需修改",
        /// The reviewer has a question first.
        NeedsDiscussion = "needs-discussion" | "discuss" | "需讨论",
    }
}

entity! {
    /// A verdict on a task, in `reviews/`.
    pub struct Review, known by id {
        /// Its id, such as `RV-3fa85f64`.
        pub id: String = ID("id") => read::id,
        /// Its first heading.
        pub title: String = TITLE("title") as Prose => read::title(Self::ID),
        /// The task that was reviewed.
        pub task: TaskId = TASK("task" | "related_task") => required("give the task's id"),
        /// The id of the handoff that it answers.
        pub handoff: Option<String> = HANDOFF("handoff"),
        /// Who gave it.
        pub reviewer: AgentId = REVIEWER("reviewer" | "from") => required("name yourself"),
        /// What the reviewer concluded.
        pub verdict: Verdict = VERDICT("verdict")
            => required("write approved, changes-requested or needs-discussion"),
        /// The commit that was reviewed.
        pub commit: Option<String> = COMMIT("commit"),
        /// When it was given.
        pub created_at: Option<Time> = CREATED_AT("created_at"),
    }
    kind {
        noun: "review",
        list_command: "collab review list",
        folder: "reviews",
        prefix: "RV-",
        to_write: Permission::SubmitReview,
        example: Some("verdict: approved"),
    }
}

/// One finding of a review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// The file, if the finding starts with `file:line`.
    pub file: Option<String>,
    /// The line of that file, counted from 1.
    pub line: Option<u64>,
    /// What the finding says, without its file and line.
    pub text: String,
}
