//! `collab prune`

use std::time::Duration;

use chrono::TimeDelta;

use super::{App, arguments::duration_or_zero, output::count};
use crate::{
    model::Result,
    ops::prune::{self, Moved},
};

/// Move old, finished tasks and mail into a few archive files
///
/// A task's handoffs and reviews go with it. `task show`, dependencies and search still find them all.
#[derive(clap::Args)]
#[command(after_help = "Example: collab prune --older 90d --dry-run")]
pub(super) struct Args {
    /// Only what has not changed for this long; 0 takes all that is finished [default: 7d]
    #[arg(long, value_name = "TIME", value_parser = duration_or_zero)]
    older: Option<Duration>,
    /// Count what would move, and move nothing
    #[arg(long)]
    dry_run: bool,
    /// Put back all that was pruned
    #[arg(long, conflicts_with = "older")]
    undo: bool,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let progress = |done: usize, total: usize| {
            if done < total && !app.out.json {
                app.out.note(&format!("Moved {done} of {total} files"));
            }
        };
        let age = self.older.and_then(|age| TimeDelta::from_std(age).ok());
        let moved = if self.undo {
            prune::undo(&context, self.dry_run, progress)?
        } else {
            prune::prune(&context, age.unwrap_or(prune::USUAL_AGE), self.dry_run, progress)?
        };
        app.out.one(&moved, |moved| text(moved, self.undo));
        Ok(())
    }
}

fn text(moved: &Moved, is_undo: bool) -> String {
    let Moved { tasks, messages, handoffs, reviews, dry_run, .. } = *moved;
    if tasks + messages + handoffs + reviews == 0 {
        let why = if is_undo {
            "Nothing is pruned."
        } else {
            "Nothing is finished and old enough to prune."
        };
        return why.to_owned();
    }
    let what = format!(
        "{}, {}, {} and {}",
        count(tasks, "task"),
        count(messages, "message"),
        count(handoffs, "handoff"),
        count(reviews, "review")
    );
    match (is_undo, dry_run) {
        (true, true) => format!("Would put back {what}."),
        (true, false) => format!("Put back {what}."),
        (false, true) => format!("Would move {what} to the archive."),
        (false, false) => {
            format!("Moved {what} to the archive. `collab prune --undo` puts them back.")
        }
    }
}
