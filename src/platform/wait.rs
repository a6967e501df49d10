//! Waiting for something that gives no notice, such as the end of another's process.

use std::{
    thread,
    time::{Duration, Instant},
};

const POLL: Duration = Duration::from_millis(10);

/// Waits until `is_done`, for at most `limit`. Says whether it came to that.
pub(crate) fn wait_until(limit: Duration, is_done: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() >= limit {
            return false;
        }
        thread::sleep(POLL);
    }
    true
}
