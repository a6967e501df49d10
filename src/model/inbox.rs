//! Mail.

use serde::Serialize;

use super::{AgentId, Extra, MailStatus, MailType, Priority, TaskId, Time};

/// A piece of mail, in `inbox/{to}/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Its id, such as `MSG-5f4634fc`.
    pub id: String,
    /// Its first heading.
    pub title: String,
    /// The sender.
    pub from: AgentId,
    /// Whose inbox it is in.
    pub to: AgentId,
    /// How urgent it is.
    pub priority: Priority,
    /// What it is for.
    #[serde(rename = "type")]
    pub kind: MailType,
    /// How far the recipient has got with it.
    pub status: MailStatus,
    /// When it was sent.
    pub created_at: Option<Time>,
    /// The task it is about.
    pub related_task: Option<TaskId>,
    /// Whether the sender waits for an answer.
    pub requires_response: bool,
    /// The message it answers.
    pub reply_to: Option<String>,
    /// The first message of the conversation, if this is a reply.
    pub thread: Option<String>,
    /// When it was opened.
    pub read_at: Option<Time>,
    /// When it was dealt with.
    pub done_at: Option<Time>,
    /// Its file, relative to `.shared/`.
    pub path: String,
    #[serde(flatten)]
    pub(crate) extra: Extra,
}
