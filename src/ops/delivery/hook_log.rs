//! When each hook last ran and what last went wrong, since a hook may never complain aloud.
//!
//! Each event of each tool has a file. Its time is the last run, and its text the last error, so a
//! run that goes well writes no bytes.

use std::time::SystemTime;

use chrono::{DateTime, Utc};

use crate::{format::text, model::Time, ops::Context};

const FOLDER: &str = "hooks";
const ERROR_BYTES: usize = 500;

/// What is known of one tool's hook for one event, on this machine.
pub(crate) struct HookRun {
    pub tool: String,
    pub event: String,
    pub last_ran: Time,
    /// The time and text of its last error.
    pub last_error: Option<(String, String)>,
}

/// Notes that a hook ran. A failure to do so has nowhere to be reported.
pub(crate) fn record(context: &Context, tool: &str, event: &str, error: Option<&str>) {
    let here = context.store().here();
    let file = format!("{FOLDER}/{tool}.{event}");
    if let Some(error) = error {
        let _ = here.write_json(&file, &(context.timestamp(), text::line(error, ERROR_BYTES)));
        return;
    }
    let touched = here.open(&file).and_then(|file| file.set_modified(SystemTime::now()));
    if touched.is_err() {
        // This is its first run, or the system sets no time on a file that is open for reading.
        let _ = here.write(&file, &here.read(&file).unwrap_or_default());
    }
}

/// Every hook that has run on this machine.
pub(crate) fn list(context: &Context) -> Vec<HookRun> {
    let here = context.store().here();
    let read = |name: &String| {
        let file = format!("{FOLDER}/{name}");
        let (tool, event) = name.split_once('.')?;
        Some(HookRun {
            tool: tool.to_owned(),
            event: event.to_owned(),
            last_ran: Time::at(DateTime::<Utc>::from(here.stat(&file)?.modified())),
            last_error: here.read_json(&file),
        })
    };
    here.names(FOLDER).iter().filter_map(read).collect()
}
