//! A message's file.

use super::{document::Document, markdown, outline::slice};
use crate::model::{AgentId, MailStatus, MailType, Message, Priority, TaskId, Time, file_name};

pub(crate) const FOLDER: &str = Message::FOLDER;

pub(crate) fn folder_of(agent: &AgentId) -> String {
    format!("{FOLDER}/{agent}")
}

/// A message to be written.
pub(crate) struct Letter {
    pub from: AgentId,
    pub to: AgentId,
    pub title: String,
    pub text: String,
    pub priority: Priority,
    pub kind: MailType,
    pub task: Option<TaskId>,
    pub needs_reply: bool,
    /// Done from the start, for a notice that is only for the record.
    pub status: MailStatus,
    /// The ids of the message answered and of the first in its thread.
    pub answers: Option<(String, String)>,
}

impl Letter {
    /// A P2 notification with no text.
    pub fn new(from: &AgentId, to: &AgentId, title: impl Into<String>) -> Self {
        Self {
            from: from.clone(),
            to: to.clone(),
            title: title.into(),
            text: String::new(),
            priority: Priority::default(),
            kind: MailType::default(),
            task: None,
            needs_reply: false,
            status: MailStatus::Unread,
            answers: None,
        }
    }

    /// The path and content of the message whose id is `MSG-{serial}`.
    pub fn file(&self, serial: &str, at: Option<&Time>) -> (String, Document) {
        let title = self.title.replace(['\n', '\r'], " ");
        let mut document = Document::new(&match self.text.trim_matches('\n').trim_end() {
            "" => format!("\n# {title}\n"),
            text => format!("\n# {title}\n\n{text}\n"),
        });
        document.set(Message::ID, format!("{}{serial}", Message::KIND.prefix));
        document.set(Message::FROM, self.from.as_str());
        document.set(Message::TO, self.to.as_str());
        document.set(Message::PRIORITY, self.priority.as_str());
        document.set(Message::TYPE, self.kind.as_str());
        document.set(Message::STATUS, self.status.as_str());
        if let Some(at) = at {
            document.set(Message::CREATED_AT, at.to_string());
        }
        document.set(Message::RELATED_TASK, self.task.as_ref().map(TaskId::as_str));
        document.set(Message::REQUIRES_RESPONSE, self.needs_reply);
        if let Some((message, thread)) = &self.answers {
            document.set(Message::REPLY_TO, message.as_str());
            document.set(Message::THREAD, thread.as_str());
        }
        // A heading cannot hold every title: one that ends in `#`, for instance.
        if markdown::first_heading(document.body()).as_ref() != Some(&title) {
            document.set(Message::TITLE, title.as_str());
        }
        (format!("{}/{}", folder_of(&self.to), file_name(serial, &title, 30)), document)
    }
}

/// A body without the heading that it starts with.
pub(crate) fn text_of(body: &str) -> &str {
    let body = body.trim_start();
    let start = if body.starts_with("# ") { body.find('\n').unwrap_or(body.len()) } else { 0 };
    slice(body, &(start..body.len())).trim_matches('\n').trim_end()
}

/// Whether `message` is the word that a command sends of a task's move, which the task's log has too.
pub(crate) fn is_task_notice(message: &Message) -> bool {
    let names_task = |id| message.title.contains(&format!(" {id}: "));
    message.related_task.as_ref().is_some_and(names_task)
        && !message.requires_response
        && message.reply_to.is_none()
}
