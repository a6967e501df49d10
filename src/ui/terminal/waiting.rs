//! Work that is too slow for the thread that takes the keys.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
};

use crate::{
    model::{Code, Error, Result},
    ops::Context,
    ui::{Node, action::Action, verb::Verb},
};

/// What the thread in `slot` has given, once it has ended.
pub(super) fn take_finished<T>(slot: &mut Option<JoinHandle<Result<T>>>) -> Option<Result<T>> {
    let ended = slot.take_if(|thread| thread.is_finished())?.join();
    Some(ended.unwrap_or_else(|_| Err(Error::new(Code::Io, "it ended unexpectedly"))))
}

/// An action that may run the team's check. Dropping this stops the check.
pub(super) struct SlowAction {
    pub verb: Verb,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<Result<String>>>,
}

impl SlowAction {
    pub fn start(action: Action, context: Context, node: Node) -> Self {
        let verb = action.verb;
        let stop = Arc::<AtomicBool>::default();
        let flag = Arc::clone(&stop);
        let thread = thread::spawn(move || {
            node.with_control(&context, flag, |control| action.perform(&context, control))
        });
        Self { verb, stop, thread: Some(thread) }
    }

    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    pub fn outcome(&mut self) -> Option<Result<String>> {
        take_finished(&mut self.thread)
    }
}

impl Drop for SlowAction {
    fn drop(&mut self) {
        self.stop();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
