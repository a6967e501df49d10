//! The human's one word over what has landed: it moves the target, and closes those tasks.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{
    Actor, Context,
    check::{Checker, Control},
    handoff::{self, Round},
    land::{self, Branches, ledger},
    task,
};
use crate::{
    format::{render::handoff::abbreviated, text},
    git::{Merged, Repository},
    model::{AgentId, Code, Error, Result, Status, Task, TaskId},
};

/// What accepting would do, or has done.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Plan {
    /// The name of the branch that moves.
    pub target: String,
    /// How much of the team branch is taken. Once it is accepted, the target's new commit.
    pub commit: String,
    pub tasks: Vec<Item>,
    /// How many commits the target gains that no task accounts for.
    pub other_commits: usize,
    /// The files that change.
    pub files: Vec<String>,
    /// The changes as `git diff --stat` sums them up.
    pub stat: String,
    /// The landed tasks that are left for later.
    pub held_back: Vec<HeldBack>,
    pub accepted: bool,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty() && self.files.is_empty()
    }
}

/// A task that is accepted.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Item {
    pub task: TaskId,
    pub title: String,
    pub assignee: Option<AgentId>,
    pub landed: String,
    /// `None` if it was merged by hand, with no review.
    pub approved_by: Option<AgentId>,
    /// Acceptance criteria that it once had.
    pub dropped_criteria: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct HeldBack {
    pub task: TaskId,
    pub why: String,
}

pub(crate) fn require_human(context: &Context) -> Result<Actor> {
    let actor = context.actor()?;
    if actor.is_human() {
        return Ok(actor);
    }
    Err(Error::denied("only the human accepts work into the main line")
        .with_hint("ask the human to run this in a terminal of their own"))
}

/// What [`accept`] would do with all that has landed, or with what has landed up to one task.
pub(crate) fn plan(context: &Context, up_to: Option<&str>, control: &Control) -> Result<Plan> {
    context.may_read()?;
    let up_to = up_to.map(|id| super::repository::find_task(context, id)).transpose()?;
    land::home::require(context)?;
    let checker = Checker::new(context, control)?;
    land::reconcile(context, &checker.repository)?;
    make_plan(context, &checker.repository, up_to.as_ref().map(|task| &task.id), None)
}

/// The team branch's own commits that the target lacks, the oldest first, and what each did to tasks.
struct Waiting {
    commits: Vec<String>,
    events: Vec<ledger::Event>,
}

impl Waiting {
    fn read(repository: &Repository, branches: &Branches, tasks: &[Task]) -> Result<Self> {
        let Branches { tip, target_commit, .. } = branches;
        let list = ["rev-list", "--first-parent", "--reverse", tip, "--not", target_commit, "--"];
        let commits = repository.git(&list).lines()?;
        let mut events = ledger::events(repository, tip, target_commit)?;
        // What was merged by hand has no trailer, but its task names the commit.
        for task in tasks {
            let Some(landed) = &task.landed else { continue };
            if !events.iter().any(|event| event.task == task.id && event.commit == *landed) {
                let event = ledger::Event {
                    commit: landed.clone(),
                    task: task.id.clone(),
                    work: Some(landed.clone()),
                };
                events.push(event);
            }
        }
        Ok(Self { commits, events })
    }

    /// For each commit, the task that keeps the branch from being accepted up to there: one whose
    /// work is in it and has since been sent back, cancelled or replaced.
    fn objections<'a>(&self, tasks: &'a [Task]) -> Vec<Option<&'a Task>> {
        let by_id: HashMap<_, _> = tasks.iter().map(|task| (&task.id, task)).collect();
        let mut unwanted: Vec<&Task> = Vec::new();
        let mut objections = Vec::new();
        for commit in &self.commits {
            for event in self.events.iter().filter(|event| event.commit == *commit) {
                let Some(task) = by_id.get(&event.task) else { continue };
                unwanted.retain(|other| other.id != task.id);
                let is_wanted = is_acceptable(task) && task.landed.as_ref() == Some(commit);
                if event.work.is_some() && !is_wanted {
                    unwanted.push(task);
                }
            }
            objections.push(unwanted.first().copied());
        }
        objections
    }
}

fn is_acceptable(task: &Task) -> bool {
    task.landed.is_some() && matches!(task.status, Status::Review | Status::Done)
}

fn objection_to(task: &Task) -> String {
    let Task { id, status, .. } = task;
    format!("{id} landed, and is now {status}: land its fix, or run `collab land --revert {id}`")
}

/// `limit` is a commit past which nothing is taken.
fn make_plan(
    context: &Context,
    repository: &Repository,
    up_to: Option<&TaskId>,
    limit: Option<&str>,
) -> Result<Plan> {
    let branches = Branches::read(context, repository)?;
    let mut tasks = task::all_with_pruned(context)?;
    tasks.retain(|task| super::repository::has(context, task));
    let waiting = Waiting::read(repository, &branches, &tasks)?;
    let objections = waiting.objections(&tasks);
    let position = |commit: &str| waiting.commits.iter().position(|other| other == commit);

    let mut limit = limit;
    if let Some(named) = tasks.iter().find(|task| Some(&task.id) == up_to) {
        let Some(landed) = &named.landed else {
            return Err(Error::new(
                Code::InvalidTransition,
                format!("{} has not landed", named.id),
            )
            .with_hint(format!("run `collab land {}` first", named.id)));
        };
        if let Some(Some(unwanted)) = position(landed).and_then(|at| objections.get(at)) {
            return Err(Error::new(Code::InvalidTransition, objection_to(unwanted)));
        }
        limit = Some(landed);
    }
    let offered = match limit {
        Some(limit) => position(limit).map_or(0, |at| at + 1),
        None => waiting.commits.len(),
    };
    let taken = objections.iter().take(offered).rposition(Option::is_none).map_or(0, |at| at + 1);
    let commit = waiting.commits.iter().take(taken).next_back().unwrap_or(&branches.target_commit);

    let mut included = Vec::new();
    let mut held_back = Vec::new();
    for task in &tasks {
        let Some(landed) = &task.landed else { continue };
        match position(landed) {
            Some(at) if at < taken && is_acceptable(task) => included.push((at + 1, task)),
            Some(at) if at >= taken && at < offered => {
                let why =
                    objections.get(at).copied().flatten().map(objection_to).unwrap_or_default();
                held_back.push(HeldBack { task: task.id.clone(), why });
            }
            // It is in the target already, after a merge by hand or an accept that was cut short.
            None if task.status == Status::Review
                && holds(repository, commit, &branches, landed)? =>
            {
                included.push((0, task));
            }
            _ => {}
        }
    }
    // A task whose fix is in review has no `landed`, but its first work still stops the rest.
    if let Some(Some(first)) = objections.iter().take(offered).nth(taken)
        && !held_back.iter().any(|held| held.task == first.id)
    {
        held_back.insert(0, HeldBack { task: first.id.clone(), why: objection_to(first) });
    }
    included.sort_by_key(|(order, _)| *order);

    let accounted = |commit: &&String| waiting.events.iter().any(|event| event.commit == **commit);
    let changes = format!("{}...{commit}", branches.target_commit);
    let diff = |form: &[&str]| {
        repository
            .git(&["-c", "core.quotePath=false", "diff", "--no-color", "--no-relative"])
            .args(form)
            .args([&changes, "--"])
    };
    Ok(Plan {
        tasks: items(context, included.into_iter().map(|(_, task)| task).collect())?,
        other_commits: waiting
            .commits
            .iter()
            .take(taken)
            .filter(|commit| !accounted(commit))
            .count(),
        files: diff(&["--name-only", "-z"]).entries()?,
        stat: diff(&["--stat=100", "--stat-count=40"]).text()?,
        commit: commit.clone(),
        target: branches.target,
        held_back,
        accepted: false,
    })
}

/// Whether the target will hold `landed` once it has `commit`.
fn holds(repository: &Repository, commit: &str, branches: &Branches, landed: &str) -> Result<bool> {
    let Some(landed) = repository.resolve(landed)? else { return Ok(false) };
    Ok(repository.is_ancestor(&landed, &branches.target_commit)?
        || repository.is_ancestor(&landed, commit)?)
}

fn items(context: &Context, tasks: Vec<&Task>) -> Result<Vec<Item>> {
    let ids: HashSet<_> = tasks.iter().map(|task| &task.id).collect();
    let rounds = Round::all(context, |id| ids.contains(id))?;
    let mut items = Vec::new();
    for task in tasks {
        let round = rounds.get(&task.id);
        let approver = round.and_then(|round| land::approver(context, task, round));
        let closed_by_human = (task.status == Status::Done).then(AgentId::user);
        items.push(Item {
            task: task.id.clone(),
            title: task.title.clone(),
            assignee: task.assignee.clone(),
            landed: task.landed.clone().unwrap_or_default(),
            approved_by: approver.or(closed_by_human),
            dropped_criteria: handoff::dropped_criteria(
                context,
                &task.id,
                round.and_then(Round::last_handoff),
            ),
        });
    }
    Ok(items)
}

/// Does what `shown` says, and no more: what has landed since is left for the next time. If the
/// target has moved, the merged result must pass the check first. Takes the human.
pub(crate) fn accept(context: &Context, shown: &Plan, control: &Control) -> Result<Plan> {
    let human = require_human(context)?;
    land::home::require(context)?;
    let checker = Checker::new(context, control)?;
    land::reconcile(context, &checker.repository)?;
    carry_out(&checker, shown, Some(&human))
}

/// With the human gate off, accepts all that has landed. A failure leaves it landed, with a warning.
pub(super) fn without_human(checker: &Checker) {
    let context = checker.context;
    let accepted = make_plan(context, &checker.repository, None, None)
        .and_then(|plan| if plan.is_empty() { Ok(plan) } else { carry_out(checker, &plan, None) });
    match accepted {
        Ok(plan) => {
            if plan.accepted {
                checker.control.say(&format!("Merged into {}", plan.target));
            }
            plan.held_back.into_iter().for_each(|held| context.warn(held.why));
        }
        Err(error) => context.warn(format!("what has landed is not accepted yet: {error}")),
    }
}

fn carry_out(checker: &Checker, shown: &Plan, human: Option<&Actor>) -> Result<Plan> {
    let Checker { context, repository, .. } = checker;
    for _ in 0..land::ATTEMPTS {
        let Branches { team, target, target_commit, .. } = Branches::read(context, repository)?;
        let new = merge(repository, &team, &target_commit, shown)?;
        let subject = format!("{team} merged into {target}");
        if new != target_commit
            && let Some(run) = checker.run_if_new(&new, &subject)?.filter(|run| !run.passed)
        {
            return Err(Error::new(Code::InvalidTransition, run.report(&subject)).with_hint(
                format!("nothing was changed: land a task that merges {target} and mends this"),
            ));
        }

        // Under the tree's lock, no task can be sent back between this last look and the move.
        let _lock = context.store().lock()?;
        let now = make_plan(context, repository, None, Some(&shown.commit))?;
        let is_still_there = |item: &Item| {
            now.tasks.iter().any(|other| other.task == item.task && other.landed == item.landed)
        };
        let is_same_commit = now.commit == shown.commit || new == target_commit;
        if target != shown.target || !is_same_commit || !shown.tasks.iter().all(is_still_there) {
            return Err(Error::new(
                Code::Stale,
                "what was to be accepted has changed since it was shown",
            )
            .with_hint("nothing was changed: run `collab accept` again"));
        }
        if new != target_commit && !repository.advance(&target, Some(&target_commit), &new)? {
            continue;
        }
        for item in &shown.tasks {
            close(context, item, human, &format!("in {target} at {}", abbreviated(&new)))?;
        }
        return Ok(Plan { commit: new, accepted: true, ..shown.clone() });
    }
    Err(land::keeps_moving(&shown.target))
}

/// The commit that the target is to move to.
fn merge(repository: &Repository, team: &str, target_commit: &str, plan: &Plan) -> Result<String> {
    let Plan { commit, target, .. } = plan;
    if repository.is_ancestor(commit, target_commit)? {
        return Ok(target_commit.to_owned());
    }
    if repository.is_ancestor(target_commit, commit)? {
        return Ok(commit.clone());
    }
    match repository.merge_commits(target_commit, commit)? {
        Merged::Clean(tree) => {
            repository.commit_tree(&tree, &[target_commit, commit], &format!("Merge {team}\n"))
        }
        Merged::Conflicts(files) => {
            let names = text::line(&files.join(", "), 2000);
            let message = format!("{target} has moved, and conflicts with {team} in {names}");
            Err(Error::new(Code::InvalidTransition, message).with_hint(format!(
                "nothing was changed: run `git merge {team}` on {target} and then this again, or land a task that merges {target}"
            )))
        }
    }
}

/// Makes an accepted task DONE, in the name of the human, or with the gate off in that of its approver.
fn close(context: &Context, item: &Item, human: Option<&Actor>, note: &str) -> Result<()> {
    let actor = match (human, &item.approved_by) {
        (Some(human), _) => human.clone(),
        (None, Some(approver)) => context.actor_for(approver)?,
        (None, None) => return Ok(()),
    };
    context.store().write(&actor.id, |tx| {
        let task = tx.find::<Task>(Task::FOLDER, item.task.as_str())?;
        if task.item.status == Status::Review {
            task::transition(
                context,
                tx,
                &actor,
                task,
                Status::Done,
                Some(&format!("accepted {note}")),
            )?;
        }
        Ok(())
    })?;
    handoff::start::forget(context, &item.task);
    Ok(())
}
