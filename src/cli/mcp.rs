//! `collab mcp`

use super::App;
use crate::{
    agents::mcp::{self, Origin},
    cli::app::{current_folder, variable},
    model::Result,
};

/// Serve the tree to an MCP client over stdin and stdout
///
/// `collab install` sets this up. A client that starts servers in another folder needs --shared.
#[derive(clap::Args)]
#[command(after_help = "Example: collab mcp --shared /path/to/project/.shared --as claude-02")]
pub(crate) struct Args {}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let (root, folder) = (app.named_root(), current_folder()?);
        mcp::serve(Origin { root, folder, caller: app.caller(None)?, env: variable })
    }
}
