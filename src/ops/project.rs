//! Projects: owned groups of tasks. A task names its project, so no list has to be kept in step.

use serde::Serialize;

use super::{Actor, Context, inbox, roster, task};
use crate::{
    format::{document::Document, inbox::Letter, markdown, outline, task::add_log, text},
    model::{
        AgentId, Code, Error, Permission, Priority, Progress, Project, ProjectStatus, Result,
        Tally, Task, WithBody, check_title, same_id,
    },
    store::{Open, Tx},
};

/// A project to create.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Create {
    /// Its name, which no other project has.
    pub title: String,
    /// More about it, in Markdown.
    pub description: String,
    /// Who answers for it; the actor by default.
    pub owner: Option<AgentId>,
}

impl Create {
    /// A project of the actor's own.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), description: String::new(), owner: None }
    }
}

/// A project with its text and its tasks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Details {
    /// The project, and how far it has got.
    #[serde(flatten)]
    pub project: Progress<WithBody<Project>>,
    /// Its tasks, the unfinished and urgent first.
    pub tasks: Vec<Task>,
}

impl Project {
    /// Whether `task` names this project, by its id or its title.
    pub(super) fn includes(&self, task: &Task) -> bool {
        task.project.as_ref().is_some_and(|name| self.is_called(name))
    }

    fn is_called(&self, name: &str) -> bool {
        same_id(&self.id, name) || same_id(&self.title, name)
    }
}

/// The project with this title, this id, or a unique start of its id.
pub(super) fn find(context: &Context, query: &str) -> Result<Project> {
    let listing = context.store().scan::<Project>(Project::FOLDER)?;
    let named: Vec<_> = listing.items.iter().filter(|item| item.is_called(query.trim())).collect();
    match named.as_slice() {
        [only] => Ok((*only).clone()),
        [] => listing.pick(query).cloned(),
        several => {
            let ids: Vec<_> = several.iter().map(|project| project.id.as_str()).collect();
            Err(Error::new(Code::Ambiguous, format!("{} projects are called '{query}'", ids.len()))
                .with_hint(format!("name one of them: {}", ids.join(", "))))
        }
    }
}

/// The id of the project that `query` names, which must still take tasks.
pub(super) fn active_id(context: &Context, query: &str) -> Result<String> {
    let Project { id, status, .. } = find(context, query)?;
    if status == ProjectStatus::Archived {
        return Err(Error::new(Code::InvalidTransition, format!("project {id} is archived"))
            .with_hint(format!("its owner can run `collab project reopen {id}`")));
    }
    Ok(id)
}

fn tell_owner(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    project: &Project,
    event: &str,
) -> Result<()> {
    let title = format!("Project {}: {}", project.id, text::line(&project.title, 200));
    let letter = Letter::new(by, &project.owner, title);
    inbox::notify(context, tx, Letter { text: event.to_owned(), priority: Priority::P3, ..letter })
}

/// Creates a project. Takes L1, or L3 to give it to someone else.
pub fn create(context: &Context, request: &Create) -> Result<WithBody<Project>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let title = check_title(&request.title)?;
    let owner = request.owner.as_ref().unwrap_or(&actor.id);
    let owner = roster::able(context, owner, Permission::WriteOwnTasks)?;
    if owner != actor.id {
        actor.require(Permission::AssignTasks)?;
    }
    context.store().write(&actor.id, |tx| {
        let projects = context.store().list::<Project>(Project::FOLDER)?;
        if let Some(Project { id, .. }) = projects.iter().find(|other| other.is_called(title)) {
            return Err(Error::new(Code::Exists, format!("project {id} is called '{title}'"))
                .with_hint("use that one, or choose another name"));
        }
        let id = context.store().fresh_id(Project::FOLDER, Project::KIND.prefix)?;
        let mut body = format!("\n# {title}\n");
        if !request.description.trim().is_empty() {
            body = outline::append(&body, &markdown::inert(&request.description, 2));
        }
        let mut document = Document::new(&body);
        document.set(Project::ID, id.as_str());
        document.set(Project::TITLE, title);
        document.set(Project::STATUS, ProjectStatus::Active.as_str());
        document.set(Project::OWNER, owner.as_str());
        document.set(Project::CREATED_AT, context.timestamp());
        let project = Open::new(&Project::KIND.titled_path(&id, title), document)?;
        tell_owner(context, tx, &actor.id, &project.item, "It is yours.")?;
        project.save(tx)
    })
}

/// The active projects, or with `archived` all of them, by name.
pub fn list(context: &Context, archived: bool) -> Result<Vec<Progress<Project>>> {
    context.may_read()?;
    counted(context, &task::all(context)?, |project| {
        archived || project.status == ProjectStatus::Active
    })
}

/// The projects that are `wanted`, counted among `tasks` and the pruned ones.
pub(super) fn counted(
    context: &Context,
    tasks: &[Task],
    wanted: impl Fn(&Project) -> bool,
) -> Result<Vec<Progress<Project>>> {
    let mut projects = context.store().list::<Project>(Project::FOLDER)?;
    projects.retain(wanted);
    if projects.is_empty() {
        return Ok(Vec::new());
    }
    let tasks = task::with_pruned(context, tasks.to_vec());
    projects.sort_by_cached_key(|project| (project.status, project.title.to_lowercase()));
    let count = |item: Project| Progress {
        tally: Tally::of(tasks.iter().filter(|task| item.includes(task))),
        item,
    };
    Ok(projects.into_iter().map(count).collect())
}

/// One project, by its name or id.
pub fn show(context: &Context, project: &str) -> Result<Details> {
    context.may_read()?;
    let item = context
        .store()
        .find::<Project>(Project::FOLDER, &find(context, project)?.path)?
        .with_body();
    let mut tasks = task::all_with_pruned(context)?;
    tasks.retain(|task| item.includes(task));
    tasks.sort_by_key(|task| (task.status.is_final(), task.priority));
    Ok(Details { project: Progress { tally: Tally::of(&tasks), item }, tasks })
}

/// Makes a `change`, which gives the event to log and to tell the owner of.
fn amend(
    context: &Context,
    query: &str,
    change: impl Fn(&Actor, &mut Open<Project>) -> Result<String>,
) -> Result<WithBody<Project>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    context.store().write(&actor.id, |tx| {
        let mut project = tx.find::<Project>(Project::FOLDER, &find(context, query)?.path)?;
        let event = change(&actor, &mut project)?;
        let lang = || context.manifest().lang;
        let body = add_log(project.document.body(), context.now(), &actor.id, &event, lang);
        project.document.set_body(&body);
        let project = project.save(tx)?;
        tell_owner(context, tx, &actor.id, &project, &event).map(|()| project)
    })
}

fn check_keeper(actor: &Actor, project: &Project) -> Result<()> {
    if project.owner == actor.id { Ok(()) } else { actor.require(Permission::AssignTasks) }
}

/// Adds a comment, and tells the owner. Takes L1.
pub fn comment(context: &Context, project: &str, text: &str) -> Result<WithBody<Project>> {
    amend(context, project, |_, _| task::check_comment(text).map(str::to_owned))
}

/// Gives a project a new owner. That is for its owner or an L3.
pub fn assign(context: &Context, project: &str, owner: &AgentId) -> Result<WithBody<Project>> {
    amend(context, project, |actor, project| {
        check_keeper(actor, &project.item)?;
        let owner = roster::able(context, owner, Permission::WriteOwnTasks)?;
        project.document.set(Project::OWNER, owner.as_str());
        Ok(format!("now owned by {owner}"))
    })
}

/// Archives a project, or makes it active again. That is for its owner or an L3.
pub fn set_status(
    context: &Context,
    project: &str,
    status: ProjectStatus,
) -> Result<WithBody<Project>> {
    amend(context, project, |actor, project| {
        check_keeper(actor, &project.item)?;
        if project.item.status == status {
            let message = format!("project {} is {status} already", project.item.id);
            return Err(Error::new(Code::InvalidTransition, message)
                .with_hint("see `collab project list --all`"));
        }
        project.document.set(Project::STATUS, status.as_str());
        Ok(format!("now {status}"))
    })
}
