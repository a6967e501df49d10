//! `collab handoff`

use super::{App, app::current_folder, arguments::text, output::or_dash};
use crate::{
    format::render::{self, handoff::abbreviated},
    model::{AgentId, Handoff, Result},
    ops::handoff,
};

/// Pass finished work to a reviewer
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Record the commit and its files, move the task to REVIEW, and tell the reviewer
    #[command(
        after_help = "Example: collab handoff create --task T-3fa8 --to claude-01 --done 'the form' --review 'the lockout'"
    )]
    Create(Create),
    /// Show a handoff, and say if its commit is not in this clone
    #[command(after_help = "Example: collab handoff show T-3fa8")]
    Show {
        /// The handoff, or a task for its last
        id: String,
    },
    /// List handoffs, the newest first
    #[command(after_help = "Example: collab handoff list --task T-3fa8")]
    List {
        /// Only this task's
        #[arg(long, value_name = "ID")]
        task: Option<String>,
    },
}

#[derive(clap::Args)]
pub(super) struct Create {
    /// The task
    #[arg(long, value_name = "ID")]
    task: String,
    /// Who is to review it: an L2 or above, or user
    #[arg(long, value_name = "ID")]
    to: AgentId,
    /// The commit to review [default: HEAD]
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// The commit to compare it with [default: where the work began]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// What was done
    #[arg(long, value_name = "TEXT", value_parser = text)]
    done: Option<String>,
    /// What to look at
    #[arg(long, value_name = "TEXT", value_parser = text)]
    review: Option<String>,
    /// What is left, or comes next
    #[arg(long, value_name = "TEXT", value_parser = text)]
    next: Option<String>,
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let folder = current_folder()?;
        match self {
            Self::Create(args) => {
                let request = handoff::Create {
                    folder: Some(folder),
                    commit: args.commit,
                    base: args.base,
                    done: args.done.unwrap_or_default(),
                    review: args.review.unwrap_or_default(),
                    next: args.next.unwrap_or_default(),
                    ..handoff::Create::new(args.task, args.to)
                };
                app.out.one(&handoff::create(&context, &request)?, |handoff| {
                    let Handoff { id, task, to, files_total, .. } = &handoff.item;
                    let work =
                        handoff.commit.as_deref().map(abbreviated).map(|commit| {
                            format!(" (commit {commit}, files changed: {files_total})")
                        });
                    format!("{id}: {task} is in REVIEW with {to}{}", work.unwrap_or_default())
                });
            }
            Self::Show { id } => app.out.one(&handoff::show(&context, &folder, &id)?, |shown| {
                render::handoff::long(&shown.handoff, shown.missing_commit.as_deref())
            }),
            Self::List { task } => {
                app.out.list(&handoff::list(&context, task.as_deref())?, "No handoffs.", |h| {
                    let parties = format!("{} → {}", or_dash(h.from.as_ref()), h.to);
                    let commit = h.commit.as_deref().map(abbreviated).unwrap_or_default();
                    [h.id.clone(), h.task.to_string(), parties, commit, h.title.clone()]
                });
            }
        }
        Ok(())
    }
}
