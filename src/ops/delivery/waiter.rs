//! The process that waits for an idle agent's mail.
//!
//! An agent has at most one waiter of each kind. A new one writes its token over that of the one
//! before, which sees this and leaves.

use std::{
    fs::File,
    io, thread,
    time::{Duration, Instant},
};

use super::{
    refresh,
    wake::{self, Act, Step},
};
use crate::{
    model::{AgentId, Code, Error, Result, Task},
    ops::Context,
    store::Change,
};

const TICK: Duration = Duration::from_millis(500);
/// Some file systems report no changes, and reminders come due without one.
const LOOK_AGAIN: Duration = Duration::from_secs(15);

/// Who is waiting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waiter {
    /// A hook that the tool keeps running.
    Hook,
    /// A process of our own, in the background.
    Background,
}

/// What a waiter is to do for now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Duty {
    /// Wake the agent when the rules say so.
    Wake,
    /// The same, but also when the hooks say that it is busy, since it may have been interrupted
    /// without a word. This suits only a tool that keeps a wake until it can act on it.
    WakeEvenIfBusy,
    /// Stay, but leave the waking to the other kind of waiter.
    StandBy,
    Leave,
}

/// Shows that this process is the agent's waiter, until it is dropped.
struct Registration<'a> {
    context: &'a Context,
    file: String,
    token: [u8; 8],
    /// Locked, shared, for as long as this process waits. Unlike a process id, a lock cannot
    /// outlive its process.
    _lock: File,
}

fn file_of(agent: &AgentId, waiter: Waiter) -> String {
    // Waiters of an earlier release may still be running, and go by these names.
    format!("sentries/{}-{}", agent.as_str().to_lowercase(), waiter as u8)
}

impl<'a> Registration<'a> {
    fn new(context: &'a Context, agent: &AgentId, waiter: Waiter) -> io::Result<Self> {
        let here = context.store().here();
        let file = file_of(agent, waiter);
        let lock = here.open_to_append(&format!("{file}.lock"))?;
        lock.lock_shared()?;
        let token = getrandom::u64().unwrap_or(std::process::id().into()).to_le_bytes();
        here.write(&file, &token)?;
        Ok(Self { context, file, token, _lock: lock })
    }

    /// False once a newer waiter has come, or the tree is gone.
    fn is_current(&self) -> bool {
        self.context.store().here().read(&self.file).is_some_and(|token| token == self.token)
    }
}

/// Whether a waiter of this kind is running for the agent.
pub(crate) fn is_waiting(context: &Context, agent: &AgentId, waiter: Waiter) -> bool {
    let lock = context.store().here().open(&format!("{}.lock", file_of(agent, waiter)));
    lock.is_ok_and(|file| file.try_lock().is_err())
}

/// Asks the rules of waking whenever something may have changed, and calls `act` when they say so.
///
/// It returns `true` once `act` does, and `false` when `duty` says to leave or a newer waiter has
/// taken over.
pub(crate) fn wait(
    context: &Context,
    agent: &AgentId,
    waiter: Waiter,
    mut duty: impl FnMut() -> Duty,
    mut act: impl FnMut(Act) -> Result<bool>,
) -> Result<bool> {
    let watcher = context.store().watch();
    let registration = Registration::new(context, agent, waiter)
        .map_err(|error| Error::io("start waiting", &error))?;
    let mut resting_since: Option<Instant> = None;
    while registration.is_current() {
        let is_resting = resting_since.is_some_and(|since| since.elapsed() < LOOK_AGAIN);
        match duty() {
            Duty::Leave => break,
            Duty::StandBy => resting_since = None,
            // A request for a refresh changes no document, so the watcher says nothing of it.
            _ if is_resting && refresh::requested(context, agent).is_none() => {}
            duty => {
                let step = match wake::next(context, agent, duty == Duty::WakeEvenIfBusy) {
                    // Nobody would notice that we had left, and the lock may yet come free.
                    Err(error) if error.code == Code::Busy => Step::Hold,
                    step => step?,
                };
                // Nobody reads a waiter's output, so its warnings would only pile up.
                context.take_warnings();
                resting_since = matches!(step, Step::Rest).then(Instant::now);
                if let Step::Go(what) = step {
                    let is_finished = act(what)?;
                    if is_finished {
                        return Ok(true);
                    }
                }
            }
        }
        if watcher.wait(TICK).iter().any(may_bring_news) {
            resting_since = None;
            // A storm of changes must not keep us listing the inbox without pause.
            thread::sleep(TICK / 10);
        }
    }
    Ok(false)
}

fn may_bring_news(change: &Change) -> bool {
    match change {
        Change::Document { path, .. } => !path.starts_with(Task::FOLDER),
        Change::Rescan => true,
        Change::Presence => false,
    }
}
