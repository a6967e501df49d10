//! `collab git`

use std::path::PathBuf;

use super::{
    App,
    app::current_folder,
    node::{device_name, with_any_tree},
    output::count,
};
use crate::{
    model::Result,
    node::Device,
    ops::doctor::git_merge,
    sync::git::{Carrier, Report},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Choose the git remote that carries this tree's changes
    #[command(after_help = "Example: collab git init --remote git@example.com:team/project.git")]
    Init {
        /// Any URL or path that git takes [default: the project's origin]
        #[arg(long, value_name = "URL")]
        remote: Option<String>,
        /// The branch that holds the changes [default: collab-sync]
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
        /// This device's name [default: the one it has, or the machine's]
        #[arg(long, value_name = "DEVICE", value_parser = device_name)]
        name: Option<String>,
    },
    /// Take in the remote's changes and push this device's
    #[command(after_help = "Example: collab git sync")]
    Sync,
    /// Show how many changes a sync would carry each way
    #[command(after_help = "Example: collab git status")]
    Status,
    /// Merge three versions of a document into OURS, as git's merge driver
    #[command(hide = true, after_help = "Example: collab git merge-file base.md ours.md theirs.md")]
    MergeFile {
        /// The version that both sides started from
        base: PathBuf,
        /// One side, which is replaced unless the changes collide
        ours: PathBuf,
        /// The other side
        theirs: PathBuf,
    },
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Init { remote, branch, name } => {
                let cwd = current_folder()?;
                let remote = with_any_tree(app, |context| {
                    let remote =
                        Carrier::init(context, remote.as_deref(), branch.as_deref(), &cwd)?;
                    let device = Device::new(context.clone(), None)?;
                    device.keep_name(name.as_deref())?;
                    device.trader(true).map(|_| remote)
                })?;
                app.out.one(&remote, |remote| {
                    format!(
                        "Changes will travel on the branch {} of {}.\n\
                         Whoever can read it can read the tree. Next: collab git sync",
                        remote.branch, remote.url
                    )
                });
            }
            Self::MergeFile { base, ours, theirs } => {
                if !git_merge::merge_files(&base, &ours, &theirs)? {
                    app.exit_with(1);
                }
            }
            Self::Sync => {
                let report = carry(app, Carrier::sync)?;
                app.out.one(&report, |Report { incoming, outgoing, .. }| {
                    match incoming + outgoing {
                        0 => "Already in sync.".to_owned(),
                        _ => {
                            format!("Received {} and sent {outgoing}.", count(*incoming, "change"))
                        }
                    }
                });
            }
            Self::Status => {
                let report = carry(app, Carrier::status)?;
                app.out.one(&report, |Report { remote, incoming, outgoing, .. }| {
                    format!(
                        "Branch {} of {}\n{} to receive, {outgoing} to send; last sync: {}",
                        remote.branch,
                        remote.url,
                        count(*incoming, "change"),
                        remote.last_sync.as_deref().unwrap_or("never"),
                    )
                });
            }
        }
        Ok(())
    }
}

fn carry(
    app: &App,
    work: impl FnOnce(Carrier, &mut dyn crate::sync::Trader) -> Result<Report>,
) -> Result<Report> {
    let context = app.context()?;
    let carrier = Carrier::open(&context)?;
    let report = work(carrier, Device::new(context, None)?.trader(false)?.as_mut())?;
    app.out.warnings(&report.warnings);
    Ok(report)
}
