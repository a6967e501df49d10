//! Mail.

use super::{
    AgentId, Fault, Fields, Key, Layout, MailStatus, MailType, Permission, Priority, TaskId, Time,
    entity, id_in_name, inert_id, read::or, stem,
};

entity! {
    /// A piece of mail, in `inbox/{to}/`.
    pub struct Message, known by id {
        /// Its id, such as `MSG-5f4634fc`.
        pub id: String = ID("id") => read_id,
        /// Its first heading.
        pub title: String = TITLE("title") as Prose => read_title,
        /// The agent that sent it.
        pub from: AgentId = FROM("from" | "sender") => or(AgentId::written("unknown")),
        /// Whose inbox it is in.
        pub to: AgentId = TO("to") => read_recipient,
        /// How urgent it is.
        pub priority: Priority = PRIORITY("priority") as Priority => or(Priority::P3),
        /// What it is for.
        #[serde(rename = "type")]
        pub kind: MailType = TYPE("type"),
        /// How far the recipient has got with it.
        pub status: MailStatus = STATUS("status" | "state") as Status => or(MailStatus::Unread),
        /// When it was sent.
        pub created_at: Option<Time> = CREATED_AT("created_at" | "sent_at" | "created_date"),
        /// The task it is about.
        pub related_task: Option<TaskId> = RELATED_TASK("related_task" | "task" | "task_id"),
        /// Whether the sender waits for an answer.
        pub requires_response: bool = REQUIRES_RESPONSE("requires_response") => read_requires_response,
        /// The id of the message that it answers.
        pub reply_to: Option<String> = REPLY_TO("reply_to"),
        /// The id of the first message of the conversation, if this is a reply.
        pub thread: Option<String> = THREAD("thread"),
        /// When it was opened.
        pub read_at: Option<Time> = READ_AT("read_at"),
        /// When it was dealt with.
        pub done_at: Option<Time> = DONE_AT("done_at"),
    }
    other keys {
        /// The title of a message that has neither a `title` nor a heading.
        SUBJECT("subject") as Prose,
    }
    kind {
        noun: "message",
        list_command: "collab inbox check --all",
        folder: "inbox",
        layout: Layout::ByAgent,
        prefix: "MSG-",
        to_write: Permission::WriteInbox,
        searched: true,
    }
}

impl Message {
    /// Whether such mail waits for an answer without saying so.
    pub(crate) fn asks_the_human(kind: MailType, to: &AgentId) -> bool {
        kind == MailType::Question && to.is_user()
    }
}

/// A file's name has the id without its prefix, followed by words of the title.
fn read_id(fields: &Fields, key: Key) -> Result<String, Fault> {
    if let Some(id) = fields.token(key) {
        return Ok(inert_id(id));
    }
    let start = id_in_name(fields.path);
    let is_serial = start.len() == 8 && start != stem(fields.path);
    let prefix = if is_serial { Message::KIND.prefix } else { "" };
    Ok(inert_id(&format!("{prefix}{start}")))
}

fn read_title(fields: &Fields, key: Key) -> Result<String, Fault> {
    let title = fields.text(key).or(fields.heading()).or_else(|| fields.text(Message::SUBJECT));
    Ok(title.unwrap_or(stem(fields.path)).to_owned())
}

/// The folder decides who sees a message, so it outranks the key.
fn read_recipient(fields: &Fields, _: Key) -> Result<AgentId, Fault> {
    Ok(AgentId::written(fields.path.rsplit('/').nth(1).unwrap_or_default()))
}

fn read_requires_response(fields: &Fields, key: Key) -> Result<bool, Fault> {
    if let Some(stated) = fields.get_or_warn(key) {
        return Ok(stated);
    }
    let kind = fields.get_or_warn(Message::TYPE).unwrap_or_default();
    Ok(Message::asks_the_human(kind, &read_recipient(fields, Message::TO)?))
}
