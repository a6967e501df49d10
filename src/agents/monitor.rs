//! Starting and being the monitor. Its rules are in [`crate::ops::monitor`].

use super::{observe, usage::read_late, wake};
use crate::{
    model::{Error, Result},
    ops::{
        Context, ToolSession, monitor,
        session::{self, Binding},
        usage,
    },
};

/// Set for the monitor's own process, which must not start another.
pub(crate) const MARK: &str = "COLLAB_MONITOR";
/// For this long after a turn, its transcript is looked at for more.
const LATE_MILLIS: i64 = 30_000;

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
    monitor::run(context, |session| {
        if let Some(seen) = observe::condition(session) {
            session::note_observed(context, &session.agent(), seen.condition, seen.at)?;
        }
        note_last_answer(context, session)
    })
}

/// Claude Code writes a turn's last answer into its transcript only after the stop hook has run.
/// Without this, the context's fill would be one answer behind for as long as the agent is idle.
fn note_last_answer(context: &Context, binding: &Binding) -> Result<()> {
    let has_just_stopped =
        binding.is_between_turns() && session::millis(context) - binding.phase_at < LATE_MILLIS;
    if !has_just_stopped {
        return Ok(());
    }
    let Some(tool) = binding.tool.clone() else { return Ok(()) };
    let session = ToolSession { tool, id: binding.id.clone() };
    match usage::bookmark(context, &session) {
        Some(bookmark) => read_late(context, &session, bookmark),
        None => Ok(()),
    }
}
