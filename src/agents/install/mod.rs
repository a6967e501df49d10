//! Wires agent tools into a project, and takes that out again.
//!
//! A [`Site`] is the project with its checkouts. Each tool needs some pieces there, a plan works
//! out in memory what they do to each file, and only then is anything written.

mod account;
mod backup;
mod block;
mod change;
mod check;
mod git;
mod hooks;
mod json;
mod outcome;
mod piece;
mod pieces;
mod plan;
mod program;
mod reach;
mod site;
mod toml;
mod tree_access;

use std::path::Path;

pub(crate) use account::pair_skill_for_account;
pub(crate) use change::mentions_us;
pub(crate) use check::{findings, warn_if_unhooked};
pub(crate) use outcome::Outcome;
pub(crate) use piece::users_status_line;
use plan::Plan;
pub(crate) use plan::is_installed;
pub(crate) use reach::finds_project_hooks;
use site::PlaceKind;
pub(crate) use site::Site;

use super::{
    discover,
    tools::{GENERIC, TOOLS, Tool},
};
use crate::{
    model::{Badge, Result},
    ops::{Context, install},
};

/// What to install.
#[derive(Clone, Default)]
pub(crate) struct Request {
    pub tools: Vec<&'static Tool>,
    pub git_hooks: bool,
    pub status_line: bool,
    pub dry_run: bool,
}

/// The tools that these agents run in, each once.
pub(crate) fn tools_of(agents: &[Badge]) -> Vec<&'static Tool> {
    let is_used = |tool: &&Tool| {
        agents.iter().any(|badge| Tool::of(badge).unwrap_or(&GENERIC).name == tool.name)
    };
    TOOLS.iter().filter(is_used).collect()
}

/// The tools of this device's agents and those installed before, or else those that are found.
pub(crate) fn default_tools(context: &Context, site: &Site) -> Result<Vec<&'static Tool>> {
    let of_agents = tools_of(&install::local_agents(context)?);
    let is_wanted = |tool: &&'static Tool| of_agents.contains(tool) || is_installed(site, tool);
    let wanted: Vec<_> = TOOLS.iter().filter(is_wanted).collect();
    if !wanted.is_empty() {
        return Ok(wanted);
    }
    Ok(discover::found(&site.project).into_iter().map(|found| found.tool).collect())
}

/// Installs in every checkout of the project: all of it, or nothing.
pub(crate) fn install(context: &Context, site: &Site, request: &Request) -> Result<Outcome> {
    install::may_install(context)?;
    let mut plan = Plan::install(site, request)?;
    plan.notes.extend(site.notes.clone());
    plan.notes.extend(check::advice(site, &request.tools));
    let mut outcome = Outcome::of(plan, site, Some(context), request.dry_run)?;
    outcome.tools = request.tools.iter().map(|tool| tool.name).collect();
    for tool in &request.tools {
        outcome.trust.extend(tool.trust.map(|step| format!("{}: {step}", tool.title)));
    }
    Ok(outcome)
}

/// Gives one more folder, such as a new worktree or a subfolder, the hooks and settings of the tools
/// that the project has. It changes no file that git tracks, and git ignores those that it makes.
/// That only repeats what was approved for the project, so it takes no role.
pub(crate) fn wire_folder(context: &Context, folder: &Path, dry_run: bool) -> Result<Outcome> {
    let mut site = Site::project_alone(Some(context), folder)?;
    let tools = installed_tools(&site);
    let place = site.add_place(folder, PlaceKind::Unseen)?;
    let plan = Plan::wire(&site, &place, &tools)?;
    if !dry_run {
        install::remember_wired(context, &place.folder)?;
    }
    let mut outcome = Outcome::of(plan, &site, Some(context), dry_run)?;
    outcome.tools = tools.iter().map(|tool| tool.name).collect();
    Ok(outcome)
}

/// Gives the project's `folder` in a worktree of our own making all that the project's tools need.
/// The caller keeps the changes out of that worktree's commits.
pub(crate) fn wire_worktree(context: &Context, folder: &Path) -> Result<()> {
    let mut site = Site::project_alone(Some(context), folder)?;
    let place = site.add_place(folder, PlaceKind::Worktree)?;
    let plan = Plan::wire(&site, &place, &installed_tools(&site))?;
    for note in Outcome::of(plan, &site, Some(context), false)?.notes {
        context.warn(note);
    }
    Ok(())
}

fn installed_tools(site: &Site) -> Vec<&'static Tool> {
    TOOLS.iter().filter(|tool| is_installed(site, tool)).collect()
}

/// Removes what `tools` were given, or with no tools everything of ours. The tree may be gone.
pub(crate) fn uninstall(
    context: Option<&Context>,
    site: &Site,
    tools: &[&'static Tool],
    dry_run: bool,
) -> Result<Outcome> {
    let mut originals = backup::Originals::default();
    if let Some(context) = context {
        install::may_install(context)?;
        originals = backup::Originals::in_folder(&install::backups_folder(context)?);
    }
    let mut plan = Plan::uninstall(site, tools, &originals)?;
    plan.notes.extend(site.notes.clone());
    let mut outcome = Outcome::of(plan, site, context, dry_run)?;
    outcome.tools = tools.iter().map(|tool| tool.name).collect();
    if let Some(context) = context
        && tools.is_empty()
        && !dry_run
    {
        install::forget_wired(context)?;
    }
    Ok(outcome)
}
