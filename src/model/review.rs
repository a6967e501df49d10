//! Reviews and their findings.

use serde::Serialize;

use super::{AgentId, Extra, TaskId, Time, keywords};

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

/// A verdict on a task, in `reviews/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// Its id, such as `RV-3fa85f64`.
    pub id: String,
    /// Its first heading.
    pub title: String,
    /// The task.
    pub task: TaskId,
    /// The handoff that it answers.
    pub handoff: Option<String>,
    /// Who gave it.
    pub reviewer: AgentId,
    /// The conclusion.
    pub verdict: Verdict,
    /// The commit that was reviewed.
    pub commit: Option<String>,
    /// When it was given.
    pub created_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}

/// One finding of a review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// The file, if the finding starts with `file:line`.
    pub file: Option<String>,
    /// The line.
    pub line: Option<u64>,
    /// The rest.
    pub text: String,
}
