//! How a node reaches other networks by itself: by syncing through a git remote, and by keeping a
//! tunnel open. Each has a thread of its own, since both wait on other programs.

mod git;
mod tunnel;

use std::{
    sync::{
        Arc, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::Sender,
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

pub(crate) use git::GitStatus;
use serde::{Deserialize, Serialize};
pub(super) use tunnel::end_leftover_tunnel;
pub(crate) use tunnel::{Tunnel, TunnelStatus};

use super::{Note, engine::Event, handshake::LocalNode};
use crate::model::{Code, Error};

const POLL: Duration = Duration::from_millis(20);

/// The part of a node's status that these threads keep. What was not asked for is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RemoteStatus {
    pub git: Option<GitStatus>,
    pub tunnel: Option<TunnelStatus>,
}

/// The running threads. Dropping this ends them, and the programs that they run.
pub(super) struct Workers {
    worker: Worker,
    threads: Vec<JoinHandle<()>>,
}

/// What each thread has of the node.
#[derive(Clone)]
struct Worker {
    local: Arc<LocalNode>,
    events: Sender<Event>,
    stop: Arc<AtomicBool>,
}

impl Workers {
    pub fn start(
        local: &Arc<LocalNode>,
        events: &Sender<Event>,
        git_every: Option<Duration>,
        tunnel: Option<Tunnel>,
    ) -> Self {
        let worker =
            Worker { local: Arc::clone(local), events: events.clone(), stop: Arc::default() };
        // Set before the node is ready, so that an invite knows to wait for the tunnel's address.
        worker.update(|status| {
            status.git = git_every.map(GitStatus::new);
            status.tunnel = tunnel.as_ref().map(TunnelStatus::new);
        });
        let mut threads = Vec::new();
        if let Some(period) = git_every {
            let worker = worker.clone();
            threads.push(thread::spawn(move || git::keep_syncing(&worker, period)));
        }
        if let Some(tunnel) = tunnel {
            let worker = worker.clone();
            threads.push(thread::spawn(move || tunnel::keep_open(&worker, &tunnel)));
        }
        Self { worker, threads }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.worker.stop.store(true, Ordering::Relaxed);
        for thread in &self.threads {
            thread.thread().unpark();
        }
        // A sync that is under way may be waiting for the engine, which has gone.
        while !self.threads.iter().all(JoinHandle::is_finished) {
            for (_, reply) in self.worker.local.device.control().take_requests() {
                reply.send(Err(Error::new(Code::Busy, "the node is stopping; try again")));
            }
            thread::sleep(POLL);
        }
    }
}

impl Worker {
    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Waits, but not past a stop.
    fn rest(&self, time: Duration) {
        let started = Instant::now();
        while !self.is_stopped() && started.elapsed() < time {
            thread::park_timeout(time.saturating_sub(started.elapsed()));
        }
    }

    fn note(&self, note: Note) {
        let _ = self.events.send(Event::Noted(note));
    }

    fn update(&self, change: impl FnOnce(&mut RemoteStatus)) {
        change(&mut self.local.remote.lock().unwrap_or_else(PoisonError::into_inner));
        let _ = self.events.send(Event::StatusChanged);
    }
}

/// The wait after so many failures in a row. It doubles with each, up to `longest`, but is never
/// shorter than `first`.
fn backoff(first: Duration, failures: u32, longest: Duration) -> Duration {
    let doubled = first.saturating_mul(2u32.saturating_pow(failures));
    doubled.min(longest).max(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_its_limit_and_a_longer_period_is_kept() {
        let wait = |first, failures| {
            backoff(Duration::from_secs(first), failures, Duration::from_secs(900)).as_secs()
        };
        assert_eq!([0, 1, 3, 4, u32::MAX].map(|n| wait(60, n)), [60, 120, 480, 900, 900]);
        assert_eq!(wait(3600, 5), 3600);
    }
}
