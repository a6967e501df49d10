//! `collab remind`

use super::{App, arguments::text, output::table};
use crate::{
    model::{Result, Role},
    ops::delivery::remind::{self, Reminder},
};

/// Keep a standing reminder in front of every agent of a role
///
/// It comes with each briefing and wake, and once when it changes.
#[derive(clap::Subcommand)]
#[command(defer = true)]
#[command(after_help = "Example: collab remind set L2 'Run the tests before a handoff' --every 1h")]
pub(super) enum Command {
    /// Show the reminders
    #[command(after_help = "Example: collab remind show L2")]
    Show {
        /// Only that of this role, L0 to L4
        role: Option<Role>,
    },
    /// Set a role's reminder. Takes L3
    #[command(
        after_help = "Example: collab remind set L2 'Run the tests before a handoff' --every 1h"
    )]
    Set(Words),
    /// Add a line to a role's reminder. Takes L3
    #[command(after_help = "Example: collab remind add L2 'Keep commits small'")]
    Add(Words),
    /// Remove a role's reminder. Takes L3
    #[command(after_help = "Example: collab remind clear L2")]
    Clear {
        /// L0 to L4
        role: Role,
    },
}

#[derive(clap::Args)]
pub(super) struct Words {
    /// L0 to L4
    role: Role,
    /// The reminder, or - for stdin
    #[arg(value_parser = text)]
    text: String,
    /// Also repeat it this often, such as 30m, waking an idle agent for it
    #[arg(long, value_name = "TIME")]
    every: Option<String>,
}

fn cells(reminder: &Reminder) -> [String; 3] {
    let every = reminder.every.as_ref().map(|every| format!("every {every}"));
    [reminder.role.to_string(), every.unwrap_or_default(), reminder.text.clone()]
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let append = matches!(self, Self::Add(_));
        match self {
            Self::Show { role } => {
                app.out.list(&remind::show(&context, role)?, "No reminder is set.", cells)
            }
            Self::Set(words) | Self::Add(words) => {
                let reminder =
                    remind::set(&context, words.role, &words.text, words.every.as_deref(), append)?;
                app.out.one(&reminder, |reminder| table([cells(reminder)]));
            }
            Self::Clear { role } => {
                let cleared = remind::clear(&context, role)?;
                app.out.one(&serde_json::json!({ "role": role, "cleared": cleared }), |_| {
                    if cleared {
                        format!("Removed the reminder for {role}.")
                    } else {
                        format!("There was no reminder for {role}.")
                    }
                });
            }
        }
        Ok(())
    }
}
