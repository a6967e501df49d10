//! Running the human's `notify` command, once for each thing that newly needs them.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{
    Context,
    config::{self, setting},
    needs::{self, Need},
};
use crate::{
    format::text,
    model::{Error, Result},
    platform::Job,
    store::Watcher,
};

/// The needs that the human has been told of, and that are still there.
const TOLD: &str = "notified.json";
/// A need that is met within this time, such as a prompt that the human answers, is never told.
const SETTLE: Duration = Duration::from_secs(2);
/// Deadlines and silences come about with no change to a file.
const LOOK_AGAIN: Duration = Duration::from_secs(30);
/// Within one window so many needs get a run each, and one more run sums up the rest.
const SINGLE_RUNS: usize = 5;
const WINDOW: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(10);
const TEXT_BYTES: usize = 300;
/// How many needs a summary lists.
const LISTED: usize = 100;

/// Whether there is a command that this machine may run.
pub(crate) fn is_set(context: &Context) -> bool {
    matches!(config::text(context, setting::NOTIFY), Ok(Some(_)))
}

pub(super) struct Notifier<'a> {
    context: &'a Context,
    /// `None` until there is a command.
    watcher: Option<Watcher>,
    /// When each need that has not been told was first seen.
    untold: HashMap<String, Instant>,
    has_changed: bool,
    last_look: Instant,
    /// Listing the needs of a large tree takes time, so the next look waits in proportion.
    pause: Duration,
    window_start: Instant,
    runs_in_window: usize,
}

fn key(need: &Need) -> String {
    format!("{} {}", need.kind, need.id)
}

fn message(need: &Need) -> Value {
    let mut message = json!({
        "kind": need.kind,
        "text": text::line(&need.sentence(), TEXT_BYTES),
        "id": need.id,
        "command": need.command,
    });
    if let Some(agent) = &need.agent {
        message["agent"] = json!(agent);
    }
    if let Some(task) = &need.task {
        message["task"] = json!(task);
    }
    message
}

fn summary(needs: &[&Need]) -> Value {
    json!({
        "kind": "more",
        "text": format!("{} more things need you", needs.len()),
        "command": "collab status",
        "items": needs.iter().take(LISTED).map(|need| message(need)).collect::<Vec<_>>(),
    })
}

impl<'a> Notifier<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            watcher: None,
            untold: HashMap::new(),
            has_changed: true,
            last_look: Instant::now(),
            pause: Duration::ZERO,
            window_start: Instant::now(),
            runs_in_window: 0,
        }
    }

    /// Tells the human whatever is due. Call it about once a second.
    pub fn poll(&mut self) -> Result<()> {
        if config::text(self.context, setting::NOTIFY)?.is_none() {
            self.watcher = None;
            return Ok(());
        }
        let watcher = self.watcher.get_or_insert_with(|| self.context.store().watch());
        self.has_changed |= !watcher.wait(Duration::ZERO).is_empty();
        let since_look = self.last_look.elapsed();
        let has_reason = self.has_changed || !self.untold.is_empty() || since_look >= LOOK_AGAIN;
        if !has_reason || since_look < self.pause {
            return Ok(());
        }
        self.has_changed = false;
        self.last_look = Instant::now();
        let needs = needs::list(self.context)?;
        self.pause = self.last_look.elapsed() * 10;

        let here = self.context.store().here();
        let told_before: HashSet<String> = here.read_json(TOLD).unwrap_or_default();
        let present: HashSet<_> = needs.iter().map(key).collect();
        // A need that goes and comes back is a new one.
        let mut told: HashSet<_> = told_before.intersection(&present).cloned().collect();
        self.untold.retain(|key, _| present.contains(key) && !told.contains(key));
        let mut due = Vec::new();
        for need in needs.iter().filter(|need| !told.contains(&key(need))) {
            if self.untold.entry(key(need)).or_insert_with(Instant::now).elapsed() >= SETTLE {
                due.push(need);
            }
        }
        let outcome = self.tell(&due, &mut told);
        if told != told_before {
            let saved = here.write_json(TOLD, &told);
            saved.map_err(|error| Error::io("note what the human was told", &error))?;
        }
        outcome
    }

    /// Runs the command for as many of `due` as this window allows, and adds those to `told`.
    fn tell(&mut self, mut due: &[&Need], told: &mut HashSet<String>) -> Result<()> {
        if self.window_start.elapsed() >= WINDOW {
            self.runs_in_window = 0;
        }
        while !due.is_empty() && self.runs_in_window <= SINGLE_RUNS {
            if self.runs_in_window == 0 {
                self.window_start = Instant::now();
            }
            let count = if self.runs_in_window < SINGLE_RUNS { 1 } else { due.len() };
            let (now, later) = due.split_at(count);
            let input = if let [need] = now { message(need) } else { summary(now) };
            if let Err(error) = run(self.context, &input) {
                // The needs stay untold, and the command is tried again in the next window.
                self.runs_in_window = SINGLE_RUNS + 1;
                return Err(error);
            }
            self.runs_in_window += 1;
            told.extend(now.iter().map(|need| key(need)));
            due = later;
        }
        Ok(())
    }
}

fn run(context: &Context, input: &Value) -> Result<()> {
    let Some(mut command) = config::command(context, setting::NOTIFY)? else { return Ok(()) };
    command.env("COLLAB_TEXT", input["text"].as_str().unwrap_or_default());
    let job = Job::new(command).input(format!("{input}\n")).timeout(TIMEOUT);
    let finished = job.run().map_err(|error| Error::io("run the notify command", &error))?;
    if finished.succeeded() {
        return Ok(());
    }
    let last_line = finished.log.lines().next_back().unwrap_or_default();
    Err(Error::invalid(format!("the notify command {}: {last_line}", finished.end)))
}
