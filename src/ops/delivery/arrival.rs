//! Giving a session its agent and its briefing, as one step under the lock.

use super::news;
use crate::{
    model::{AgentId, Result},
    ops::{
        Context,
        session::{self, Arrival},
    },
};

/// What came of a session's start.
pub(crate) enum Start {
    Briefed(String),
    /// It has been briefed already, by a hook that is set twice.
    Repeated(AgentId),
}

/// Binds a session that starts, and briefs it. `only_once` says that the tool sends this event once
/// in a session's life, so that a second one is a repeat.
pub(crate) fn start(context: &Context, arrival: &Arrival, only_once: bool) -> Result<Start> {
    let _lock = context.store().lock()?;
    if only_once && let Some(agent) = session::bound_agent(context, arrival.session) {
        return Ok(Start::Repeated(agent));
    }
    session::start(context, arrival)?;
    news::welcome(context).map(Start::Briefed)
}

/// The agent of a session that is under way. One whose start we missed, or whose agent was taken
/// over, gets an agent now, and its briefing at the next moment at which it can hear.
pub(crate) fn agent_of(context: &Context, arrival: &Arrival) -> Result<AgentId> {
    let _lock = context.store().lock()?;
    if let Some(agent) = session::bound_agent(context, arrival.session) {
        return Ok(agent);
    }
    let agent = session::start(context, arrival)?;
    news::owe_briefing(context, &agent)?;
    Ok(agent)
}
