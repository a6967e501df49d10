//! `collab file`

use std::path::PathBuf;

use super::{App, arguments::text, node::log, output::or_dash};
use crate::{
    format::file::amount,
    model::{AgentId, Result},
    node::Device,
    ops::{
        Context,
        file::{self, Attachment},
    },
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Send a file of up to 1 GiB, and tell the recipient by mail
    #[command(after_help = "Example: collab file send trace.zip --to codex-01")]
    Send {
        /// The file
        path: PathBuf,
        /// An agent, or `user`
        #[arg(long, value_name = "ID")]
        to: AgentId,
        /// A word to go with it
        #[arg(long, value_name = "TEXT", value_parser = text)]
        note: Option<String>,
        /// The task it is about
        #[arg(long, value_name = "ID")]
        task: Option<String>,
    },
    /// Save an attachment, fetching it from another device if need be
    #[command(after_help = "Example: collab file get F-3fa8 --out logs")]
    Get {
        /// Its id, or any unique start of it
        id: String,
        /// The file to make, or a folder to make it in
        #[arg(long, value_name = "PATH", default_value = ".")]
        out: PathBuf,
        /// Replace a file that is there
        #[arg(long)]
        force: bool,
    },
    /// List attachments, the newest first
    #[command(after_help = "Example: collab file list")]
    List,
    /// Delete an attachment, and its bytes on this device
    #[command(after_help = "Example: collab file remove F-3fa8")]
    Remove {
        /// Its id, or any unique start of it
        id: String,
    },
}

fn cells(item: &Attachment) -> [String; 4] {
    let parties = format!("{} → {}", or_dash(item.from.as_ref()), or_dash(item.to.as_ref()));
    [item.id.clone(), or_dash(item.size.map(amount)), parties, item.name.clone()]
}

/// Fetches the bytes of an attachment from another device, and says whether there is one to ask.
pub(super) fn fetcher(context: &Context) -> impl Fn(&str, u64) -> Result<bool> {
    |checksum, size| {
        Device::new(context.clone(), None)?.fetch(checksum, size, log::to_stderr(false))
    }
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        match self {
            Self::Send { path, to, note, task } => {
                let request = file::Send { source: path, to, note: note.unwrap_or_default(), task };
                app.out.one(&file::send(&context, &request)?, |sent| cells(sent).join("  "));
            }
            Self::Get { id, out, force } => {
                let request = file::Get { id, target: out, overwrite: force };
                let saved = file::get_or_fetch(&context, &request, fetcher(&context))?;
                app.out.one(&saved, |saved| format!("Saved {}", saved.saved_to));
            }
            Self::List => app.out.list(&file::list(&context)?, "No attachments.", cells),
            Self::Remove { id } => {
                let removed = file::remove(&context, &id)?;
                app.out.one(&removed, |item| format!("Removed {} ({})", item.id, item.name));
            }
        }
        Ok(())
    }
}
