//! A message as text.

use super::{QUOTE, quoted};
use crate::{
    format::{inbox::text_of, text},
    model::{MailStatus, MailType, Message, WithBody},
};

/// A message in one line: `MSG-5f46 P1 question from eve about T-3fa8, needs reply: Which port?`
pub(crate) fn short(message: &Message) -> String {
    let Message { id, priority, kind, from, title, .. } = message;
    let mut line = format!("{id} {priority}");
    if *kind != MailType::Notification {
        line += &format!(" {kind}");
    }
    line += &format!(" from {from}");
    if let Some(task) = &message.related_task
        && !title.contains(task.as_str())
    {
        line += &format!(" about {task}");
    }
    if message.requires_response {
        line += ", needs reply";
    }
    format!("{line}: {title}")
}

/// The short form as a row of a table.
pub(crate) fn cells(message: &Message) -> [String; 5] {
    let status = if message.status == MailStatus::Unread { "" } else { message.status.as_str() };
    let reply = if message.requires_response { " (needs reply)" } else { "" };
    [
        message.id.clone(),
        message.priority.to_string(),
        message.from.to_string(),
        status.to_owned(),
        format!("{}{reply}", message.title),
    ]
}

/// The short form, and quoted below it the text of the message's `body`, in about `bytes`.
pub(crate) fn long(message: &Message, body: &str, bytes: usize) -> String {
    let headline = text::line(&short(message), bytes / 4);
    let quote = quoted(text_of(body), QUOTE, bytes - headline.len(), &message.path);
    headline + &quote
}

/// What the sender of these copies of a message is told.
pub(crate) fn sent(copies: &[WithBody<Message>]) -> String {
    if let [message] = copies {
        return format!("Sent {} to {}.", message.id, message.to);
    }
    let readers: Vec<_> = copies.iter().map(|message| message.to.as_str()).collect();
    format!("Sent to {}.", readers.join(", "))
}
