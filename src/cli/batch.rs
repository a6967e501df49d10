//! `collab batch`

use super::{App, arguments::text, output::table};
use crate::{
    model::{Batch, Progress, Result},
    ops::batch,
};

/// Count how far a stretch of work has got
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Open a batch, which counts the tasks created from now on
    #[command(after_help = "Example: collab batch start 'Release 2'")]
    Start {
        /// Its name [default: today's date]
        #[arg(value_parser = text)]
        title: Option<String>,
    },
    /// Show how many of a batch's tasks are done
    #[command(after_help = "Example: collab batch status")]
    Status {
        /// The batch [default: the open one, or else the last]
        id: Option<String>,
    },
    /// Close a batch to new tasks
    #[command(after_help = "Example: collab batch close")]
    Close {
        /// The batch [default: the open one]
        id: Option<String>,
    },
    /// List batches, the newest first
    #[command(after_help = "Example: collab batch list")]
    List,
}

fn cells(Progress { item, tally }: &Progress<Batch>) -> [String; 4] {
    [item.id.clone(), item.status.to_string(), tally.to_string(), item.title.clone()]
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let batch = match self {
            Self::Start { title } => Some(batch::start(&context, title.as_deref())?),
            Self::Status { id } => batch::status(&context, id.as_deref())?,
            Self::Close { id } => Some(batch::close(&context, id.as_deref())?),
            Self::List => {
                app.out.list(&batch::list(&context)?, "No batches.", cells);
                return Ok(());
            }
        };
        app.out.one(&batch, |batch| match batch {
            Some(batch) => table([cells(batch)]),
            None => "No batches.".to_owned(),
        });
        Ok(())
    }
}
