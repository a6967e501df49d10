//! Which tasks may land, and what each must wait for.

use std::collections::HashSet;

use chrono::TimeDelta;

use crate::{
    git::Repository,
    model::{AgentId, Handoff, Permission, Result, Status, Task, TaskId, Time, Verdict},
    ops::{
        Context,
        handoff::Round,
        repository, roster,
        task::{self, approval},
    },
    store::Open,
};

/// How long after it was closed a task is still landed without being named. Older ones were most
/// likely merged in some way that git cannot show, or given up.
const RECENTLY_DONE: TimeDelta = TimeDelta::days(7);

/// A task whose handed-off commit is approved.
pub(super) struct Candidate {
    pub task: Task,
    pub handoff: Handoff,
}

impl Candidate {
    /// The task as a candidate, or why it is none.
    pub fn of(context: &Context, task: &Open<Task>, round: &Round) -> Result<Self, String> {
        let Task { id, status, .. } = &task.item;
        if !matches!(status, Status::Review | Status::Done) {
            return Err(format!("it is {status}, not in REVIEW"));
        }
        let Some(handoff) = round.handoff_of(task).filter(|handoff| handoff.commit.is_some())
        else {
            return Err(format!(
                "no commit is handed off: see `collab handoff create --task {id}`"
            ));
        };
        if *status == Status::Review && approver(context, &task.item, round).is_none() {
            let role = needed_to_approve(context).least_role();
            return Err(format!(
                "its commit needs the approval of another agent, {role} or above, or of the human"
            ));
        }
        Ok(Self { task: task.item.clone(), handoff: handoff.clone() })
    }

    /// Reads the task afresh.
    pub fn read(context: &Context, query: &str) -> Result<(Task, Result<Self, String>)> {
        let task = task::find(context, query)?;
        let candidate = Self::of(context, &task, &Round::of(context, &task.item.id)?);
        Ok((task.item, candidate))
    }

    /// Every approved task that has not landed.
    pub fn all(context: &Context) -> Result<Vec<Self>> {
        let mut tasks = task::all(context)?;
        tasks.retain(|task| match task.status {
            _ if task.landed.is_some() || !repository::has(context, task) => false,
            Status::Done => is_recent(context, task),
            status => status == Status::Review,
        });
        let ids: HashSet<_> = tasks.iter().map(|task| &task.id).collect();
        let rounds = Round::all(context, |id| ids.contains(id))?;
        let mut candidates = Vec::new();
        for task in &tasks {
            let Some(round) = rounds.get(&task.id) else { continue };
            let Ok(candidate) = Self::of(context, &task::find(context, &task.path)?, round) else {
                continue;
            };
            if task.status == Status::Review || !candidate.handoff.commits.is_empty() {
                candidates.push(candidate);
            }
        }
        Ok(candidates)
    }

    /// The other tasks that have commits among those which `work` would bring to the branch at `tip`.
    pub fn carried(
        &self,
        repository: &Repository,
        handoffs: &[Handoff],
        tip: &str,
        work: &str,
    ) -> Result<Vec<TaskId>> {
        let mut incoming =
            repository.git(&["rev-list", "--no-merges", work, "--not", tip, "--"]).lines()?;
        incoming.retain(|commit| !self.handoff.includes(commit));
        let mut carried = Vec::new();
        for other in handoffs {
            let is_carried =
                other.task != self.task.id && incoming.iter().any(|commit| other.includes(commit));
            if is_carried && !carried.contains(&other.task) {
                carried.push(other.task.clone());
            }
        }
        Ok(carried)
    }
}

fn is_recent(context: &Context, task: &Task) -> bool {
    let closed = task.last_updated_at.as_ref().and_then(Time::instant);
    closed.is_some_and(|closed| context.now() - closed < RECENTLY_DONE)
}

/// Those of `tasks` that were made DONE of late, with commits that have yet to land. An approval
/// does that if its giver has the last word on the task.
pub(crate) fn done_before_landing<'a>(
    context: &Context,
    tasks: &'a [Task],
) -> Result<Vec<&'a Task>> {
    let is_done = |task: &&Task| {
        task.status == Status::Done && task.landed.is_none() && is_recent(context, task)
    };
    let mut done: Vec<_> = tasks.iter().filter(is_done).collect();
    if !done.is_empty() {
        let ids: HashSet<_> = done.iter().map(|task| &task.id).collect();
        let rounds = Round::all(context, |id| ids.contains(id))?;
        let handoff_of = |task: &Task| rounds.get(&task.id)?.handoff();
        done.retain(|task| handoff_of(task).is_some_and(|handoff| !handoff.commits.is_empty()));
    }
    Ok(done)
}

/// With the human gate off, landing is the last step, so it takes someone who may close a task.
pub(crate) fn needed_to_approve(context: &Context) -> Permission {
    if context.manifest().human_gate { Permission::SubmitReview } else { Permission::ReviewTasks }
}

/// Someone whose approval of the commit that is in review is enough to land it.
pub(crate) fn approver(context: &Context, task: &Task, round: &Round) -> Option<AgentId> {
    let commit = round.commit()?;
    let holds =
        |approved: &Option<String>| approved.as_ref().is_none_or(|approved| approved == commit);
    let mut approvers = Vec::new();
    if holds(&task.approved_commit) {
        approvers.extend(&task.approvals);
    }
    // Reviews come newest first, and only each reviewer's last word counts.
    let mut heard = HashSet::new();
    for review in &round.reviews {
        let is_last_word = heard.insert(&review.reviewer);
        if is_last_word && review.verdict == Verdict::Approved && holds(&review.commit) {
            approvers.push(&review.reviewer);
        }
    }
    let needed = needed_to_approve(context);
    let counts = |agent: &&AgentId| {
        !approval::is_own_work(task, agent) && roster::able(context, agent, needed).is_ok()
    };
    approvers.into_iter().find(counts).cloned()
}

/// Whether `task` has a handed-off commit with the approval that landing takes.
pub(crate) fn is_approved(context: &Context, task: &Task) -> Result<bool> {
    Ok(Candidate::read(context, &task.path)?.1.is_ok())
}
