//! `collab config`

use super::{App, output::table};
use crate::{
    model::Result,
    ops::config::{self, Report, setting::Key},
};

/// List, explain and change settings. Changing one takes the human
///
/// The team's settings are in MANIFEST and sync; this machine's stay here. A setting that is a
/// command runs only where the human has set or approved that exact text.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  collab config
  collab config check 'cargo test'
  collab config check --trust")]
pub(crate) struct Args {
    /// The setting [default: list them all]
    key: Option<Key>,
    /// Its new value
    value: Option<String>,
    /// Go back to the default
    #[arg(long, requires = "key", conflicts_with_all = ["value", "trust"])]
    unset: bool,
    /// Let this machine run the command that is set now; with no KEY, every such command
    #[arg(long)]
    trust: bool,
}

fn value(report: &Report) -> &str {
    report.value.as_deref().unwrap_or("-")
}

/// What stands in the way of the value, if anything.
fn obstacle(report: &Report) -> Option<String> {
    if report.trusted == Some(false) {
        let key = &report.key;
        return Some(format!("Not approved on this machine: `collab config {key} --trust`"));
    }
    report.problem.clone()
}

fn cells(report: &Report) -> [String; 4] {
    let note = obstacle(report).unwrap_or_else(|| report.about.to_owned());
    [report.key.clone(), value(report).to_owned(), report.scope.to_string(), note]
}

/// The whole value, never cut short, since this is what the human approves.
fn explain(report: &Report) -> String {
    let Report { key, scope, about, .. } = report;
    let first = match (&report.value, report.is_default) {
        (None, _) => format!("{key} is not set"),
        (Some(value), true) => format!("{key} = {value} (the default)"),
        (Some(value), false) => format!("{key} = {value}"),
    };
    let mut lines = vec![first, format!("{about}. It is a setting of the {scope}.")];
    lines.extend(obstacle(report));
    lines.join("\n")
}

fn approvals(reports: &[Report]) -> String {
    if reports.is_empty() {
        return "No setting waits for approval.".to_owned();
    }
    reports.iter().map(|report| format!("Approved {} = {}\n", report.key, value(report))).collect()
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let Some(key) = &self.key else {
            if self.trust {
                app.out.one(&config::approve_all(&context)?, |reports| approvals(reports));
            } else {
                app.out.one(&config::list(&context)?, |all| table(all.iter().map(cells)));
            }
            return Ok(());
        };
        let report = match &self.value {
            Some(value) => config::set(&context, key, value)?,
            None if self.unset => config::unset(&context, key)?,
            None if self.trust => config::approve(&context, key)?,
            None => config::show(&context, key)?,
        };
        super::app::start_notifying(&context);
        app.out.one(&report, explain);
        Ok(())
    }
}
