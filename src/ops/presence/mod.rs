//! Presence: who is doing what, and where. It is passing state, so it is no document of the tree.

mod changes;
mod record;

use std::{collections::BTreeMap, path::Path};

pub(crate) use changes::{ChangedFile, ChangedLines, changes_elsewhere, publish_changes};
use chrono::{DateTime, TimeDelta, Utc};
use record::{Record, Statement};
pub(crate) use record::{export, import};

use super::{
    Context, claim, peers, roster,
    session::{self, Condition, Phase},
};
use crate::{
    git::{Repository, checkout_around},
    model::{
        Activity, AgentId, Claim, Error, Presence, Result, Status, Task, TaskId, Time, Usage,
        limits::SILENCE,
    },
};

/// How often activity is recorded.
const PULSE: TimeDelta = TimeDelta::minutes(1);
/// How many of one agent's tasks are looked at for a sign of life.
const SAMPLE: usize = 32;
/// Holds an empty file for each agent, whose time of modification is when [`touch`] next has work.
const DUE: &str = "due";

/// A length of time in its largest unit, such as `5m`.
pub(crate) fn age(seconds: u64) -> String {
    match seconds {
        0..60 => format!("{seconds}s"),
        60..7200 => format!("{}m", seconds / 60),
        7200..172_800 => format!("{}h", seconds / 3600),
        _ => format!("{}d", seconds / 86_400),
    }
}

fn silence(context: &Context, record: &Record) -> TimeDelta {
    TimeDelta::milliseconds((context.now().timestamp_millis() - record.seen).max(0))
}

/// Where the session of a record's agent stands. For an agent of this device the session itself is
/// asked, so that a crash shows before anything has written it down.
fn session_of(context: &Context, agent: &AgentId, record: &Record) -> Option<Condition> {
    if !record.local {
        return record.said.session.clone();
    }
    let condition = session::condition(context, agent)?;
    let has_acted_since = condition.phase == Phase::Ended && record.said.session.is_none();
    if has_acted_since { None } else { Some(condition) }
}

fn activity(said: &Statement, session: &Condition, is_silent: bool) -> Activity {
    match (session.phase, said.working) {
        (Phase::Ended, _) => Activity::Offline,
        _ if is_silent => Activity::Quiet,
        (Phase::Waiting, _) => Activity::Waiting,
        (Phase::Limited, _) => Activity::Limited,
        (Phase::Idle, _) if session.since > said.working_at => Activity::Idle,
        (_, Some(true)) => Activity::Working,
        (_, Some(false)) => Activity::Idle,
        (_, None) => Activity::Active,
    }
}

/// The agent's presence.
pub(crate) fn of(context: &Context, agent: &AgentId) -> Presence {
    let record = record::read(context, agent);
    let silent = record.as_ref().map(|record| silence(context, record));
    let seen = record.as_ref().and_then(|record| DateTime::from_timestamp_millis(record.seen));
    let session = record.as_ref().and_then(|record| session_of(context, agent, record));
    let session = session.unwrap_or_default();
    let Record { said, local, .. } = record.unwrap_or_default();
    // Silence leaves no doubt about a session that is between turns, in a process that we can see.
    let is_certain = || {
        let is_running = session::of(context, agent).and_then(|session| session.is_running());
        local && session.phase != Phase::Busy && is_running == Some(true)
    };
    let state = match silent {
        Some(silent) => activity(&said, &session, silent >= SILENCE && !is_certain()),
        None => Activity::Unseen,
    };
    let stuck = match state {
        Activity::Waiting | Activity::Limited => session,
        _ => Condition::default(),
    };
    Presence {
        agent_id: agent.clone(),
        state,
        reason: stuck.reason,
        resets_at: stuck.resets_at.and_then(DateTime::from_timestamp_millis).map(Time::at),
        usage: super::usage::current(context, said.usage),
        objective: said.objective,
        task: said.task.as_deref().map(TaskId::written),
        files: said.files,
        branch: said.branch,
        machine: local.then(|| peers::device_name(context)).flatten().or(said.machine),
        local,
        seen_at: seen.map(|seen| Time::at(seen.min(context.now()))),
        age_seconds: silent.map(|silent| silent.num_seconds().unsigned_abs()),
    }
}

/// Every agent with a valid badge, and the human if they have said what they are doing.
pub fn who(context: &Context) -> Result<Vec<Presence>> {
    context.may_read()?;
    let human = Some(of(context, &AgentId::user())).filter(|human| human.state < Activity::Quiet);
    let agents = roster::active(context)?.into_iter().map(|badge| of(context, &badge.agent_id));
    Ok(agents.chain(human).collect())
}

/// Records a sign of life from `agent`, and whatever `change` has it say.
fn say(context: &Context, agent: &AgentId, change: impl FnOnce(&mut Statement)) -> Result<()> {
    record::update(context, agent, |old| {
        let mut said = match old {
            Some(old) if silence(context, &old) < SILENCE => old.said,
            // What it said is no longer believed, but what it used stays used.
            Some(old) => Statement { usage: old.said.usage, ..Statement::default() },
            None => Statement::default(),
        };
        change(&mut said);
        said.session = session::condition(context, agent);
        // An agent that acts after its session has ended does so without one, unless this is what
        // is left of that very session.
        let is_in_session = || {
            let caller = context.caller.session.as_ref();
            caller.and_then(|caller| session::bound_agent(context, caller)).as_ref() == Some(agent)
        };
        said.session.take_if(|session| session.phase == Phase::Ended && !is_in_session());
        Some((said, context.now().timestamp_millis()))
    })
}

/// The git branch that is checked out in `folder`.
pub(crate) fn branch(folder: &Path) -> Option<String> {
    checkout_around(folder)?;
    Repository::at(folder).branch().ok()?
}

/// Says what the actor is working on, and on which `files`, as seen from `folder`.
pub fn working(context: &Context, folder: &Path, text: &str, files: &[String]) -> Result<Presence> {
    let actor = context.actor()?;
    if text.trim().is_empty() {
        return Err(Error::invalid("the objective is empty")
            .with_hint("say what you are doing, or run `collab idle`"));
    }
    let files = files.iter().map(|file| claim::project_path(context, folder, file));
    let files = files.collect::<Result<_>>()?;
    let branch = branch(folder);
    say(context, &actor.id, |said| {
        said.working = Some(true);
        said.working_at = session::millis(context);
        said.objective = Some(text.trim().to_owned());
        said.files = files;
        said.branch = branch;
    })?;
    Ok(of(context, &actor.id))
}

fn at_rest(said: &Statement, note: Option<&str>) -> Statement {
    Statement {
        working: Some(false),
        objective: note.map(str::trim).filter(|note| !note.is_empty()).map(str::to_owned),
        branch: said.branch.clone(),
        session: said.session.clone(),
        changes: said.changes.clone(),
        usage: said.usage.clone(),
        ..Statement::default()
    }
}

/// Says that the actor is free.
pub fn idle(context: &Context, note: Option<&str>) -> Result<Presence> {
    let actor = context.actor()?;
    say(context, &actor.id, |said| *said = at_rest(said, note))?;
    Ok(of(context, &actor.id))
}

// What follows goes along with a change that has been made, so it must not fail that change.

/// Notes that `agent` has started `task`, in `folder` if that is known.
pub(crate) fn started(context: &Context, agent: &AgentId, task: &Task, folder: Option<&Path>) {
    let branch = folder.map(branch);
    let _ = say(context, agent, |said| {
        said.working = Some(true);
        said.working_at = session::millis(context);
        said.objective = Some(task.title.clone());
        said.task = Some(task.id.to_string());
        said.branch = branch.unwrap_or(said.branch.take());
    });
}

/// Notes that a run has `agent` review `task`.
pub(crate) fn reviews(context: &Context, agent: &AgentId, task: &Task) {
    let _ = say(context, agent, |said| {
        said.working = Some(true);
        said.working_at = session::millis(context);
        said.objective = Some(format!("Review: {}", task.title));
    });
}

/// Notes that `agent` waits for its next turn in a run.
pub(crate) fn stands_by(context: &Context, agent: &AgentId) {
    let _ = say(context, agent, |said| *said = at_rest(said, None));
}

/// Changes what an agent of this device has said, without taking that for a sign of life.
fn amend(context: &Context, agent: &AgentId, change: impl FnOnce(&Statement) -> Option<Statement>) {
    let _ = record::update(context, agent, |old| {
        let old = old.filter(|old| old.local)?;
        Some((change(&old.said)?, old.seen))
    });
}

/// Notes the figures of the agent's latest session.
pub(super) fn used(context: &Context, agent: &AgentId, usage: Usage) {
    amend(context, agent, |said| {
        (said.usage != usage).then(|| Statement { usage, ..said.clone() })
    });
}

/// Notes that `agent` no longer works on `task`, unless it has moved on to another already.
pub(crate) fn finished(context: &Context, agent: &AgentId, task: &TaskId) {
    amend(context, agent, |said| {
        let is_current = said.task.as_deref().map(TaskId::written).as_ref() == Some(task);
        is_current.then(|| at_rest(said, None))
    });
}

pub(crate) fn claimed(context: &Context, folder: &Path, claim: &Claim) {
    let branch = branch(folder);
    let _ = say(context, &claim.agent, |said| {
        let current = if said.working == Some(true) { said.objective.take() } else { None };
        said.objective = current.or(Some(claim.title.clone()).filter(|title| !title.is_empty()));
        said.task = said.task.take().or(claim.task.as_ref().map(TaskId::to_string));
        said.files.retain(|file| !claim.paths.contains(file));
        said.files.splice(..0, claim.paths.iter().cloned());
        said.working = Some(true);
        said.working_at = session::millis(context);
        said.branch = branch;
    });
    // A short claim may need renewing before the next pulse.
    make_due(context, &claim.agent);
}

/// Makes the agent's next [`touch`] do its work.
fn make_due(context: &Context, agent: &AgentId) {
    if let Some(key) = record::key(agent) {
        let _ = context.store().local().remove(&format!("{DUE}/{key}"));
    }
}

/// Notes where the agent's session on this device stands, as a sign of life.
pub(crate) fn note_session(context: &Context, agent: &AgentId) {
    let _ = say(context, agent, |_| {});
}

/// Writes down where the agent's session stands if that has changed, for other devices and the views.
pub(crate) fn update_session(context: &Context, agent: &AgentId) {
    let Some(record) = record::read(context, agent) else { return };
    if record.said.session != session_of(context, agent, &record) {
        amend(context, agent, |said| {
            Some(Statement { session: session::condition(context, agent), ..said.clone() })
        });
    }
}

pub(crate) fn session_ended(context: &Context, agent: &AgentId) {
    update_session(context, agent);
    // A command that it runs by name from now on must show at once.
    make_due(context, agent);
}

/// The other device on which the agent has a session, by the latest word from there.
pub(crate) fn in_session_elsewhere(context: &Context, agent: &AgentId) -> Option<String> {
    let record = record::read(context, agent)?;
    let phase = record.said.session.as_ref()?.phase;
    let is_open = !matches!(phase, Phase::Ended | Phase::Unknown);
    if record.local || !is_open || silence(context, &record) >= SILENCE {
        return None;
    }
    Some(record.said.machine.unwrap_or_else(|| "another machine".to_owned()))
}

/// Drops the presence of an agent that is no longer on the team.
pub(crate) fn forget(context: &Context, agent: &AgentId) {
    record::remove(context, agent);
    make_due(context, agent);
}

pub(crate) fn released(context: &Context, claim: &Claim) {
    amend(context, &claim.agent, |said| {
        let mut new = said.clone();
        new.files.retain(|file| !claim.paths.contains(file));
        let nothing_left = new.files.is_empty() && new.task.is_none();
        if nothing_left && new.objective.as_ref().is_none_or(|text| *text == claim.title) {
            new = Statement { working: None, ..at_rest(said, None) };
        }
        (new.files != said.files).then_some(new)
    });
}

/// Records that `agent` is active and renews its claims. Nearly always it only looks at one file.
pub(crate) fn touch(context: &Context, agent: &AgentId) {
    let Some(marker) = record::key(agent).map(|key| format!("{DUE}/{key}")) else { return };
    let local = context.store().local();
    let now = context.now();
    let due = local.stat(&marker).map(|stat| DateTime::<Utc>::from(stat.modified()));
    // A time too far ahead was set before the clock went back.
    if due.is_some_and(|due| now < due && due <= now + PULSE) {
        return;
    }
    let Ok(_lock) = context.store().lock() else { return };
    if !agent.is_user() {
        let _ = say(context, agent, |_| {});
    }
    let renewal = claim::renew(context, agent).ok().flatten();
    let due = renewal.map_or(now + PULSE, |renewal| renewal.min(now + PULSE));
    let _ = local.open_to_append(&marker).and_then(|file| file.set_modified(due.into()));
}

/// The time now on the agent's device, which is the clock that its claims run out by.
pub(crate) fn clock_of(context: &Context, agent: &AgentId) -> DateTime<Utc> {
    let skew = record::read(context, agent).map(|record| record.said.clock - record.seen);
    // A small difference is only the time that the record took to arrive.
    let skew = skew.map(TimeDelta::milliseconds).filter(|skew| skew.abs() > PULSE);
    skew.and_then(|skew| context.now().checked_add_signed(skew)).unwrap_or_else(|| context.now())
}

/// The tasks under way whose holder has gone silent, each with the seconds of silence.
pub(crate) fn abandoned<'a>(context: &Context, tasks: &'a [Task]) -> Vec<(&'a Task, u64)> {
    let mut held: BTreeMap<&str, Vec<&Task>> = BTreeMap::new();
    for task in tasks.iter().filter(|t| matches!(t.status, Status::InProgress | Status::Rework)) {
        if let Some(holder) = task.assignee.as_ref().filter(|holder| !holder.is_user()) {
            held.entry(holder.as_str()).or_default().push(task);
        }
    }
    let mut found = Vec::new();
    for (holder, tasks) in held {
        let heard = record::read(context, &AgentId::written(holder));
        // An agent that only edits files, or syncs over git, shows life in its tasks' files alone.
        let edited = || {
            let stats = tasks.iter().take(SAMPLE).filter_map(|t| context.store().stat(&t.path));
            stats.map(|stat| context.now() - DateTime::<Utc>::from(stat.modified())).min()
        };
        let silent = heard.map(|record| silence(context, &record)).or_else(edited);
        if let Some(silent) = silent.filter(|silent| *silent >= SILENCE) {
            found.extend(tasks.iter().map(|task| (*task, silent.num_seconds().unsigned_abs())));
        }
    }
    found
}
