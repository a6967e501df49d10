//! The rules of `collab run`: which step each task needs, and what a turn's end does to it.
//!
//! A run keeps no state of its own. Whose a task is and how often it has failed are rows of its
//! progress log, and its work is its branch. So a run that was killed goes on where it was.

mod board;
mod history;
mod moves;
mod process;
pub(crate) mod prompt;

pub(crate) use board::{Hold, Item, Patience, Step, awaiting_review, board, is_in_a_run, sweep};
pub(crate) use history::History;
pub(crate) use moves::{
    block, fail, hand_off, has_dependencies_here, has_new_work, note, outside_reviewer, park,
    start, take_back, take_review,
};
pub(crate) use process::{begin, is_in_turn, note_turn, open_log};

use super::{Context, presence, roster, session};
use crate::model::{AgentId, Badge, Code, Error, Result, keywords};

keywords! {
    /// What a turn is for.
    pub(crate) enum Job as "job" {
        Work = "work",
        Review = "review",
    }
}

/// The agents that a run here starts if none is named. Were it to take the others too, runs on two
/// machines would each start the same agent.
pub(crate) fn local_agents(context: &Context) -> Result<Vec<Badge>> {
    context.may_read()?;
    let mut agents = roster::active(context)?;
    agents.retain(|badge| session::is_handed_out_here(context, badge));
    Ok(agents)
}

/// The agents to start: those `named`, or with none this device's. That takes the human, since it
/// spends their money and an agent could borrow another's role by it.
pub(crate) fn agents(context: &Context, named: &[AgentId]) -> Result<Vec<Badge>> {
    if named.is_empty() {
        require_human(context)?;
        return own_agents(context);
    }
    let mut badges = Vec::new();
    for id in named {
        let badge = agent(context, id)?;
        if !badges.contains(&badge) {
            badges.push(badge);
        }
    }
    Ok(badges)
}

/// As [`local_agents`], with an error if only other machines have any.
fn own_agents(context: &Context) -> Result<Vec<Badge>> {
    let own = local_agents(context)?;
    if own.is_empty()
        && let Some(other) = roster::active(context)?.first()
    {
        let agent = &other.agent_id;
        return Err(Error::invalid("the team's agents all belong to other machines").with_hint(format!(
            "name those to start here, as in `collab run --agents {agent}` or `collab start {agent}`"
        )));
    }
    Ok(own)
}

/// As [`agents`], for one.
pub(crate) fn agent(context: &Context, id: &AgentId) -> Result<Badge> {
    require_human(context)?;
    roster::badge(context, id)
}

fn require_human(context: &Context) -> Result<()> {
    match context.actor() {
        Ok(actor) if actor.is_human() => Ok(()),
        _ => Err(Error::denied("only the human starts agents")
            .with_hint("ask the human to run this in a terminal of their own")),
    }
}

/// Refuses an agent that is in a session, here or on another device.
pub(crate) fn check_free(context: &Context, agent: &AgentId) -> Result<()> {
    let is_here = session::of(context, agent).is_some_and(|session| session.holds(context));
    if !is_here && presence::in_session_elsewhere(context, agent).is_none() {
        return Ok(());
    }
    Err(Error::new(Code::Held, format!("{agent} is in use by another session"))
        .with_hint("end that session, or name another agent"))
}
