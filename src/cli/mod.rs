//! The command line: each command parses its arguments, calls one operation and renders the answer.

mod app;
mod arguments;
mod badge;
mod conflict;
mod conversation;
mod doctor;
mod handshake;
mod heartbeat;
mod history;
mod inbox;
mod init;
mod integration;
mod manual;
mod memory;
mod network;
mod output;
mod parse;
mod shard;
mod status;
mod task;
mod teamwork;
mod views;

use std::process::ExitCode;

use app::{App, Globals};
use clap::{Parser, Subcommand};

use crate::model::Result;

/// Shared state, mail and tasks for a team of AI coding agents, in plain Markdown files.
#[derive(Parser)]
#[command(
    name = "collab",
    bin_name = "collab",
    version,
    disable_version_flag = true,
    max_term_width = 100
)]
#[command(
    arg_required_else_help = true,
    after_help = "Examples:
  collab setup --agents claude-01:Claude,codex-01:Codex
  collab task create 'Add login' --assignee codex-01
  collab handshake codex-01
  collab status"
)]
struct Cli {
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = clap::ArgAction::Version)]
    version: (),
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    Init(init::Args),
    Status(status::Args),
    Handshake(handshake::Args),
    Heartbeat(heartbeat::Args),
    #[command(subcommand)]
    Task(task::Command),
    #[command(subcommand)]
    Inbox(inbox::Command),
    #[command(subcommand)]
    Shard(shard::Command),
    #[command(subcommand)]
    Memory(memory::Command),
    #[command(subcommand)]
    Badge(badge::Command),
    #[command(subcommand)]
    Conflict(conflict::Command),
    #[command(flatten)]
    History(history::Command),
    Doctor(doctor::Args),
    #[command(flatten)]
    Teamwork(teamwork::Command),
    #[command(flatten)]
    Conversation(conversation::Command),
    #[command(flatten)]
    Integration(integration::Command),
    #[command(flatten)]
    Network(network::Command),
    #[command(flatten)]
    Views(views::Command),
    #[command(flatten)]
    Manual(manual::Command),
}

impl Command {
    fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Init(command) => command.run(app),
            Self::Status(command) => command.run(app),
            Self::Handshake(command) => command.run(app),
            Self::Heartbeat(command) => command.run(app),
            Self::Task(command) => command.run(app),
            Self::Inbox(command) => command.run(app),
            Self::Shard(command) => command.run(app),
            Self::Memory(command) => command.run(app),
            Self::Badge(command) => command.run(app),
            Self::Conflict(command) => command.run(app),
            Self::History(command) => command.run(app),
            Self::Doctor(command) => command.run(app),
            Self::Teamwork(command) => command.run(app),
            Self::Conversation(command) => command.run(app),
            Self::Integration(command) => command.run(app),
            Self::Network(command) => command.run(app),
            Self::Views(command) => command.run(app),
            Self::Manual(command) => command.run(app),
        }
    }
}

/// Runs the `collab` program.
pub fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    if let Some(code) = integration::fast_hook(&args) {
        return code;
    }
    match parse::parse(&args) {
        Ok(Cli { globals, command, .. }) => {
            let app = App::new(globals);
            let result = command.run(&app);
            app.finish(result)
        }
        Err(code) => code,
    }
}
