//! One turn, from its start to what came of it.

use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{
    Launcher,
    events::{Heard, is_about_arguments, is_about_limit, is_about_login},
};
use crate::{
    agents::{tools::Dialect, wake::WOKEN},
    format::text,
    model::{Dollars, Error, Result, TaskId},
    ops::{
        Context, ToolSession, run, session,
        turn::Recorder,
        usage::{self, Amount, Reading},
    },
    platform::{Finished, Job, JobEnd, Stream},
};

/// With this exit status a command says that it is out of quota. It is `EX_TEMPFAIL`.
const OUT_OF_QUOTA: i32 = 75;
/// With these a shell says that it could not start the command.
const CANNOT_START: [i32; 2] = [126, 127];
/// What a turn prints beyond this is not logged.
const LOG_BYTES: usize = 32 << 20;

pub(crate) struct Request<'a> {
    pub prompt: &'a str,
    pub folder: &'a Path,
    pub task: Option<&'a TaskId>,
    pub job: run::Job,
    pub timeout: Duration,
    /// The most that it may spend, in dollars.
    pub allowance: Option<f64>,
    /// Ends the turn once it is set. The turn may set it too.
    pub stop: Arc<AtomicBool>,
}

impl<'a> Request<'a> {
    /// Work on no task, at any cost.
    pub fn new(prompt: &'a str, folder: &'a Path, timeout: Duration) -> Self {
        Self {
            prompt,
            folder,
            task: None,
            job: run::Job::Work,
            timeout,
            allowance: None,
            stop: Arc::default(),
        }
    }
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum End {
    Finished,
    /// A usage limit stopped it; with the time of the reset, if the tool said.
    Limited(Option<DateTime<Utc>>),
    /// Its model's service failed or could not be reached, with these words.
    Unavailable(String),
    /// It spent its allowance.
    OverBudget,
    Stopped,
    /// The agent cannot work at all, as when it is not logged in.
    Unfit(String),
    Failed(String),
}

#[derive(Debug, Serialize)]
pub(crate) struct Turn {
    #[serde(skip)]
    pub end: End,
    /// Its last words, or all that a command printed.
    pub answer: String,
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
    /// The tool calls that it was not allowed to make.
    pub refused: Vec<String>,
    #[serde(skip)]
    pub edit_was_refused: bool,
    pub log: PathBuf,
}

impl Turn {
    /// Why it did not finish, to follow the agent's name in a sentence.
    pub fn failure(&self) -> Option<String> {
        match &self.end {
            End::Finished => None,
            End::Limited(None) => Some("is at its usage limit".to_owned()),
            End::Limited(Some(reset)) => Some(format!("is at its usage limit until {reset}")),
            End::Unavailable(error) => Some(format!("got no answer from its model: {error}")),
            End::OverBudget => Some("spent what it was allowed".to_owned()),
            End::Stopped => Some("was interrupted".to_owned()),
            End::Unfit(why) | End::Failed(why) => Some(why.clone()),
        }
    }

    /// Likewise, the tool calls that were refused.
    pub fn refusal(&self) -> Option<String> {
        let calls = self.refused.iter().take(3).cloned().collect::<Vec<_>>();
        (!calls.is_empty()).then(|| format!("was refused {}", calls.join("; ")))
    }
}

impl Launcher {
    /// Runs one turn to its end. `on_activity` hears what the agent is doing.
    pub fn run(
        &self,
        context: &Context,
        request: &Request,
        mut on_activity: impl FnMut(&str),
    ) -> Result<Turn> {
        let agent = &self.agent;
        let mut command = self.command(context, request.folder, request.allowance);
        command.env("COLLAB_JOB", request.job.as_str()).env(WOKEN, "1").env_remove("COLLAB_TASK");
        command.envs(request.task.map(|task| ("COLLAB_TASK", task.as_str())));
        if let Some(tool) = self.tool() {
            session::reserve(context, agent, tool.name)?;
        }
        let (path, mut log) = run::open_log(context, agent, request.task, request.job)?;
        let mut logged = writeln!(log, "{}\n\n---", request.prompt);
        let mut job = Job::new(command).input(request.prompt).timeout(request.timeout);
        if self.dialect() == Some(Dialect::Claude) {
            // It then tells what the turn has cost, which the cap on cost must count.
            job = job.end_as_by_ctrl_c();
        }
        let cannot_run = |error| Error::io(format!("run {agent}"), &error);
        let running = job.stop_on(&request.stop).start().map_err(cannot_run)?;
        let _noted = run::note_turn(context, agent, running.id())?;

        let mut recorder = Recorder::begin(context, agent, request.task, request.job, &path);
        let mut heard = Heard::default();
        let mut room = LOG_BYTES;
        let finished = running.finish(|stream, line| {
            room = room.saturating_sub(line.len() + 1);
            if room > 0 && logged.is_ok() {
                logged = log.write_all(format!("{line}\n").as_bytes());
            }
            let activity = heard.take(self.dialect(), stream, line);
            if let Some(activity) = &activity {
                on_activity(activity);
            }
            if room > 0 && (activity.is_some() || stream == Stream::Stderr) {
                recorder.step(activity.as_deref().unwrap_or(line));
            }
            // OpenCode has no cap of its own, but tells its cost after each step.
            let is_overspent =
                heard.cost.zip(request.allowance).is_some_and(|(cost, most)| cost >= most);
            let must_be_stopped = is_overspent && self.dialect() == Some(Dialect::OpenCode);
            heard.is_over_budget |= must_be_stopped;
            if must_be_stopped || heard.is_stalled {
                request.stop.store(true, Ordering::Relaxed);
            }
        });
        if let Err(error) = logged {
            context.warn(format!("the log {} is cut short: {error}", path.display()));
        }
        self.record_usage(context, request, &heard);
        let edit_tools =
            self.tool().and_then(|tool| tool.hooks.as_ref()).map(|hooks| hooks.edit_tools);
        let is_edit =
            |name: &str| edit_tools.is_some_and(|tools| tools.split('|').any(|tool| tool == name));
        let describe = |(tool, subject): &(String, String)| {
            text::line(format!("{tool} {subject}").trim(), 120)
        };
        let turn = Turn {
            end: self.end(&heard, &finished.map_err(cannot_run)?),
            cost_usd: heard.cost,
            tokens: heard.tokens,
            refused: heard.refused.iter().map(describe).collect(),
            edit_was_refused: heard.refused.iter().any(|(tool, _)| is_edit(tool)),
            answer: heard.answer.trim().to_owned(),
            log: path,
        };
        // A plain command's answer is all that it printed, which is among the steps already.
        if self.tool().is_some() {
            recorder.step(&turn.answer);
        }
        recorder.end(turn.failure());
        Ok(turn)
    }

    /// Adds the turn to `collab usage`. Only its result tells the cost of a headless Claude Code.
    fn record_usage(&self, context: &Context, request: &Request, heard: &Heard) {
        let (Some(tool), Some(id)) = (self.tool(), &heard.session) else { return };
        let session = ToolSession { tool: tool.name.to_owned(), id: Some(id.clone()) };
        let total = Amount { tokens: heard.tokens, cost_usd: heard.cost.map(Dollars::from) };
        let reading = Reading { total, task: request.task.cloned(), ..Reading::default() };
        if let Err(error) = usage::record(context, &self.agent, &session, reading) {
            context.warn(error.message);
        }
    }

    fn end(&self, heard: &Heard, finished: &Finished) -> End {
        if heard.is_over_budget {
            return End::OverBudget;
        }
        if heard.is_limited || finished.code() == Some(OUT_OF_QUOTA) {
            return End::Limited(heard.resets_at);
        }
        if finished.end == JobEnd::Stopped && !heard.is_stalled {
            return End::Stopped;
        }
        if finished.succeeded() && heard.error.is_none() {
            return End::Finished;
        }
        if let Some(outage) = &heard.outage {
            return End::Unavailable(text::line(outage.trim(), 300));
        }
        if self.tool().is_some() {
            end_of_failed_tool(heard, finished)
        } else {
            end_of_failed_command(heard, finished)
        }
    }
}

/// How the program ended, with its `error` if it gave one.
fn why(finished: &Finished, error: &str) -> String {
    match text::line(error.trim(), 300) {
        error if error.is_empty() => finished.end.to_string(),
        error => format!("{}: {error}", finished.end),
    }
}

fn could_not_start(heard: &Heard, finished: &Finished) -> bool {
    heard.answer.is_empty() && finished.code().is_some_and(|code| CANNOT_START.contains(&code))
}

fn end_of_failed_command(heard: &Heard, finished: &Finished) -> End {
    let why = why(finished, finished.log.trim_end().lines().last().unwrap_or_default());
    if could_not_start(heard, finished) { End::Unfit(why) } else { End::Failed(why) }
}

fn end_of_failed_tool(heard: &Heard, finished: &Finished) -> End {
    if matches!(finished.end, JobEnd::TimedOut(_)) {
        // Its only error is that we have stopped it.
        return End::Failed(finished.end.to_string());
    }
    // A tool's events quote the agent's own commands, so only its other output is its error.
    let mut words =
        finished.log.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('{'));
    if heard.session.is_none() && is_about_arguments(&finished.log) {
        let complaint = text::line(words.next().unwrap_or_default(), 300);
        return End::Unfit(format!("refused its flags: {complaint}"));
    }
    let error = heard.error.as_deref().or(words.next_back()).unwrap_or_default();
    let has_exited = finished.code().is_some();
    if has_exited && is_about_limit(error) {
        End::Limited(None)
    } else if (has_exited && is_about_login(error)) || could_not_start(heard, finished) {
        End::Unfit(why(finished, error))
    } else {
        End::Failed(why(finished, error))
    }
}
