//! Cancelling an action that still waits for the tree's lock.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Begun,
    Cancelled,
}

/// What has become of each action that the page has named. Whichever of beginning and cancelling
/// comes first decides, so the page is never told that an action was cancelled which then happens.
#[derive(Default)]
pub(super) struct Requests(Mutex<HashMap<String, Fate>>);

impl Requests {
    fn decide(&self, request: &str, wanted: Fate) -> bool {
        let mut fates = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *fates.entry(request.to_owned()).or_insert(wanted) == wanted
    }

    /// Says whether the action may go ahead.
    pub fn begin(&self, request: &str) -> bool {
        self.decide(request, Fate::Begun)
    }

    /// Says whether the action is sure not to happen.
    pub fn cancel(&self, request: &str) -> bool {
        self.decide(request, Fate::Cancelled)
    }
}
