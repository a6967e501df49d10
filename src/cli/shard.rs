//! `collab shard`

use super::{App, arguments::text};
use crate::{
    model::{AgentId, Result},
    ops::shard,
};

/// Read and write SHARD, the state of the project now
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Print SHARD and its version
    #[command(after_help = "Example: collab shard show")]
    Show,
    /// Write one section
    #[command(after_help = "Example: collab shard set focus 'Ship login by Friday' --if-version 3")]
    Set {
        /// The section's heading, in English or Chinese; an unknown one is added
        section: String,
        /// Its new text
        #[arg(value_parser = text)]
        text: String,
        /// Add to the section instead of replacing it
        #[arg(long)]
        append: bool,
        /// Refuse, and show what changed, unless SHARD still has this version
        #[arg(long, value_name = "N")]
        if_version: Option<u64>,
        /// The same as --as
        #[arg(long, value_name = "ID")]
        agent: Option<AgentId>,
    },
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Show => app.out.one(&shard::show(&app.context()?)?, |shard| {
                let by =
                    shard.last_updated_by.as_ref().map_or(String::new(), |by| format!(", by {by}"));
                format!("SHARD version {}{by}\n\n{}", shard.version, shard.body)
            }),
            Self::Set { section, text, append, if_version, agent } => {
                let shard = shard::set(
                    &app.context_as(agent)?,
                    &shard::Set { section, text, append, if_version },
                )?;
                app.out.one(&shard, |shard| format!("SHARD is now version {}.", shard.version));
            }
        }
        Ok(())
    }
}
