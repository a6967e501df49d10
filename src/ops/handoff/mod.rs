//! Handoffs: passing finished work to a reviewer, with all that it takes to find and judge it.

mod commit;
mod rounds;

use std::path::{Path, PathBuf};

pub(super) use commit::absence;
pub(super) use rounds::{Round, Step};
use serde::Serialize;

use super::{Actor, Context, inbox, presence, roster, task};
use crate::{
    format::{document::Document, handoff as file, inbox::Letter, task as task_file},
    model::{
        AgentId, Code, Error, Handoff, MailType, Permission, Result, Status, Task, TaskId, Time,
        WithBody,
    },
    store::Open,
};

/// How many bytes of file names one list holds, so that both fit in frontmatter even if escaped.
const LIST_BYTES: usize = 8 << 10;

/// Work to hand off.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Create {
    /// The task's id.
    pub task: String,
    /// Who is to review it.
    pub to: AgentId,
    /// A folder in the checkout that has the work; the project's by default.
    pub folder: Option<PathBuf>,
    /// The commit to review; HEAD by default.
    pub commit: Option<String>,
    /// The commit to compare it with; by default where the work began.
    pub base: Option<String>,
    /// What was done, in Markdown.
    pub done: String,
    /// What to look at.
    pub review: String,
    /// What is left, or comes next.
    pub next: String,
}

impl Create {
    /// A handoff of HEAD, with no notes.
    pub fn new(task: impl Into<String>, to: AgentId) -> Self {
        Self {
            task: task.into(),
            to,
            folder: None,
            commit: None,
            base: None,
            done: String::new(),
            review: String::new(),
            next: String::new(),
        }
    }
}

/// A handoff as it looks from one clone.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Details {
    /// The handoff.
    #[serde(flatten)]
    pub handoff: WithBody<Handoff>,
    /// If its commit is not in this clone, a sentence that says so and names the branch to fetch.
    pub missing_commit: Option<String>,
}

fn first_of(files: &[String]) -> Vec<String> {
    let mut used = 0;
    let fits = |file: &&String| {
        used += file.len() + 4;
        used <= LIST_BYTES
    };
    files.iter().take_while(fits).cloned().collect()
}

/// When work on the task first began.
fn started(task: &Open<Task>) -> Option<chrono::DateTime<chrono::Utc>> {
    let log = task_file::log(task.document.body());
    let starts = log.iter().filter(|row| matches!(row.transition(), Some((_, Status::InProgress))));
    starts.filter_map(|row| Time::new(&row.at).instant()).min()
}

/// Moves the task to REVIEW. From REWORK, or with newer work in REVIEW, that is two steps.
fn submit(context: &Context, actor: &Actor, task: &mut Open<Task>, note: &str) -> Result<()> {
    let (id, from) = (&task.item.id, task.item.status);
    if !actor.is_human() && !task.item.is_held_by(&actor.id) {
        let holder = task.item.assignee.as_ref().map_or("nobody", AgentId::as_str);
        return Err(Error::denied(format!(
            "only its assignee hands {id} off, and that is {holder}"
        ))
        .with_hint("name a task that you have started"));
    }
    if matches!(from, Status::Rework | Status::Review) {
        task::step(context, actor, task, Status::InProgress, None)?;
    }
    task::step(context, actor, task, Status::Review, Some(note))
}

/// Records the work, moves its task to REVIEW and tells the reviewer. That is for the assignee.
pub fn create(context: &Context, request: &Create) -> Result<WithBody<Handoff>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let to = roster::able(context, &request.to, Permission::SubmitReview)?;
    let found = task::find(context, &request.task)?;
    let work = commit::describe(
        &request.folder.clone().unwrap_or_else(|| context.project_root()),
        request.commit.as_deref(),
        request.base.as_deref(),
        started(&found),
    )?;
    let notes = [
        (file::DONE, &*request.done),
        (file::REVIEW, &request.review),
        (file::NEXT, &request.next),
    ];
    let lang = context.manifest().lang;
    let handoff = context.store().write(&actor.id, |tx| {
        let mut task = tx.find::<Task>(Task::FOLDER, &request.task)?;
        task::approval::check_not_own(&task.item, &to)
            .map_err(|error| error.with_hint("hand it to another agent, or to user"))?;
        let id = context.store().fresh_id(Handoff::FOLDER, Handoff::KIND.prefix)?;
        submit(context, &actor, &mut task, &format!("{id} to {to}"))?;
        let Task { id: task_id, title, .. } = &task.item;
        let heading = format!("\n# {}\n", title.replace('\n', " "));
        let mut document = Document::new(&file::with_sections(&heading, &notes, lang));
        document.set(Handoff::ID, id.as_str());
        document.set(Handoff::TASK, task_id.as_str());
        document.set(Handoff::FROM, actor.id.as_str());
        document.set(Handoff::TO, to.as_str());
        document.set(Handoff::CREATED_AT, Round::of(context, task_id)?.next_time(context));
        document.set(Handoff::COMMIT, work.commit.as_deref());
        document.set(Handoff::BRANCH, work.branch.as_deref());
        document.set(Handoff::BASE, work.base.as_deref());
        document.set(Handoff::FILES, first_of(&work.files));
        document.set(Handoff::FILES_TOTAL, work.files.len() as u64);
        if !work.uncommitted.is_empty() {
            document.set(Handoff::UNCOMMITTED, first_of(&work.uncommitted));
        }
        let handoff = Open::<Handoff>::new(&Handoff::KIND.path(&id), document)?.save(tx)?;
        let next = format!(
            "Read `collab handoff show {id}`, then answer with `collab review submit {id} --verdict approved` or `--verdict changes-requested --blocking 'FILE:LINE why'`."
        );
        let letter = task::letter(&actor.id, &to, &task.item, "Review", None, &next);
        inbox::notify(context, tx, Letter { kind: MailType::ReviewRequest, ..letter })?;
        task::outdated::close_for(context, tx, &task.item)?;
        task.save(tx).map(|_| handoff)
    })?;
    if work.commit.is_none() {
        context.warn("git has no commit here, so the handoff names none");
    } else if !work.uncommitted.is_empty() {
        context
            .warn("there are uncommitted changes, which a reviewer in another checkout cannot see");
    }
    if let Some(holder) = &found.item.assignee {
        presence::finished(context, holder, &handoff.task);
    }
    Ok(handoff)
}

/// The handoff or review that `query` names, or the last one of the task that it names.
pub(super) fn find<S: Step>(context: &Context, query: &str) -> Result<Open<S>> {
    let error = match context.store().find(S::KIND.folder, query) {
        Err(error) if error.code == Code::NotFound => error,
        found => return found,
    };
    let task = task::find(context, query).map_err(|_| error)?.item.id;
    let last = S::about(context, |id| *id == task)?.into_iter().next().ok_or_else(|| {
        Error::new(Code::NotFound, format!("{task} has no {}", S::NOUN))
            .with_hint(format!("see `{}`", S::LIST))
    })?;
    context.store().find(S::KIND.folder, last.path())
}

/// The handoffs or reviews of one task or of all, the newest first.
pub(super) fn steps<S: Step>(context: &Context, task: Option<&str>) -> Result<Vec<S>> {
    context.may_read()?;
    let task = task.map(|id| task::find(context, id)).transpose()?;
    S::about(context, |id| task.as_ref().is_none_or(|task| task.item.id == *id))
}

/// A handoff by its id, or a task's last. Its commit is looked for in the clone around `folder`.
pub fn show(context: &Context, folder: &Path, id: &str) -> Result<Details> {
    context.may_read()?;
    let handoff = find::<Handoff>(context, id)?.with_body();
    Ok(Details { missing_commit: absence(folder, &handoff), handoff })
}

/// The handoffs of one task or of all, the newest first.
pub fn list(context: &Context, task: Option<&str>) -> Result<Vec<Handoff>> {
    steps(context, task)
}

/// The handoff that a verdict on `task` would be about: its last, unless that was sent back.
pub(crate) fn current(context: &Context, task: &TaskId) -> Result<Option<Handoff>> {
    Ok(Round::of(context, task)?.handoff().cloned())
}
