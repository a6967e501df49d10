//! `collab leave`

use serde_json::json;

use super::App;
use crate::{model::Result, ops::session};

/// Take this session out of the team, and free its agent
///
/// Its hooks then do nothing, until `collab handshake ID`. To keep a session out from its start,
/// start the tool with COLLAB_AGENT=none.
#[derive(clap::Args)]
#[command(after_help = "Example: collab leave")]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let agent = session::leave(&app.context()?)?;
        app.out.one(&json!({ "agent_id": agent }), |_| match &agent {
            Some(agent) => format!("This session has left the team, and {agent} is free."),
            None => "This session is outside the team.".to_owned(),
        });
        Ok(())
    }
}
