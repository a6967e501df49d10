//! `collab root`

use serde_json::json;

use super::App;
use crate::model::Result;

/// Print the path of the tree that this folder belongs to, and exit 1 if there is none
#[derive(clap::Args)]
#[command(after_help = "Example: collab root")]
pub(crate) struct Args {}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let root = context.root().to_string_lossy();
        app.out.one(&json!({ "root": root }), |_| root.to_string());
        Ok(())
    }
}
