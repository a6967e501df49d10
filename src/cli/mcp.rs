//! `collab mcp`

use super::{
    App,
    app::{current_folder, variable},
};
use crate::{
    agents::mcp::{self, Origin},
    model::Result,
};

/// Serve the tree to an MCP client over stdin and stdout
///
/// `collab install` sets this up. A client that starts servers in another folder needs --shared.
#[derive(clap::Args)]
#[command(after_help = "Example: collab mcp --shared /path/to/project/.shared --as claude-02")]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let root = app.named_root();
        let folder = current_folder()?;
        mcp::serve(Origin { root, folder, caller: app.caller(None)?, env: variable })
    }
}
