//! Whether the hooks are really there: for `doctor`, for the installer's notes, and for a session.

use std::path::Path;

use super::{
    Request,
    change::{Change, mentions_us, resolve},
    installed_tools,
    piece::Piece,
    plan::{Plan, pieces_of},
    program::is_collab,
    reach::{finds_project_hooks, has_plugin},
    site::{Place, PlaceKind, Site},
    tree_access::is_absolute,
};
use crate::{
    agents::tools::Tool,
    format::text,
    git::Repository,
    ops::{
        Context,
        delivery::hook_log,
        doctor::{Finding, Problem},
        install,
    },
};

/// What keeps an installed tool from working in the project or one of its worktrees, and then a
/// line for each settings file that is merely not as `collab install` would write it now.
pub(crate) fn findings(context: &Context, folder: &Path) -> (Vec<Finding>, Vec<String>) {
    let site = match Site::find(Some(context), folder) {
        Ok(site) => site,
        Err(error) => {
            return (Vec::new(), vec![format!("the tools' settings were not checked: {error}")]);
        }
    };
    let tools = installed_tools(&site);
    let mut found = Vec::new();
    for place in &site.places {
        let mut amiss = Vec::new();
        for tool in &tools {
            amiss.extend(missing_hooks(&site, place, tool));
            amiss.extend(dead_paths(&site, place, tool));
        }
        // A worktree that was removed meanwhile lacks nothing.
        if place.folder.is_dir() {
            found.extend(amiss);
        }
    }
    let lines = match Plan::install(&site, &Request { tools, ..Request::default() }) {
        Ok(plan) => {
            let outdated: Vec<_> = plan.changes().map(|change| change.name.as_str()).collect();
            let line =
                format!("`collab install` would update {}", text::line(&outdated.join(", "), 200));
            if outdated.is_empty() || !found.is_empty() { Vec::new() } else { vec![line] }
        }
        Err(error) => vec![format!("`collab install` would fail: {error}")],
    };
    (found, [site.notes, lines].concat())
}

fn finding(site: &Site, file: &Path, message: String) -> Finding {
    let path = site.shown(file);
    Finding { kind: Problem::Broken, path, line: None, message, fixable: false, fixed: false }
}

fn missing_hooks(site: &Site, place: &Place, tool: &Tool) -> Option<Finding> {
    let file = place.folder.join(tool.hooks.as_ref()?.file);
    // Claude Code and Gemini CLI keep worktrees for their own use, and bring their hooks along.
    let is_a_tools_own =
        [".claude", ".gemini"].iter().any(|own| place.folder.starts_with(site.project.join(own)));
    if place.kind == PlaceKind::Main
        || is_a_tools_own
        || finds_project_hooks(tool, &place.folder)
        || has_plugin(tool)
    {
        return None;
    }
    let message = format!("{} has no hooks in this folder; run `collab install`", tool.title);
    Some(finding(site, &file, message))
}

/// Paths in a tool's settings that lead nowhere, because the project or the program has moved.
fn dead_paths(site: &Site, place: &Place, tool: &'static Tool) -> Vec<Finding> {
    let mut found = Vec::new();
    for (path, piece) in pieces_of(site, place, &[tool]) {
        let is_settings = matches!(piece, Piece::Hooks { .. } | Piece::TreeAccess(_));
        let is_reported = found.iter().any(|old: &Finding| old.path == site.shown(&path));
        if !is_settings || is_reported {
            continue;
        }
        let Ok(file) = Change::read(&path, site) else { continue };
        if let Some(dead) =
            file.after.split('"').filter_map(our_path).find(|p| !Path::new(p).exists())
        {
            let message = format!("names {dead}, which does not exist here; run `collab install`");
            found.push(finding(site, &path, message));
        }
    }
    found
}

/// The absolute path of a tree or of this program, if a text from a settings file is or runs one.
fn our_path(text: &str) -> Option<&str> {
    let path = match text.split_once(" hook ") {
        Some((program, _)) if is_collab(program.trim_matches('\'')) => program.trim_matches('\''),
        _ if install::names_a_tree(text) => text,
        _ => return None,
    };
    is_absolute(path).then_some(path)
}

/// What the user should know after an install.
pub(super) fn advice(site: &Site, tools: &[&'static Tool]) -> Vec<String> {
    let mut notes = Vec::new();
    if !site.program.is_on_path() {
        notes.push(format!(
            "agents' shells will not find {}, nor will settings that git tracks; put its folder on \
             the PATH and run `collab install` before you commit any settings",
            site.program.as_str()
        ));
    }
    if !install::leads_to(&site.project, &site.tree) {
        notes.push(format!(
            "agents find this tree only if a file called .shared in their project holds its path, {}",
            site.tree.display()
        ));
    }
    if site.is_home() {
        notes.push(
            "this is your home folder, so the tools use these settings everywhere".to_owned(),
        );
    }
    match &site.repository {
        Ok(Some(_)) => notes.extend(uncommitted_hooks(site, tools)),
        Ok(None) => {}
        Err(error) => notes.push(format!("other worktrees got no settings: {error}")),
    }
    notes
}

/// A new worktree has only what is committed.
fn uncommitted_hooks(site: &Site, tools: &[&'static Tool]) -> Option<String> {
    let main = site.places.first()?;
    let needing = tools.iter().filter(|tool| tool.local_settings.is_none() && !has_plugin(tool));
    let mut files: Vec<_> = needing.filter_map(|tool| Some(tool.hooks.as_ref()?.file)).collect();
    files.retain(|file| !main.tracks(file));
    if files.is_empty() {
        return None;
    }
    let ask = Repository::at(&site.project).git(&["check-ignore", "--"]).args(&files);
    let how = match ask.answer() {
        Ok(Some(ignored)) => {
            format!(" (git ignores {}: use `git add -f`)", ignored.replace('\n', ", "))
        }
        _ => String::new(),
    };
    Some(format!(
        "a new worktree has no hooks until you commit {}{how}, or run `collab install --here` in it",
        files.join(", ")
    ))
}

/// Warns a session that calls from `folder`, if its tool finds none of our hooks from there. The
/// human sees the same in `doctor`.
pub(crate) fn warn_if_unhooked(context: &Context, folder: &Path) {
    let Some(session) = &context.caller.session else { return };
    let Ok(tool) = Tool::named(&session.tool) else { return };
    let Some(hooks) = &tool.hooks else { return };
    let folder = resolve(folder);
    let (project, _) = install::project_and_tree(Some(context), &folder);
    if finds_project_hooks(tool, &folder) || has_plugin(tool) {
        return;
    }
    let is_project = resolve(&project) == folder;
    let remedy = if !is_project && mentions_us(&project.join(hooks.file)) {
        "run `collab install --here` there".to_owned()
    } else {
        format!("run `collab install --tool {}`", tool.name)
    };
    let message = format!(
        "{} has no collab hooks when it is started in {}, so no mail arrives by itself and claims \
         are not enforced; tell the user to {remedy} and restart it",
        tool.title,
        folder.display()
    );
    hook_log::record(context, tool.name, "missing", Some(&message));
    context.warn(message);
}
