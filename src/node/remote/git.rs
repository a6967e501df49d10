//! `--git-every`: what `collab git sync` does, again and again.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Worker, backoff};
use crate::{
    model::{Error, Result},
    node::{Note, engine::Event, status},
    sync::git::Carrier,
};

const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct GitStatus {
    pub every_seconds: u64,
    /// When a sync of this run last succeeded.
    pub last_sync: Option<String>,
    /// Failures in a row, and the reason for the last.
    pub failures: u32,
    pub error: Option<String>,
    /// How long it waits from the end of the last try to the next.
    pub wait_seconds: u64,
}

impl GitStatus {
    pub(super) fn new(period: Duration) -> Self {
        Self { every_seconds: period.as_secs(), wait_seconds: period.as_secs(), ..Self::default() }
    }
}

pub(super) fn keep_syncing(worker: &Worker, period: Duration) {
    let mut state = GitStatus::new(period);
    while !worker.is_stopped() {
        match sync(worker) {
            // The stop has cut it short, which is no fault of the remote.
            _ if worker.is_stopped() => return,
            Ok(()) => {
                if state.failures > 0 {
                    worker.note(Note::Info("the git remote is in sync again".to_owned()));
                }
                state = GitStatus { last_sync: Some(status::now()), ..GitStatus::new(period) };
            }
            Err(error) => {
                let is_new = state.error.as_ref() != Some(&error.message);
                state.error = Some(error.message.clone());
                state.failures = state.failures.saturating_add(1);
                if is_new {
                    let message = format!("git sync failed: {}", error.message);
                    worker.note(Note::Problem(Error { message, ..error }));
                }
            }
        }
        let wait = backoff(period, state.failures, LONGEST_WAIT);
        state.wait_seconds = wait.as_secs();
        worker.update(|status| status.git = Some(state.clone()));
        worker.rest(wait);
    }
}

/// It reaches the replica by asking the engine, as the command does. The carrier is opened each
/// time, so that the command can run in between, and a new remote is picked up.
fn sync(worker: &Worker) -> Result<()> {
    let device = &worker.local.device;
    let carrier = Carrier::open(device.context())?.unattended(&worker.stop);
    for warning in carrier.sync(&mut device.control())?.warnings {
        let _ = worker.events.send(Event::Warned(warning));
    }
    Ok(())
}
