//! Following the tree: a thread takes a new snapshot whenever something has changed.

use std::{
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::snapshot::{Reader, Snapshot};
use crate::{
    model::{Error, Result},
    ops::{Context, watch},
    platform,
};

/// One command writes several files; this lets it finish.
const SETTLE: Duration = Duration::from_millis(30);
/// Some file systems report nothing, and claims run out by the clock alone, so the tree is also
/// read unprompted: after resting this many times as long as a reading takes, within these bounds.
const REST: u32 = 300;
const LEAST_REST: Duration = Duration::from_secs(3);
const MOST_REST: Duration = Duration::from_secs(60);

/// What a view waits for.
pub(super) enum Event {
    Changed(Arc<Snapshot>),
    Input(ratatui::crossterm::event::Event),
    Stop,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Request {
    Look,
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
        let watcher = watch::on_change(context, move |_| {
            let _ = changed.send(Request::Look);
        });
        let mut reader = Reader::new(context.with_own_warnings(), demo);
        let started = Instant::now();
        let first = Arc::new(reader.read()?);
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

fn follow(
    mut reader: Reader,
    mut last: Arc<Snapshot>,
    mut cost: Duration,
    requests: &Receiver<Request>,
    view: &Sender<Event>,
) {
    let mut looked = Instant::now();
    loop {
        let rest = (cost * REST).clamp(LEAST_REST, MOST_REST);
        let first = requests.recv_timeout(rest).unwrap_or(Request::Look);
        if first == Request::Look {
            // However busy the agents are, they keep most of the processor.
            let pause = (cost * 2).min(Duration::from_secs(1)).saturating_sub(looked.elapsed());
            thread::sleep(pause.max(SETTLE));
        }
        let order = requests.try_iter().fold(first, Request::max);
        if order == Request::Quit {
            return;
        }
        let started = Instant::now();
        let snapshot = reader.read().unwrap_or_else(|error| last.outdated(&error));
        cost = started.elapsed();
        looked = Instant::now();
        if snapshot.differs_from(&last) {
            last = Arc::new(snapshot);
            let _ = view.send(Event::Changed(Arc::clone(&last)));
        }
        if order == Request::LookAndStop {
            let _ = view.send(Event::Stop);
        }
    }
}
