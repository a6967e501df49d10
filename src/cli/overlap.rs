//! `collab overlap`

use super::{App, output::some_of};
use crate::{model::Result, ops::overlap};

/// List the changes that git would not be able to merge
///
/// It compares every checkout, uncommitted changes included, with each other one and with the team
/// branch, and with what agents on other machines have changed.
#[derive(clap::Args)]
#[command(after_help = "Example: collab overlap")]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let found = overlap::list(&app.context()?)?;
        app.out.list(&found, "No overlap was found.", |overlap| {
            let lines = overlap.stretches();
            let reason = overlap.reason.words().to_owned();
            [overlap.file.clone(), some_of(&lines), overlap.agents.join(" and "), reason]
        });
        Ok(())
    }
}
