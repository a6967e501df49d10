//! The next step of each task that is open and has not landed.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use super::history::{Driver, History};
use crate::{
    format::{render, text},
    model::{Activity, AgentId, Handoff, Result, Status, Task, TaskId, Time, limits::SILENCE},
    ops::{Context, check, handoff::Round, inbox, land, peers, presence, session, task, worktree},
};

/// How often a task may be sent back before it is blocked.
const REWORKS: usize = 5;
/// Tasks with this many conflicts behind them are reworked one at a time.
const CONFLICTS: usize = 2;

pub(crate) enum Step {
    /// A turn of work.
    Work,
    /// It has been sent back too often.
    GiveUp,
    /// The team's check, on what was handed off.
    Check,
    /// A review of this handoff.
    Review(Box<Handoff>),
    Land,
    Hold(Hold),
}

/// Why a run can do nothing for a task now.
#[derive(Clone)]
pub(crate) struct Hold {
    pub why: String,
    pub patience: Patience,
}

/// How long a run that has nothing else to do stays for a task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Patience {
    None,
    /// Long enough for a runner on another machine to take the task up, if there is one.
    Brief,
    /// Until the hold has passed.
    Long,
}

impl Hold {
    pub fn lasting(why: impl Into<String>) -> Self {
        Self { why: why.into(), patience: Patience::None }
    }

    pub fn passing(why: impl Into<String>) -> Self {
        Self { why: why.into(), patience: Patience::Long }
    }

    /// For what `agent`, which is not of this run, is to take up next.
    fn for_other(context: &Context, agent: Option<&AgentId>, why: String) -> Self {
        let may_be_elsewhere =
            peers::device_name(context).is_some() && agent.is_some_and(|agent| !agent.is_user());
        Self { why, patience: if may_be_elsewhere { Patience::Brief } else { Patience::None } }
    }

    /// For what `agent` has in hand. On another machine, it is waited for while it shows life.
    fn while_active(context: &Context, agent: Option<&AgentId>, why: String) -> Self {
        if agent.is_some_and(|agent| is_active_elsewhere(context, agent)) {
            Self::passing(why)
        } else {
            Self::for_other(context, agent, why)
        }
    }
}

pub(crate) struct Item {
    pub task: Task,
    pub step: Step,
    pub history: History,
}

/// The open tasks but those that are `busy`, in the order in which to serve them. `crew` are the
/// agents that this run starts.
pub(crate) fn board(
    context: &Context,
    crew: &[AgentId],
    busy: impl Fn(&Task) -> bool,
) -> Result<Vec<Item>> {
    let tasks = task::all(context)?;
    let over = over(context, &tasks)?;
    let chains = chain_lengths(&tasks);
    let open_parts = open_parts(&tasks, &over);
    let mut items = Vec::new();
    let mut resolving = None;
    for task in tasks {
        // Asked of closed tasks too, since that is how a run hears that a turn is no longer needed.
        let is_busy = busy(&task);
        if over.contains(&task.id) || !crate::ops::repository::has(context, &task) {
            continue;
        }
        let history = history_of(context, &task);
        if is_busy {
            if history.is_ok_and(|history| history.conflicts >= CONFLICTS) {
                resolving = Some(task.id);
            }
            continue;
        }
        let unmet = task.depends_on.iter().filter(|id| !over.contains(id));
        let mut awaited: Vec<_> = unmet.collect();
        for part in open_parts.get(&task.id).into_iter().flatten() {
            if !task.depends_on.contains(part) {
                awaited.push(part);
            }
        }
        let judged = history.and_then(|history| {
            Ok((next_step(context, crew, &task, &history, &awaited)?, history))
        });
        // What is wrong with one task's files must not end the others' night.
        let (step, history) = judged.unwrap_or_else(|error| {
            (Step::Hold(Hold::lasting(format!("cannot go on: {error}"))), History::default())
        });
        items.push(Item { task, step, history });
    }
    // Runners on two machines see the same board at the same moment, so each has an order of its own
    // among equals, and they seldom reach for one task.
    let device = peers::device_name(context);
    items.sort_by_cached_key(|Item { task, step, .. }| {
        let is_new = matches!(task.status, Status::Draft | Status::Assigned);
        let shuffled = device.as_ref().map(|device| text::serial_of(&[device, task.id.as_str()]));
        let created = task.created_at.as_ref().and_then(Time::instant);
        let chain = Reverse(chains.get(&task.id).copied());
        (matches!(step, Step::Work), is_new, task.priority, chain, shuffled, created)
    });
    queue_conflicts(&mut items, resolving);
    Ok(items)
}

/// For each larger task, the parts that have yet to land. It is worked on after them, unless one of
/// them says that it depends on it.
fn open_parts(tasks: &[Task], over: &HashSet<TaskId>) -> HashMap<TaskId, Vec<TaskId>> {
    let mut parts: HashMap<TaskId, Vec<TaskId>> = HashMap::new();
    let mut going_first = HashSet::new();
    for task in tasks.iter().filter(|task| !over.contains(&task.id)) {
        let Some(parent) = &task.parent else { continue };
        parts.entry(parent.clone()).or_default().push(task.id.clone());
        if task.depends_on.contains(parent) {
            going_first.insert(parent);
        }
    }
    parts.retain(|parent, _| !going_first.contains(parent));
    parts
}

/// The tasks that need nothing more of a run, and hold no other up. One that a runner drove and an
/// approval has made DONE is not among them until it lands, or its dependants would lack its code.
fn over(context: &Context, tasks: &[Task]) -> Result<HashSet<TaskId>> {
    let met = tasks.iter().filter(|task| task::dependencies::is_met(task));
    let mut over: HashSet<_> = met.map(|task| task.id.clone()).collect();
    for task in land::done_before_landing(context, tasks)? {
        if history_of(context, task).is_ok_and(|history| history.driver != Driver::Nobody) {
            over.remove(&task.id);
        }
    }
    Ok(over)
}

fn history_of(context: &Context, task: &Task) -> Result<History> {
    if matches!(task.status, Status::Draft | Status::Assigned) {
        return Ok(History::default());
    }
    Ok(History::of(context, &task::find(context, &task.path)?))
}

/// Lets one of the tasks that keep conflicting go on, and holds the rework of the others. If all
/// went on at once, the first to land would send the rest back again, each for two more turns.
/// `first` is one that a job has now.
fn queue_conflicts(items: &mut [Item], mut first: Option<TaskId>) {
    for item in items.iter_mut().filter(|item| item.history.conflicts >= CONFLICTS) {
        match (&item.step, &first) {
            (Step::Hold(_) | Step::GiveUp, _) => {}
            (_, None) => first = Some(item.task.id.clone()),
            (Step::Work, Some(first)) => {
                let why = format!("resolves its conflicts once {first} has landed");
                item.step = Step::Hold(Hold::lasting(why));
            }
            (_, Some(_)) => {}
        }
    }
}

/// For each task, the length of the longest chain of tasks that wait for it. Starting the longest
/// first keeps agents from standing idle at the end.
fn chain_lengths(tasks: &[Task]) -> HashMap<TaskId, usize> {
    let needs: HashMap<_, _> = tasks.iter().map(|task| (&task.id, &task.depends_on)).collect();
    let mut dependants: HashMap<&TaskId, usize> = HashMap::new();
    for id in tasks.iter().flat_map(|task| &task.depends_on) {
        *dependants.entry(id).or_default() += 1;
    }
    let mut ends: Vec<_> =
        needs.keys().copied().filter(|id| !dependants.contains_key(id)).collect();
    let mut lengths: HashMap<TaskId, usize> = HashMap::new();
    while let Some(id) = ends.pop() {
        let length = lengths.get(id).copied().unwrap_or(0) + 1;
        for needed in needs.get(id).copied().into_iter().flatten() {
            let known = lengths.entry(needed.clone()).or_default();
            *known = length.max(*known);
            let left = dependants.entry(needed).or_default();
            *left = left.saturating_sub(1);
            if *left == 0 {
                ends.push(needed);
            }
        }
    }
    lengths
}

/// `awaited` are the tasks that must land before this one starts.
fn next_step(
    context: &Context,
    crew: &[AgentId],
    task: &Task,
    history: &History,
    awaited: &[&TaskId],
) -> Result<Step> {
    let lasting = |why: String| Ok(Step::Hold(Hold::lasting(why)));
    let holder = task.assignee.as_ref().map_or("nobody", AgentId::as_str);
    let is_crews = task.assignee.as_ref().is_none_or(|agent| crew.contains(agent));
    let is_ours =
        history.driver == Driver::ThisRunner && (is_crews || task.assignee == history.worker);
    match task.status {
        Status::Draft | Status::Assigned if !awaited.is_empty() => {
            let ids: Vec<_> = awaited.iter().map(ToString::to_string).collect();
            lasting(format!("waits for {}", render::some_of(&ids)))
        }
        Status::Draft | Status::Assigned if is_crews => Ok(Step::Work),
        Status::Draft | Status::Assigned => {
            let why = format!("is assigned to {holder}");
            Ok(Step::Hold(Hold::for_other(context, task.assignee.as_ref(), why)))
        }
        Status::Blocked => match &history.question {
            Some(question) if is_ours && is_answered(context, question)? => Ok(Step::Work),
            Some(question) => {
                let why = format!("waits for your answer: collab inbox reply {question} TEXT");
                Ok(Step::Hold(Hold::passing(why)))
            }
            None if history.note.is_empty() => lasting("is blocked".to_owned()),
            None => lasting(format!("is blocked: {}", history.note)),
        },
        Status::Done => Ok(Step::Land),
        Status::Review if is_ours => review_step(context, crew, task, true),
        Status::Review if history.driver == Driver::OtherRunner => {
            review_step(context, crew, task, false)
        }
        Status::Rework if is_ours && history.reworks >= REWORKS => Ok(Step::GiveUp),
        _ if is_ours => Ok(Step::Work),
        _ if history.driver == Driver::OtherRunner => {
            Ok(elsewhere(context, task.assignee.as_ref()))
        }
        status => lasting(format!("is {holder}'s and in {status}, outside this run")),
    }
}

fn is_answered(context: &Context, question: &str) -> Result<bool> {
    let open = inbox::unanswered(&inbox::everything(context)?);
    Ok(open.iter().all(|message| message.id != question))
}

/// Whether the agent is on another machine, has shown life there of late, and has not left since.
fn is_active_elsewhere(context: &Context, agent: &AgentId) -> bool {
    let seen = presence::of(context, agent);
    let is_recent = |seconds| seconds < SILENCE.num_seconds().unsigned_abs();
    !seen.local && seen.state != Activity::Offline && seen.age_seconds.is_some_and(is_recent)
}

/// Whether a run that started `task` is still going on, and so will land it unasked.
pub(crate) fn is_in_a_run(context: &Context, task: &Task) -> bool {
    let (Some(agent), Ok(history)) = (&task.assignee, history_of(context, task)) else {
        return false;
    };
    match history.driver {
        Driver::Nobody => false,
        Driver::ThisRunner => session::is_driven(context, agent),
        Driver::OtherRunner => is_active_elsewhere(context, agent),
    }
}

/// The task is with another machine's runner.
fn elsewhere(context: &Context, agent: Option<&AgentId>) -> Step {
    let name = agent.map_or("nobody", AgentId::as_str);
    Step::Hold(Hold::while_active(context, agent, format!("is with {name} on another machine")))
}

/// The hold of a task that no agent of this run may review.
pub(crate) fn awaiting_review(context: &Context, task: &Task, reviewer: &AgentId) -> Hold {
    if reviewer.is_user() {
        return Hold::lasting(format!("waits for your review: collab diff {}", task.id));
    }
    Hold::while_active(context, Some(reviewer), format!("waits for a review by {reviewer}"))
}

/// Another machine's task is checked there, but may be reviewed and landed here.
fn review_step(context: &Context, crew: &[AgentId], task: &Task, is_ours: bool) -> Result<Step> {
    let round = Round::of(context, &task.id)?;
    let Some(handoff) = round.handoff_of(&task::find(context, &task.path)?) else {
        return Ok(if is_ours { Step::Work } else { elsewhere(context, task.assignee.as_ref()) });
    };
    if handoff.check.is_none() && check::is_set(context)? {
        return Ok(if is_ours { Step::Check } else { elsewhere(context, task.assignee.as_ref()) });
    }
    if land::is_approved(context, task)? {
        return Ok(Step::Land);
    }
    if is_ours || crew.contains(&handoff.to) {
        return Ok(Step::Review(Box::new(handoff.clone())));
    }
    Ok(elsewhere(context, Some(&handoff.to)))
}

/// Removes the worktrees that a runner made for tasks which have since landed or been closed.
pub(crate) fn sweep(context: &Context, busy: impl Fn(&TaskId) -> bool) -> Result<()> {
    let over = over(context, &task::all(context)?)?;
    for worktree in worktree::list(context)? {
        let Ok(task) = task::find(context, &worktree.name) else { continue };
        let is_over = over.contains(&task.item.id);
        if !is_over || task.item.id.as_str() != worktree.name || busy(&task.item.id) {
            continue;
        }
        if History::of(context, &task).driver != Driver::Nobody
            && let Err(error) = worktree::remove(context, &worktree.name)
        {
            context.warn(format!("the worktree of {} stays: {error}", worktree.name));
        }
    }
    Ok(())
}
