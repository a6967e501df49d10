//! `collab log` and `collab restore`

use super::App;
use crate::{
    model::Result,
    ops::history::{self, Revision},
};

/// Lines of each diff, unless everything is asked for.
const DIFF_LINES: usize = 30;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Show who changed what on this machine, newest first
    #[command(after_help = "Example: collab log SHARD.md")]
    Log {
        /// A file in the tree, or a task's id [default: every file]
        path: Option<String>,
    },
    /// Bring back an earlier revision of a file, or a deleted file
    #[command(after_help = "Example: collab restore SHARD.md 7c1e")]
    Restore {
        /// A file in the tree, or a task's id
        path: String,
        /// A revision from `collab log` [default: the last one of a deleted or broken file]
        rev: Option<String>,
    },
}

fn render(revision: &Revision, lines: usize) -> String {
    let Revision { rev, at, by, path, event, diff } = revision;
    let mut text = format!("{rev}  {at}  {by}  {path}");
    if !matches!(*event, "written" | "seen") {
        text += &format!(" ({event})");
    }
    text.push('\n');
    for line in diff.lines().take(lines) {
        text += &format!("  {line}\n");
    }
    let rest = diff.lines().count().saturating_sub(lines);
    if rest > 0 {
        text += &format!("  … {rest} more lines\n");
    }
    text
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Log { path } => {
                let rows = app.out.rows();
                // One beyond the limit tells whether there are more.
                let asked = rows.map(|rows| rows.saturating_add(1));
                let log = history::log(&app.context()?, path.as_deref(), asked)?;
                let shown = app.out.first_rows(&log);
                let lines = if rows.is_some() { DIFF_LINES } else { usize::MAX };
                app.out.one(&shown, |shown| {
                    let mut text: String =
                        shown.iter().map(|revision| render(revision, lines)).collect();
                    if log.len() > shown.len() {
                        text += "… older revisions follow (--limit 0 shows all)";
                    }
                    text
                });
            }
            Self::Restore { path, rev } => {
                let restored = history::restore(&app.context()?, &path, rev.as_deref())?;
                app.out.one(&restored, |restored| {
                    format!("Restored {} to {}.", restored.path, restored.rev)
                });
            }
        }
        Ok(())
    }
}
