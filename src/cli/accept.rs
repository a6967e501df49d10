//! `collab accept`

use std::io::{self, IsTerminal};

use super::{App, output::or_dash, verify::Checking};
use crate::{
    format::{render::handoff::abbreviated, text::line},
    model::{Error, Result},
    ops::{
        accept::{self, Item, Plan},
        task::criteria,
    },
};

/// Merge what has landed into the main line, and make those tasks DONE
#[derive(clap::Args)]
#[command(after_help = "Example: collab accept --dry-run")]
pub(super) struct Args {
    /// Take only what had landed when this task did [default: all]
    task: Option<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask, even in a terminal
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    checking: Checking,
}

fn item_lines(item: &Item) -> String {
    let review = match &item.approved_by {
        Some(approver) => format!("approved by {approver}"),
        None => "merged by hand, NOT REVIEWED".to_owned(),
    };
    let author = or_dash(item.assignee.as_ref());
    let mut text = format!("  {} {} ({author}, {review})\n", item.task, line(&item.title, 80));
    if let Some(notice) = criteria::notice(&item.dropped_criteria) {
        text += &format!("    {notice}\n");
    }
    text
}

fn render(plan: &Plan) -> String {
    let mut text = if plan.is_empty() {
        "Nothing is ready to be accepted.\n".to_owned()
    } else {
        format!("Into {}:\n", plan.target)
    };
    text.extend(plan.tasks.iter().map(item_lines));
    if plan.other_commits > 0 {
        text += &format!("  Commits that belong to no task: {}\n", plan.other_commits);
    }
    if !plan.stat.is_empty() {
        text += &format!("{}\n", plan.stat);
    }
    for held in &plan.held_back {
        text += &format!("Held back {}: {}\n", held.task, held.why);
    }
    text
}

fn is_confirmed() -> Result<bool> {
    let answer = inquire::Confirm::new("Accept?").with_default(false).prompt_skippable();
    let answer =
        answer.map_err(|error| Error::invalid(format!("nothing was accepted: {error}")))?;
    Ok(answer == Some(true))
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        if !self.dry_run {
            accept::require_human(&context)?;
        }
        self.checking.with_control(app, &context, |control| {
            let plan = accept::plan(&context, self.task.as_deref(), control)?;
            if self.dry_run || plan.is_empty() {
                if !self.dry_run && !plan.held_back.is_empty() {
                    app.exit_with(1);
                }
                app.out.one(&plan, render);
                return Ok(());
            }
            if !app.out.json {
                app.out.text(&render(&plan));
                let can_ask = io::stdin().is_terminal() && io::stdout().is_terminal();
                if can_ask && !self.yes && !is_confirmed()? {
                    app.exit_with(1);
                    app.out.text("Nothing was accepted.");
                    return Ok(());
                }
            }
            app.out.one(&accept::accept(&context, &plan, control)?, |done| {
                let commit = abbreviated(&done.commit);
                format!(
                    "Accepted: {} is at {commit}. Tasks DONE: {}.",
                    done.target,
                    done.tasks.len()
                )
            });
            Ok(())
        })
    }
}
