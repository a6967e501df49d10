//! `collab memory`

use super::{
    App,
    app::current_folder,
    arguments::{items, text},
    output::table,
};
use crate::{
    model::{AgentId, ArchiveFile, Error, Result, Time},
    ops::{
        memory::{self, NewEntry, Note},
        personal,
    },
};

/// Keep and recall what the team has learned
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Add an entry to a topic
    #[command(after_help = "Example: collab memory add decisions 'Prices are stored in cents'")]
    Add {
        /// The topic; a new one is made
        topic: String,
        /// The entry, in Markdown
        #[arg(value_parser = text)]
        text: String,
        /// Keep it outside the tree, for all your clones of this repository; it never syncs
        #[arg(long)]
        personal: bool,
        /// A word to find the topic by; repeat it, or separate several by commas
        #[arg(long, value_name = "T")]
        tag: Vec<String>,
        #[command(flatten)]
        by: By,
    },
    /// Print a topic
    #[command(after_help = "Example: collab memory show decisions")]
    Show {
        /// The topic
        topic: String,
        /// One of your personal topics
        #[arg(long)]
        personal: bool,
    },
    /// Copy a personal topic into the team's memory. Takes the human
    #[command(after_help = "Example: collab memory share gotchas")]
    Share {
        /// The topic
        topic: String,
    },
    /// Note that a topic helped, which raises its rank in a search
    #[command(after_help = "Example: collab memory used decisions")]
    Used {
        /// The topic
        topic: String,
    },
    /// Archive what is over the limits, and work completed over three days ago
    #[command(after_help = "Example: collab memory compact")]
    Compact(By),
    /// Show how full SHARD and each topic are
    #[command(after_help = "Example: collab memory stats")]
    Stats,
    /// Add an entry to a day's archive
    #[command(after_help = "Example: collab memory archive 2027-01-15 --content 'Launched'")]
    Archive {
        /// The day
        date: Time,
        /// The entry, in Markdown
        #[arg(long, value_name = "TEXT", value_parser = text)]
        content: String,
        #[command(flatten)]
        by: By,
    },
}

#[derive(clap::Args)]
pub(super) struct By {
    /// The same as --as
    #[arg(long, value_name = "ID")]
    agent: Option<AgentId>,
}

fn fullness(note: &Note) -> String {
    let over = if note.is_overlong() { ", over the limit" } else { "" };
    match note.limit {
        Some(limit) => format!("{} of {limit} lines{over}", note.lines),
        None => format!("{} lines{over}", note.lines),
    }
}

fn sizes(stats: &memory::Stats) -> String {
    let notes = stats.shard.iter().chain(&stats.memory);
    let mut rows: Vec<_> = notes.map(|note| [note.path.clone(), fullness(note)]).collect();
    rows.push([format!("{}/", ArchiveFile::FOLDER), format!("{} files", stats.archive.len())]);
    table(rows)
}

fn added(note: &Note) -> String {
    format!("Added to {} ({}).", note.path, fullness(note))
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Add { topic, text, personal, tag, by } => {
                let entry = NewEntry::new(&topic, &text, &items(&tag))?;
                let note = if personal {
                    let team = app.context_if_any(by.agent)?;
                    personal::add(team.as_ref(), &current_folder()?, &entry)?
                } else {
                    memory::add_entry(&app.context_as(by.agent)?, &entry)?
                };
                app.out.one(&note, |note| added(note));
            }
            Self::Show { topic, personal } => {
                let note = if personal {
                    personal::show(&current_folder()?, &topic)?
                } else {
                    memory::show(&app.context()?, &topic)?
                };
                app.out.one(&note, |note| note.body.clone());
            }
            Self::Share { topic } => {
                let note = personal::share(&app.context()?, &current_folder()?, &topic)?;
                app.out.one(&note, |note| added(note));
            }
            Self::Used { topic } => app.out.one(&memory::used(&app.context()?, &topic)?, |note| {
                format!("Noted use {} of {}.", note.uses, note.path)
            }),
            Self::Compact(by) => app.out.list(
                &memory::compact(&app.context_as(by.agent)?)?,
                "Nothing needs archiving.",
                |done| {
                    [done.path.clone(), format!("{} entries moved to {}", done.moved, done.archive)]
                },
            ),
            Self::Stats => app.out.one(&memory::stats(&app.context()?)?, sizes),
            Self::Archive { date, content, by } => {
                let day = date
                    .instant()
                    .ok_or_else(|| Error::invalid(format!("'{date}' is not a date")))?
                    .date_naive();
                app.out.one(&memory::archive(&app.context_as(by.agent)?, day, &content)?, added);
            }
        }
        Ok(())
    }
}
