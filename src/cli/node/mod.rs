//! `collab node`

mod flags;
mod join;
pub(super) mod log;
mod members;
mod start;
mod status;

use super::App;
use crate::{
    format::manifest,
    model::{Permission, Result},
    ops::{Context, tree},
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

/// The tree, if the caller may decide which devices share it.
fn administered(app: &App) -> Result<Context> {
    let context = app.context()?;
    context.administrator(Permission::ManageManifest).map(|_| context)
}

/// Runs `connect` on the tree here, which is made if there is none, and unmade if nothing comes of it.
pub(super) fn with_any_tree<T>(
    app: &App,
    connect: impl FnOnce(&Context) -> Result<T>,
) -> Result<T> {
    let root = app.root_to_make()?;
    let is_new = !root.exists();
    let context = app.adopt(&tree::make_root(&root)?).with_caller(app.caller(None)?);
    if context.store().stat(manifest::PATH).is_some() {
        context.administrator(Permission::ManageManifest)?;
    }
    let outcome = connect(&context);
    let is_unused = || std::fs::read_dir(&root).is_ok_and(|entries| entries.count() <= 1);
    if is_new && outcome.is_err() && is_unused() {
        let _ = std::fs::remove_dir_all(&root);
    } else if is_new {
        tree::ignore(&context, false)?;
    }
    outcome
}
