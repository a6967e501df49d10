//! `collab handshake`

use super::{App, app::current_folder};
use crate::{
    agents::install,
    model::{AgentId, Result},
    ops::{briefing, session},
};

/// Start a session as an agent, and print its briefing
#[derive(clap::Args)]
#[command(after_help = "Example: collab handshake claude-01")]
pub(super) struct Args {
    /// The agent [default: the actor]
    id: Option<AgentId>,
    /// Take the agent over from another session, which becomes another agent
    #[arg(long, requires = "id")]
    force: bool,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context_as(self.id)?;
        if self.force
            && let Some(agent) = &context.caller.named
        {
            session::take_over(&context, agent)?;
        }
        install::warn_if_unhooked(&context, &current_folder()?);
        let briefing = briefing::handshake(&context, context.caller.named.as_ref())?;
        app.out.one(&briefing, |briefing| briefing.text.clone());
        Ok(())
    }
}
