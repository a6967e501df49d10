//! `collab working`, `idle` and `who`

use super::{
    App,
    app::current_folder,
    arguments::{items, text},
    output::some_of,
};
use crate::{
    model::{Presence, Result},
    ops::presence,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Say what you are working on
    #[command(after_help = "Example: collab working 'the login form' --files src/login.rs")]
    Working {
        /// Your objective, in one line
        #[arg(value_parser = text)]
        text: String,
        /// The files that it touches; this claims nothing
        #[arg(long, value_name = "PATH", num_args = 1..)]
        files: Vec<String>,
    },
    /// Say that you are free
    #[command(after_help = "Example: collab idle --as codex-01")]
    Idle {
        /// A note, in one line
        #[arg(value_parser = text)]
        text: Option<String>,
    },
    /// Show what each agent is doing, and where
    #[command(after_help = "Example: collab who")]
    Who,
}

/// An agent's state with its age, such as `working 5m ago`.
pub(super) fn state(presence: &Presence) -> String {
    match presence.age_seconds {
        Some(seconds) => format!("{} {} ago", presence.state, presence::age(seconds)),
        None => presence.state.to_string(),
    }
}

fn cells(presence: &Presence) -> [String; 8] {
    [
        presence.agent_id.to_string(),
        state(presence),
        presence.machine.clone().unwrap_or_default(),
        presence.branch.clone().unwrap_or_default(),
        presence.task.as_ref().map(ToString::to_string).unwrap_or_default(),
        presence.remark().unwrap_or_default(),
        some_of(&presence.files),
        presence.usage.summary(),
    ]
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let said = match self {
            Self::Working { text, files } => {
                presence::working(&context, &current_folder()?, &text, &items(&files))?
            }
            Self::Idle { text } => presence::idle(&context, text.as_deref())?,
            Self::Who => {
                app.out.list(&presence::who(&context)?, "No agents.", cells);
                return Ok(());
            }
        };
        app.out.one(&said, |said| format!("{} is {}.", said.agent_id, said.state));
        Ok(())
    }
}
