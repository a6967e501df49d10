//! The answers to a client's latest messages, so that one that is sent again does not act twice.

use std::{collections::VecDeque, fs};

use a2a::{Message, SendMessageRequest};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    calls::find,
    send::Sent,
    session::{Outcome, client_file},
};
use crate::{
    model::AgentId,
    ops::Context,
    sync::{Exclusive, private_file},
};

const REMEMBERED: usize = 256;

#[derive(Serialize, Deserialize)]
enum Answer {
    Receipt(Box<Message>),
    /// The id of the task that the client waits for.
    Task(String),
}

/// Tells one client's message from all others. It covers the content as well as the `messageId`,
/// so a client that gives two messages one id loses neither.
pub(super) fn fingerprint(agent: &AgentId, request: &SendMessageRequest) -> String {
    let mut content = json!([agent.as_str().to_lowercase(), request.message, request.metadata]);
    content.sort_all_objects();
    let digest = Sha256::digest(content.to_string());
    // The letter keeps YAML from reading an unlucky digest as a number.
    format!("m{:.24}", hex::encode(digest))
}

/// The earlier answer to the message with this fingerprint, or else what `act` makes of it.
pub(super) fn once(
    context: &Context,
    agent: &AgentId,
    fingerprint: &str,
    act: impl FnOnce() -> Outcome<Sent>,
) -> Outcome<Sent> {
    let file = client_file(context, "answers", agent)?;
    let _lock = Exclusive::wait(&file.with_extension("lock"))?;
    let bytes = fs::read(&file).unwrap_or_default();
    let mut answers: VecDeque<(String, Answer)> =
        serde_json::from_slice(&bytes).unwrap_or_default();
    match answers.iter().find(|(known, _)| known == fingerprint) {
        Some((_, Answer::Receipt(message))) => return Ok(Sent::Receipt(*message.clone())),
        Some((_, Answer::Task(id))) => return Ok(Sent::Task(find(context, id)?)),
        None => {}
    }
    let sent = act()?;
    let answer = match &sent {
        Sent::Receipt(message) => Answer::Receipt(Box::new(message.clone())),
        Sent::Task(task) => Answer::Task(task.id.to_string()),
    };
    answers.push_front((fingerprint.to_owned(), answer));
    answers.truncate(REMEMBERED);
    // The message has acted. An error now would only make the client send it again.
    let _ = private_file::replace(&file, json!(answers).to_string().as_bytes());
    Ok(sent)
}
