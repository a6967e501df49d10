//! `collab install` and `collab uninstall`

use std::{env, path::PathBuf};

use serde::Serialize;

use super::{App, discover::found};
use crate::{
    agents::{
        discover::which,
        install::{Extras, Plan, Program, Site, is_installed},
        tools::{GENERIC, TOOLS, Tool},
    },
    cli::{app::current_folder, output::table},
    model::{Badge, Error, Permission, Result},
    ops::{Context, roster, session},
    store::root,
};

/// Wire agent tools up in this project: protocol block, skill, MCP server and hooks
///
/// Settings are merged, with a backup, and every git worktree is covered. Run it again after adding
/// a worktree or upgrading collab.
#[derive(clap::Args)]
#[command(after_help = "Example: collab install --tool claude,codex --git-hook --dry-run")]
pub(crate) struct Install {
    /// Which tools [default: those of this device's agents, or else those found]
    #[arg(long = "tool", value_name = "NAMES", value_delimiter = ',', value_parser = Tool::named)]
    tools: Vec<&'static Tool>,
    /// Also refuse commits of files that another agent has claimed
    #[arg(long, alias = "pre-commit")]
    git_hook: bool,
    /// Also show `collab statusline` in Claude Code
    #[arg(long, alias = "status-line")]
    statusline: bool,
    /// Show the diff and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Remove what `collab install` added, and nothing else. The tree stays
#[derive(clap::Args)]
#[command(after_help = "Example: collab uninstall --tool cursor")]
pub(crate) struct Uninstall {
    /// Which tools [default: all, and the git hook]
    #[arg(long = "tool", value_name = "NAMES", value_delimiter = ',', value_parser = Tool::named)]
    tools: Vec<&'static Tool>,
    /// Show the diff and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// The project that the tree is used from, or with no tree the one that it would be.
pub(super) fn site(context: Option<&Context>) -> Result<Site> {
    let folder = current_folder()?;
    let start = root::in_main_checkout(&folder).unwrap_or(folder);
    let tree = context.map_or_else(|| start.join(root::NAME), |context| context.root().to_owned());
    // Where `.shared` is a file that names the tree, the project is where that file is.
    let leads_there =
        |dir: &&std::path::Path| root::resolve(&dir.join(root::NAME)).is_ok_and(|to| to == tree);
    let project =
        start.ancestors().find(leads_there).or(tree.parent()).unwrap_or(&start).to_owned();
    let running =
        env::current_exe().map_err(|error| Error::io("find the collab program", &error))?;
    let program = Program::new(&running, which("collab", &env::var_os("PATH").unwrap_or_default()));
    Ok(Site::new(
        project,
        tree,
        program,
        context.map(|context| context.manifest().lang).unwrap_or_default(),
    ))
}

/// The tools that these agents run in, each once.
pub(super) fn tools_of<'a>(badges: impl IntoIterator<Item = &'a Badge>) -> Vec<&'static Tool> {
    let names: Vec<_> =
        badges.into_iter().map(|badge| Tool::of(badge).unwrap_or(&GENERIC).name).collect();
    TOOLS.iter().filter(|tool| names.contains(&tool.name)).collect()
}

/// The agents that live on this device.
pub(super) fn local_agents(context: &Context) -> Result<Vec<Badge>> {
    Ok(roster::active(context)?
        .into_iter()
        .filter(|badge| session::is_at_home(context, badge))
        .collect())
}

#[derive(Serialize)]
struct Edit {
    action: &'static str,
    file: String,
    parts: Vec<&'static str>,
    backup: Option<PathBuf>,
    diff: Option<String>,
}

/// What an install or uninstall did, or would do.
#[derive(Serialize, Default)]
pub(super) struct Outcome {
    tools: Vec<&'static str>,
    dry_run: bool,
    changes: Vec<Edit>,
    notes: Vec<String>,
    /// What each tool still needs from the user.
    pub trust: Vec<String>,
    #[serde(skip)]
    backups: PathBuf,
}

impl Outcome {
    fn of(plan: &Plan, context: Option<&Context>, dry_run: bool) -> Result<Self> {
        let stamp = chrono::Utc::now().format("%Y%m%d-%H%M%S");
        let backups = match context {
            Some(context) if !dry_run => {
                let local = context.store().local().folder();
                local
                    .map_err(|error| Error::io("make a folder for backups", &error))?
                    .join(format!("backups/{stamp}"))
            }
            _ => current_folder()?.join(format!(".collab-backup-{stamp}")),
        };
        let mut changes = Vec::new();
        for change in plan.changes() {
            changes.push(Edit {
                action: change.action(),
                file: change.name.clone(),
                parts: change.parts.clone(),
                diff: dry_run.then(|| change.diff()),
                backup: if dry_run { None } else { change.apply(&backups)? },
            });
        }
        Ok(Self { dry_run, changes, notes: plan.notes.clone(), backups, ..Self::default() })
    }

    pub fn text(&self) -> String {
        let mut text = match self.changes.as_slice() {
            [] => "Nothing to change.\n".to_owned(),
            changes if self.dry_run => {
                changes.iter().filter_map(|edit| edit.diff.as_deref()).collect()
            }
            changes => table(
                changes.iter().map(|e| [e.action.to_owned(), e.file.clone(), e.parts.join(", ")]),
            ),
        };
        if self.changes.iter().any(|edit| edit.backup.is_some()) {
            text += &format!("The earlier versions are in {}\n", self.backups.display());
        }
        self.notes.iter().for_each(|note| text += &format!("Note: {note}\n"));
        text
    }
}

pub(super) fn install(
    context: &Context,
    site: &Site,
    tools: &[&'static Tool],
    extras: Extras,
    dry_run: bool,
) -> Result<Outcome> {
    let mut outcome = Outcome::of(&Plan::install(site, tools, extras)?, Some(context), dry_run)?;
    outcome.tools = tools.iter().map(|tool| tool.name).collect();
    outcome.trust =
        tools.iter().filter_map(|tool| Some(format!("{}: {}", tool.title, tool.trust?))).collect();
    if !site.program.is_on_path() {
        let program = site.program.as_str();
        outcome.notes.push(format!("agents' shells will not find {program}; put its folder on the PATH and run `collab install`"));
    }
    if !root::resolve(&site.project.join(root::NAME)).is_ok_and(|tree| tree == site.tree) {
        outcome.notes.push(format!("agents find this tree only if a file called .shared in their project holds its path, {}", site.tree.display()));
    }
    Ok(outcome)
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
        context.administrator(Permission::ManageManifest)?;
        let site = site(Some(&context))?;
        let mut tools = self.tools;
        if tools.is_empty() {
            let wanted = tools_of(&local_agents(&context)?);
            let is_wanted = |tool: &&'static Tool| {
                wanted.iter().any(|t| t.name == tool.name) || is_installed(&site, tool)
            };
            tools = TOOLS.iter().filter(is_wanted).collect();
        }
        if tools.is_empty() {
            tools = found(&site.project).into_iter().map(|found| found.tool).collect();
        }
        if tools.is_empty() && !self.git_hook {
            return Err(Error::invalid("no agent tool was found")
                .with_hint("name one: collab install --tool claude"));
        }
        let extras = Extras { commit_guard: self.git_hook, status_line: self.statusline };
        let outcome = install(&context, &site, &tools, extras, self.dry_run)?;
        app.out.one(&outcome, |done| {
            done.text() + &if done.dry_run { String::new() } else { steps(&done.trust) }
        });
        Ok(())
    }
}

impl Uninstall {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = match app.context() {
            Err(error)
                if error.code == crate::model::Code::NoTree && app.named_root().is_none() =>
            {
                None
            }
            context => Some(context?),
        };
        context
            .as_ref()
            .map(|context| context.administrator(Permission::ManageManifest))
            .transpose()?;
        let plan = Plan::uninstall(&site(context.as_ref())?, &self.tools)?;
        let mut outcome = Outcome::of(&plan, context.as_ref(), self.dry_run)?;
        outcome.tools = self.tools.iter().map(|tool| tool.name).collect();
        app.out.one(&outcome, Outcome::text);
        Ok(())
    }
}
