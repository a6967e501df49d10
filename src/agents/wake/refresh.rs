//! Compacting or restarting a session, in its tool's own spelling.

use std::{
    thread,
    time::{Duration, Instant},
};

use serde::Serialize;

use crate::{
    agents::tools::Tool,
    model::{AgentId, Error, Result},
    ops::{
        Context,
        delivery::{
            refresh::{self, Refresh},
            wake,
        },
        roster, session,
    },
};

/// How long the command waits for the waiter of a session that is between turns.
const PATIENCE: Duration = Duration::from_secs(10);

/// What came of asking for a refresh.
#[derive(Serialize)]
pub(crate) struct Asked {
    pub agent_id: AgentId,
    pub refresh: Refresh,
    /// Whether the tool has been told. Otherwise the request waits.
    pub sent: bool,
}

/// What is typed for `refresh` in the agent's tool. A tool with no such command is refused by name.
pub(super) fn command(
    context: &Context,
    agent: &AgentId,
    refresh: Refresh,
) -> Result<&'static str> {
    let badge = roster::badge(context, agent)?;
    let running = session::of(context, agent).and_then(|session| Tool::named(&session.tool?).ok());
    let tool = running.or_else(|| Tool::of(&badge));
    if let Some(commands) = tool.and_then(|tool| tool.refresh.as_ref()) {
        return Ok(match refresh {
            Refresh::Compact => commands.compact,
            Refresh::New => commands.new,
        });
    }
    let name = tool.map(|tool| tool.title).or(badge.kind.as_deref()).unwrap_or("an unknown tool");
    let message =
        format!("{agent} runs in {name}, whose commands to compact or restart are not known");
    Err(Error::invalid(message).with_hint("give the tool's own command in its window"))
}

/// Asks for a refresh of `agent`, or of the actor. If the session is between turns, this waits a
/// moment to see it sent.
pub(crate) fn ask(context: &Context, agent: Option<AgentId>, refresh: Refresh) -> Result<Asked> {
    let agent = agent.map_or_else(|| context.actor().map(|actor| actor.id), Ok)?;
    if agent.is_user() {
        return Err(Error::invalid("the human has no session, so name an agent")
            .with_hint("`collab who` lists them"));
    }
    let agent = roster::badge(context, &agent)?.agent_id;
    command(context, &agent, refresh)?;
    let asked_at = session::millis(context);
    refresh::request(context, &agent, refresh)?;

    let is_between_turns = || session::of(context, &agent).is_some_and(|s| s.is_between_turns());
    // The tool may begin to act before the waiter has noted it, so the phase is asked only once.
    let patience = if is_between_turns() { PATIENCE } else { Duration::ZERO };
    let started = Instant::now();
    loop {
        let progress = wake::progress(context, &agent);
        if progress.refresh_tried_at >= asked_at {
            return match progress.error {
                Some(why) => {
                    Err(Error::invalid(format!("{agent} was not {}: {why}", refresh.participle()))
                        .with_hint(format!("see `collab wake show {agent}`")))
                }
                None => Ok(Asked { agent_id: agent, refresh, sent: true }),
            };
        }
        if started.elapsed() >= patience {
            return Ok(Asked { agent_id: agent, refresh, sent: false });
        }
        thread::sleep(Duration::from_millis(50));
    }
}
