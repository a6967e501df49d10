//! What a run keeps on this machine: its lock, the logs, and the processes of its turns.

use std::{
    fs::{File, TryLockError},
    path::PathBuf,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{Job, require_human};
use crate::{
    model::{AgentId, Code, Error, Result, TaskId},
    ops::{Context, ToolSession, session},
    platform::{self, Process},
};

const LOCK: &str = "run/lock";
const TURNS: &str = "run/turns";
const LOGS: &str = "runs";

/// A turn's process, and the `collab` that waits for it.
#[derive(Serialize, Deserialize)]
struct Running {
    agent: String,
    turn: Process,
    owner: Process,
}

impl Running {
    fn is_awaited(&self) -> bool {
        self.owner.is_running() != Some(false)
    }
}

/// Each recorded turn, with its file.
fn noted_turns(context: &Context) -> impl Iterator<Item = (String, Running)> {
    let here = context.store().here();
    here.names(TURNS).into_iter().filter_map(move |name| {
        let file = format!("{TURNS}/{name}");
        let running = here.read_json(&file)?;
        Some((file, running))
    })
}

/// Takes this machine's one run, for as long as the file is kept, and ends any turn that a killed
/// run has left behind. Gives the agents of those. Takes the human.
pub(crate) fn begin(context: &Context) -> Result<(File, Vec<AgentId>)> {
    require_human(context)?;
    let here = context.store().here();
    let failed = |error| Error::io("take the lock of the run", &error);
    let lock = here.open_to_append(LOCK).map_err(failed)?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Error::new(Code::Held, "`collab run` is running here already")
            .with_hint("one run drives all of this machine's agents; `collab watch` shows it"),
        TryLockError::Error(error) => failed(error),
    })?;
    let mut ended = Vec::new();
    for (file, running) in noted_turns(context) {
        if running.is_awaited() {
            continue;
        }
        let agent = AgentId::written(&running.agent);
        if running.turn.is_running() == Some(true) {
            platform::end_group_of(&running.turn);
            await_end_of_session(context, &agent);
            ended.push(agent.clone());
        }
        drop(NotedTurn { context, agent, file });
    }
    Ok((lock, ended))
}

/// A tool that has been killed is gone a moment later, and its agent is in use until then.
fn await_end_of_session(context: &Context, agent: &AgentId) {
    let is_running = || session::of(context, agent).is_some_and(|s| s.is_running() == Some(true));
    platform::wait_until(Duration::from_secs(2), || !is_running());
}

/// Whether the agent's session is a turn that a `collab` here waits for. Whatever stops such a turn
/// is for that process to deal with, and there is no window in which the human could.
pub(crate) fn is_in_turn(context: &Context, agent: &AgentId) -> bool {
    noted_turns(context)
        .any(|(_, running)| AgentId::written(&running.agent) == *agent && running.is_awaited())
}

/// The record of a turn, which goes when this is dropped.
pub(crate) struct NotedTurn<'a> {
    context: &'a Context,
    agent: AgentId,
    file: String,
}

/// Records the process of a turn, so that it can be ended should this one be killed.
pub(crate) fn note_turn<'a>(
    context: &'a Context,
    agent: &AgentId,
    id: u32,
) -> Result<NotedTurn<'a>> {
    let file = format!("{TURNS}/{id}.json");
    if let (Some(turn), Some(owner)) = (Process::with_id(id), Process::with_id(std::process::id()))
    {
        let running = Running { agent: agent.to_string(), turn, owner };
        let written = context.store().here().write_json(&file, &running);
        written.map_err(|error| Error::io("record the turn", &error))?;
    }
    Ok(NotedTurn { context, agent: agent.clone(), file })
}

impl Drop for NotedTurn<'_> {
    fn drop(&mut self) {
        let context = self.context;
        // A tool that was killed has not said that its session is over. One whose process is known
        // to run is someone else's.
        if let Some(left) = session::of(context, &self.agent)
            && left.is_running() != Some(true)
            && let (Some(tool), Some(id)) = (left.tool, left.id)
            && let Err(error) = session::end(context, &ToolSession { tool, id: Some(id) }, false)
        {
            context.warn(error.message);
        }
        // A record that stays names a process that is gone.
        let _ = context.store().here().remove(&self.file);
    }
}

/// A new log for a turn, in `.local/runs/TASK/`, or in `.local/runs/AGENT/` if it has no task.
pub(crate) fn open_log(
    context: &Context,
    agent: &AgentId,
    task: Option<&TaskId>,
    job: Job,
) -> Result<(PathBuf, File)> {
    let subject = task.map_or(agent.as_str(), TaskId::as_str);
    let time = context.now().format("%Y%m%d-%H%M%S%.3f");
    let name = format!("{LOGS}/{subject}/{time}-{agent}-{job}.log");
    let local = context.store().local();
    let opened = local.path(&name).and_then(|path| Ok((path, local.open_to_append(&name)?)));
    opened.map_err(|error| Error::io("make the log of the turn", &error))
}
