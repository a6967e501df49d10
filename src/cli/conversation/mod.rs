//! Rooms, waiting and search.

mod room;
mod search;
mod wait;

use super::App;
use crate::model::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    #[command(subcommand)]
    Room(room::Command),
    Wait(wait::Wait),
    Listen(wait::Listen),
    Search(search::Args),
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Room(command) => command.run(app),
            Self::Wait(command) => command.run(app),
            Self::Listen(command) => command.run(app),
            Self::Search(command) => command.run(app),
        }
    }
}
