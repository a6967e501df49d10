//! `collab review`

use super::{App, app::current_folder, arguments::text, output::facts};
use crate::{
    format::inbox::text_of,
    model::{Result, Review, Verdict},
    ops::review::{self, Details},
};

/// Give and read reviews
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Review a task that is in REVIEW
    #[command(
        after_help = "Example: collab review submit T-3fa8 --verdict changes-requested --blocking 'src/login.rs:42 logs the password'"
    )]
    Submit {
        /// The task, or its handoff
        id: String,
        /// approved, changes-requested or needs-discussion
        #[arg(long)]
        verdict: Verdict,
        /// The commit that you reviewed; refuse if another has been handed off since
        #[arg(long, value_name = "ID")]
        commit: Option<String>,
        /// The reasons in general
        #[arg(long, value_name = "TEXT", value_parser = text)]
        summary: Option<String>,
        /// Something that must change, best started with FILE:LINE; repeat for more
        #[arg(long, value_name = "TEXT", value_parser = text)]
        blocking: Vec<String>,
        /// Something that could be better; repeat for more
        #[arg(long = "nit", value_name = "TEXT", value_parser = text)]
        nits: Vec<String>,
        /// Something that is good; repeat for more
        #[arg(long = "strength", value_name = "TEXT", value_parser = text)]
        strengths: Vec<String>,
    },
    /// Show a review with its findings
    #[command(after_help = "Example: collab review show T-3fa8")]
    Show {
        /// The review, or a task for its last
        id: String,
    },
    /// List reviews, the newest first
    #[command(after_help = "Example: collab review list --task T-3fa8")]
    List {
        /// Only this task's
        #[arg(long, value_name = "ID")]
        task: Option<String>,
    },
}

fn whole(Details { review, .. }: &Details) -> String {
    let Review { id, task, verdict, reviewer, title, .. } = &review.item;
    let facts = facts([("handoff", review.handoff.clone()), ("commit", review.commit.clone())]);
    format!("{id} of {task} by {reviewer}, {verdict}: {title}\n{facts}\n{}", text_of(&review.body))
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        match self {
            Self::Submit { id, verdict, commit, summary, blocking, nits, strengths } => {
                let summary = summary.unwrap_or_default();
                let folder = Some(current_folder()?);
                let request = review::Submit {
                    id,
                    verdict,
                    summary,
                    blocking,
                    nits,
                    strengths,
                    folder,
                    commit,
                };
                app.out.one(&review::submit(&context, &request)?, Details::describe);
            }
            Self::Show { id } => app.out.one(&review::show(&context, &id)?, whole),
            Self::List { task } => {
                app.out.list(&review::list(&context, task.as_deref())?, "No reviews.", |review| {
                    let Review { id, task, reviewer, verdict, title, .. } = review;
                    [
                        id.clone(),
                        task.to_string(),
                        reviewer.to_string(),
                        verdict.to_string(),
                        title.clone(),
                    ]
                });
            }
        }
        Ok(())
    }
}
