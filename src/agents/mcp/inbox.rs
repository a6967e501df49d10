//! The tools for mail.

use serde_json::Value;

use super::{
    arguments::{Argument, Shape, arguments},
    call::{Call, ITEMS_BYTES, ROWS, Run, rows},
};
use crate::{
    format::render,
    model::{AgentId, MailType, Priority, Result},
    ops::{inbox, voice},
};

/// Whose inbox to list. The schema has always required it, but a known session may leave it out.
struct Owner(Option<AgentId>);

impl Argument for Owner {
    const SHAPE: Shape = <AgentId as Argument>::SHAPE;
    const IS_REQUIRED: bool = true;

    fn read(name: &str, value: &Value) -> Result<Self> {
        Argument::read(name, value).map(Self)
    }
}

arguments! {
    struct Check {
        agent_id: Owner,
        priority: Option<Priority>,
    }
}

impl Run for Check {
    fn run(self, call: &Call) -> Result<String> {
        let request = inbox::Check { agent: self.agent_id.0, priority: self.priority, all: false };
        let messages =
            inbox::order::paged(&call.context, inbox::check(&call.context, &request)?, ROWS);
        Ok(rows(&messages, "No unread mail.", render::inbox::short))
    }
}

arguments! {
    struct Send {
        to: AgentId,
        title: String,
        body: Option<String>,
        priority: Option<Priority>,
        r#type: Option<MailType>,
        related_task: Option<String>,
        requires_response: bool,
    }
}

impl Run for Send {
    fn run(self, call: &Call) -> Result<String> {
        let request = inbox::Send {
            body: self.body.unwrap_or_default(),
            priority: self.priority.unwrap_or_default(),
            kind: self.r#type.unwrap_or_default(),
            task: self.related_task,
            needs_reply: self.requires_response,
            ..inbox::Send::new(self.to, self.title)
        };
        let sent = inbox::deliver(&call.context, &request)?;
        Ok(render::inbox::sent(&sent))
    }
}

arguments! {
    struct Read {
        message_id: String,
        done: bool,
    }
}

impl Run for Read {
    fn run(self, call: &Call) -> Result<String> {
        let mark = if self.done { inbox::done } else { inbox::read };
        let message = mark(&call.context, &self.message_id)?;
        Ok(voice::message(&call.context, &message, ITEMS_BYTES))
    }
}

arguments! {
    struct Reply {
        message_id: String,
        body: String,
    }
}

impl Run for Reply {
    fn run(self, call: &Call) -> Result<String> {
        let sent = inbox::reply(&call.context, &self.message_id, &self.body, false)?;
        Ok(render::inbox::sent(&[sent]))
    }
}
