//! Several repositories that share one team.
//!
//! The one that holds the tree is the team's home. Each other has a `.shared` file that leads to the
//! tree and gives the repository's name, which is the same on every machine whatever its folder is
//! called. MANIFEST lists them all.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{Context, claim, roster, status, task};
use crate::{
    format::{badge::path_of, document::Document, repository as format, text},
    git::{Repository, checkout_around},
    model::{
        AgentId, Badge, Code, Error, Manifest, Permission, Result, Task, TaskId, check_line,
        check_name, same_id,
    },
    store::{replace_file, root, set_line},
};

/// A repository of the team, as MANIFEST lists it.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Listed {
    pub name: String,
    pub about: String,
    /// Who or what depends on it.
    pub serves: String,
    /// Whether the caller works in it.
    pub here: bool,
}

/// A request to join a repository to the team, or to say anew what it is.
#[derive(Default)]
pub(crate) struct Join {
    /// By default, the name that it has, or else its folder's.
    pub name: Option<String>,
    pub about: Option<String>,
    pub serves: Option<String>,
}

/// The name of the repository that holds the tree.
fn home_name(context: &Context) -> String {
    status::project_name(context, &context.manifest().project)
}

/// The name of the repository that the caller works in; `None` in the team's home.
pub(crate) fn here(context: &Context) -> Option<&str> {
    context.joined().map(|joined| joined.name.as_str())
}

/// The name in `.local/` of a record that each repository has for itself.
pub(super) fn own_record(context: &Context, record: &str) -> String {
    here(context).map_or_else(|| record.to_owned(), |name| format!("{record}-{name}"))
}

/// The repository that someone has named, as a task holds it: `None` for the home.
pub(super) fn named(context: &Context, name: &str) -> Result<Option<String>> {
    let home = home_name(context);
    if same_id(name, &home) {
        return Ok(None);
    }
    let joined = joined_names(context);
    match joined.iter().find(|known| same_id(known, name)) {
        Some(known) => Ok(Some(known.clone())),
        None => Err(Error::unknown(
            "repository",
            name,
            joined.into_iter().chain([home]),
            "see `collab repo list`",
        )),
    }
}

/// Records a repository in a task or a badge, which call the key the same.
pub(super) fn set(document: &mut Document, name: Option<&str>) {
    match name {
        Some(name) => document.set(Task::REPOSITORY, name),
        None => document.remove(Task::REPOSITORY),
    }
}

/// Whether a task's work is in the caller's repository.
pub(crate) fn has(context: &Context, task: &Task) -> bool {
    is_in(context, task, here(context))
}

/// Whether a task's work is in the joined repository called `name`, or with `None` in the home.
pub(super) fn is_in(context: &Context, task: &Task, name: Option<&str>) -> bool {
    match (&task.repository, name) {
        (None, name) => name.is_none(),
        (Some(own), Some(name)) => same_id(own, name),
        // Someone may have written the home's name, or used the key for something of their own.
        (Some(own), None) => !joined_names(context).iter().any(|joined| same_id(joined, own)),
    }
}

fn is_elsewhere(context: &Context, task: &Task) -> Error {
    let name = task.repository.clone().unwrap_or_else(|| home_name(context));
    Error::invalid(format!("the work of {} is in the repository {name}", task.id))
        .with_hint("run this command there")
}

/// The task that `query` names, for git's work on it. One of another repository is refused.
pub(super) fn find_task(context: &Context, query: &str) -> Result<Task> {
    let task = task::find(context, query)?.item;
    if has(context, &task) { Ok(task) } else { Err(is_elsewhere(context, &task)) }
}

/// The tree as seen from the repository of a task, so that a reviewer can read its work from any.
pub(super) fn of_task(context: &Context, id: &TaskId) -> Result<Context> {
    // A handoff outlives a task that was deleted.
    let Ok(task) = task::find(context, id.as_str()) else { return Ok(context.clone()) };
    let folder = task.item.repository.as_deref().and_then(|name| folder_of(context, name));
    let there = folder.map(|folder| context.seen_from(&folder));
    let mut places = [context.clone(), context.at_home()].into_iter().chain(there);
    places.find(|place| has(place, &task.item)).ok_or_else(|| is_elsewhere(context, &task.item))
}

/// The team's repositories. A team with only its home lists none.
pub(crate) fn list(context: &Context) -> Vec<Listed> {
    let rows =
        context.store().read_or_warn(Manifest::PATH, |manifest| Ok(format::rows(manifest.body())));
    let rows = rows.unwrap_or_default();
    if rows.is_empty() {
        return Vec::new();
    }
    let own = here(context).map_or_else(|| home_name(context), str::to_owned);
    let listed = |[name, about, serves]: format::Row| Listed {
        here: same_id(&name, &own),
        name,
        about,
        serves,
    };
    rows.into_iter().map(listed).collect()
}

/// The names that claims put before the paths of joined repositories.
pub(crate) fn joined_names(context: &Context) -> Vec<String> {
    let mut names: Vec<_> = list(context).into_iter().map(|row| row.name).collect();
    if !names.is_empty() {
        let home = home_name(context);
        names.retain(|name| !same_id(name, &home));
    }
    names
}

/// Which of the `joined` repositories a claim's path is in; `None` for the home.
pub(super) fn of_path(joined: &[String], path: &str) -> Option<usize> {
    let first = path.split('/').next()?;
    joined.iter().position(|name| same_id(name, first))
}

/// Notes on its badge that `agent` works in the caller's repository, so that every machine knows.
pub(super) fn note_agent(context: &Context, agent: &AgentId) -> Result<()> {
    if roster::badge(context, agent)?.repository.as_deref() == here(context) {
        return Ok(());
    }
    context.store().write(AgentId::system(), |tx| {
        let Some(mut badge) = tx.open::<Badge>(&path_of(agent))? else { return Ok(()) };
        set(&mut badge.document, here(context));
        badge.save(tx).map(drop)
    })
}

/// The tree as seen from the repository that `agent` works in, or from the home if that is not here.
pub(super) fn of_agent(context: &Context, agent: &AgentId) -> Context {
    let name = roster::badge(context, agent).ok().and_then(|badge| badge.repository);
    match name.and_then(|name| folder_of(context, &name)) {
        Some(folder) => context.seen_from(&folder),
        None => context.at_home(),
    }
}

/// Joins the repository around `folder` to the team of `context`, and gives its top. In the team's
/// home, or in a repository that has joined, it only changes what MANIFEST says. Takes L4.
pub(crate) fn join(context: &Context, folder: &Path, request: &Join) -> Result<PathBuf> {
    let actor = context.administrator(Permission::ManageManifest)?;
    if context.store().stat(Manifest::PATH).is_none() {
        return Err(Error::new(
            Code::NoTree,
            format!("{} holds no team", context.root().display()),
        )
        .with_hint("name the project in which `collab setup` was run"));
    }
    let about = check_words("--about", request.about.as_deref())?;
    let serves = check_words("--serves", request.serves.as_deref())?;
    let folder = claim::in_main_checkout(folder);
    let home = home_name(context);
    let top = checkout_around(&folder).unwrap_or(&folder).to_owned();
    let is_checkout = checkout_around(&folder).is_some();
    let home_root = context.home_root();
    // A repository within the home's folder, as in a workspace of several, is not the home.
    let is_home = home_root.starts_with(&top) || (!is_checkout && folder.starts_with(&home_root));
    if !is_home && !is_checkout {
        Repository::required(&folder)?;
    }
    if is_home && request.name.as_ref().is_some_and(|name| *name != home) {
        return Err(Error::invalid(format!(
            "this is the team's home, which is named {home} after the project"
        ))
        .with_hint("leave out --name, or run this in the repository that is to join"));
    }
    let name = if is_home { home.clone() } else { name_for(context, &top, request)? };

    let lang = context.manifest().lang;
    context.store().write(&actor.id, |tx| {
        let mut manifest = tx.read(Manifest::PATH)?.unwrap_or_else(|| Document::new(""));
        let with_home = format::put(manifest.body(), &home, None, None, lang);
        manifest.set_body(&format::put(&with_home, &name, about, serves, lang));
        tx.put(Manifest::PATH, &mut manifest)
    })?;
    if is_home {
        return Ok(home_root);
    }
    // The file holds this machine's path, so it is ignored before it exists.
    let exclude = Repository::at(&top).git_path("info/exclude")?;
    set_line(&exclude, &format!("/{}", root::NAME), true)
        .map_err(|error| Error::io(format!("update {}", exclude.display()), &error))?;
    let mut pointers = vec![top.join(root::NAME)];
    // In a submodule `.git` is a file, so there is no place for the copy.
    if top.join(".git").is_dir() {
        pointers.push(top.join(root::SPARE));
    }
    for pointer in pointers {
        replace_file(&pointer, root::pointer_text(context.root(), &name).as_bytes())
            .map_err(|error| Error::io(format!("write {}", pointer.display()), &error))?;
    }
    let remembered = context.store().here().write_json(&folder_record(&name), &top);
    remembered.map_err(|error| Error::io(format!("record the folder of {name}"), &error))?;
    Ok(top)
}

/// One line, or none to remove what was said.
fn check_words<'a>(flag: &str, text: Option<&'a str>) -> Result<Option<&'a str>> {
    match text {
        Some(text) if !text.is_empty() => check_line(flag, text).map(Some),
        _ => Ok(text),
    }
}

/// Where a joined repository is on this machine, if it is still where it joined.
fn folder_of(context: &Context, name: &str) -> Option<PathBuf> {
    let folder: PathBuf = context.store().here().read_json(&folder_record(name))?;
    let joined = root::joined(&folder, context.root())?;
    same_id(&joined.name, name).then_some(joined.top)
}

fn folder_record(name: &str) -> String {
    format!("repositories/{}", text::serial_of(&[&name.to_lowercase()]))
}

/// The name under which the repository at `top` may join.
fn name_for(context: &Context, top: &Path, request: &Join) -> Result<String> {
    let place = top.join(root::NAME);
    let leads_elsewhere = root::resolve(&place).is_ok_and(|tree| tree != context.root());
    if place.is_dir() || leads_elsewhere {
        return Err(Error::new(
            Code::Exists,
            format!("{} belongs to another team", place.display()),
        )
        .with_hint("move it away first; two teams are not merged"));
    }
    let present = root::joined(top, context.root())
        .filter(|joined| joined.top == top)
        .map(|joined| joined.name);
    if let (Some(present), Some(wanted)) = (&present, &request.name)
        && !same_id(present, wanted)
    {
        return Err(Error::new(Code::Exists, format!("this repository has joined as {present}"))
            .with_hint("its tasks and claims go by that name, so it stays"));
    }
    let folder_name = top.file_name().map(|name| name.to_string_lossy().into_owned());
    let name = present.or(request.name.clone()).or(folder_name).unwrap_or_default();
    check_name("a repository's name", &name)
        .map_err(|error| error.with_hint("choose one with --name"))?;

    let is_anothers = folder_of(context, &name).is_some_and(|other| other != top);
    let namesake = context.home_root().join(&name);
    let is_in_home = namesake != top && fs::symlink_metadata(namesake).is_ok();
    if is_anothers || is_in_home || same_id(&name, &home_name(context)) {
        return Err(Error::new(
            Code::Exists,
            format!("{name} is the name of another repository, or of a file or folder in the team's home"),
        )
        .with_hint("claims could not tell them apart: choose another with --name"));
    }
    Ok(name)
}
