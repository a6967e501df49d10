//! Reviews: a verdict with findings, and what it does to the task.

use std::path::PathBuf;

use serde::Serialize;

use super::{
    Actor, Context,
    handoff::{self, Round},
    inbox, land,
    task::{self, Outcome, Updated, approval},
};
use crate::{
    format::{
        document::Document,
        handoff::with_sections,
        inbox::{self as inbox_format, Letter},
        markdown, outline, review as file,
    },
    model::{
        Code, Error, Handoff, MailType, Permission, Priority, Remark, Result, Review, Status, Task,
        Verdict, WithBody,
    },
    store::{Open, Tx},
};

/// A review to give.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Submit {
    /// The id of the task, or of its handoff.
    pub id: String,
    /// The conclusion.
    pub verdict: Verdict,
    /// The reasons in general, in Markdown.
    pub summary: String,
    /// What must change. Each may start with `file:line`.
    pub blocking: Vec<String>,
    /// What could be better, likewise.
    pub nits: Vec<String>,
    /// What is good.
    pub strengths: Vec<String>,
    /// A folder in the reviewer's checkout; the project's by default.
    pub folder: Option<PathBuf>,
    /// The commit that was judged. The review is refused if another was handed off since.
    pub commit: Option<String>,
}

impl Submit {
    /// A verdict with no findings.
    pub fn new(id: impl Into<String>, verdict: Verdict) -> Self {
        Self {
            id: id.into(),
            commit: None,
            verdict,
            summary: String::new(),
            blocking: Vec::new(),
            nits: Vec::new(),
            strengths: Vec::new(),
            folder: None,
        }
    }
}

/// A review with its findings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Details {
    /// The review.
    #[serde(flatten)]
    pub review: WithBody<Review>,
    /// What must change.
    pub blocking: Vec<Remark>,
    /// What could be better.
    pub nits: Vec<Remark>,
    /// What is good.
    pub strengths: Vec<String>,
    /// Where the task stands now, if it exists.
    pub task_status: Option<Status>,
    /// What it did to the task, if it has just been given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// Whether it has just made the task ready to land, in a team that lands.
    #[serde(skip)]
    pub(crate) can_land: bool,
}

impl Details {
    fn of(review: WithBody<Review>, task_status: Option<Status>) -> Self {
        let items = |heading| file::items(&review.body, heading);
        let remarks = |heading| items(heading).iter().map(|text| file::remark(text)).collect();
        Self {
            blocking: remarks(file::BLOCKING),
            nits: remarks(file::NITS),
            strengths: items(file::STRENGTHS),
            review,
            task_status,
            outcome: None,
            can_land: false,
        }
    }

    /// A line on a review that has just been given, and what came of it.
    pub(crate) fn describe(&self) -> String {
        let Review { id, task, verdict, .. } = &self.review.item;
        match self.outcome.zip(self.task_status) {
            _ if self.can_land => format!("{id} {verdict}: next, `collab land {task}`"),
            Some((outcome, status)) => {
                format!("{id} {verdict}: {task} {}", outcome.describe(status))
            }
            None => format!("{id} {verdict}: {task}"),
        }
    }
}

fn check(request: &Submit) -> Result<()> {
    let mut findings = request.blocking.iter().chain(&request.nits).chain(&request.strengths);
    if findings.any(|text| text.trim().is_empty()) {
        Err(Error::invalid("a finding is empty").with_hint("write it as in 'src/a.rs:12 leaks'"))
    } else if request.verdict == Verdict::Approved && !request.blocking.is_empty() {
        Err(Error::invalid("an approval cannot have blocking findings")
            .with_hint("use --verdict changes-requested, or make them nits"))
    } else {
        Ok(())
    }
}

/// The task that `query` names, and the handoff if it names the task through one.
fn subject(context: &Context, tx: &mut Tx, query: &str) -> Result<(Open<Task>, Option<Handoff>)> {
    let error = match tx.find(Task::FOLDER, query) {
        Err(error) if error.code == Code::NotFound => error,
        found => return Ok((found?, None)),
    };
    match context.store().find::<Handoff>(Handoff::FOLDER, query) {
        Ok(Open { item, .. }) => Ok((tx.find(Task::FOLDER, item.task.as_str())?, Some(item))),
        Err(other) if other.code == Code::NotFound && !query.starts_with(Handoff::KIND.prefix) => {
            Err(error)
        }
        Err(other) => Err(other),
    }
}

fn check_open(actor: &Actor, task: &Task, named: Option<&Handoff>, round: &Round) -> Result<()> {
    let Task { id, status, .. } = task;
    approval::check_not_own(task, &actor.id)?;
    if *status != Status::Review {
        return Err(Error::new(
            Code::InvalidTransition,
            format!("{id} is {status}, not in REVIEW"),
        )
        .with_hint(format!("add to its log with `collab task comment {id} TEXT`")));
    }
    match named.filter(|named| round.handoff() != Some(*named)) {
        Some(old) => Err(Error::new(Code::Stale, format!("{id} has changed since {}", old.id))
            .with_hint(format!("see `collab task show {id}`, and review what is there now"))),
        None => Ok(()),
    }
}

fn body(context: &Context, request: &Submit, task: &Task) -> String {
    let mut body = format!("\n# {}\n", task.title.replace('\n', " "));
    if !request.summary.trim().is_empty() {
        body = outline::append(&body, &markdown::inert(&request.summary, 2));
    }
    let [blocking, nits, strengths] =
        [&request.blocking, &request.nits, &request.strengths].map(|texts| file::list(texts));
    let parts = [(file::BLOCKING, &*blocking), (file::NITS, &nits), (file::STRENGTHS, &strengths)];
    with_sections(&body, &parts, context.manifest().lang)
}

/// Does to the task what the verdict calls for.
fn apply(
    context: &Context,
    tx: &mut Tx,
    actor: &Actor,
    mut task: Open<Task>,
    review: &Review,
) -> Result<Updated> {
    let by = &actor.id;
    let note = format!("{} {}", review.id, review.verdict);
    match review.verdict {
        Verdict::ChangesRequested => {
            inbox::close_requests(context, tx, by, &task.item.id)?;
            task::step(context, actor, &mut task, Status::Rework, Some(&note))?;
            task::outdated::close_for(context, tx, &task.item)?;
            Ok(Updated { task: task.save(tx)?, outcome: Outcome::Moved })
        }
        Verdict::NeedsDiscussion => {
            let task = task::save(context, tx, task, by, &note)?;
            Ok(Updated { task, outcome: Outcome::Asked })
        }
        Verdict::Approved if actor.may(Permission::ReviewTasks) => {
            let pointer = format!("see {}", review.id);
            task::transition(context, tx, actor, task, Status::Done, Some(&pointer))
        }
        Verdict::Approved => {
            inbox::close_requests(context, tx, by, &task.item.id)?;
            // This approval is all that landing takes, and the human accepts what has landed.
            let is_enough = review.commit.is_some()
                && land::is_in_use(context)
                && context.manifest().human_gate;
            if !is_enough {
                let advice =
                    format!("{by} advises approval: see `collab review show {}`.", review.id);
                task::ask_approval(context, tx, by, &task.item, Some(&advice))?;
            }
            let task = task::save(context, tx, task, by, &format!("{note}, as advice"))?;
            Ok(Updated { task, outcome: Outcome::Advice })
        }
    }
}

/// Sends the verdict and its findings to the author of the work.
fn tell_author(
    context: &Context,
    tx: &mut Tx,
    task: &Task,
    review: &WithBody<Review>,
) -> Result<()> {
    let Some(author) = &task.assignee else { return Ok(()) };
    let findings = Some(inbox_format::text_of(&review.body)).filter(|text| !text.is_empty());
    let (word, kind) = match review.verdict {
        // A bare approval asks nothing of the author, who hears when the task is DONE.
        Verdict::Approved if findings.is_none() => return Ok(()),
        Verdict::Approved => ("Approved", MailType::Approval),
        Verdict::ChangesRequested => ("Rework", MailType::Task),
        Verdict::NeedsDiscussion => ("Question on", MailType::Question),
    };
    let mut next = format!("{} {}. ", review.id, review.verdict);
    if review.verdict == Verdict::ChangesRequested {
        next += &format!("Resume with `collab task claim {}`, then hand it off again.", task.id);
    }
    let letter = task::letter(&review.reviewer, author, task, word, findings, &next);
    let needs_reply = kind == MailType::Question;
    // The findings of an approval are worth reading, but not a turn of their own.
    let priority = if review.verdict == Verdict::Approved { Priority::P3 } else { letter.priority };
    inbox::notify(context, tx, Letter { kind, needs_reply, priority, ..letter })
}

/// Reviews a task that is in REVIEW and is not the actor's own. Takes L2.
///
/// Changes requested sends the task to REWORK. An approval counts as [`task::update`] to DONE
/// does, except that an L2's is only advice to whoever may approve.
pub fn submit(context: &Context, request: &Submit) -> Result<Details> {
    let actor = context.allowed(Permission::SubmitReview)?;
    check(request)?;
    let (review, updated, handoff) = context.store().write(&actor.id, |tx| {
        let (task, named) = subject(context, tx, &request.id)?;
        let round = Round::of(context, &task.item.id)?;
        if let Some(seen) = &request.commit {
            round.check_seen(&task.item.id, seen)?;
        }
        check_open(&actor, &task.item, named.as_ref(), &round)?;
        let names_the_work = request.commit.is_some() || named.is_some();
        if request.verdict == Verdict::Approved && !names_the_work {
            handoff::seen::check(context, &actor.id, &task.item.id)?;
        }
        let id = context.store().fresh_id(Review::FOLDER, Review::KIND.prefix)?;
        let handoff = round.handoff();
        let mut document = Document::new(&body(context, request, &task.item));
        document.set(Review::ID, id.as_str());
        document.set(Review::TASK, task.item.id.as_str());
        document.set(Review::HANDOFF, handoff.map(|handoff| handoff.id.as_str()));
        document.set(Review::REVIEWER, actor.id.as_str());
        document.set(Review::VERDICT, request.verdict.as_str());
        document.set(Review::COMMIT, handoff.and_then(|handoff| handoff.commit.as_deref()));
        document.set(Review::CREATED_AT, round.next_time(context));
        let review = Open::new(&Review::KIND.path(&id), document)?.save(tx)?;
        let updated = apply(context, tx, &actor, task, &review)?;
        tell_author(context, tx, &updated.task, &review)?;
        Ok((review, updated, handoff.cloned()))
    })?;
    task::after_move(context, &actor.id, &updated.task);
    handoff::seen::forget(context, &actor.id, &updated.task.id);
    if request.verdict == Verdict::Approved {
        let dropped = handoff::dropped_criteria(context, &updated.task.id, handoff.as_ref());
        task::criteria::notice(&dropped).into_iter().for_each(|notice| context.warn(notice));
    }
    let folder = request.folder.clone().unwrap_or_else(|| context.project_root());
    if let Some(absence) = handoff.and_then(|handoff| handoff::absence(&folder, &handoff)) {
        context.warn(absence);
    }
    let can_land = request.verdict == Verdict::Approved
        && land::is_in_use(context)
        && land::is_approved(context, &updated.task)?;
    let details = Details::of(review, Some(updated.task.status));
    Ok(Details { can_land, outcome: Some(updated.outcome), ..details })
}

/// A review by its id, or a task's last.
pub fn show(context: &Context, id: &str) -> Result<Details> {
    context.may_read()?;
    let review = handoff::find::<Review>(context, id)?.with_body();
    let status = task::find(context, review.task.as_str()).ok().map(|task| task.item.status);
    Ok(Details::of(review, status))
}

/// The reviews of one task or of all, the newest first.
pub fn list(context: &Context, task: Option<&str>) -> Result<Vec<Review>> {
    handoff::steps(context, task)
}
