//! `collab verify`, and the flags that it shares with `land` and `accept`.

use std::time::Duration;

use super::{App, arguments::duration};
use crate::{
    model::Result,
    ops::{
        Context,
        check::{self, Control},
    },
};

/// Run the team's check on a task's handed-off commit; a failure sends the task to REWORK
#[derive(clap::Args)]
#[command(after_help = "Example: collab verify T-3fa8")]
pub(super) struct Args {
    /// The task, or one of its handoffs
    task: String,
    #[command(flatten)]
    checking: Checking,
}

#[derive(clap::Args)]
pub(super) struct Checking {
    /// How long one check may run [default: the setting check.timeout]
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    timeout: Option<Duration>,
    /// Do not show progress, or what the check prints as it runs
    #[arg(long, short)]
    quiet: bool,
}

impl Checking {
    /// Runs `operation` with progress on stderr. Ctrl-C ends the check with it.
    pub(super) fn with_control<T>(
        &self,
        app: &App,
        context: &Context,
        operation: impl FnOnce(&Control) -> Result<T>,
    ) -> Result<T> {
        let progress = |line: &str| {
            if !self.quiet {
                app.out.note(line);
            }
        };
        let fetch = super::file::fetcher(context);
        let stop = super::interrupt::flag()?;
        operation(&Control {
            progress: Some(&progress),
            stop,
            timeout: self.timeout,
            fetch: Some(&fetch),
        })
    }
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let verified = self
            .checking
            .with_control(app, &context, |control| check::verify(&context, &self.task, control))?;
        if !verified.passed {
            app.exit_with(1);
        }
        app.out.one(&verified, |verified| {
            // Unless it was quiet, the log has been shown as it came.
            let log = if self.checking.quiet && !verified.passed { &verified.log } else { "" };
            format!("{}\n{log}", verified.describe())
        });
        Ok(())
    }
}
