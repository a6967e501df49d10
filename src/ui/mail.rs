//! A message as the views show it.

use super::{timeline::day_and_clock, verb::Verb};
use crate::{
    format::{inbox as inbox_format, text},
    model::{Code, Error, MailStatus, Message, Result, Time, WithBody, same_id},
    ops::{Context, inbox, roster},
};

pub(super) struct Thread {
    pub id: String,
    /// The message's sender and title.
    pub title: String,
    /// Markdown: the message, and after it the rest of its thread, newest first.
    pub text: String,
    pub offers: Vec<Verb>,
}

/// Who wrote to whom, and when.
pub(super) fn byline(message: &Message) -> String {
    let at = message.created_at.as_ref().and_then(Time::instant).map(day_and_clock);
    format!(
        "from {} to {}{}",
        message.from,
        message.to,
        at.map(|at| format!(", {at}")).unwrap_or_default()
    )
}

fn render(message: &WithBody<Message>) -> String {
    let text = inbox_format::text_of(&message.body);
    format!(
        "### {}\n\n{}\n\n{text}\n",
        text::literal(&message.title),
        text::literal(&byline(message))
    )
}

/// The message with this id or path comes first, so that it is what an answer is seen to answer.
pub(super) fn thread(context: &Context, id: &str) -> Result<Thread> {
    let mut others = inbox::thread(context, id)?;
    let position = others.iter().position(|message| same_id(&message.id, id) || message.path == id);
    let Some(position) = position.or(others.len().checked_sub(1)) else {
        return Err(Error::new(Code::NotFound, format!("there is no message {id}")));
    };
    let message = others.remove(position);
    let mut text = render(&message);
    if !others.is_empty() {
        text += "\n---\n\n## The rest of the thread\n\n";
        text += &others.iter().rev().map(render).collect::<Vec<_>>().join("\n");
    }
    let mut offers = Vec::new();
    if message.to.is_user() {
        let can_answer = roster::member(context, &message.from).is_ok();
        if can_answer {
            offers.push(Verb::Answer);
        }
        let needs_answer = can_answer && message.requires_response;
        if message.status != MailStatus::Done && !needs_answer {
            offers.push(Verb::Dismiss);
        }
    }
    Ok(Thread {
        id: message.id.clone(),
        title: format!("{}: {}", message.from, message.title),
        text,
        offers,
    })
}
