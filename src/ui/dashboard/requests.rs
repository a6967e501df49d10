//! Cancelling an action that still waits for the tree's lock, and stopping one that runs a check.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

enum Fate {
    /// With the flag that stops it, which only a slow action heeds.
    Begun(Arc<AtomicBool>),
    Cancelled,
}

/// What has become of each action that the page has named. Whichever of beginning and cancelling
/// comes first decides, so the page is never told that an action was cancelled which then happens.
#[derive(Default)]
pub(super) struct Requests(Mutex<HashMap<String, Fate>>);

impl Requests {
    fn fates(&self) -> MutexGuard<'_, HashMap<String, Fate>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The flag that will stop the action; `None` if it may not go ahead.
    pub fn begin(&self, request: &str) -> Option<Arc<AtomicBool>> {
        match self.fates().entry(request.to_owned()).or_insert_with(|| Fate::Begun(Arc::default()))
        {
            Fate::Begun(stop) => Some(Arc::clone(stop)),
            Fate::Cancelled => None,
        }
    }

    /// Says whether the action is sure not to happen. One that has begun is asked to stop.
    pub fn cancel(&self, request: &str) -> bool {
        match self.fates().entry(request.to_owned()).or_insert(Fate::Cancelled) {
            Fate::Begun(stop) => {
                stop.store(true, Ordering::Relaxed);
                false
            }
            Fate::Cancelled => true,
        }
    }

    pub fn stop_all(&self) {
        for fate in self.fates().values() {
            if let Fate::Begun(stop) = fate {
                stop.store(true, Ordering::Relaxed);
            }
        }
    }
}
