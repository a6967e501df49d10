//! Merging reviewed tasks onto the team branch, each only if the merged result passes the check.

mod candidate;
pub(crate) mod home;
pub(crate) mod ledger;
mod merge;
mod record;
mod request;
mod revert;

use std::collections::HashSet;

use candidate::Candidate;
pub(crate) use candidate::{approver, done_before_landing, is_approved, needed_to_approve};
pub(crate) use home::obtain_team;
pub(crate) use merge::{ATTEMPTS, CONFLICTS, keeps_moving};
pub(crate) use record::{Branches, reconcile, refresh, warn_if_unmerged};
pub(crate) use request::serve;
pub(crate) use revert::revert;
use serde::Serialize;

use super::{
    Context, accept, branch,
    check::{self, Checker, Control},
    handoff, repository,
    task::{self, dependencies},
    worktree::{self, CatchUp},
};
use crate::{
    format::render::handoff::abbreviated,
    git::Repository,
    model::{AgentId, Handoff, Permission, Result, Status, Task, TaskId, Time, keywords},
};

keywords! {
    /// What came of trying to land or revert a task.
    pub(crate) enum Outcome as "outcome" {
        Landed = "landed",
        /// It does not merge.
        Conflict = "conflict",
        /// The merged result fails the check.
        Failed = "failed",
        /// It was not tried: it lacks an approval, or another task must land first.
        Waiting = "waiting",
        /// The team branch is on another device, which has been asked and has not answered yet.
        Requested = "requested",
        Reverted = "reverted",
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Landing {
    pub task: TaskId,
    pub outcome: Outcome,
    /// The commit of the team branch that landed or reverted it.
    pub commit: Option<String>,
    /// The files that conflict.
    pub files: Vec<String>,
    /// Why it did not land, with the end of the log of a failed check.
    pub detail: String,
}

impl Landing {
    fn made(task: &TaskId, outcome: Outcome, commit: &str) -> Self {
        Self { commit: Some(commit.to_owned()), ..Self::not_made(task, outcome, "") }
    }

    fn not_made(task: &TaskId, outcome: Outcome, detail: impl Into<String>) -> Self {
        Self { task: task.clone(), outcome, commit: None, files: Vec::new(), detail: detail.into() }
    }

    pub fn succeeded(&self) -> bool {
        matches!(self.outcome, Outcome::Landed | Outcome::Reverted)
    }

    /// The result as text, which runs to several lines if it has a log.
    pub fn describe(&self) -> String {
        let Self { task, outcome, detail, .. } = self;
        match &self.commit {
            Some(commit) => format!("{task} {outcome} as {}", abbreviated(commit)),
            None => format!("{task} {outcome}: {detail}"),
        }
    }
}

/// Whether the team has set landing up, so that it is the step to suggest after an approval.
pub(crate) fn is_in_use(context: &Context) -> bool {
    // A check that this machine does not trust is an error here, but the team has one.
    check::is_set(context).unwrap_or(true)
}

/// A candidate whose commit is in this clone.
struct Ready {
    candidate: Candidate,
    work: String,
}

impl Ready {
    fn id(&self) -> &TaskId {
        &self.candidate.task.id
    }
}

/// Lands the tasks that are `named`, or with none every approved task, in the order of their
/// dependencies. One that conflicts or fails the check goes back to its author, and the rest go on.
/// With the human gate off, what has landed is also accepted. Takes L1.
pub(crate) fn land(context: &Context, named: &[String], control: &Control) -> Result<Vec<Landing>> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let mut tasks = Vec::new();
    for query in named {
        tasks.push(repository::find_task(context, query)?);
    }
    if repository::here(context).is_some() {
        // Nodes answer requests only for the repository that holds the tree.
        home::require(context)?;
    }
    match home::elsewhere(context)? {
        Some(home) => request::ask(context, &actor.id, &home, &tasks, control),
        None => land_here(context, &actor.id, &tasks, control),
    }
}

fn land_here(
    context: &Context,
    by: &AgentId,
    named: &[Task],
    control: &Control,
) -> Result<Vec<Landing>> {
    let checker = Checker::new(context, control)?;
    let has_check = check::is_set(context)?;
    home::claim_if_free(context, &checker.repository, by)?;
    reconcile(context, &checker.repository)?;

    let mut landings = Vec::new();
    let mut queue = Vec::new();
    for candidate in choose(context, named, &mut landings)? {
        match handoff::obtain(context, &checker.repository, &candidate.handoff, control) {
            Ok(work) => queue.push(Ready { candidate, work }),
            Err(error) => {
                let why = match &error.hint {
                    Some(hint) => format!("{error}; {hint}"),
                    None => error.message,
                };
                landings.push(Landing::not_made(&candidate.task.id, Outcome::Waiting, why));
            }
        }
    }
    if !has_check && !queue.is_empty() {
        context.warn("the team has no check, so nothing was tested; see `collab config check`");
    }
    let finished = work_through(&checker, by, queue, &mut landings);
    home::publish(context, &checker.repository, by);
    let landed: Vec<_> = landings
        .iter()
        .filter(|landing| landing.succeeded())
        .map(|landing| &landing.task)
        .collect();
    update_dependants(context, &checker.repository, &landed)?;
    if let Err(error) = finished {
        // The caller gets no list, and must still hear of what was done.
        landings.iter().for_each(|landing| context.warn(landing.describe()));
        return Err(error);
    }
    if !context.manifest().human_gate {
        accept::without_human(&checker);
    }
    Ok(landings)
}

fn work_through(
    checker: &Checker,
    by: &AgentId,
    mut queue: Vec<Ready>,
    landings: &mut Vec<Landing>,
) -> Result<()> {
    if queue.is_empty() {
        return Ok(());
    }
    let Checker { context, repository, control, .. } = checker;
    // A task that was squashed or rebased into a branch leaves its first commits outside it, and
    // later work may lie on top of those. They have been judged, and hold nothing up.
    let tasks = task::all(context)?;
    let is_judged = |task: &&Task| {
        let is_queued = queue.iter().any(|ready| *ready.id() == task.id);
        (task.is_landed() || task.status == Status::Done) && !is_queued
    };
    let judged: HashSet<_> = tasks.iter().filter(is_judged).map(|task| &task.id).collect();
    let handoffs = context.store().list::<Handoff>(Handoff::FOLDER)?;
    let (judged, open): (Vec<_>, Vec<_>) =
        handoffs.into_iter().partition(|handoff| judged.contains(&handoff.task));
    while !queue.is_empty() {
        control.check_stop()?;
        let tip = Branches::read(context, repository)?.tip;
        match take_next(checker, &open, &tip, &mut queue)? {
            Ok(group) => landings.extend(merge::land_group(checker, by, &group, &judged)?),
            Err(waiting) => landings.extend(waiting),
        }
    }
    Ok(())
}

/// The candidates among `named`, or all: the most urgent first, and then in the order of their
/// handoffs. A named task that is none gets its answer in `landings`.
fn choose(
    context: &Context,
    named: &[Task],
    landings: &mut Vec<Landing>,
) -> Result<Vec<Candidate>> {
    if named.is_empty() {
        let mut all = Candidate::all(context)?;
        all.sort_by_cached_key(|candidate| {
            (candidate.task.priority, candidate.handoff.created_at.as_ref().and_then(Time::instant))
        });
        return Ok(all);
    }
    let mut chosen = Vec::new();
    for (position, task) in named.iter().enumerate() {
        if named.iter().take(position).any(|earlier| earlier.id == task.id) {
            continue;
        }
        let (task, candidate) = Candidate::read(context, &task.path)?;
        match (&task.landed, candidate) {
            (Some(commit), _) if matches!(task.status, Status::Review | Status::Done) => {
                landings.push(Landing::made(&task.id, Outcome::Landed, commit));
            }
            (_, Ok(candidate)) => chosen.push(candidate),
            (_, Err(why)) => landings.push(Landing::not_made(&task.id, Outcome::Waiting, why)),
        }
    }
    Ok(chosen)
}

/// Takes from `queue` what is to land next. If nothing can, it takes all, and says what each waits for.
///
/// That is usually one task. But an agent that mends one task on top of its next has made each
/// hold commits of the other. They land as a group, whose first member holds all the others.
fn take_next(
    checker: &Checker,
    handoffs: &[Handoff],
    tip: &str,
    queue: &mut Vec<Ready>,
) -> Result<Result<Vec<Ready>, Vec<Landing>>> {
    let Checker { context, repository, .. } = checker;
    let mut obstacles = Vec::new();
    for (position, ready) in queue.iter().enumerate() {
        let task = &ready.candidate.task;
        // A dependency that is DONE counts as met, but should still land before its dependant.
        let mut needed: Vec<_> =
            dependencies::unfinished(context, task).iter().map(|id| TaskId::written(id)).collect();
        let queued =
            task.depends_on.iter().filter(|id| queue.iter().any(|other| other.id() == *id));
        for id in queued.cloned().chain(ready.candidate.carried(
            repository,
            handoffs,
            tip,
            &ready.work,
        )?) {
            if !needed.contains(&id) {
                needed.push(id);
            }
        }
        if needed.is_empty() {
            return Ok(Ok(vec![queue.remove(position)]));
        }
        obstacles.push(needed);
    }
    for (position, needed) in obstacles.iter().enumerate() {
        let Some(lead) = queue.get(position) else { continue };
        let mut held = Vec::new();
        for (other, its_needs) in queue.iter().zip(&obstacles) {
            let needs_no_outsider =
                its_needs.iter().all(|id| id == lead.id() || needed.contains(id));
            if needed.contains(other.id())
                && needs_no_outsider
                && repository.is_ancestor(&other.work, &lead.work)?
            {
                held.push(other.id().clone());
            }
        }
        if held.len() == needed.len() {
            let mut group = vec![queue.remove(position)];
            group.extend(queue.extract_if(.., |other| held.contains(other.id())));
            return Ok(Ok(group));
        }
    }
    let waiting = queue.drain(..).zip(obstacles).map(|(ready, needed)| {
        let ids: Vec<_> = needed.iter().map(TaskId::as_str).collect();
        let why =
            format!("it depends on, or holds commits of, what has not landed: {}", ids.join(", "));
        Landing::not_made(ready.id(), Outcome::Waiting, why)
    });
    Ok(Err(waiting.collect()))
}

/// Brings what has landed into the worktrees of the tasks that waited for it.
fn update_dependants(context: &Context, repository: &Repository, landed: &[&TaskId]) -> Result<()> {
    let has_landed = |id: &TaskId| landed.contains(&id);
    let tasks = task::all(context)?;
    for task in &tasks {
        let is_unstarted =
            matches!(task.status, Status::Draft | Status::Assigned | Status::Blocked);
        if !is_unstarted || !task.depends_on.iter().any(has_landed) {
            continue;
        }
        // An agent's worktree must not change under the task that it is working on there.
        let is_busy = |agent: &&AgentId| {
            tasks.iter().any(|other| other.status == Status::InProgress && other.is_held_by(agent))
        };
        let idle_holder = task.assignee.as_ref().filter(|agent| !is_busy(agent));
        update_worktree(context, repository, task, idle_holder);
    }
    Ok(())
}

/// When a task with dependencies is started, brings what has landed into its worktree.
pub(crate) fn prepare_start(context: &Context, task: &Task) {
    let landed_as = |id: &TaskId| task::find(context, id.as_str()).ok()?.item.landed;
    let commits: Vec<_> = task.depends_on.iter().filter_map(landed_as).collect();
    if commits.is_empty() {
        return;
    }
    let prepare = || -> Result<()> {
        let repository = branch::repository(context)?;
        for commit in &commits {
            // On another device than the team branch's home, it may still be on its way.
            repository.commit(commit)?;
        }
        update_worktree(context, &repository, task, task.assignee.as_ref());
        Ok(())
    };
    if let Err(error) = prepare() {
        context.warn(format!("what {} depends on is not here yet: {error}", task.id));
    }
}

/// Merges the team branch into the worktree of `task`, or else into that of `agent`. What keeps it
/// from that is a warning, since the task has landed or started all the same.
fn update_worktree(
    context: &Context,
    repository: &Repository,
    task: &Task,
    agent: Option<&AgentId>,
) {
    let obstacle = || -> Result<Option<String>> {
        let mut found = worktree::find(repository, task.id.as_str())?;
        if let (None, Some(agent)) = (&found, agent) {
            found = worktree::find(repository, agent.as_str())?;
        }
        let Some(worktree) = found else { return Ok(None) };
        Ok(match worktree::catch_up(context, &worktree, false)? {
            CatchUp::Current => None,
            CatchUp::Dirty => Some("it has uncommitted changes".to_owned()),
            CatchUp::Conflicts(files) => Some(format!("{} would conflict", files.join(", "))),
        })
    };
    if let Some(why) = obstacle().unwrap_or_else(|error| Some(error.message)) {
        let team = branch::team(context).unwrap_or_default();
        let id = &task.id;
        context.warn(format!(
            "the worktree for {id} lacks what has landed, as {why}; run `git merge {team}` there"
        ));
    }
}

/// What came of a `land`, as text.
pub(crate) fn describe(landings: &[Landing]) -> String {
    if landings.is_empty() {
        return "No approved task is waiting to land.".to_owned();
    }
    landings.iter().map(Landing::describe).collect::<Vec<_>>().join("\n")
}
