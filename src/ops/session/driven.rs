//! Agents that `collab run` drives. Each turn is a session of its own, so between turns only the run
//! can tell that such an agent is still there, and only its end that the agent is gone.

use serde::{Deserialize, Serialize};

use super::Phase;
use crate::{
    model::{AgentId, Error, Result},
    ops::{Context, presence},
    platform::Process,
};

const FOLDER: &str = "run/agents";

#[derive(Serialize, Deserialize)]
struct Driven {
    /// The process of the run; `None` once that has let the agent go.
    runner: Option<Process>,
}

impl Driven {
    fn goes_on(&self) -> bool {
        self.runner.as_ref().is_some_and(|runner| runner.is_running() != Some(false))
    }
}

fn file_of(agent: &AgentId) -> String {
    format!("{FOLDER}/{}.json", agent.as_str().to_lowercase())
}

fn save(context: &Context, agent: &AgentId, runner: Option<Process>) -> Result<()> {
    let saved = context.store().here().write_json(&file_of(agent), &Driven { runner });
    saved.map_err(|error| Error::io(format!("record whether a run has {agent}"), &error))
}

/// Notes that this process starts the agent's turns from now on.
pub(crate) fn drive(context: &Context, agent: &AgentId) -> Result<()> {
    save(context, agent, Process::with_id(std::process::id()))?;
    presence::stands_by(context, agent);
    Ok(())
}

/// Notes that the agent gets no more turns. If the run is killed instead, its process tells.
pub(crate) fn let_go(context: &Context, agent: &AgentId) -> Result<()> {
    save(context, agent, None)?;
    presence::session_ended(context, agent);
    Ok(())
}

fn read(context: &Context, agent: &AgentId) -> Option<Driven> {
    context.store().here().read_json(&file_of(agent))
}

/// Whether a run on this machine has the agent now.
pub(crate) fn is_driven(context: &Context, agent: &AgentId) -> bool {
    read(context, agent).is_some_and(|driven| driven.goes_on())
}

/// Where an agent with no session stands, if a run has ever driven it.
pub(super) fn phase(context: &Context, agent: &AgentId) -> Option<Phase> {
    // Not `Idle`, which would keep the agent from other machines long after a run was killed.
    Some(if read(context, agent)?.goes_on() { Phase::Unknown } else { Phase::Ended })
}
