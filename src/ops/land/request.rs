//! Landing from a device that is not the team branch's home.
//!
//! The request is the key `landing` of the task, so it syncs like any edit and waits for a home that
//! is offline. The home's node changes it from `requested` to `started`, and then to the outcome.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{Landing, Outcome, choose, home, land_here, update_dependants};
use crate::{
    format::task as task_file,
    git::checkout_around,
    model::{AgentId, Handoff, LandingFile, Result, Status, Task, TaskId},
    ops::{
        Context, branch,
        check::Control,
        config::{self, setting},
        handoff::Round,
        task, transfer,
    },
    store::Change,
};

const REQUESTED: &str = "requested";
const STARTED: &str = "started";
/// How long to wait for a sign that the home has the request.
const ANSWER_TIME: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(200);
/// How soon a node tries again what has failed.
const RETRY: Duration = Duration::from_secs(30);

fn is_pending(task: &Task) -> bool {
    matches!(task.landing.as_deref(), Some(REQUESTED | STARTED))
}

/// Sets or removes the key `landing`, with `event` in the log.
fn mark(
    context: &Context,
    by: &AgentId,
    id: &TaskId,
    state: Option<&str>,
    event: Option<&str>,
) -> Result<()> {
    context.store().write(by, |tx| {
        let mut task = tx.find::<Task>(Task::FOLDER, id.as_str())?;
        match state {
            Some(state) => task.document.set(Task::LANDING, state),
            None => task.document.remove(Task::LANDING),
        }
        match event {
            Some(event) => task::save(context, tx, task, by, event).map(drop),
            None => task.save(tx).map(drop),
        }
    })
}

/// Asks `home` to land, and waits for what comes of it.
pub(super) fn ask(
    context: &Context,
    by: &AgentId,
    home: &str,
    named: &[Task],
    control: &Control,
) -> Result<Vec<Landing>> {
    let mut landings = Vec::new();
    let candidates = choose(context, named, &mut landings)?;
    for task in candidates.iter().map(|candidate| &candidate.task).filter(|task| !is_pending(task))
    {
        mark(context, by, &task.id, Some(REQUESTED), Some(&format!("asked {home} to land it")))?;
    }
    let configured = config::number(context, setting::CHECK_TIMEOUT)?.unwrap_or_default();
    let check_time = control.timeout.unwrap_or(Duration::from_secs(configured));
    let began = Instant::now();
    for (checks, candidate) in (1..).zip(&candidates) {
        let id = &candidate.task.id;
        control.say(&format!("Waiting for {home} to land {id}"));
        landings.push(loop {
            let task = task::find(context, id.as_str())?;
            let patience = match task.item.landing.as_deref() {
                Some(REQUESTED) => ANSWER_TIME.min(check_time),
                Some(STARTED) => check_time.saturating_mul(checks).saturating_add(ANSWER_TIME),
                answer => break answered(&task.item, answer, task.document.body()),
            };
            if began.elapsed() > patience || control.check_stop().is_err() {
                let why =
                    format!("{home} has not answered yet; it lands the task while its node runs");
                break Landing::not_made(id, Outcome::Requested, why);
            }
            thread::sleep(TICK);
        });
    }
    Ok(landings)
}

fn answered(task: &Task, answer: Option<&str>, body: &str) -> Landing {
    if let (None, Some(commit)) = (answer, &task.landed) {
        return Landing::made(&task.id, Outcome::Landed, commit);
    }
    let outcome = [Outcome::Conflict, Outcome::Failed]
        .into_iter()
        .find(|known| Some(known.as_str()) == answer);
    let why = task_file::log(body).into_iter().next().map(|row| row.text).unwrap_or_default();
    Landing::not_made(&task.id, outcome.unwrap_or(Outcome::Waiting), why)
}

/// At the home, lands the tasks for which another device has asked, and answers in each.
fn answer_requests(context: &Context, control: &Control) -> Result<()> {
    let mut tasks = task::all(context)?;
    tasks.retain(is_pending);
    if tasks.is_empty() {
        return Ok(());
    }
    let system = &AgentId::system();
    for task in &tasks {
        mark(context, system, &task.id, Some(STARTED), None)?;
    }
    let landings = match land_here(context, system, &tasks, control) {
        Ok(landings) => landings,
        // The requests stay, for when the node runs again.
        Err(error) if control.check_stop().is_err() => return Err(error),
        Err(error) => tasks
            .iter()
            .map(|task| Landing::not_made(&task.id, Outcome::Waiting, error.to_string()))
            .collect(),
    };
    for Landing { task, outcome, detail, .. } in landings {
        let state = (outcome != Outcome::Landed).then_some(outcome.as_str());
        // Any other outcome has logged itself.
        let event = (outcome == Outcome::Waiting).then(|| format!("not landed: {detail}"));
        mark(context, system, &task, state, event.as_deref())?;
    }
    Ok(())
}

/// Fetches the work that is in review while its author's device is there to give it.
fn fetch_handoffs(context: &Context, control: &Control) -> Result<()> {
    let tasks = task::all(context)?;
    let in_review: Vec<_> = tasks.iter().filter(|task| task.status == Status::Review).collect();
    if in_review.is_empty() {
        return Ok(());
    }
    let rounds = Round::all(context, |id| in_review.iter().any(|task| task.id == *id))?;
    let handoffs = rounds.values().filter_map(Round::handoff);
    let attachments = handoffs.flat_map(|handoff| [&handoff.patch, &handoff.bundle]).flatten();
    let failures: Vec<_> =
        attachments.filter_map(|id| transfer::prefetch(context, id, control).err()).collect();
    failures.into_iter().next().map_or(Ok(()), Err)
}

fn follow_home(context: &Context, control: &Control) -> Result<()> {
    if home::elsewhere(context)?.is_none() || checkout_around(&context.project_root()).is_none() {
        return Ok(());
    }
    let repository = branch::repository(context)?;
    if home::receive(context, &repository, control)? {
        let tasks = task::all(context)?;
        let landed: Vec<_> =
            tasks.iter().filter(|task| task.is_landed()).map(|task| &task.id).collect();
        update_dependants(context, &repository, &landed)?;
    }
    Ok(())
}

/// What a node does for landing until `control` stops it: it fetches handed-off work, keeps its
/// copy of the team branch current, and at the home answers requests. Problems go to the progress.
pub(crate) fn serve(context: &Context, control: &Control) {
    let context = &context.at_home();
    let watcher = context.store().watch();
    let concerns = |change: &Change| match change {
        Change::Document { path, .. } => {
            let folder = path.split('/').next().unwrap_or(path);
            [Task::FOLDER, Handoff::FOLDER, LandingFile::PATH].contains(&folder)
        }
        other => *other == Change::Rescan,
    };
    let mut said = Vec::new();
    let mut next_look = Some(Instant::now());
    while control.check_stop().is_ok() {
        if watcher.wait(Duration::from_millis(500)).iter().any(concerns) {
            // Sync writes a task, its review and its attachments' records one after another.
            let soon = Instant::now() + TICK;
            next_look = Some(next_look.map_or(soon, |planned| planned.min(soon)));
        }
        if next_look.is_none_or(|time| Instant::now() < time) {
            continue;
        }
        next_look = None;
        if context.store().stat(Handoff::FOLDER).is_none() {
            continue;
        }
        let answered = home::is_this_device(context)
            .and_then(|is_home| if is_home { answer_requests(context, control) } else { Ok(()) });
        let results = [answered, follow_home(context, control), fetch_handoffs(context, control)];
        let mut problems: Vec<_> =
            results.into_iter().filter_map(Result::err).map(|error| error.message).collect();
        if !problems.is_empty() {
            next_look = Some(Instant::now() + RETRY);
        }
        let warnings = context.take_warnings().into_iter().filter(|warning| warning.path.is_none());
        problems.extend(warnings.map(|warning| warning.message));
        for problem in problems.iter().filter(|problem| !said.contains(*problem)) {
            control.say(&format!("warning: {problem}"));
        }
        said = problems;
    }
}
