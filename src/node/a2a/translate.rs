//! Tasks and mail in A2A's terms.

use std::collections::HashMap;

use a2a::{Artifact, Message, Part, Role, TaskState, TaskStatus};
use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use crate::{
    format::{
        inbox,
        task::{self as file, LogRow},
        text::serial_of,
    },
    model::{self, Status, Task, Time, WithBody},
    ops::a2a::context_id,
};

pub(super) fn state(status: Status) -> TaskState {
    match status {
        Status::Draft | Status::Assigned => TaskState::Submitted,
        Status::InProgress | Status::Review | Status::Rework => TaskState::Working,
        Status::Blocked => TaskState::InputRequired,
        Status::Done => TaskState::Completed,
        Status::Cancelled => TaskState::Canceled,
    }
}

pub(super) fn changed_at(task: &Task) -> Option<DateTime<Utc>> {
    task.last_updated_at.as_ref().or(task.created_at.as_ref())?.instant()
}

/// The members of a JSON object that are not null.
pub(super) fn metadata(object: Value) -> Option<HashMap<String, Value>> {
    let Value::Object(members) = object else { return None };
    Some(members.into_iter().filter(|(_, value)| !value.is_null()).collect())
}

fn markdown(text: &str) -> Vec<Part> {
    vec![Part::text(text).with_media_type("text/markdown")]
}

/// The rows of a task's progress log, oldest first, each with an id that does not change.
pub(super) fn log(task: &WithBody<Task>) -> Vec<(LogRow, Message)> {
    let mut repeats: HashMap<String, usize> = HashMap::new();
    let rows = file::log(&task.body).into_iter().rev().map(|row| {
        let serial = serial_of(&[&row.at, row.by.as_str(), &row.text]);
        let repeat = repeats.entry(serial.clone()).and_modify(|count| *count += 1).or_default();
        let is_asker = task.created_by.as_ref() == Some(&row.by);
        let message = Message {
            message_id: format!("{}-{serial}-{repeat}", task.id),
            context_id: Some(context_id(task)),
            task_id: Some(task.id.to_string()),
            metadata: metadata(json!({ "from": row.by, "at": row.at })),
            ..Message::new(if is_asker { Role::User } else { Role::Agent }, markdown(&row.text))
        };
        (row, message)
    });
    rows.collect()
}

pub(super) fn status(
    status: Status,
    message: Option<Message>,
    at: Option<DateTime<Utc>>,
) -> TaskStatus {
    TaskStatus { state: state(status), message, timestamp: at }
}

/// The task's whole Markdown.
pub(super) fn document(task: &WithBody<Task>) -> Artifact {
    Artifact {
        artifact_id: "document".to_owned(),
        name: Some(task.title.clone()),
        description: None,
        parts: markdown(&task.body),
        metadata: None,
        extensions: None,
    }
}

/// `history` is how many of the latest messages to give; `None` for all.
pub(super) fn task(task: &WithBody<Task>, history: Option<usize>) -> a2a::Task {
    let mut messages: Vec<_> = log(task).into_iter().map(|(_, message)| message).collect();
    let latest = messages.last().filter(|message| message.role == Role::Agent).cloned();
    messages.drain(..messages.len().saturating_sub(history.unwrap_or(usize::MAX)));
    a2a::Task {
        id: task.id.to_string(),
        context_id: context_id(task),
        status: status(task.status, latest, changed_at(task)),
        artifacts: Some(vec![document(task)]),
        history: Some(messages).filter(|messages| !messages.is_empty()),
        metadata: metadata(json!({
            "title": task.title,
            "status": task.status,
            "priority": task.priority,
            "assignee": task.assignee,
        })),
    }
}

pub(super) fn mail(letter: &WithBody<model::Message>) -> Message {
    let text = Some(inbox::text_of(&letter.body)).filter(|text| !text.is_empty());
    Message {
        message_id: letter.id.clone(),
        context_id: Some(letter.thread.clone().unwrap_or_else(|| letter.id.clone())),
        reference_task_ids: letter.related_task.as_ref().map(|id| vec![id.to_string()]),
        metadata: metadata(json!({
            "title": letter.title,
            "from": letter.from,
            "to": letter.to,
            "priority": letter.priority,
            "type": letter.kind,
            "status": letter.status,
            "needsReply": letter.requires_response,
            "replyTo": letter.reply_to,
            "at": letter.created_at.as_ref().map(Time::to_string),
        })),
        ..Message::new(Role::Agent, markdown(text.unwrap_or(&letter.title)))
    }
}
