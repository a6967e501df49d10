//! The teamwork commands.

use super::App;
use crate::model::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self, _app: &App) -> Result<()> {
        match self {}
    }
}
