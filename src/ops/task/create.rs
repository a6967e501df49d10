//! Making a task.

use chrono::{DateTime, Utc};

use super::{approval::check_reviewer, dependencies, notice, offer};
use crate::{
    format::{
        document::{Document, Patch, Scalar},
        task as file,
    },
    model::{
        AgentId, Key, Lang, Permission, Priority, Result, Status, Task, Time, WithBody, check_line,
        check_title, same_id,
    },
    ops::{Context, batch, project, repository, roster},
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
    /// Words to group and find it by.
    pub labels: Vec<String>,
    /// The id of the larger task that it is a part of.
    pub parent: Option<String>,
    /// The name of the repository that its work is in; by default the caller's.
    pub repository: Option<String>,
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
            labels: Vec::new(),
            parent: None,
            repository: None,
        }
    }

    /// The task as a file that is not yet saved. All that it names must have been checked, and
    /// must be a whole id.
    pub(crate) fn to_task(&self, id: &str, origin: &Origin) -> Result<Open<Task>> {
        let Origin { by, at, lang, .. } = *origin;
        let body = file::body(id, &self.title, &self.description, &self.acceptance, lang);
        let event = lang.pick("created", "任务创建");
        let mut document = Document::new(&file::add_log(&body, at, by, event, || lang));
        let status = if self.assignee.is_some() { Status::Assigned } else { Status::Draft };
        let mut keys: Vec<(Key, Scalar)> = vec![
            (Task::ID, id.into()),
            (Task::TITLE, self.title.as_str().into()),
            (Task::STATUS, status.as_str().into()),
            (Task::PRIORITY, self.priority.as_str().into()),
            (Task::ASSIGNEE, self.assignee.as_ref().map(AgentId::as_str).into()),
            (Task::REVIEWER, self.reviewer.as_str().into()),
            (Task::CREATED_BY, by.as_str().into()),
            (Task::CREATED_AT, Time::at(at).to_string().into()),
            (Task::DEADLINE, self.deadline.as_ref().map(Time::to_string).as_deref().into()),
            (Task::DEPENDS_ON, self.depends_on.clone().into()),
        ];
        // These are written only if they have a value.
        for (key, value) in [
            (Task::BATCH, &origin.batch),
            (Task::PROJECT, &self.project),
            (Task::PARENT, &self.parent),
            (Task::REPOSITORY, &self.repository),
        ] {
            keys.extend(value.as_deref().map(|value| (key, value.into())));
        }
        if !self.labels.is_empty() {
            keys.push((Task::LABELS, self.labels.clone().into()));
        }
        let patches: Vec<_> =
            keys.into_iter().map(|(key, value)| (key.name, Patch::Set(value))).collect();
        document.patch(&patches);
        Open::new(&Task::KIND.titled_path(id, &self.title), document)
    }
}

/// Who is creating tasks, when, and into which batch.
pub(crate) struct Origin<'a> {
    by: &'a AgentId,
    at: DateTime<Utc>,
    lang: Lang,
    batch: Option<String>,
}

impl<'a> Origin<'a> {
    pub fn now(context: &Context, by: &'a AgentId) -> Result<Self> {
        let batch = batch::open(context)?.map(|batch| batch.id);
        Ok(Self { by, at: context.now(), lang: context.manifest().lang, batch })
    }
}

/// Checks labels, and gives each once.
pub(super) fn check_labels(labels: &[String]) -> Result<Vec<String>> {
    let mut checked: Vec<String> = Vec::new();
    for label in labels {
        let label = check_line("a label", label)?;
        if !checked.iter().any(|earlier| same_id(earlier, label)) {
            checked.push(label.to_owned());
        }
    }
    Ok(checked)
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
    let parent = dependencies::resolve(context, request.parent.as_slice())?.pop();
    let checked = Create {
        title: title.to_owned(),
        assignee,
        reviewer,
        depends_on: depends_on.iter().map(ToString::to_string).collect(),
        project,
        labels: check_labels(&request.labels)?,
        parent: parent.map(|id| id.to_string()),
        repository: match &request.repository {
            Some(name) => repository::named(context, name)?,
            None => repository::here(context).map(str::to_owned),
        },
        ..request.clone()
    };
    context.store().write(&actor.id, |tx| {
        let id = context.store().fresh_id(Task::FOLDER, Task::KIND.prefix)?;
        let mut task = checked.to_task(&id, &Origin::now(context, &actor.id)?)?;
        amend(tx, &mut task)?;
        notice::assigned(context, tx, &actor.id, &task.item)?;
        offer::if_free(context, tx, &actor.id, &task.item)?;
        task.save(tx)
    })
}
