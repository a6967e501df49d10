//! How the human has chosen that each agent be woken, on this machine.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{FOLDER, Progress, file, progress, save};
use crate::{
    model::{AgentId, Error, Result},
    ops::Context,
};

/// A tmux pane, and the process that was in it when the route was armed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pane {
    pub socket: String,
    pub id: String,
    pub process: String,
    pub command: String,
}

/// A way to wake an agent that the user has armed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Route {
    Tmux(Pane),
    /// One turn of this tool, while the agent has no session.
    Headless(String),
    Command(Vec<String>),
}

/// One agent's wake settings on this machine. Times are in seconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub enabled: bool,
    /// `None` leaves it to the tool's own route.
    pub route: Option<Route>,
    /// How long no more mail must come before the wake.
    pub settle: u32,
    /// The least time between two wakes.
    pub gap: u32,
    /// How long a headless run or command may take.
    pub timeout: u32,
    /// How many wakes in a row there may be without a word from a person.
    pub max_wakes: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { enabled: true, route: None, settle: 2, gap: 10, timeout: 600, max_wakes: 20 }
    }
}

pub(crate) fn settings(context: &Context, agent: &AgentId) -> Settings {
    context.store().here().read_json(&file(agent, "settings")).unwrap_or_default()
}

/// The agents that have settings of their own.
pub(crate) fn configured(context: &Context) -> Vec<AgentId> {
    let names = context.store().here().names(FOLDER);
    names.iter().filter_map(|name| name.strip_suffix(".settings")?.parse().ok()).collect()
}

/// Changes an agent's settings, and gives what failed or was halted a new start. Takes the human.
pub(crate) fn configure(
    context: &Context,
    agent: &AgentId,
    edit: impl FnOnce(&mut Settings) -> Result<()>,
) -> Result<()> {
    if !context.actor().is_ok_and(|actor| actor.is_human()) {
        return Err(Error::denied("only the human changes how agents are woken")
            .with_hint("ask the human to run this in a terminal of their own"));
    }
    let _lock = context.store().lock()?;
    let mut settings = settings(context, agent);
    edit(&mut settings)?;
    let old = progress(context, agent);
    let handled = if old.error.is_some() { HashSet::new() } else { old.handled };
    save(
        context,
        agent,
        "progress",
        &Progress { handled, pending: old.pending, ..Progress::default() },
    )?;
    save(context, agent, "settings", &settings)
}
