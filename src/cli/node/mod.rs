//! `collab node`

mod flags;
mod join;
pub(super) mod log;
mod members;
mod remote;
mod start;
mod status;

pub(super) use flags::device_name;

use super::App;
use crate::{
    model::Result,
    ops::{Context, device},
};

/// Sync the tree with other machines on the network
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    Start(start::Start),
    Stop(start::Stop),
    Status(status::Args),
    Invite(members::Invite),
    Join(join::Join),
    Pull(join::Pull),
    Remove(members::Remove),
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Start(command) => command.run(app),
            Self::Stop(command) => command.run(app),
            Self::Status(command) => command.run(app),
            Self::Invite(command) => command.run(app),
            Self::Join(command) => command.run(app),
            Self::Pull(command) => command.run(app),
            Self::Remove(command) => command.run(app),
        }
    }
}

/// Runs `connect` on the tree here, which is made if there is none.
pub(super) fn with_any_tree<T>(
    app: &App,
    connect: impl FnOnce(&Context) -> Result<T>,
) -> Result<T> {
    let as_caller = |context: &Context| Ok(app.adopt(context).with_caller(app.caller(None)?));
    device::join(&app.root_to_make()?, as_caller, connect)
}
