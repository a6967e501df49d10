//! `collab install` and `collab uninstall`

use super::{App, app::current_folder, output::table};
use crate::{
    agents::{
        install::{self, Outcome, Request, Site},
        tools::Tool,
    },
    model::{Code, Error, Result},
};

/// Wire agent tools up in this project: protocol block, skill, MCP server and hooks
///
/// Settings are merged, with a backup, and every git worktree is covered. Run it again after
/// upgrading collab or moving the project.
#[derive(clap::Args)]
#[command(after_help = "Example: collab install --tool claude,codex --git-hook --dry-run")]
pub(crate) struct Install {
    /// Which tools [default: those of this device's agents, or else those found]
    #[arg(long = "tool", value_name = "NAMES", value_delimiter = ',', value_parser = Tool::named)]
    tools: Vec<&'static Tool>,
    /// Also refuse commits of files that another agent has claimed, and wire each new worktree
    #[arg(long, alias = "pre-commit")]
    git_hook: bool,
    /// Also show `collab statusline` in Claude Code, below your own status line
    #[arg(long, alias = "status-line")]
    statusline: bool,
    /// Only give this subfolder or worktree the project's hooks, in files that git ignores
    #[arg(long, conflicts_with_all = ["tools", "git_hook", "statusline"])]
    here: bool,
    /// Show the diff and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Remove what `collab install` added, and nothing else. The tree stays
#[derive(clap::Args)]
#[command(after_help = "Example: collab uninstall --tool cursor")]
pub(crate) struct Uninstall {
    /// Which tools [default: all, and the git hooks]
    #[arg(long = "tool", value_name = "NAMES", value_delimiter = ',', value_parser = Tool::named)]
    tools: Vec<&'static Tool>,
    /// Show the diff and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn describe(outcome: &Outcome) -> String {
    let changes = &outcome.changes;
    let mut text = if changes.is_empty() {
        "Nothing to change.\n".to_owned()
    } else if outcome.dry_run {
        changes.iter().filter_map(|edit| edit.diff.as_deref()).collect()
    } else {
        let rows = changes.iter();
        table(rows.map(|edit| [edit.action.to_owned(), edit.file.clone(), edit.parts.join(", ")]))
    };
    if changes.iter().any(|edit| edit.backup.is_some()) {
        text += &format!("The earlier versions are in {}\n", outcome.backups.display());
    }
    for note in &outcome.notes {
        text += &format!("Note: {note}\n");
    }
    text
}

/// The steps that are left, as a numbered list.
pub(super) fn steps(steps: &[String]) -> String {
    let lines: String =
        (1..).zip(steps).map(|(number, step)| format!("  {number}. {step}\n")).collect();
    if lines.is_empty() { lines } else { format!("\nLeft to do:\n{lines}") }
}

impl Install {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let folder = current_folder()?;
        if self.here {
            app.out.one(&install::wire_folder(&context, &folder, self.dry_run)?, describe);
            return Ok(());
        }
        let site = Site::find(Some(&context), &folder)?;
        let mut tools = self.tools;
        if tools.is_empty() {
            tools = install::default_tools(&context, &site)?;
        }
        if tools.is_empty() && !self.git_hook {
            return Err(Error::invalid("no agent tool was found")
                .with_hint("name one: collab install --tool claude"));
        }
        let request = Request {
            tools,
            git_hooks: self.git_hook,
            status_line: self.statusline,
            dry_run: self.dry_run,
        };
        app.out.one(&install::install(&context, &site, &request)?, |outcome| {
            if outcome.dry_run {
                describe(outcome)
            } else {
                describe(outcome) + &steps(&outcome.trust)
            }
        });
        Ok(())
    }
}

impl Uninstall {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = match app.context() {
            Err(error) if error.code == Code::NoTree && app.named_root().is_none() => None,
            context => Some(context?),
        };
        let site = Site::find(context.as_ref(), &current_folder()?)?;
        let outcome = install::uninstall(context.as_ref(), &site, &self.tools, self.dry_run)?;
        app.out.one(&outcome, describe);
        Ok(())
    }
}
