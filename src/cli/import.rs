//! `collab import`

use std::{io, path::PathBuf};

use super::{
    App,
    output::{count, more, table},
};
use crate::{
    model::{Result, TaskId},
    ops::import::{self, Imported, Report},
};

/// Progress is told from this many tasks on, and after each so many.
const MANY: usize = 1000;

/// Make tasks of a plan, or of another tool's backlog
///
/// It reads a Markdown plan (spec-kit's too), Backlog.md, Beads, Task Master, GitHub issues as JSON
/// and the pipelines of the Node collab-cli. Importing again adds what is new, and keeps the changes
/// that were made here.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  collab import plan.md --dry-run
  collab import .beads/issues.jsonl
  gh issue list --limit 1000 --json number,title,body,state,labels,url | collab import -")]
pub(super) struct Args {
    /// A file or folder, or - for stdin
    path: PathBuf,
    /// Show the tasks and what each waits for, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let backlog = if self.path.as_os_str() == "-" {
            import::from_reader(io::stdin())?
        } else {
            import::from_path(&context, &self.path)?
        };
        let progress = |done: usize, total: usize| {
            if total >= MANY && done.is_multiple_of(MANY) && !app.out.json {
                app.out.note(&format!("Wrote {done} of {total} tasks"));
            }
        };
        let report = import::import(&context, backlog, self.dry_run, progress)?;
        app.out.one(&report, |report| text(report, app));
        Ok(())
    }
}

fn text(report: &Report, app: &App) -> String {
    let mut tasks: Vec<_> =
        report.tasks.iter().filter(|task| task.is_new || report.dry_run).collect();
    tasks.sort_by_key(|task| task.round);
    let shown = app.out.first_rows(&tasks);
    let mut text = table(shown.iter().map(|task| row(task, report.dry_run)));
    if shown.len() < tasks.len() {
        text += &format!("{}\n", more(tasks.len() - shown.len()));
    }
    let notes = app.out.first_rows(&report.notes);
    text.extend(notes.iter().map(|note| format!("note: {note}\n")));
    if notes.len() < report.notes.len() {
        text += &format!("{}\n", more(report.notes.len() - notes.len()));
    }
    let verb = if report.dry_run { "Would import" } else { "Imported" };
    text += &format!("{verb} {} ({})", count(report.created as u64, "task"), report.format);
    if report.existing > 0 {
        text += &format!("; {} already here", report.existing);
    }
    text + "."
}

fn row(task: &Imported, with_round: bool) -> [String; 5] {
    [
        if with_round { format!("round {}", task.round) } else { String::new() },
        task.id.to_string(),
        format!("{}{}", task.status, if task.is_new { "" } else { ", already here" }),
        crate::format::text::line(&task.title, 70),
        match task.depends_on.as_slice() {
            [] => String::new(),
            awaited => format!(
                "after {}",
                awaited.iter().map(TaskId::as_str).collect::<Vec<_>>().join(", ")
            ),
        },
    ]
}
