//! The one background process of a tree on this machine, which notices what no hook reports.
//!
//! Nothing depends on it for being right here: whoever looks at a session checks its process. It
//! lets other machines hear of a crash, acts on votes that came by a direct edit, and runs
//! the `notify` command.

use std::{fs::File, thread, time::Duration};

use super::{
    Context, notify, presence,
    session::{self, Binding, proposal},
};
use crate::model::{Error, Result};

/// The monitor keeps this file locked for as long as it runs.
const LOCK: &str = "monitor.lock";
const TICK: Duration = Duration::from_secs(1);

pub(crate) fn is_running(context: &Context) -> bool {
    context.store().here().open(LOCK).is_ok_and(|file| file.try_lock_shared().is_err())
}

/// Whether there is a process to watch, or a `notify` command to run.
pub(crate) fn has_work(context: &Context) -> bool {
    notify::is_set(context) || session::open(context).iter().any(|s| s.is_running().is_some())
}

/// `None` if another monitor runs.
fn take_lock(context: &Context) -> Result<Option<File>> {
    let file = context.store().here().open_to_append(LOCK);
    let file = file.map_err(|error| Error::io("start the monitor", &error))?;
    // Whoever asks `is_running` holds the lock for an instant, so one refusal proves nothing.
    for _ in 0..20 {
        if file.try_lock().is_ok() {
            return Ok(Some(file));
        }
        thread::sleep(Duration::from_millis(10));
    }
    Ok(None)
}

/// Runs until there is no work left, or the tree is gone. Each second it calls `attend` for every
/// session whose process runs, which does what takes knowledge of the session's tool.
pub(crate) fn run(context: &Context, mut attend: impl FnMut(&Binding) -> Result<()>) -> Result<()> {
    let Some(lock) = take_lock(context)? else { return Ok(()) };
    let lock_stat = context.store().here().stat(LOCK);
    let mut notifier = notify::Notifier::new(context);
    // Once `.local/` has been deleted, a second monitor could start beside this one.
    while context.store().here().stat(LOCK) == lock_stat {
        let mut outcomes = vec![session::close_crashed(context)];
        for session in session::open(context).iter().filter(|s| s.is_running() == Some(true)) {
            outcomes.push(attend(session));
            presence::update_session(context, &session.agent());
        }
        outcomes.push(proposal::settle(context));
        outcomes.push(notifier.poll());
        // A busy tree or a full disk may pass, so an error is kept for `doctor` and ends nothing.
        if let Some(error) = outcomes.into_iter().find_map(Result::err) {
            super::delivery::hook_log::record(context, "collab", "monitor", Some(&error.message));
        }
        context.take_warnings();

        if !has_work(context) {
            // Sessions start under the tree's lock, and ask for a monitor afterwards. So a new one
            // is either seen here, or finds that this monitor has gone.
            let _tree_lock = context.store().lock()?;
            if !has_work(context) {
                drop(lock);
                return Ok(());
            }
        }
        thread::sleep(TICK);
    }
    Ok(())
}
