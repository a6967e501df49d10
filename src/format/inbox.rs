//! A message's file.

use super::{Entity, Fields, document::Document, markdown, outline::slice};
use crate::model::{
    AgentId, Fault, MailStatus, MailType, Message, Priority, TaskId, Time, file_name, id_in_name,
    inert_id, stem,
};

pub(crate) const FOLDER: &str = "inbox";

pub(crate) fn folder_of(agent: &AgentId) -> String {
    format!("{FOLDER}/{agent}")
}

/// Whether mail waits for an answer without saying so.
pub(crate) fn asks_the_human(kind: MailType, to: &AgentId) -> bool {
    kind == MailType::Question && to.is_user()
}

impl Entity for Message {
    const NOUN: &'static str = "message";
    const LIST: &'static str = "collab inbox check --all";

    fn read(fields: &Fields) -> Result<Self, Fault> {
        let id = fields.string("id").unwrap_or_else(|| match id_in_name(fields.path) {
            hex if hex.len() == 8 && hex != stem(fields.path) => format!("MSG-{hex}"),
            name => name.to_owned(),
        });
        let id = inert_id(&id);
        // The folder decides who sees a message, so it outranks the key.
        let to = AgentId::written(fields.path.rsplit('/').nth(1).unwrap_or_default());
        fields.ignore("to");
        let title = fields.title().or_else(|| fields.text("subject"));
        let kind = fields.keyword_or("type", MailType::Notification);
        let asks = asks_the_human(kind, &to);
        Ok(Self {
            id,
            title: title.unwrap_or(stem(fields.path)).to_owned(),
            from: fields.agent("from").unwrap_or_else(|| AgentId::written("unknown")),
            to,
            priority: fields.keyword_or("priority", Priority::P3),
            kind,
            status: fields.keyword_or("status", MailStatus::Unread),
            created_at: fields.time("created_at"),
            related_task: fields.task("related_task"),
            requires_response: fields.flag("requires_response").unwrap_or(asks),
            reply_to: fields.string("reply_to"),
            thread: fields.string("thread"),
            read_at: fields.time("read_at"),
            done_at: fields.time("done_at"),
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
        document.set("id", format!("MSG-{serial}"));
        document.set("from", self.from.as_str());
        document.set("to", self.to.as_str());
        document.set("priority", self.priority.as_str());
        document.set("type", self.kind.as_str());
        document.set("status", MailStatus::Unread.as_str());
        if let Some(at) = at {
            document.set("created_at", at.to_string());
        }
        document.set("related_task", self.task.as_ref().map(TaskId::as_str));
        document.set("requires_response", self.needs_reply);
        if let Some((message, thread)) = &self.answers {
            document.set("reply_to", message.as_str());
            document.set("thread", thread.as_str());
        }
        // A heading cannot hold every title: one that ends in `#`, for instance.
        if markdown::first_heading(document.body()).as_ref() != Some(&title) {
            document.set("title", title.as_str());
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
