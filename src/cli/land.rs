//! `collab land`

use std::{
    cell::RefCell,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use super::{App, node::log, verify::Checking};
use crate::{
    model::Result,
    node::Note,
    ops::{
        Caller, Context,
        check::Control,
        land::{self, Landing},
    },
};

/// Merge approved tasks onto the team branch, each only if the merged result passes the check
#[derive(clap::Args)]
#[command(after_help = "Example: collab land T-3fa8")]
pub(super) struct Args {
    /// The tasks [default: all that are approved]
    tasks: Vec<String>,
    /// Take this landed task off the team branch instead, and send it back
    #[arg(long, value_name = "TASK", conflicts_with = "tasks")]
    revert: Option<String>,
    /// In a team of several devices, keep the team branch on this one from now on
    #[arg(long)]
    here: bool,
    #[command(flatten)]
    checking: Checking,
}

/// Runs `node`, and beside it what a node does for landing. A check that is under way ends with it.
pub(super) fn beside_node(context: &Context, node: impl FnOnce() -> Result<()>) -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    let context = &context.with_own_warnings().with_caller(Caller::default());
    thread::scope(|scope| {
        scope.spawn(|| {
            let log = RefCell::new(log::to_stderr(true));
            let progress = |line: &str| log.borrow_mut()(Note::Info(line.to_owned()));
            let fetch = super::file::fetcher(context);
            let control = Control {
                progress: Some(&progress),
                stop: Arc::clone(&stop),
                timeout: None,
                fetch: Some(&fetch),
            };
            land::serve(context, &control);
        });
        let outcome = node();
        stop.store(true, Ordering::Relaxed);
        outcome
    })
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let landings = self.checking.with_control(app, &context, |control| {
            if self.here {
                land::home::take_over(&context, control)?;
            }
            match &self.revert {
                Some(task) => Ok(vec![land::revert(&context, task, control)?]),
                None => land::land(&context, &self.tasks, control),
            }
        })?;
        if !landings.iter().all(Landing::succeeded) {
            app.exit_with(1);
        }
        app.out.one(&landings, |landings| land::describe(landings));
        Ok(())
    }
}
