//! Giving a session its agent and its briefing, as one step under the lock.

use super::news;
use crate::{
    model::{AgentId, Result},
    ops::{
        Context, ToolSession,
        session::{self, Arrival, Binding},
    },
};

/// What came of a session's start.
pub(crate) enum Start {
    /// Its briefing, which is empty if that has to wait.
    Briefed(String),
    /// It has been briefed already, by a hook that is set twice.
    Repeated(AgentId),
    /// It has left the team.
    Outside,
}

/// What a tool's start event is like.
pub(crate) struct StartEvent {
    /// Whether it comes once in a session's life, so that a second one is a repeat.
    pub only_once: bool,
    /// Whether the answer reaches the model.
    pub is_heard: bool,
}

/// The binding of `session`, if that is the conversation that its window shows now.
pub(crate) fn current(context: &Context, session: &ToolSession) -> Option<Binding> {
    session::find(context, session).filter(|binding| binding.id == session.id && !binding.is_over())
}

/// Binds a session that starts, and briefs it.
pub(crate) fn start(context: &Context, arrival: &Arrival, event: &StartEvent) -> Result<Start> {
    let _lock = context.store().lock()?;
    if session::has_left(context, arrival.session, arrival.process.as_ref())? {
        return Ok(Start::Outside);
    }
    if event.only_once
        && let Some(binding) = current(context, arrival.session)
    {
        return Ok(Start::Repeated(binding.agent()));
    }
    let started = session::start(context, arrival)?;
    if !event.is_heard {
        news::owe_briefing(context, &started.agent)?;
        return Ok(Start::Briefed(String::new()));
    }
    let note = started.note.map(|note| format!("[collab] {note}\n")).unwrap_or_default();
    Ok(Start::Briefed(note + &news::welcome(context)?))
}

/// Binds a session that is under way: its start was missed, its agent was taken over, or a person
/// has come back to it. If its agent is new to it, it is briefed when it can next hear.
pub(crate) fn join(context: &Context, arrival: &Arrival) -> Result<Option<AgentId>> {
    let _lock = context.store().lock()?;
    if session::has_left(context, arrival.session, arrival.process.as_ref())? {
        return Ok(None);
    }
    let before = session::bound_agent(context, arrival.session);
    let agent = session::start(context, arrival)?.agent;
    if before.as_ref() != Some(&agent) {
        news::owe_briefing(context, &agent)?;
    }
    Ok(Some(agent))
}
