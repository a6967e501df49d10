//! Each agent's latest headless turn on this machine, step by step, for the human to follow.
//!
//! The turn's own log has all that the tool printed, in the tool's dialect. The steps are the same
//! in a few plain words, and the agent's next turn replaces them.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{Context, run::Job};
use crate::{
    format::text,
    model::{AgentId, TaskId},
    platform::Process,
};

const STEP_BYTES: usize = 4000;
/// How much of the end of the steps is shown.
const SHOWN_BYTES: u64 = 64 << 10;

fn folder(agent: &AgentId) -> String {
    format!("run/latest/{}", agent.as_str().to_lowercase())
}

fn record_name(agent: &AgentId) -> String {
    format!("{}/turn.json", folder(agent))
}

fn steps_name(agent: &AgentId) -> String {
    format!("{}/steps.jsonl", folder(agent))
}

#[derive(Serialize, Deserialize)]
struct Record {
    title: String,
    log: PathBuf,
    /// The `collab` that waits for the turn.
    owner: Option<Process>,
    /// How it ended, as a sentence.
    end: Option<String>,
}

/// One thing that the agent did or said.
#[derive(Serialize, Deserialize)]
pub(crate) struct Step {
    pub at: String,
    pub text: String,
}

/// Writes down a turn. Failing to do so does not stop the turn, and is one warning.
pub(crate) struct Recorder<'a> {
    context: &'a Context,
    agent: &'a AgentId,
    record: Record,
    steps: io::Result<File>,
}

impl<'a> Recorder<'a> {
    pub fn begin(
        context: &'a Context,
        agent: &'a AgentId,
        task: Option<&TaskId>,
        job: Job,
        log: &Path,
    ) -> Self {
        let title = match (job, task) {
            (Job::Work, Some(task)) => format!("Work on {task}"),
            (Job::Review, Some(task)) => format!("Review of {task}"),
            (_, None) => "A prompt of yours".to_owned(),
        };
        let owner = Process::with_id(std::process::id());
        let record = Record { title, log: log.to_owned(), owner, end: None };
        let here = context.store().here();
        let start = || {
            here.write(&steps_name(agent), b"")?;
            here.write_json(&record_name(agent), &record)?;
            here.open_to_append(&steps_name(agent))
        };
        let steps = start();
        Self { context, agent, record, steps }
    }

    pub fn step(&mut self, words: &str) {
        let words = words.trim_end();
        let Ok(file) = &mut self.steps else { return };
        if words.is_empty() {
            return;
        }
        let start = words.get(..words.floor_char_boundary(STEP_BYTES)).unwrap_or_default();
        let step = Step { at: self.context.timestamp(), text: text::printable(start).into_owned() };
        let line = serde_json::to_string(&step).map_err(io::Error::from);
        if let Err(error) = line.and_then(|line| file.write_all((line + "\n").as_bytes())) {
            self.steps = Err(error);
        }
    }

    /// `failure` is why the turn did not finish, to follow the agent's name.
    pub fn end(mut self, failure: Option<String>) {
        self.record.end = Some(match failure {
            Some(why) => format!("The turn did not finish: {} {why}", self.agent),
            None => "The turn has finished.".to_owned(),
        });
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        self.record.owner = None;
        let written =
            self.context.store().here().write_json(&record_name(self.agent), &self.record);
        if let Some(error) = self.steps.as_ref().err().or(written.as_ref().err()) {
            self.context
                .warn(format!("the views cannot show all of the turn of {}: {error}", self.agent));
        }
    }
}

/// An agent's latest turn.
#[derive(Serialize)]
pub(crate) struct Turn {
    /// What it is for.
    pub title: String,
    pub is_running: bool,
    /// That it runs, or how it ended, as a sentence.
    pub state: String,
    /// The file that has all that the tool printed, from the top of the project.
    pub log: PathBuf,
}

pub(crate) fn latest(context: &Context, agent: &AgentId) -> Option<Turn> {
    let Record { title, log, owner, end } =
        context.store().here().read_json(&record_name(agent))?;
    let runs = owner.map_or(Some(false), |owner| owner.is_running());
    let state = match (end, runs) {
        (Some(end), _) => end,
        (None, Some(true)) => "The turn is running.".to_owned(),
        (None, Some(false)) => "The turn was cut short.".to_owned(),
        (None, None) => "Whether the turn still runs cannot be seen from here.".to_owned(),
    };
    let log = log.strip_prefix(context.home_root()).map_or_else(|_| log.clone(), Path::to_owned);
    Some(Turn { title, is_running: runs == Some(true), state, log })
}

/// The last steps of that turn, the oldest first.
pub(crate) fn steps(context: &Context, agent: &AgentId) -> Vec<Step> {
    let read_end = || -> io::Result<Vec<u8>> {
        let mut file = context.store().here().open(&steps_name(agent))?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SHOWN_BYTES)))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    // The first line may be cut, and the last still being written.
    let bytes = read_end().unwrap_or_default();
    bytes
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}
