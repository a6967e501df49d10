//! Making a task.

use super::{dependencies, edit::check_reviewer, notice, offer};
use crate::{
    format::{document::Document, task as file},
    model::{AgentId, Permission, Priority, Result, Status, Task, Time, WithBody, check_title},
    ops::{Context, batch, project, roster},
    store::{Open, Tx},
};

/// A task to create.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Create {
    /// What is to be done, in one line.
    pub title: String,
    /// More about it, in Markdown.
    pub description: String,
    /// What must be true at the end; each becomes a checkbox.
    pub acceptance: Vec<String>,
    /// Who is to do it. Without one the task is a DRAFT.
    pub assignee: Option<AgentId>,
    /// Who has the last word.
    pub reviewer: AgentId,
    /// How urgent it is.
    pub priority: Priority,
    /// When it is due.
    pub deadline: Option<Time>,
    /// The ids of tasks that must finish first.
    pub depends_on: Vec<String>,
    /// The name or id of its project.
    pub project: Option<String>,
}

impl Create {
    /// A P2 draft that the human will confirm.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            description: String::new(),
            acceptance: Vec::new(),
            assignee: None,
            reviewer: AgentId::user(),
            priority: Priority::default(),
            deadline: None,
            depends_on: Vec::new(),
            project: None,
        }
    }
}

/// Creates a task and tells its assignee. Takes L1, or L3 to assign it to someone else.
pub fn create(context: &Context, request: &Create) -> Result<WithBody<Task>> {
    create_with(context, request, |_, _| Ok(()))
}

/// As [`create`]. `amend` may add to the task, and write other files, in the same transaction.
pub(crate) fn create_with(
    context: &Context,
    request: &Create,
    amend: impl Fn(&mut Tx, &mut Open<Task>) -> Result<()>,
) -> Result<WithBody<Task>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let title = check_title(&request.title)?;
    let able = |agent| roster::able(context, agent, Permission::WriteOwnTasks);
    let assignee = request.assignee.as_ref().map(able).transpose()?;
    if assignee.as_ref().is_some_and(|assignee| *assignee != actor.id) {
        actor.require(Permission::AssignTasks)?;
    }
    let reviewer = check_reviewer(context, &request.reviewer, assignee.as_ref())?;
    let depends_on = dependencies::resolve(context, &request.depends_on)?;
    let project = request.project.as_ref().map(|name| project::active_id(context, name));
    let project = project.transpose()?;
    let lang = context.manifest().lang;
    context.store().write(&actor.id, |tx| {
        let id = context.store().fresh_id(Task::FOLDER, Task::KIND.prefix)?;
        let body = file::body(&id, title, &request.description, &request.acceptance, lang);
        let mut document = Document::new(&file::add_log(
            &body,
            context.now(),
            &actor.id,
            lang.pick("created", "任务创建"),
            || lang,
        ));
        let status = if assignee.is_some() { Status::Assigned } else { Status::Draft };
        document.set(Task::ID, id.as_str());
        document.set(Task::TITLE, title);
        document.set(Task::STATUS, status.as_str());
        document.set(Task::PRIORITY, request.priority.as_str());
        document.set(Task::ASSIGNEE, assignee.as_ref().map(AgentId::as_str));
        document.set(Task::REVIEWER, reviewer.as_str());
        document.set(Task::CREATED_BY, actor.id.as_str());
        document.set(Task::CREATED_AT, context.timestamp());
        document.set(Task::DEADLINE, request.deadline.as_ref().map(Time::to_string).as_deref());
        document
            .set(Task::DEPENDS_ON, depends_on.iter().map(ToString::to_string).collect::<Vec<_>>());
        if let Some(batch) = batch::open(context)? {
            document.set(Task::BATCH, batch.id);
        }
        if let Some(project) = &project {
            document.set(Task::PROJECT, project.as_str());
        }
        let mut task = Open::<Task>::new(&Task::KIND.titled_path(&id, title), document)?;
        amend(tx, &mut task)?;
        notice::assigned(context, tx, &actor.id, &task.item)?;
        offer::if_free(context, tx, &actor.id, &task.item)?;
        task.save(tx)
    })
}
