//! `collab worktree`

use std::path::Path;

use super::{App, output::or_dash};
use crate::{
    agents::install::wire_worktree,
    model::Result,
    ops::{
        Context,
        worktree::{self, Preparation, Worktree},
    },
};

/// Give an agent or a task a git worktree of its own
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Make one, cut from the team branch and ready to work in
    ///
    /// It gets the agent tools' settings, the files that `.worktreeinclude` names and a port of its
    /// own, and `worktree.setup` is run in it. One that exists already is kept.
    #[command(after_help = "Example: collab worktree add codex-01")]
    Add {
        /// An agent or a task
        name: String,
    },
    /// List them, each with its branch, port and folder
    #[command(after_help = "Example: collab worktree list")]
    List,
    /// Remove one. Uncommitted work is saved under a ref, and an unlanded branch stays
    #[command(after_help = "Example: collab worktree remove codex-01")]
    Remove {
        /// An agent or a task
        name: String,
    },
}

/// Makes or finds the worktree of `name`, and shows what its setup command prints.
pub(super) fn add(app: &App, context: &Context, name: &str) -> Result<Worktree> {
    let preparation = Preparation {
        install: Some(&|project: &Path| wire_worktree(context, project)),
        progress: Some(&|line| app.out.note(line)),
        stop: super::interrupt::flag()?,
    };
    worktree::add(context, name, &preparation)
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        match self {
            Self::Add { name } => app.out.one(&add(app, &context, &name)?, |worktree| {
                let Worktree { name, branch, path, .. } = worktree;
                format!("{name} works on {branch} in {}", path.display())
            }),
            Self::List => app.out.list(&worktree::list(&context)?, "No worktrees.", |worktree| {
                let path = worktree.path.display().to_string();
                [worktree.name.clone(), worktree.branch.clone(), or_dash(worktree.port), path]
            }),
            Self::Remove { name } => app.out.one(&worktree::remove(&context, &name)?, |removed| {
                let mut text = format!("Removed {}\n", removed.worktree.path.display());
                if removed.branch_kept {
                    text += &format!("The branch {} stays.\n", removed.worktree.branch);
                }
                if let Some(saved) = &removed.saved {
                    text +=
                        &format!("Its uncommitted work is saved: git restore --source {saved} .\n");
                }
                text
            }),
        }
        Ok(())
    }
}
