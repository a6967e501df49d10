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
    let event =
        if matches!(*event, "written" | "seen") { String::new() } else { format!(" ({event})") };
    let shown: String = diff.lines().take(lines).map(|line| format!("  {line}\n")).collect();
    let rest = diff.lines().count().saturating_sub(lines);
    let more = if rest > 0 { format!("  … {rest} more lines\n") } else { String::new() };
    format!("{rev}  {at}  {by}  {path}{event}\n{shown}{more}")
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Log { path } => {
                // One beyond the limit tells whether there are more.
                let rows = app.out.rows();
                let mut log = history::log(
                    &app.context()?,
                    path.as_deref(),
                    rows.map(|rows| rows.saturating_add(1)),
                )?;
                let more = rows.is_some_and(|rows| log.len() > rows);
                log.truncate(rows.unwrap_or(usize::MAX));
                app.out.one(&log, |log| {
                    let lines = rows.map_or(usize::MAX, |_| DIFF_LINES);
                    let text: String = log.iter().map(|revision| render(revision, lines)).collect();
                    text + if more {
                        "… older revisions follow (--limit 0 shows all)"
                    } else {
                        ""
                    }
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
