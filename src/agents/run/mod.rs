//! `collab run`: the loop that works the board.
//!
//! One thread decides. It reads the board whenever a job ends or the tree changes, and gives each
//! step to a thread of its own. In between it sleeps on a channel.

mod attempt;
mod budget;
mod crew;
mod job;
mod plan;

use std::{
    collections::HashMap,
    fs::File,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, Scope},
    time::{Duration, Instant},
};

use budget::Budget;
pub(crate) use budget::Caps;
use crew::Crew;
use job::{Outcome, Worker};
pub(crate) use plan::{Left, Plan, Summary};

use super::{launch::End, monitor};
use crate::{
    model::{AgentId, Result, Task, TaskId},
    ops::{
        Context, land, presence,
        run::{self, Hold, Item, Job, Patience, Step},
        session,
        watch::{self, Change},
    },
};

/// Some file systems report no changes, and a session's end is none.
const LOOK_AGAIN: Duration = Duration::from_secs(30);
/// The pause after a task's first failed attempt. It is four times as long after the second.
const BACK_OFF: Duration = Duration::from_secs(2);

/// Fetches an attachment from another machine by its checksum and size, and says whether it could ask.
pub(crate) type Fetch = fn(&Context, &str, u64) -> Result<bool>;

/// A line of the live view.
pub(crate) struct News {
    pub agent: Option<AgentId>,
    pub task: Option<TaskId>,
    pub text: String,
    /// Whether it tells what an agent or check is doing, and not of a step.
    pub is_detail: bool,
}

enum Event {
    Changed,
    Interrupted,
    News(News),
    /// The job with this number has ended.
    Ended(u64, Box<Outcome>),
}

/// A job that is running.
struct Running {
    /// As they were when it began.
    tasks: Vec<Task>,
    kind: Kind,
    stop: Arc<AtomicBool>,
}

#[derive(PartialEq)]
enum Kind {
    Turn(AgentId, Job),
    /// A check or a landing. They share one worktree, so one runs at a time.
    Check,
    /// Removing worktrees, or blocking a task.
    Chore,
}

/// The right to be this machine's one run, for as long as it is kept.
pub(crate) struct Begun(#[expect(dead_code, reason = "holds the lock")] File);

/// Clears up after a run that was killed. It goes before the [`Plan`], which would find the agents
/// of that run's last turns in use.
pub(crate) fn begin(context: &Context, mut show: impl FnMut(News)) -> Result<Begun> {
    let (lock, left_behind) = run::begin(context)?;
    for agent in left_behind {
        let text = "was left running by an earlier run, and is now ended".to_owned();
        show(News { agent: Some(agent), task: None, text, is_detail: false });
    }
    Ok(Begun(lock))
}

pub(crate) struct Runner {
    _begun: Begun,
    context: Context,
    crew: Crew,
    budget: Budget,
    fetch: Fetch,
    sender: Sender<Event>,
    events: Receiver<Event>,
    running: HashMap<u64, Running>,
    jobs_started: u64,
    /// The tasks that back off, each until when.
    resting: HashMap<TaskId, Instant>,
    /// The tasks whose check or landing could not be done, each as it was then. It is tried again
    /// when the task changes or other work lands.
    stalled: HashMap<TaskId, (Task, Hold)>,
    needs_sweep: bool,
    /// Since when it has stayed only to see whether another machine takes a task up.
    lingering_since: Option<Instant>,
    /// Why the run ends before the board is done.
    ending: Option<String>,
    summary: Summary,
}

impl Runner {
    pub fn new(context: &Context, begun: Begun, plan: Plan, fetch: Fetch) -> Self {
        let (sender, events) = mpsc::channel();
        Self {
            _begun: begun,
            context: context.clone(),
            budget: Budget::new(plan.caps),
            crew: Crew::new(plan.launchers, land::needed_to_approve(context)),
            fetch,
            sender,
            events,
            running: HashMap::new(),
            jobs_started: 0,
            resting: HashMap::new(),
            stalled: HashMap::new(),
            needs_sweep: true,
            lingering_since: None,
            ending: None,
            summary: Summary::default(),
        }
    }

    /// Calling this stops every job, keeps its work, and ends the run.
    pub fn interrupter(&self) -> impl FnOnce() + Send + use<> {
        let sender = self.sender.clone();
        move || drop(sender.send(Event::Interrupted))
    }

    /// Works until nothing more can be done, or a cap is reached.
    pub fn run(mut self, mut show: impl FnMut(News)) -> Result<Summary> {
        for agent in self.crew.ids() {
            session::drive(&self.context, &agent)?;
        }
        let sender = self.sender.clone();
        let _watch = watch::on_change(&self.context, move |change| {
            if change != Change::Presence {
                let _ = sender.send(Event::Changed);
            }
        });
        thread::scope(|scope| {
            loop {
                if self.budget.time_left().is_zero() {
                    self.end(self.budget.time_is_up());
                }
                let is_waiting = self.ending.is_none()
                    && self.dispatch(scope).unwrap_or_else(|error| {
                        self.end(error.message);
                        false
                    });
                if self.running.is_empty() && !is_waiting {
                    break;
                }
                self.wait(&mut show);
            }
        });
        for agent in self.crew.ids() {
            self.let_go(&agent);
        }
        for event in self.events.try_iter() {
            if let Event::News(news) = event {
                show(news);
            }
        }
        self.finish()
    }

    /// Sleeps until the board is worth another look.
    fn wait(&mut self, show: &mut impl FnMut(News)) {
        let now = Instant::now();
        let mut until = now + LOOK_AGAIN;
        if self.ending.is_none() {
            let alarms = self.resting.values().copied().chain(self.crew.resets());
            until = alarms.filter(|time| *time > now).fold(until, Instant::min);
            until = until.min(now + self.budget.time_left());
        }
        while let Ok(event) =
            self.events.recv_timeout(until.saturating_duration_since(Instant::now()))
        {
            match event {
                Event::News(news) => show(news),
                // One command writes several files, and a job's own writes are followed by its end.
                Event::Changed => until = until.min(Instant::now() + Duration::from_millis(200)),
                Event::Interrupted => return self.end("the run was interrupted".to_owned()),
                Event::Ended(number, outcome) => {
                    self.ended(number, *outcome);
                    until = now;
                }
            }
        }
    }

    fn say(&self, agent: Option<&AgentId>, task: Option<&TaskId>, text: impl Into<String>) {
        let news = News {
            agent: agent.cloned(),
            task: task.cloned(),
            text: text.into(),
            is_detail: false,
        };
        let _ = self.sender.send(Event::News(news));
    }

    fn let_go(&self, agent: &AgentId) {
        if let Err(error) = session::let_go(&self.context, agent) {
            self.say(Some(agent), None, format!("warning: {error}"));
        }
    }

    fn end(&mut self, why: String) {
        self.ending.get_or_insert(why);
        for job in self.running.values() {
            job.stop.store(true, Ordering::Relaxed);
        }
    }

    fn count(&self, is_of_kind: impl Fn(&Kind) -> bool) -> usize {
        self.running.values().filter(|job| is_of_kind(&job.kind)).count()
    }

    /// Whether a job has `task`. A turn whose task was closed or taken from its agent is stopped.
    fn is_busy_with(&self, task: &Task) -> bool {
        let Some(job) =
            self.running.values().find(|job| job.tasks.iter().any(|own| own.id == task.id))
        else {
            return false;
        };
        if let Kind::Turn(agent, Job::Work) = &job.kind {
            // Until the job has started the task, it is as the job found it.
            let was_taken = !task.is_held_by(agent) && !job.tasks.contains(task);
            if task.status.is_final() || was_taken {
                job.stop.store(true, Ordering::Relaxed);
            }
        }
        true
    }

    /// Starts every step that can start. Says whether any task is worth waiting for.
    fn dispatch<'scope>(&mut self, scope: &'scope Scope<'scope, '_>) -> Result<bool> {
        let board = run::board(&self.context, &self.crew.ids(), |task| self.is_busy_with(task))?;
        self.crew.notice_sessions(&self.context);
        let mut left = Vec::new();
        let mut to_land = Vec::new();
        let mut others = Vec::new();
        for item in board {
            match self.stalled.get(&item.task.id) {
                Some((then, hold)) if *then == item.task => {
                    left.push(Left::new(then, hold.clone()))
                }
                _ if matches!(item.step, Step::Land) => to_land.push(item.task),
                _ => others.push(item),
            }
        }
        // Landing goes before checking, since it frees other tasks.
        if !to_land.is_empty() && self.count(|kind| *kind == Kind::Check) == 0 {
            self.spawn(scope, Kind::Check, to_land.clone(), move |worker| worker.land(&to_land));
        }
        for item in others {
            let task = item.task.clone();
            left.extend(self.serve(scope, item).map(|hold| Left::new(&task, hold)));
        }
        if self.needs_sweep && self.count(|kind| *kind == Kind::Chore) == 0 {
            self.needs_sweep = false;
            let busy: Vec<_> = self
                .running
                .values()
                .flat_map(|job| &job.tasks)
                .map(|task| task.id.clone())
                .collect();
            self.spawn(scope, Kind::Chore, Vec::new(), move |worker| worker.sweep(&busy));
        }
        if !self.running.is_empty() {
            self.lingering_since = None;
            return Ok(true);
        }
        Ok(self.stays_for(left))
    }

    /// With no job running, whether any of the tasks that are `left` is worth waiting for.
    fn stays_for(&mut self, left: Vec<Left>) -> bool {
        let is_capped = self.budget.spent_cap().is_some();
        let awaited = left.iter().filter(|left| left.patience > Patience::None && !is_capped);
        for new in awaited.clone().filter(|new| !self.summary.left.contains(new)).take(5) {
            self.say(None, Some(&new.task), &new.why);
        }
        let patience = awaited.map(|left| left.patience).max();
        if self.summary.left != left {
            self.lingering_since = None;
        }
        self.summary.left = left;
        match patience {
            None | Some(Patience::None) => false,
            Some(Patience::Brief) => {
                self.lingering_since.get_or_insert_with(Instant::now).elapsed() < LOOK_AGAIN
            }
            Some(Patience::Long) => true,
        }
    }

    /// Starts the item's step, or says why not. A step that only waits for its turn has no hold.
    fn serve<'scope>(&mut self, scope: &'scope Scope<'scope, '_>, item: Item) -> Option<Hold> {
        let Item { task, step, history } = item;
        let tasks = vec![task.clone()];
        if self.resting.get(&task.id).is_some_and(|until| *until > Instant::now()) {
            return Some(Hold::passing("is tried again shortly"));
        }
        let (choice, handoff) = match step {
            Step::Hold(hold) => return Some(hold),
            Step::Land => return None,
            Step::GiveUp => {
                self.spawn(scope, Kind::Chore, tasks, move |worker| {
                    worker.give_up(&task, &history)
                });
                return None;
            }
            Step::Check => {
                if self.count(|kind| *kind == Kind::Check) == 0 {
                    self.spawn(scope, Kind::Check, tasks, move |worker| worker.check(&task));
                }
                return None;
            }
            Step::Work => (self.crew.worker_for(&task, &history), None),
            Step::Review(handoff) => {
                (self.crew.reviewer_for(&self.context, &task, &history, &handoff), Some(handoff))
            }
        };
        let launcher = match (choice, self.budget.spent_cap()) {
            (Err(hold), _) => return Some(hold),
            (Ok(_), Some(cap)) => return Some(Hold::lasting(format!("is left, since {cap}"))),
            (Ok(free), None) => free?,
        };
        let turns = self.count(|kind| matches!(kind, Kind::Turn(..)));
        let terms = self.budget.admit(&launcher, turns, self.crew.idle_spenders())?;
        let agent = launcher.agent.clone();
        self.crew.occupy(&agent);
        match handoff {
            Some(handoff) => {
                self.spawn(scope, Kind::Turn(agent, Job::Review), tasks, move |worker| {
                    worker.review(&launcher, &task, &handoff, terms)
                })
            }
            None => {
                let reviewer = self.crew.reviewer_to_ask(&self.context, &task, &agent);
                self.spawn(scope, Kind::Turn(agent, Job::Work), tasks, move |worker| {
                    worker.work(&launcher, &task, &reviewer, terms)
                });
            }
        }
        None
    }

    fn spawn<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        kind: Kind,
        tasks: Vec<Task>,
        job: impl FnOnce(&Worker) -> Outcome + Send + 'scope,
    ) {
        self.jobs_started += 1;
        let number = self.jobs_started;
        let worker = Worker::new(&self.context, self.sender.clone(), self.fetch);
        self.running.insert(number, Running { tasks, kind, stop: worker.stop() });
        let sender = self.sender.clone();
        scope.spawn(move || {
            let outcome = job(&worker);
            worker.pass_on_warnings();
            let _ = sender.send(Event::Ended(number, Box::new(outcome)));
        });
    }

    fn ended(&mut self, number: u64, outcome: Outcome) {
        let Some(job) = self.running.remove(&number) else { return };
        if let Kind::Turn(agent, _) = &job.kind {
            let end = outcome.turn.as_ref().map(|turn| &turn.end);
            if let Some(text) = self.crew.release(agent, end, outcome.has_failed) {
                self.say(Some(agent), None, text);
            }
            presence::stands_by(&self.context, agent);
            if matches!(end, Some(End::Unfit(_))) {
                self.let_go(agent);
            }
            self.budget.account(agent, outcome.turn.as_ref());
            self.summary.count_turn(agent, outcome.turn.as_ref());
        }
        for task in job.tasks.iter().map(|task| &task.id) {
            if outcome.has_failed {
                let times = if self.resting.contains_key(task) { 4 } else { 1 };
                self.resting.insert(task.clone(), Instant::now() + BACK_OFF * times);
            } else {
                self.resting.remove(task);
            }
        }
        if !outcome.landed.is_empty() {
            self.stalled.clear();
            self.needs_sweep = true;
        }
        self.summary.landed.extend(outcome.landed);
        self.stalled.extend(outcome.stalled.into_iter().map(|stall| (stall.0.id.clone(), stall)));
        if outcome.needs_human
            && let Err(error) = monitor::start(&self.context)
        {
            self.say(None, None, format!("the human could not be notified: {error}"));
        }
    }

    fn finish(mut self) -> Result<Summary> {
        if let Some(why) = &self.ending {
            let board = run::board(&self.context, &self.crew.ids(), |_| false)?;
            let left = |item: Item| match item.step {
                Step::Hold(hold) => Left::new(&item.task, hold),
                _ => Left::new(&item.task, Hold::lasting(format!("is left, since {why}"))),
            };
            self.summary.left = board.into_iter().map(left).collect();
        }
        if self.ending.is_none() {
            // What another machine landed, or the human closed, is swept only now.
            run::sweep(&self.context, |_| false)?;
        }
        let cap = if self.summary.left.is_empty() { None } else { self.budget.spent_cap() };
        self.summary.stopped = self.ending.or(cap);
        self.summary.awaits_accept =
            !self.summary.landed.is_empty() && self.context.manifest().human_gate;
        self.summary.seconds = self.budget.elapsed().as_secs();
        Ok(self.summary)
    }
}
