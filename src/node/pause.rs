//! Outlasting a disk that is full or cannot be written for a while.
//!
//! A failed write may leave the replica in memory ahead of its file. So the node lets go of the
//! replica and its links, as if it had been killed, which loses nothing, and opens them anew once
//! the disk takes writes again.

use std::{
    sync::{Arc, atomic::Ordering, mpsc::Receiver},
    time::{Duration, Instant},
};

use super::{
    control::{Answer, Request},
    engine::{Engine, Event},
    handshake::LocalNode,
    reporter::Reporter,
};
use crate::{
    model::{Code, Error, Result},
    ops::storage,
    sync::Folder,
};

const TICK: Duration = Duration::from_millis(100);
/// The wait before the next try doubles from the first of these to the second.
const SHORTEST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_secs(60);

/// Runs the engine until it is stopped, pausing whenever the disk fails it.
pub(super) fn serve(
    local: &Arc<LocalNode>,
    reporter: &mut Reporter,
    events: &Receiver<Event>,
) -> Result<()> {
    let mut wait = SHORTEST;
    let mut has_served = false;
    loop {
        let started = Instant::now();
        let outcome = Folder::open(local.device.context()).and_then(|folder| {
            let engine = Engine::new(Arc::clone(local), folder, reporter)?;
            has_served = true;
            engine.serve(events)
        });
        // A node that cannot even start says so to whoever is starting it.
        let error = match outcome {
            Err(error) if error.code == Code::Io && has_served => error,
            outcome => return outcome,
        };
        if started.elapsed() > LONGEST {
            wait = SHORTEST;
        }
        reporter.paused(local, &error);
        local.is_paused.store(true, Ordering::Relaxed);
        if !wait_for_disk(local, reporter, events, wait, &error)? {
            return Ok(());
        }
        local.is_paused.store(false, Ordering::Relaxed);
        reporter.say("syncing again".to_owned());
        wait = LONGEST.min(wait * 2);
    }
}

/// Waits at least for `wait`, and then until the tree takes writes. `false` if told to stop first.
fn wait_for_disk(
    local: &LocalNode,
    reporter: &mut Reporter,
    events: &Receiver<Event>,
    wait: Duration,
    cause: &Error,
) -> Result<bool> {
    let context = local.device.context();
    let mut due = Instant::now() + wait;
    loop {
        match events.recv_timeout(TICK) {
            Ok(Event::Stop) => return Ok(false),
            Ok(Event::Noted(note)) => reporter.note(note),
            Ok(Event::StatusChanged) => {
                reporter.save(local, &local.device.roster().unwrap_or_default(), None);
            }
            // The others are dropped: the whole tree is read again, and a dropped link closes.
            _ => {}
        }
        for (request, reply) in local.device.control().take_requests() {
            match request {
                Request::Stop => {
                    reply.send(Ok(Answer::Done));
                    return Ok(false);
                }
                Request::Reload => reply.send(Ok(Answer::Done)),
                _ => reply.send(Err(cause.clone())),
            }
        }
        if Instant::now() < due {
            continue;
        }
        // The node's own lock goes with a tree that is removed, and that is not coming back.
        if !local.device.control().is_running() {
            return Err(cause.clone());
        }
        if storage::check(context).is_ok() {
            return Ok(true);
        }
        due = Instant::now() + SHORTEST;
    }
}
