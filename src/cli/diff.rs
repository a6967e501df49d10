//! `collab diff`

use super::App;
use crate::{model::Result, ops::diff};

/// Show the changes that a task has handed off, also from another device
#[derive(clap::Args)]
#[command(after_help = "Example: collab diff T-3fa8")]
pub(super) struct Args {
    /// The task, or one of its handoffs
    task: String,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let fetch = super::file::fetcher(&context);
        let control = crate::ops::check::Control { fetch: Some(&fetch), ..Default::default() };
        let diff = diff::show(&context, &self.task, &control)?;
        app.out.one(&diff, |diff| match diff.patch.as_str() {
            "" => format!("{} has no committed changes.", diff.task),
            patch => patch.to_owned(),
        });
        Ok(())
    }
}
