//! The tools for mail.

use super::{Arguments, catalog::rows};
use crate::{
    format::inbox::text_of,
    model::{Message, Result},
    ops::{Context, inbox},
};

pub(super) fn line(message: &Message) -> String {
    let reply = if message.requires_response { ", needs reply" } else { "" };
    format!(
        "{} {} {} from {}{reply}: {}",
        message.id, message.priority, message.kind, message.from, message.title
    )
}

pub(super) fn check(context: &Context, arguments: &Arguments) -> Result<String> {
    let request = inbox::Check {
        agent: arguments.parsed("agent_id")?,
        priority: arguments.parsed("priority")?,
        all: false,
    };
    Ok(rows(&inbox::check(context, &request)?, "No unread mail.", line))
}

pub(super) fn send(context: &Context, arguments: &Arguments) -> Result<String> {
    let request = inbox::Send {
        to: arguments.required("to")?,
        title: arguments.text("title")?,
        body: arguments.text("body")?,
        priority: arguments.parsed("priority")?.unwrap_or_default(),
        kind: arguments.parsed("type")?.unwrap_or_default(),
        task: arguments.optional("related_task")?,
        needs_reply: arguments.flag("requires_response")?,
    };
    inbox::send(context, &request).map(|sent| format!("Sent {} to {}.", sent.id, sent.to))
}

pub(super) fn read(context: &Context, arguments: &Arguments) -> Result<String> {
    let mark = if arguments.flag("done")? { inbox::done } else { inbox::read };
    let message = mark(context, &arguments.text("message_id")?)?;
    Ok(format!("{}\n{}", line(&message), text_of(&message.body)))
}

pub(super) fn reply(context: &Context, arguments: &Arguments) -> Result<String> {
    let sent =
        inbox::reply(context, &arguments.text("message_id")?, &arguments.text("body")?, false)?;
    Ok(format!("Sent {} to {}.", sent.id, sent.to))
}
