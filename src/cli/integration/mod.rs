//! The commands that connect agent tools to the tree.

mod discover;
mod hook;
mod install;
mod mcp;
mod remind;
mod setup;
mod statusline;
mod template;
mod wake;
mod wizard;

pub(super) use hook::fast_hook;

use super::App;
use crate::model::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    #[command(display_order = 0)]
    Setup(setup::Args),
    Install(install::Install),
    Uninstall(install::Uninstall),
    Discover(discover::Args),
    Template(template::Args),
    #[command(subcommand)]
    Wake(wake::Command),
    #[command(subcommand)]
    Remind(remind::Command),
    Statusline(statusline::Args),
    Hook(hook::Args),
    Mcp(mcp::Args),
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Setup(command) => command.run(app),
            Self::Install(command) => command.run(app),
            Self::Uninstall(command) => command.run(app),
            Self::Discover(command) => command.run(app),
            Self::Template(command) => command.run(app),
            Self::Wake(command) => command.run(app),
            Self::Remind(command) => command.run(app),
            Self::Statusline(command) => command.run(app),
            Self::Hook(command) => command.run(app),
            Self::Mcp(command) => command.run(app),
        }
    }
}
