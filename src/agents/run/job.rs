//! The steps themselves, each on a thread of its own. Agents' turns are in [`super::attempt`].

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::Sender,
    },
    time::Duration,
};

use super::{Event, Fetch, News, plan::Landed};
use crate::{
    agents::launch::Turn,
    model::{AgentId, Result, Task, TaskId},
    ops::{
        Context,
        check::{self, Control},
        land,
        run::{self, History, Hold},
    },
    platform,
};

/// How long word of a Ctrl-C may take to reach a job.
const STOP_DELAY: Duration = Duration::from_secs(1);

/// What the loop must know of a job that has ended.
#[derive(Default)]
pub(super) struct Outcome {
    pub turn: Option<Turn>,
    /// Whether its task is to back off.
    pub has_failed: bool,
    pub needs_human: bool,
    pub landed: Vec<Landed>,
    pub stalled: Vec<(Task, Hold)>,
}

pub(super) struct Worker {
    pub context: Context,
    news: Sender<Event>,
    stop: Arc<AtomicBool>,
    fetch: Fetch,
}

impl Worker {
    pub fn new(context: &Context, news: Sender<Event>, fetch: Fetch) -> Self {
        Self { context: context.with_own_warnings(), news, stop: Arc::default(), fetch }
    }

    pub fn stop(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.stop)
    }

    /// Whether an error that has just come is only the run being stopped. Ctrl-C reaches git at
    /// once, but this job by way of the runner's thread, so the answer is waited for.
    pub fn is_error_from_stop(&self) -> bool {
        platform::wait_until(STOP_DELAY, || self.stop.load(Ordering::Relaxed))
    }

    pub fn send(
        &self,
        agent: Option<&AgentId>,
        task: Option<&TaskId>,
        text: String,
        is_detail: bool,
    ) {
        let news = News { agent: agent.cloned(), task: task.cloned(), text, is_detail };
        let _ = self.news.send(Event::News(news));
    }

    pub fn say(&self, task: &TaskId, text: impl Into<String>) {
        self.send(None, Some(task), text.into(), false);
    }

    pub fn pass_on_warnings(&self) {
        for warning in self.context.take_warnings() {
            self.send(None, None, format!("warning: {warning}"), true);
        }
    }

    /// Runs a long operation so that it can be stopped, and can fetch from other machines.
    pub fn controlled<T>(&self, operation: impl FnOnce(&Control) -> Result<T>) -> Result<T> {
        let fetch = |checksum: &str, size| (self.fetch)(&self.context, checksum, size);
        operation(&Control { stop: self.stop(), fetch: Some(&fetch), ..Control::default() })
    }

    pub fn stall(&self, tasks: &[Task], why: &str) -> Outcome {
        let hold = Hold::lasting(why);
        if !self.is_error_from_stop() {
            tasks.iter().for_each(|task| self.say(&task.id, why));
        }
        let stalled = tasks.iter().map(|task| (task.clone(), hold.clone())).collect();
        Outcome { stalled, ..Outcome::default() }
    }

    pub fn check(&self, task: &Task) -> Outcome {
        self.say(&task.id, "is being checked");
        match self.controlled(|control| check::verify(&self.context, task.id.as_str(), control)) {
            Ok(verified) if verified.passed => self.say(&task.id, "passed the check"),
            Ok(verified) => {
                let why = verified.log.lines().last().unwrap_or(&verified.result);
                self.say(&task.id, format!("failed the check, and goes back: {why}"));
            }
            Err(error) => {
                return self
                    .stall(std::slice::from_ref(task), &format!("cannot be checked: {error}"));
            }
        }
        Outcome::default()
    }

    pub fn give_up(&self, task: &Task, history: &History) -> Outcome {
        let why =
            format!("it was sent back {} times, the last for {}", history.reworks, history.note);
        if let Err(error) = run::block(&self.context, task, &why) {
            return self.stall(std::slice::from_ref(task), &format!("cannot be blocked: {error}"));
        }
        self.say(&task.id, format!("is blocked: {why}"));
        Outcome { needs_human: true, ..Outcome::default() }
    }

    pub fn land(&self, tasks: &[Task]) -> Outcome {
        let ids: Vec<_> = tasks.iter().map(|task| task.id.to_string()).collect();
        let landings = match self.controlled(|control| land::land(&self.context, &ids, control)) {
            Ok(landings) => landings,
            Err(error) => return self.stall(tasks, &format!("cannot land: {error}")),
        };
        let mut outcome = Outcome::default();
        for task in tasks {
            let landing = landings.iter().find(|landing| landing.task == task.id);
            let detail = landing.map(|landing| landing.detail.clone()).unwrap_or_default();
            match landing.map(|landing| landing.outcome) {
                Some(land::Outcome::Landed) => {
                    self.say(&task.id, format!("has landed: {}", task.title));
                    let commit = landing.and_then(|landing| landing.commit.clone());
                    outcome.landed.push(Landed {
                        task: task.id.clone(),
                        title: task.title.clone(),
                        commit,
                    });
                }
                Some(land::Outcome::Conflict) => {
                    // A home on another machine names the files only in the task's log.
                    let files = landing.map(|landing| landing.files.join(", ")).unwrap_or_default();
                    let place = if files.is_empty() { files } else { format!(" in {files}") };
                    self.say(&task.id, format!("conflicts{place}, and goes back"))
                }
                Some(land::Outcome::Failed) => {
                    self.say(&task.id, "fails the check once merged, and goes back")
                }
                Some(land::Outcome::Requested) => {
                    outcome.stalled.push((
                        task.clone(),
                        Hold::passing("waits for the team branch's machine to land it"),
                    ));
                }
                _ => outcome
                    .stalled
                    .push((task.clone(), Hold::lasting(format!("cannot land yet: {detail}")))),
            }
        }
        outcome
    }

    pub fn sweep(&self, busy: &[TaskId]) -> Outcome {
        if let Err(error) = run::sweep(&self.context, |task| busy.contains(task))
            && !self.is_error_from_stop()
        {
            self.send(None, None, format!("worktrees were not cleared away: {error}"), false);
        }
        Outcome::default()
    }
}
