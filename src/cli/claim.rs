//! `collab claim`

use std::time::Duration;

use super::{
    App,
    app::current_folder,
    arguments::{duration, text},
    output::some_of,
};
use crate::{
    format::text::line,
    model::{AgentId, Claim, Intent, Result},
    ops::{Context, claim},
};

/// Reserve files, so that no other agent edits them
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Claim paths or globs: all of them, or none if another agent holds any
    #[command(after_help = "Example: collab claim add src/auth/ 'tests/auth_*.rs' --task T-3fa8")]
    Add {
        /// Files, folders, or globs in quotes
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<String>,
        /// create, modify or delete
        #[arg(long, default_value_t)]
        intent: Intent,
        /// The task that the claim ends with, or `none` [default: the one you have in progress]
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        /// Why, for whoever runs into it [default: the task's title]
        #[arg(long, value_name = "TEXT", value_parser = text)]
        reason: Option<String>,
        /// How long it lasts without activity [default: 1h]
        #[arg(long, value_name = "DURATION", value_parser = duration)]
        ttl: Option<Duration>,
    },
    /// Give up your claims, or some of them
    #[command(after_help = "Example: collab claim release src/auth/")]
    Release {
        /// Paths or ids of claims [default: all of yours]
        #[arg(value_name = "PATH")]
        targets: Vec<String>,
    },
    /// List the claims in force
    #[command(after_help = "Example: collab claim list")]
    List,
    /// Exit 1 if any of these files is another agent's, or outside your scope
    #[command(after_help = "Example: collab claim check --staged")]
    Check {
        /// Files, folders, or globs in quotes
        #[arg(required_unless_present = "staged", value_name = "PATH")]
        paths: Vec<String>,
        /// Check what git is about to commit
        #[arg(long)]
        staged: bool,
    },
    /// End anyone's claims and tell the holders; only the human may
    #[command(after_help = "Example: collab claim clear --holder codex-01")]
    Clear {
        /// Paths or ids of claims [default: all]
        #[arg(value_name = "PATH")]
        targets: Vec<String>,
        /// Only this agent's
        #[arg(long, value_name = "ID")]
        holder: Option<AgentId>,
        /// Only those that are no longer in force
        #[arg(long)]
        expired: bool,
    },
}

pub(super) fn cells(context: &Context, claim: &Claim) -> [String; 7] {
    [
        claim.id.clone(),
        claim.agent.to_string(),
        claim.intent.to_string(),
        format!("{} left", claim::time_left(context, claim)),
        claim.task.as_ref().map(ToString::to_string).unwrap_or_default(),
        line(&claim.title, 60),
        claim.paths.join(", "),
    ]
}

fn ended(app: &App, claims: &[Claim]) {
    app.out.list(claims, "No claims to end.", |claim| {
        [format!("Ended {} of {}: {}", claim.id, claim.agent, some_of(&claim.paths))]
    });
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let folder = current_folder()?;
        match self {
            Self::Add { paths, intent, task, reason, ttl } => {
                let usual = claim::Add::new(paths);
                let ttl = ttl.unwrap_or(usual.ttl);
                let request =
                    claim::Add { folder: Some(folder), intent, task, reason, ttl, ..usual };
                app.out.one(&claim::add(&context, &request)?, |claim| {
                    format!("{} {}: {}", claim.id, claim.intent, some_of(&claim.paths))
                });
            }
            Self::Release { targets } => ended(app, &claim::release(&context, &folder, &targets)?),
            Self::List => {
                app.out.list(&claim::list(&context)?, "No claims.", |claim| cells(&context, claim));
            }
            Self::Check { paths, staged } => {
                let mut found = claim::check(&context, &folder, &paths)?;
                if staged {
                    found.extend(claim::check_staged(&context, &folder)?);
                }
                if !found.is_empty() {
                    app.exit_with(1);
                }
                app.out.list(&found, "No claim is in the way.", |found| [found.message.clone()]);
                if staged && !found.is_empty() && !app.out.json {
                    app.out.note("Unstage those files. If the claims are your own, commit with COLLAB_AGENT set to your id.");
                }
            }
            Self::Clear { targets, holder, expired } => {
                let request = claim::Clear { targets, agent: holder, expired };
                ended(app, &claim::clear(&context, &folder, &request)?);
            }
        }
        Ok(())
    }
}
