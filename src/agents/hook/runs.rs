//! When each hook last ran and what last went wrong, since a hook may never complain aloud.

use std::time::SystemTime;

use chrono::{DateTime, Utc};

use crate::{
    agents::{
        install::mentions_us,
        tools::{TOOLS, Tool},
    },
    format::text,
    model::Time,
    ops::Context,
    store::Store,
};

const FOLDER: &str = "hooks";

/// The file's time is the last run, and its text the last error.
pub(super) fn record(store: &Store, tool: &str, event: &str, error: Option<&str>) {
    let (here, file) = (store.here(), format!("{FOLDER}/{tool}.{event}"));
    let _ = match error {
        Some(error) => {
            here.write_json(&file, &(Time::at(store.now()).to_string(), text::line(error, 500)))
        }
        None => (here.open(&file).and_then(|file| file.set_modified(SystemTime::now())))
            .or_else(|_| here.write(&file, &here.read(&file).unwrap_or_default())),
    };
}

/// One line for each hook that has run on this machine, and for each tool whose hooks never have.
pub(crate) fn hook_report(context: &Context) -> Vec<String> {
    let here = context.store().here();
    let names = here.names(FOLDER);
    let line = |name: &String| {
        let file = format!("{FOLDER}/{name}");
        let ran = Time::at(DateTime::<Utc>::from(here.stat(&file)?.modified()));
        let error = here.read_json::<(String, String)>(&file);
        let error = error.map(|(at, error)| format!("; last error {at}: {error}"));
        Some(format!(
            "hook {}: last ran {ran}{}",
            name.replace('.', " "),
            error.unwrap_or_default()
        ))
    };
    let never_ran = |tool: &Tool| {
        let is_set = mentions_us(&context.project_root().join(tool.hooks.as_ref()?.file));
        let ran = names.iter().any(|name| name.split('.').next() == Some(tool.name));
        let step = tool.trust.map(|step| format!("; {step}")).unwrap_or_default();
        (is_set && !ran).then(|| format!("hook {}: installed, but has never run{step}", tool.name))
    };
    names.iter().filter_map(line).chain(TOOLS.iter().filter_map(never_ran)).collect()
}
