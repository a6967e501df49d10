//! `collab compact`

use super::App;
use crate::{
    agents::wake::refresh::{self, Asked},
    model::{AgentId, Result},
    ops::delivery::refresh::Refresh,
};

/// Have an agent's tool summarise its conversation, once its turn ends
///
/// It needs the agent's tmux pane (`collab wake set AGENT --tmux PANE`), except in OpenCode.
/// Another agent's session takes L3.
#[derive(clap::Args)]
#[command(after_help = "Example: collab compact codex-01")]
pub(super) struct Args {
    /// The agent [default: you]
    agent: Option<AgentId>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        ask(app, self.agent, Refresh::Compact)
    }
}

pub(super) fn ask(app: &App, agent: Option<AgentId>, refresh: Refresh) -> Result<()> {
    let asked = refresh::ask(&app.context()?, agent, refresh)?;
    let done = refresh.participle();
    app.out.one(&asked, |Asked { agent_id, sent, .. }| match sent {
        true => format!("The tool of {agent_id} has been told that its session is to be {done}."),
        false => format!(
            "{agent_id} will be {done} once its turn has ended and nobody is typing in its window."
        ),
    });
    Ok(())
}
