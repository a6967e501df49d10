//! The commands with which agents divide the work.

mod batch;
mod claim;
mod handoff;
mod presence;
mod project;
mod review;

pub(super) use claim::cells as claim_cells;
pub(super) use presence::state;

use super::App;
use crate::model::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    #[command(subcommand)]
    Claim(claim::Command),
    #[command(subcommand)]
    Handoff(handoff::Command),
    #[command(subcommand)]
    Review(review::Command),
    #[command(flatten)]
    Presence(presence::Command),
    #[command(subcommand)]
    Batch(batch::Command),
    #[command(subcommand)]
    Project(project::Command),
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Claim(command) => command.run(app),
            Self::Handoff(command) => command.run(app),
            Self::Review(command) => command.run(app),
            Self::Presence(command) => command.run(app),
            Self::Batch(command) => command.run(app),
            Self::Project(command) => command.run(app),
        }
    }
}
