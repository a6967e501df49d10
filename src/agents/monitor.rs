//! Starting and being the monitor. Its rules are in [`crate::ops::monitor`].

use super::{observe, wake};
use crate::{
    model::{Error, Result},
    ops::{Context, monitor, session},
};

/// Set for the monitor's own process, which must not start another.
pub(crate) const MARK: &str = "COLLAB_MONITOR";

/// Starts `collab wake monitor` in the background, unless one runs or there is nothing for it to do.
pub(crate) fn start(context: &Context) -> Result<()> {
    if monitor::is_running(context) || !monitor::has_work(context) {
        return Ok(());
    }
    let started = std::env::current_exe().and_then(|program| {
        wake::detached(context, program).args(["wake", "monitor"]).env(MARK, "1").spawn()
    });
    started.map(drop).map_err(|error| Error::io("start the monitor", &error))
}

pub(crate) fn run(context: &Context) -> Result<()> {
    monitor::run(context, |session| match observe::condition(session) {
        Some(seen) => session::note_observed(context, &session.agent(), seen.condition, seen.at),
        None => Ok(()),
    })
}
