//! What a client's message does: its metadata and `taskId` choose the operation.

use std::str::FromStr;

use a2a::{A2AError, Message, Part, PartContent, Role, SendMessageRequest, error_code};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{answers, calls::find, session::Outcome, translate};
use crate::{
    format::{outline::fenced, text::line},
    model::{AgentId, Error, MailType, Task, WithBody},
    ops::{self, Context, a2a::TITLE_BYTES, inbox, task},
};

const CONTEXT_BYTES: usize = 200;

#[allow(clippy::large_enum_variant, reason = "one is made for each request, and none is kept")]
pub(super) enum Sent {
    /// There is nothing to wait for.
    Receipt(Message),
    /// The client waits for others to work on this.
    Task(WithBody<Task>),
}

/// The metadata that has a meaning here.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Directions {
    to: Option<String>,
    #[serde(alias = "reply_to")]
    reply_to: Option<String>,
    done: Option<String>,
    title: Option<String>,
    priority: Option<String>,
    #[serde(default, alias = "needs_reply")]
    needs_reply: bool,
    assignee: Option<String>,
    status: Option<String>,
}

fn word<T: FromStr<Err = Error>>(text: &Option<String>) -> Outcome<Option<T>> {
    Ok(text.as_deref().map(str::parse).transpose()?)
}

/// The parts as one Markdown text. A URL is passed on, and never fetched.
fn text_of(parts: &[Part]) -> Outcome<String> {
    let blocks = parts.iter().map(|part| match &part.content {
        PartContent::Text(text) | PartContent::Url(text) => Ok(text.replace("\r\n", "\n")),
        PartContent::Data(data) => Ok(fenced(&format!("{data:#}\n"))),
        PartContent::Raw(_) => Err(A2AError::new(
            error_code::CONTENT_TYPE_NOT_SUPPORTED,
            "a part may be text, data or a URL, but not raw bytes",
        )),
    });
    Ok(blocks.collect::<Outcome<Vec<_>>>()?.join("\n\n").trim().to_owned())
}

/// A title, and the text that it does not already hold.
fn titled(text: &str, title: Option<String>) -> (String, String) {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let title = title.unwrap_or_else(|| line(first.trim(), TITLE_BYTES));
    let rest = if title == first.trim() { rest } else { text };
    (title, rest.trim_start_matches('\n').to_owned())
}

pub(super) fn check_open(task: &Task) -> Outcome<()> {
    if task.status.is_final() {
        return Err(A2AError::unsupported_operation(format!("{} is {}", task.id, task.status)));
    }
    Ok(())
}

pub(super) fn send(
    context: &Context,
    agent: &AgentId,
    request: SendMessageRequest,
) -> Outcome<Sent> {
    // Without an id, a second message with the same text would pass for the first one sent again.
    if request.message.message_id.is_empty() {
        return Err(A2AError::invalid_params("the message has no messageId"));
    }
    let fingerprint = answers::fingerprint(agent, &request);
    answers::once(context, agent, &fingerprint, || act(context, agent, request, &fingerprint))
}

fn act(
    context: &Context,
    agent: &AgentId,
    request: SendMessageRequest,
    fingerprint: &str,
) -> Outcome<Sent> {
    let SendMessageRequest { message, metadata, .. } = request;
    let metadata: Value = metadata.into_iter().chain(message.metadata).flatten().collect();
    let directions: Directions = serde_json::from_value(metadata)
        .map_err(|error| A2AError::invalid_params(format!("metadata: {error}")))?;
    let text = text_of(&message.parts)?;
    let [task_id, context_id] =
        [message.task_id, message.context_id].map(|id| id.filter(|id| !id.is_empty()));
    let task = task_id.map(|id| find(context, &id)).transpose()?;
    let needs_text = directions.done.is_none()
        && (task.is_none() || directions.status.is_none() && directions.assignee.is_none());
    if text.is_empty() && needs_text {
        return Err(A2AError::invalid_params("the message has no text"));
    }
    let letter = if let Some(id) = &directions.done {
        inbox::done(context, id)?
    } else if let Some(id) = &directions.reply_to {
        inbox::reply(context, id, &text, directions.needs_reply)?
    } else if let Some(to) = word(&directions.to)? {
        let (title, body) = titled(&text, directions.title);
        let letter = inbox::Send {
            body,
            priority: word(&directions.priority)?.unwrap_or_default(),
            kind: if directions.needs_reply { MailType::Question } else { MailType::Notification },
            task: task.map(|task| task.id.to_string()),
            needs_reply: directions.needs_reply,
            ..inbox::Send::new(to, title)
        };
        inbox::send(context, &letter)?
    } else {
        let is_managing =
            task.is_some() && (directions.status.is_some() || directions.assignee.is_some());
        let task = match task {
            Some(task) => follow_up(context, &task, context_id, &text, &directions)?,
            None => create(context, fingerprint, context_id, &text, directions)?,
        };
        // A client that waited for a task of its own would wait for itself.
        let is_own = is_managing || task.is_held_by(agent);
        return Ok(if is_own { Sent::Receipt(receipt(&task)) } else { Sent::Task(task) });
    };
    Ok(Sent::Receipt(translate::mail(&letter)))
}

fn receipt(task: &Task) -> Message {
    Message {
        context_id: Some(ops::a2a::context_id(task)),
        task_id: Some(task.id.to_string()),
        metadata: translate::metadata(json!({ "status": task.status, "assignee": task.assignee })),
        ..Message::new(Role::Agent, vec![Part::text(format!("{} is {}", task.id, task.status))])
    }
}

fn create(
    context: &Context,
    fingerprint: &str,
    context_id: Option<String>,
    text: &str,
    directions: Directions,
) -> Outcome<WithBody<Task>> {
    if directions.status.is_some() {
        return Err(A2AError::invalid_params("metadata.status takes a taskId"));
    } else if context_id.as_ref().is_some_and(|id| *id != line(id.trim(), CONTEXT_BYTES)) {
        let why = format!("contextId must be one line of at most {CONTEXT_BYTES} bytes");
        return Err(A2AError::invalid_params(why));
    }
    let (title, description) = titled(text, directions.title);
    let request = task::Create {
        description,
        assignee: word(&directions.assignee)?,
        priority: word(&directions.priority)?.unwrap_or_default(),
        ..task::Create::new(title)
    };
    let request =
        ops::a2a::Submit { task: request, context_id, fingerprint: fingerprint.to_owned() };
    Ok(ops::a2a::submit(context, &request)?)
}

fn follow_up(
    context: &Context,
    task: &Task,
    context_id: Option<String>,
    text: &str,
    directions: &Directions,
) -> Outcome<WithBody<Task>> {
    check_open(task)?;
    let id = task.id.as_str();
    if context_id.is_some_and(|given| given != ops::a2a::context_id(task)) {
        return Err(A2AError::invalid_params(format!("{id} has another contextId")));
    }
    Ok(match (word::<AgentId>(&directions.assignee)?, word(&directions.status)?) {
        (Some(_), Some(_)) => {
            return Err(A2AError::invalid_params(
                "give metadata.assignee or metadata.status, not both",
            ));
        }
        (None, Some(status)) => task::update(context, id, status, Some(text))?,
        (None, None) => task::comment(context, id, text)?,
        (Some(assignee), None) => {
            let assigned = task::assign(context, id, Some(&assignee))?;
            if text.is_empty() { assigned } else { task::comment(context, id, text)? }
        }
    })
}
