//! `collab next`

use std::time::{Duration, Instant};

use serde_json::json;

use super::{App, app::current_folder, arguments::duration_or_zero, wait::TIMED_OUT};
use crate::{model::Result, ops::next::Finder};

const USUAL_TIMEOUT: Duration = Duration::from_secs(100);

/// Get your mail, else a review, else a task, else wait; exit 3 if nothing comes
#[derive(clap::Args)]
#[command(after_help = "Example: collab next --as codex-01")]
pub(super) struct Args {
    /// How long to wait; 0 only looks [default: 100, or 0 while you have a task in progress]
    #[arg(long, value_name = "SECONDS", value_parser = duration_or_zero)]
    timeout: Option<Duration>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let started = Instant::now();
        let mut finder = Finder::new(&app.context()?, &current_folder()?)?;
        let mut work = finder.look()?;
        let timeout = match self.timeout {
            Some(timeout) => timeout,
            None if finder.is_occupied() => Duration::ZERO,
            None => USUAL_TIMEOUT,
        };
        while work.is_none() && finder.wait(timeout.saturating_sub(started.elapsed()))? {
            work = finder.look()?;
        }
        let Some(work) = work else {
            let advice = finder.advice().unwrap_or_default();
            let nothing = json!({ "kind": null, "items": [] });
            app.out.one(&nothing, |_| format!("Nothing came. {advice}").trim_end().to_owned());
            app.exit_with(TIMED_OUT);
            return Ok(());
        };
        app.out.one(&work, |work| work.text());
        if !app.out.is_closed() {
            finder.given(&work);
        }
        Ok(())
    }
}
