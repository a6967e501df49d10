//! The integration commands.

use super::App;
use crate::model::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self, _app: &App) -> Result<()> {
        match self {}
    }
}

/// Answers a hook without building the command tree; `None` for any other command.
pub(super) fn fast_hook(_args: &[std::ffi::OsString]) -> Option<std::process::ExitCode> {
    None
}
