//! Changing a task other than by moving it: its holder, details and log.

use super::{approval::check_reviewer, dependencies, notice, offer, outdated};
use crate::{
    format::{task as file, text},
    model::{
        AgentId, Code, Error, Permission, Priority, Result, Status, Task, Time, WithBody,
        check_title,
    },
    ops::{Actor, Context, claim, presence, project, repository, roster},
    store::Open,
};

/// Changes to a task. What is `None` or empty stays as it is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Edit {
    /// A new title.
    pub title: Option<String>,
    /// New text for the part between the title and the first section.
    pub description: Option<String>,
    /// A new priority.
    pub priority: Option<Priority>,
    /// A new deadline, or `Some(None)` for none.
    pub deadline: Option<Option<Time>>,
    /// A new reviewer. Only the human can give up the human's confirmation.
    pub reviewer: Option<AgentId>,
    /// The ids of all the tasks that must finish first.
    pub depends_on: Option<Vec<String>>,
    /// The name or id of its project, or `Some(None)` for none.
    pub project: Option<Option<String>>,
    /// All of its labels.
    pub labels: Option<Vec<String>>,
    /// The id of the task that it is a part of, or `Some(None)` for none.
    pub parent: Option<Option<String>>,
    /// The name of the repository that its work is in.
    pub repository: Option<String>,
    /// Acceptance criteria to add.
    pub acceptance: Vec<String>,
    /// The criteria to tick, counted from 1.
    pub check: Vec<usize>,
    /// The criteria to untick.
    pub uncheck: Vec<usize>,
}

fn check_editor(actor: &Actor, task: &Task) -> Result<()> {
    let own = task.is_held_by(&actor.id) || task.created_by.as_ref() == Some(&actor.id);
    if own { Ok(()) } else { actor.require(Permission::AssignTasks) }
}

/// Edits a task. That is for its assignee, its creator, or an L3.
pub fn edit(context: &Context, id: &str, request: &Edit) -> Result<WithBody<Task>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    context.store().write(&actor.id, |tx| {
        let mut task = tx.find::<Task>(Task::FOLDER, id)?;
        check_editor(&actor, &task.item)?;
        let mut changes = edit_keys(context, &actor, &mut task, request)?;
        changes.extend(edit_body(context, &mut task, request)?);
        if changes.is_empty() {
            return Err(Error::invalid("there is nothing to change")
                .with_hint("see `collab task edit --help`"));
        }
        let task =
            super::save(context, tx, task, &actor.id, &format!("edited: {}", changes.join(", ")))?;
        if request.depends_on.is_some() {
            offer::if_free(context, tx, &actor.id, &task)?;
        }
        Ok(task)
    })
}

fn edit_keys(
    context: &Context,
    actor: &Actor,
    task: &mut Open<Task>,
    request: &Edit,
) -> Result<Vec<String>> {
    let Open { item, document } = task;
    let mut changes = Vec::new();
    if let Some(title) = &request.title {
        let title = check_title(title)?;
        document.set(Task::TITLE, title);
        document.set_body(&file::retitle(document.body(), item, title));
        changes.push("title".to_owned());
    }
    if let Some(priority) = request.priority {
        document.set(Task::PRIORITY, priority.as_str());
        changes.push(format!("priority {priority}"));
    }
    if let Some(deadline) = &request.deadline {
        let deadline = deadline.as_ref().map(Time::to_string);
        document.set(Task::DEADLINE, deadline.as_deref());
        changes.push(format!("deadline {}", deadline.as_deref().unwrap_or("none")));
    }
    if let Some(reviewer) = &request.reviewer {
        if item.reviewer.is_user() && !reviewer.is_user() && !actor.is_human() {
            return Err(Error::denied(format!(
                "only the human can give up confirming {}",
                item.id
            ))
            .with_hint("ask the human to change the reviewer"));
        }
        let reviewer = check_reviewer(context, reviewer, item.assignee.as_ref())?;
        document.set(Task::REVIEWER, reviewer.as_str());
        changes.push(format!("reviewer {reviewer}"));
    }
    if let Some(queries) = &request.depends_on {
        let ids = dependencies::resolve(context, queries)?;
        dependencies::check_acyclic(&super::all(context)?, &item.id, &ids)?;
        document.set(Task::DEPENDS_ON, ids.iter().map(ToString::to_string).collect::<Vec<_>>());
        changes.push("dependencies".to_owned());
    }
    if let Some(name) = &request.project {
        let id = name.as_ref().map(|name| project::active_id(context, name)).transpose()?;
        document.set(Task::PROJECT, id.as_deref());
        changes.push(format!("project {}", id.as_deref().unwrap_or("none")));
    }
    if let Some(labels) = &request.labels {
        document.set(Task::LABELS, super::create::check_labels(labels)?);
        changes.push("labels".to_owned());
    }
    if let Some(query) = &request.parent {
        let parent = query.as_ref().map(|query| check_parent(context, item, query)).transpose()?;
        document.set(Task::PARENT, parent.as_deref());
        changes.push(format!("parent {}", parent.as_deref().unwrap_or("none")));
    }
    if let Some(name) = &request.repository {
        repository::set(document, repository::named(context, name)?.as_deref());
        changes.push(format!("repository {name}"));
    }
    Ok(changes)
}

/// The whole id of the task that `query` names, which must not be `task` or a part of it.
fn check_parent(context: &Context, task: &Task, query: &str) -> Result<String> {
    let parent = super::find(context, query)?.item.id;
    let tasks = super::all(context)?;
    let parent_of = |id: &&_| tasks.iter().find(|task| task.id == **id)?.parent.as_ref();
    // Direct edits may have made a circle elsewhere, so the walk is bounded.
    let mut ancestors = std::iter::successors(Some(&parent), parent_of).take(tasks.len());
    if ancestors.any(|id| *id == task.id) {
        return Err(Error::invalid(format!("{} would become a part of itself", task.id))
            .with_hint("choose a parent that is not one of its own parts"));
    }
    Ok(parent.to_string())
}

fn edit_body(context: &Context, task: &mut Open<Task>, request: &Edit) -> Result<Vec<String>> {
    let mut body = task.document.body().to_owned();
    let mut changes = Vec::new();
    if let Some(description) = &request.description {
        body = file::set_description(&body, description);
        changes.push("description".to_owned());
    }
    if !request.acceptance.is_empty() {
        body = file::add_criteria(&body, &request.acceptance, context.manifest().lang);
        changes.push("acceptance criteria".to_owned());
    }
    let criteria = file::criteria(&body);
    for (numbers, checked, word) in
        [(&request.check, true, "ticked"), (&request.uncheck, false, "unticked")]
    {
        for number in numbers {
            let item = number
                .checked_sub(1)
                .and_then(|position| criteria.get(position))
                .ok_or_else(|| {
                    Error::invalid(format!(
                        "{} has {} acceptance criteria, so no number {number}",
                        task.item.id,
                        criteria.len()
                    ))
                    .with_hint(format!("count them from 1 in `collab task show {}`", task.item.id))
                })?;
            body = file::set_checked(&body, item, checked);
            changes.push(format!("{word} {number}"));
        }
    }
    task.document.set_body(&body);
    Ok(changes)
}

/// Gives a task to `agent`, or with `None` to nobody, and tells them and its last holder.
/// Takes L3, except to take an unassigned task oneself.
pub fn assign(context: &Context, id: &str, agent: Option<&AgentId>) -> Result<WithBody<Task>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let agent =
        agent.map(|agent| roster::able(context, agent, Permission::WriteOwnTasks)).transpose()?;
    let mut relieved = None;
    let task = context.store().write(&actor.id, |tx| {
        let mut task = tx.find::<Task>(Task::FOLDER, id)?;
        relieved = task.item.assignee.clone().filter(|holder| Some(holder) != agent.as_ref());
        let id = &task.item.id;
        let from = task.item.status;
        if task.item.assignee.is_some() || agent.as_ref() != Some(&actor.id) {
            actor.require(Permission::AssignTasks)?;
        }
        // Were a task in REVIEW to change hands, its author could approve it.
        if from.is_final() || from == Status::Review {
            let hint = if from.is_final() {
                format!("first run `collab task reopen {id}`")
            } else {
                format!("first run `collab task update {id} REWORK`")
            };
            return Err(Error::new(
                Code::InvalidTransition,
                format!("{id} is {from}, and cannot change hands"),
            )
            .with_hint(hint));
        }
        if agent.as_ref() == Some(&task.item.reviewer) {
            check_reviewer(context, &task.item.reviewer, agent.as_ref())?;
        }
        if agent == task.item.assignee && (from != Status::Draft || agent.is_none()) {
            return Ok(task.with_body());
        }
        let to = match (from, &agent) {
            (Status::Blocked, _) | (Status::Rework, Some(_)) => from,
            (_, Some(_)) => Status::Assigned,
            (_, None) => Status::Draft,
        };
        if agent != task.item.assignee {
            notice::unassigned(context, tx, &actor.id, &task.item)?;
            claim::end_with(tx, id, agent.as_ref())?;
        }
        task.item.assignee.clone_from(&agent);
        notice::assigned(context, tx, &actor.id, &task.item)?;
        task.document.set(Task::STATUS, to.as_str());
        task.document.set(Task::ASSIGNEE, agent.as_ref().map(AgentId::as_str));
        let step = if from == to { String::new() } else { format!("{from} → {to}: ") };
        let event =
            format!("{step}assigned to {}", agent.as_ref().map_or("nobody", AgentId::as_str));
        task.item.status = to;
        outdated::close_for(context, tx, &task.item)?;
        offer::if_free(context, tx, &actor.id, &task.item)?;
        super::save(context, tx, task, &actor.id, &event)
    })?;
    relieved.iter().for_each(|holder| presence::finished(context, holder, &task.id));
    Ok(task)
}

/// Records the address of a task's pull request. That is for whoever may edit the task.
pub fn link(context: &Context, id: &str, url: &str) -> Result<WithBody<Task>> {
    let host = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let is_address = host.is_some_and(|host| host.starts_with(char::is_alphanumeric))
        && url.len() <= 2000
        && !url.contains(|c: char| c.is_whitespace() || text::is_unprintable(c));
    if !is_address {
        return Err(Error::invalid(format!("'{}' is not a web address", text::line(url, 80)))
            .with_hint("give the pull request's whole URL, from https://"));
    }
    set_link(context, id, url, true)
}

/// Takes a pull request's address off a task.
pub fn unlink(context: &Context, id: &str, url: &str) -> Result<WithBody<Task>> {
    set_link(context, id, url, false)
}

fn set_link(context: &Context, id: &str, url: &str, wanted: bool) -> Result<WithBody<Task>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    context.store().write(&actor.id, |tx| {
        let mut task = tx.find::<Task>(Task::FOLDER, id)?;
        check_editor(&actor, &task.item)?;
        let id = &task.item.id;
        let mut links = task.item.pull_requests.clone();
        match (links.iter().any(|link| link == url), wanted) {
            (true, true) => return Ok(task.with_body()),
            (false, true) => links.push(url.to_owned()),
            (true, false) => links.retain(|link| link != url),
            (false, false) => {
                return Err(Error::new(Code::NotFound, format!("{id} has no such link"))
                    .with_hint(format!("see `collab task show {id}`")));
            }
        }
        task.document.set(Task::PULL_REQUESTS, links);
        let event = format!("{}: {url}", if wanted { "linked" } else { "unlinked" });
        super::save(context, tx, task, &actor.id, &event)
    })
}

/// Checks a comment, and gives it without the white space around it.
pub(crate) fn check_comment(text: &str) -> Result<&str> {
    Some(text.trim()).filter(|text| !text.is_empty()).ok_or_else(|| {
        Error::invalid("the comment is empty")
            .with_hint("give its text, or - to read it from stdin")
    })
}

/// Adds a row to a task's progress log, and tells its assignee. Takes L1.
pub fn comment(context: &Context, id: &str, text: &str) -> Result<WithBody<Task>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let text = check_comment(text)?;
    context.store().write(&actor.id, |tx| {
        let task = tx.find::<Task>(Task::FOLDER, id)?;
        notice::commented(context, tx, &actor.id, &task.item, text)?;
        // A comment must not pass for the record of a change of status.
        let row = file::LogRow { at: String::new(), by: actor.id.clone(), text: text.to_owned() };
        let event = if row.transition().is_some() { format!("comment: {text}") } else { row.text };
        super::save(context, tx, task, &actor.id, &event)
    })
}
