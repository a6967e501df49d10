//! Following the tree: a thread takes a new snapshot whenever something has changed.

use std::{
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::snapshot::{Camera, Snapshot};
use crate::{
    model::{Error, Result},
    ops::Context,
    platform,
    store::Store,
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
enum Order {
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
    orders: Sender<Order>,
    thread: Option<JoinHandle<()>>,
}

/// The same tree and caller with warnings of its own, so that they reach whoever caused them.
pub(super) fn apart(context: &Context) -> Context {
    Context::unchecked(Store::new(context.root().to_owned())).with_caller(context.caller.clone())
}

impl Live {
    /// Reads the tree and goes on following it. An interrupt now stops the view, not the program.
    pub fn start(context: &Context, demo: bool) -> Result<Self> {
        let ((sender, events), (orders, inbox)) = (mpsc::channel(), mpsc::channel());
        let (changed, interrupted) = (orders.clone(), sender.clone());
        platform::on_interrupt(move || drop(interrupted.send(Event::Stop)))
            .map_err(|error| Error::io("listen for signals", &error))?;
        let watcher = context.store().watch_with(move |_| {
            let _ = changed.send(Order::Look);
        });
        let (mut camera, started) = (Camera::new(apart(context), demo), Instant::now());
        let first = Arc::new(camera.take()?);
        let (last, cost, view) = (Arc::clone(&first), started.elapsed(), sender.clone());
        let thread = thread::spawn(move || {
            follow(camera, last, cost, &inbox, &view);
            drop(watcher);
        });
        Ok(Self { context: context.clone(), first, events, sender, orders, thread: Some(thread) })
    }

    /// Something to call that stops the view once it has shown all that has happened by then.
    pub fn finisher(&self) -> impl FnOnce() + Send + 'static {
        let orders = self.orders.clone();
        move || {
            let _ = orders.send(Order::LookAndStop);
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
        let _ = self.orders.send(Order::Quit);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn follow(
    mut camera: Camera,
    mut last: Arc<Snapshot>,
    mut cost: Duration,
    orders: &Receiver<Order>,
    view: &Sender<Event>,
) {
    let mut looked = Instant::now();
    loop {
        let rest = (cost * REST).clamp(LEAST_REST, MOST_REST);
        let first = orders.recv_timeout(rest).unwrap_or(Order::Look);
        if first == Order::Look {
            // However busy the agents are, they keep most of the processor.
            let pause = (cost * 2).min(Duration::from_secs(1)).saturating_sub(looked.elapsed());
            thread::sleep(pause.max(SETTLE));
        }
        let order = orders.try_iter().fold(first, Order::max);
        if order == Order::Quit {
            return;
        }
        let started = Instant::now();
        let snapshot = camera.take().unwrap_or_else(|error| last.outdated(&error));
        (cost, looked) = (started.elapsed(), Instant::now());
        if snapshot.differs_from(&last) {
            last = Arc::new(snapshot);
            let _ = view.send(Event::Changed(Arc::clone(&last)));
        }
        if order == Order::LookAndStop {
            let _ = view.send(Event::Stop);
        }
    }
}
