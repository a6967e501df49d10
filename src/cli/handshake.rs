//! `collab handshake`

use super::App;
use crate::{
    model::{AgentId, Result},
    ops::briefing,
};

/// Start a session as an agent, and print its briefing
#[derive(clap::Args)]
#[command(after_help = "Example: collab handshake claude-01")]
pub(super) struct Args {
    /// The agent [default: the actor]
    id: Option<AgentId>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context_as(self.id)?;
        let briefing = briefing::handshake(&context, context.caller.named.as_ref())?;
        app.out.one(&briefing, |briefing| briefing.text.clone());
        Ok(())
    }
}
