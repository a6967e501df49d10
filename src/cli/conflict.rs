//! `collab conflict`

use super::{App, arguments::text};
use crate::{
    format::collision,
    model::{AgentId, Conflict, ConflictStatus, Result, WithBody},
    ops::conflict::{self, Choice},
};

/// Report and rule on conflicts
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// List conflicts, open ones first
    #[command(after_help = "Example: collab conflict list --status open")]
    List {
        /// Only open or resolved ones
        #[arg(long)]
        status: Option<ConflictStatus>,
    },
    /// Show a conflict with both texts
    #[command(after_help = "Example: collab conflict show C-91d2")]
    Show {
        /// The conflict's id, or any unique start of it
        id: String,
    },
    /// Report a disagreement to the chief engineer
    #[command(
        after_help = "Example: collab conflict create --file src/api.rs --agent2 codex-01 --reason 'two designs'"
    )]
    Create {
        /// The file in dispute
        #[arg(long, value_name = "PATH")]
        file: String,
        /// What it is about
        #[arg(long, value_name = "TEXT", value_parser = text)]
        reason: String,
        /// One party [default: the actor]
        #[arg(long, value_name = "ID")]
        agent1: Option<AgentId>,
        /// The other party
        #[arg(long, value_name = "ID")]
        agent2: Option<AgentId>,
    },
    /// Rule on a conflict
    #[command(after_help = "Example: collab conflict resolve C-91d2 --take other")]
    Resolve {
        /// The conflict
        id: String,
        /// Which of the two texts the file is to hold [default: the file stays as it is now]
        #[arg(long, value_name = "SIDE", conflicts_with = "text")]
        take: Option<Side>,
        /// A new text for the file to hold instead
        #[arg(long, value_parser = text)]
        text: Option<String>,
        /// Rule on this place alone: its number in `conflict show`, its key or its heading
        #[arg(long, value_name = "N")]
        place: Option<String>,
        /// The ruling, for the record and the parties
        #[arg(long, value_name = "TEXT", value_parser = text)]
        resolution: Option<String>,
        /// The same as --as
        #[arg(long, value_name = "ID")]
        by: Option<AgentId>,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Side {
    Kept,
    Other,
}

fn cells(conflict: &Conflict) -> [String; 4] {
    let parties: Vec<_> =
        [&conflict.agent1, &conflict.agent2].into_iter().flatten().map(AgentId::as_str).collect();
    [conflict.id.clone(), conflict.status.to_string(), conflict.file.clone(), parties.join(" and ")]
}

fn line(conflict: &Conflict) -> String {
    cells(conflict).join("  ").trim_end().to_owned()
}

/// The conflict's line and, if it is about several places, one for each.
fn summary(record: &WithBody<Conflict>) -> String {
    let mut lines = vec![line(record)];
    let disputes = collision::read(&record.body);
    let places = collision::leading(&disputes);
    if places.len() > 1 {
        for (number, place) in (1..).zip(places) {
            let winner = record.winner_at(number).unwrap_or("no ruling");
            lines.push(format!("  place {number}: {} ({winner})", place.title()));
        }
    }
    lines.join("\n")
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::List { status } => {
                app.out.list(&conflict::list(&app.context()?, status)?, "No conflicts.", cells)
            }
            Self::Show { id } => {
                app.out.one(&conflict::show(&app.context()?, &id)?, |record| {
                    format!("{}\n\n{}", summary(record), record.body)
                });
            }
            Self::Create { file, reason, agent1, agent2 } => {
                let record = conflict::create(
                    &app.context()?,
                    &conflict::Create { file, reason, agent1, agent2 },
                )?;
                app.out.one(&record, |record| line(record));
            }
            Self::Resolve { id, take, text, place, resolution, by } => {
                let choice = match (text, take) {
                    (Some(text), _) => Choice::Text(text),
                    (None, Some(Side::Other)) => Choice::Other,
                    (None, Some(Side::Kept)) => Choice::Kept,
                    (None, None) => Choice::Current,
                };
                let context = app.context_as(by)?;
                let ruling = conflict::Ruling { id, choice, place, note: resolution };
                app.out.one(&conflict::rule(&context, &ruling)?, summary);
            }
        }
        Ok(())
    }
}
