//! Handoffs: passing finished work to a reviewer, with all that it takes to find and judge it.

mod commit;
mod rounds;
pub(super) mod seen;
pub(super) mod start;
mod travel;

use std::path::{Path, PathBuf};

pub(super) use commit::{Changes, absence, trunks};
pub(super) use rounds::{Round, Step};
use serde::Serialize;
pub(super) use travel::obtain;

use super::{
    Actor, Context, inbox, presence, roster,
    task::{self, criteria},
    transfer,
};
use crate::{
    format::{document::Document, handoff as file, inbox::Letter},
    git::Repository,
    model::{
        AgentId, Code, Error, Handoff, MailType, Permission, Result, Status, Task, TaskId, WithBody,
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

/// The criteria that a task has lost: those that its handoff names, which the author's machine saw
/// go, and those that this machine did.
pub(super) fn dropped_criteria(
    context: &Context,
    task: &TaskId,
    handoff: Option<&Handoff>,
) -> Vec<String> {
    let mut dropped = handoff.map(|handoff| handoff.dropped_criteria.clone()).unwrap_or_default();
    if let Ok(task) = task::find(context, task.as_str()) {
        let mut here = criteria::dropped(context, &task);
        here.retain(|criterion| !dropped.contains(criterion));
        dropped.append(&mut here);
    }
    dropped
}

/// Attaches the work for other devices, if there are any. The handoff is of use without that.
fn attach(
    context: &Context,
    folder: &Path,
    actor: &Actor,
    task: &Task,
    work: &commit::Work,
) -> Result<travel::Attached> {
    if work.commits.is_empty() || !transfer::has_peers(context)? {
        return Ok(travel::Attached::default());
    }
    let attached =
        travel::attach(context, &Repository::required(folder)?, &actor.id, &task.id, work);
    Ok(attached.unwrap_or_else(|error| {
        context.warn(format!("other devices will not get the changes: {error}"));
        travel::Attached::default()
    }))
}

fn check_parties(actor: &Actor, to: &AgentId, task: &Task) -> Result<()> {
    task::approval::check_not_own(task, to)
        .map_err(|error| error.with_hint("hand it to another agent, or to user"))?;
    if actor.is_human() || task.is_held_by(&actor.id) {
        return Ok(());
    }
    let holder = task.assignee.as_ref().map_or("nobody", AgentId::as_str);
    Err(Error::denied(format!("only its assignee hands {} off, and that is {holder}", task.id))
        .with_hint("name a task that you have started"))
}

/// Moves the task to REVIEW. From REWORK, or with newer work in REVIEW, that is two steps.
fn submit(context: &Context, actor: &Actor, task: &mut Open<Task>, note: &str) -> Result<()> {
    let from = task.item.status;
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
    // Checked here too, so that nothing is attached for a handoff that will be refused.
    check_parties(&actor, &to, &found.item)?;
    let folder = request.folder.clone().unwrap_or_else(|| context.project_root());
    let work = commit::describe(context, &folder, &found, request)?;
    let attached = attach(context, &folder, &actor, &found.item, &work)?;
    let dropped = criteria::dropped(context, &found);
    let notes = [
        (file::DONE, &*request.done),
        (file::REVIEW, &request.review),
        (file::NEXT, &request.next),
    ];
    let lang = context.manifest().lang;
    let handoff = context.store().write(&actor.id, |tx| {
        let mut task = tx.find::<Task>(Task::FOLDER, &request.task)?;
        check_parties(&actor, &to, &task.item)?;
        let id = context.store().fresh_id(Handoff::FOLDER, Handoff::KIND.prefix)?;
        submit(context, &actor, &mut task, &format!("{id} to {to}"))?;
        if work.commit.is_some() {
            // The work is where its commit is, whatever was planned.
            super::repository::set(&mut task.document, super::repository::here(context));
        }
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
        // A part of the commits would pass for all of them.
        if !work.commits.is_empty() && first_of(&work.commits) == work.commits {
            document.set(Handoff::COMMITS, work.commits.clone());
        }
        if !dropped.is_empty() {
            document.set(Handoff::DROPPED_CRITERIA, first_of(&dropped));
        }
        if let Some((patch, bundle)) = attached.patch.as_deref().zip(attached.bundle.as_deref()) {
            document.set(Handoff::PATCH, patch);
            document.set(Handoff::BUNDLE, bundle);
        }
        let handoff = Open::<Handoff>::new(&Handoff::KIND.path(&id), document)?.save(tx)?;
        let next = format!(
            "Read `collab handoff show {id}` and `collab diff {id}`, then answer with `collab review submit {id} --verdict approved` or `--verdict changes-requested --blocking 'FILE:LINE why'`."
        );
        let letter = task::letter(&actor.id, &to, &task.item, "Review", criteria::notice(&dropped).as_deref(), &next);
        inbox::notify(context, tx, Letter { kind: MailType::ReviewRequest, ..letter })?;
        task::outdated::close_for(context, tx, &task.item)?;
        task.save(tx).map(|_| handoff)
    })?;
    if work.commit.is_none() {
        context.warn("git has no commit here, so the handoff names none");
    } else if work.commits.is_empty() && work.files.is_empty() {
        context.warn("no commit is this task's own, so the handoff lists no changes; commit the work, or name where it began with --base");
    }
    if work.commit.is_some() && !work.uncommitted.is_empty() {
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
    let last = S::ever_about(context, &task)?.into_iter().next().ok_or_else(|| {
        Error::new(Code::NotFound, format!("{task} has no {}", S::NOUN))
            .with_hint(format!("see `{}`", S::LIST))
    })?;
    context.store().find(S::KIND.folder, last.path())
}

/// The handoffs or reviews of one task or of all, the newest first.
pub(super) fn steps<S: Step>(context: &Context, task: Option<&str>) -> Result<Vec<S>> {
    context.may_read()?;
    match task {
        Some(id) => S::ever_about(context, &task::find(context, id)?.item.id),
        None => S::about(context, |_| true),
    }
}

/// A handoff by its id, or a task's last. Its commit is looked for in the clone around `folder`.
pub fn show(context: &Context, folder: &Path, id: &str) -> Result<Details> {
    context.may_read()?;
    let mut handoff = find::<Handoff>(context, id)?.with_body();
    handoff.item.dropped_criteria = dropped_criteria(context, &handoff.task, Some(&handoff));
    seen::note(context, &handoff);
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

/// Every handoff of `task`, the newest first.
pub(crate) fn of_task(context: &Context, task: &TaskId) -> Result<Vec<Handoff>> {
    Handoff::ever_about(context, task)
}

/// Refuses `seen`, the commit that someone has looked at, unless `task` has it in review now.
pub(crate) fn check_seen(context: &Context, task: &TaskId, seen: &str) -> Result<()> {
    Round::of(context, task)?.check_seen(task, seen)
}
