//! The team branch as the views show it: landing a task on it, and accepting what has landed.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, Instant},
};

use serde::Serialize;

use super::diff::{self, Diff};
use crate::{
    format::render::handoff::abbreviated,
    model::{Code, Error, Result},
    ops::{
        self, Context,
        accept::{self, Plan},
        check::Control,
        land,
        task::{self, criteria},
    },
};

const PATIENCE: Duration = Duration::from_secs(3);

/// What accepting would do.
#[derive(Serialize)]
pub(super) struct Landed {
    /// The branch that would move.
    pub target: String,
    pub tasks: Vec<Item>,
    /// What the human should know beyond the tasks, each a sentence.
    pub remarks: Vec<String>,
    /// Its commit is `None` if there is nothing to accept.
    pub diff: Diff,
}

#[derive(Serialize)]
pub(super) struct Item {
    pub id: String,
    pub title: String,
    /// Whose work it is, and who has reviewed it.
    pub byline: String,
}

/// A landing holds the branch for as long as its check runs, and a view must not wait for that. It
/// does wait for a moment, since a landing shows in the tasks just before it lets go.
fn plan_soon(context: &Context) -> Result<Plan> {
    let at_once = Control { stop: Arc::new(AtomicBool::new(true)), ..Control::default() };
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        match accept::plan(context, None, &at_once) {
            Err(error) if error.code == Code::Busy => {}
            plan => return plan,
        }
    }
    Err(Error::new(Code::Busy, "a check or a landing is under way")
        .with_hint("look again when it has ended"))
}

/// The plan as it is now. It is refused if `seen` is given, and is not the commit to be accepted.
pub(super) fn plan(context: &Context, seen: Option<&str>) -> Result<Plan> {
    let plan = plan_soon(context)?;
    if seen.is_some_and(|seen| seen != plan.commit) {
        return Err(Error::new(Code::Stale, "the team branch has changed since it was shown")
            .with_hint("nothing was accepted: look at what is there now"));
    }
    if seen.is_some() && plan.is_empty() {
        return Err(Error::invalid("nothing is ready to be accepted"));
    }
    Ok(plan)
}

pub(super) fn show(context: &Context) -> Result<Landed> {
    let plan = plan(context, None)?;
    let mut remarks = Vec::new();
    let mut tasks = Vec::new();
    for item in &plan.tasks {
        let review = match &item.approved_by {
            Some(approver) => format!("approved by {approver}"),
            None => "merged by hand, NOT REVIEWED".to_owned(),
        };
        let byline = match &item.assignee {
            Some(author) => format!("{author}, {review}"),
            None => review,
        };
        tasks.push(Item { id: item.task.to_string(), title: item.title.clone(), byline });
        let notice = criteria::notice(&item.dropped_criteria);
        remarks.extend(notice.map(|notice| format!("{}: {notice}", item.task)));
    }
    if plan.other_commits > 0 {
        remarks.push(format!("Commits that belong to no task: {}.", plan.other_commits));
    }
    remarks.extend(plan.held_back.iter().map(|held| format!("Held back: {}.", held.why)));
    let mut changes = Diff::default();
    if !plan.is_empty() {
        changes.files = diff::files(&ops::diff::to_accept(context, &plan)?);
        changes.commit = Some(plan.commit);
    }
    Ok(Landed { target: plan.target, tasks, remarks, diff: changes })
}

pub(super) fn accept(context: &Context, seen: Option<&str>, control: &Control) -> Result<String> {
    accept::require_human(context)?;
    let shown = plan(context, Some(seen.unwrap_or_default()))?;
    let done = accept::accept(context, &shown, control)?;
    let commit = abbreviated(&done.commit);
    Ok(format!("Accepted: {} is at {commit}. Tasks DONE: {}.", done.target, done.tasks.len()))
}

/// A task that does not land is an error, which says why.
pub(super) fn land(
    context: &Context,
    id: &str,
    seen: Option<&str>,
    control: &Control,
) -> Result<String> {
    let task = task::show(context, id)?;
    if let Some(seen) = seen {
        ops::handoff::check_seen(context, &task.id, seen)?;
    }
    let landings = land::land(context, &[task.id.to_string()], control)?;
    let words = land::describe(&landings);
    let has_gone_well =
        |one: &land::Landing| one.succeeded() || one.outcome == land::Outcome::Requested;
    if landings.iter().all(has_gone_well) {
        Ok(format!("{words}."))
    } else {
        Err(Error::new(Code::InvalidTransition, words))
    }
}
