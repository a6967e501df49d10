//! Following the tree: a thread takes a new snapshot whenever something has changed.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::{files::Scope, reader::Reader, snapshot::Snapshot};
use crate::{
    model::{Error, Result},
    ops::{
        Context,
        watch::{self, Change},
    },
    platform,
};

/// One command writes several files; this lets it finish.
const SETTLE: Duration = Duration::from_millis(30);
/// Claims run out by the clock alone, so snapshots are also taken unprompted. And some file systems
/// report nothing, so the whole tree is also walked. Each is done after resting this many times as
/// long as it takes, within these bounds.
const REST: u32 = 300;
const LEAST_REST: Duration = Duration::from_secs(3);
const MOST_REST: Duration = Duration::from_secs(60);

/// What a view waits for.
pub(super) enum Event {
    Changed(Arc<Snapshot>),
    Input(ratatui::crossterm::event::Event),
    Stop,
}

enum Request {
    Look(Change),
    LookAndStop,
    Quit,
}

/// A tree that is being followed, until this is dropped.
pub(crate) struct Live {
    pub(super) context: Context,
    /// The tree as it was at the start.
    pub(super) first: Arc<Snapshot>,
    pub(super) events: Receiver<Event>,
    pub(super) sender: Sender<Event>,
    requests: Sender<Request>,
    thread: Option<JoinHandle<()>>,
}

impl Live {
    /// Reads the tree and goes on following it. An interrupt now stops the view, not the program.
    pub fn start(context: &Context, demo: bool) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let (requests, inbox) = mpsc::channel();
        let changed = requests.clone();
        let interrupted = sender.clone();
        platform::on_interrupt(move || drop(interrupted.send(Event::Stop)))
            .map_err(|error| Error::io("listen for signals", &error))?;
        let watcher = watch::on_change(context, move |change| {
            let _ = changed.send(Request::Look(change));
        });
        let mut reader = Reader::new(context.with_own_warnings(), demo);
        let started = Instant::now();
        let first = Arc::new(reader.read(Scope::Tree)?);
        let last = Arc::clone(&first);
        let cost = started.elapsed();
        let view = sender.clone();
        let thread = thread::spawn(move || {
            follow(reader, last, cost, &inbox, &view);
            drop(watcher);
        });
        Ok(Self { context: context.clone(), first, events, sender, requests, thread: Some(thread) })
    }

    /// Something to call that stops the view once it has shown all that has happened by then.
    pub fn finisher(&self) -> impl FnOnce() + Send + 'static {
        let requests = self.requests.clone();
        move || {
            let _ = requests.send(Request::LookAndStop);
        }
    }

    /// The next snapshot; `None` when the view is to stop.
    pub(super) fn next(&self) -> Option<Arc<Snapshot>> {
        match self.events.recv() {
            Ok(Event::Changed(snapshot)) => Some(snapshot),
            _ => None,
        }
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = self.requests.send(Request::Quit);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn rest_after(cost: Duration) -> Duration {
    (cost * REST).clamp(LEAST_REST, MOST_REST)
}

fn follow(
    mut reader: Reader,
    mut last: Arc<Snapshot>,
    first_cost: Duration,
    requests: &Receiver<Request>,
    view: &Sender<Event>,
) {
    let mut looked = Instant::now();
    let mut next_walk = looked + rest_after(first_cost);
    let mut cost = Duration::ZERO;
    loop {
        let until_walk = next_walk.saturating_duration_since(Instant::now());
        let first = requests.recv_timeout(rest_after(cost).min(until_walk)).ok();
        if let Some(Request::Look(_)) = first {
            // However busy the agents are, they keep most of the processor.
            let pause = (cost * 2).min(Duration::from_secs(1)).saturating_sub(looked.elapsed());
            thread::sleep(pause.max(SETTLE));
        }
        let started = Instant::now();
        let mut must_walk = started >= next_walk;
        let mut must_stop = false;
        let mut reported = BTreeSet::new();
        for request in first.into_iter().chain(requests.try_iter()) {
            match request {
                Request::Look(Change::Document { path, .. }) => drop(reported.insert(path)),
                Request::Look(Change::Presence) => {}
                Request::Look(Change::Rescan) => must_walk = true,
                Request::LookAndStop => must_stop = true,
                Request::Quit => return,
            }
        }
        must_walk |= must_stop;
        let scope = if must_walk { Scope::Tree } else { Scope::Reported(reported) };
        let snapshot = reader.read(scope);
        looked = Instant::now();
        if snapshot.is_err() {
            // Only a walk can tell that the tree is whole again.
            next_walk = looked + LEAST_REST;
        } else if must_walk {
            next_walk = looked + rest_after(looked - started);
        } else {
            cost = looked - started;
        }
        let snapshot = snapshot.unwrap_or_else(|error| last.outdated(&error));
        if snapshot.differs_from(&last) {
            last = Arc::new(snapshot);
            let _ = view.send(Event::Changed(Arc::clone(&last)));
        }
        if must_stop {
            let _ = view.send(Event::Stop);
        }
    }
}
