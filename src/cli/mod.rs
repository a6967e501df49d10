//! The command line: each command parses its arguments, calls one operation and renders the answer.

mod a2a;
mod accept;
mod agent;
mod app;
mod arguments;
mod badge;
mod batch;
mod claim;
mod compact;
mod config;
mod conflict;
mod demo;
mod diff;
mod digest;
mod discover;
mod doctor;
mod file;
mod git;
mod handoff;
mod handshake;
mod heartbeat;
mod help;
mod history;
mod hook;
mod import;
mod inbox;
mod init;
mod install;
mod interrupt;
mod land;
mod leave;
mod manual;
mod mcp;
mod memory;
mod new;
mod next;
mod node;
mod output;
mod overlap;
mod pair;
mod parse;
mod presence;
mod project;
mod prune;
mod remind;
mod repo;
mod review;
mod room;
mod root;
mod run;
mod search;
mod setup;
mod shard;
mod start;
mod status;
mod statusline;
mod task;
mod template;
mod usage;
mod verify;
mod view;
mod wait;
mod wake;
mod wizard;
mod worktree;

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
#[command(after_help = "Examples:
  collab setup --agents claude-01:Claude,codex-01:Codex
  collab task create 'Add login' --assignee codex-01
  collab next --as codex-01
  collab status")]
struct Cli {
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = clap::ArgAction::Version)]
    version: (),
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    Init(init::Args),
    Status(status::Args),
    Handshake(handshake::Args),
    Leave(leave::Args),
    Heartbeat(heartbeat::Args),
    #[command(subcommand)]
    Task(task::Command),
    /// The same as `task list`
    #[command(hide = true)]
    Tasks(task::List),
    #[command(alias = "mail")]
    Inbox(inbox::Args),
    /// The same as `inbox send`
    #[command(hide = true)]
    Send(inbox::Send),
    Next(next::Args),
    Digest(digest::Args),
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
    Prune(prune::Args),
    #[command(subcommand)]
    Claim(claim::Command),
    #[command(subcommand)]
    Worktree(worktree::Command),
    Overlap(overlap::Args),
    Start(start::Args),
    Import(import::Args),
    Run(run::Args),
    #[command(subcommand)]
    Agent(agent::Command),
    #[command(subcommand)]
    Handoff(handoff::Command),
    #[command(subcommand)]
    Review(review::Command),
    Diff(diff::Args),
    Verify(verify::Args),
    Land(land::Args),
    Accept(accept::Args),
    #[command(flatten)]
    Presence(presence::Command),
    #[command(subcommand)]
    Batch(batch::Command),
    #[command(subcommand)]
    Project(project::Command),
    #[command(subcommand)]
    Room(room::Command),
    Pair(pair::Args),
    Wait(wait::Wait),
    Listen(wait::Listen),
    Search(search::Args),
    Setup(setup::Args),
    Install(install::Install),
    Uninstall(install::Uninstall),
    Config(config::Args),
    #[command(subcommand)]
    Repo(repo::Command),
    Root(root::Args),
    Usage(usage::Args),
    Compact(compact::Args),
    New(new::Args),
    Discover(discover::Args),
    Template(template::Args),
    #[command(subcommand)]
    Wake(wake::Command),
    #[command(subcommand)]
    Remind(remind::Command),
    Statusline(statusline::Args),
    Hook(hook::Args),
    Mcp(mcp::Args),
    #[command(subcommand)]
    Node(node::Command),
    /// Sync the tree through a git remote
    #[command(subcommand)]
    Git(git::Command),
    /// Send and fetch attachments
    #[command(subcommand)]
    File(file::Command),
    /// Admit outside agents to this device's A2A endpoint
    #[command(subcommand)]
    A2a(a2a::Command),
    #[command(flatten)]
    View(view::Command),
    #[command(flatten)]
    Manual(manual::Command),
}

impl Command {
    fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Init(command) => command.run(app),
            Self::Status(command) => command.run(app),
            Self::Handshake(command) => command.run(app),
            Self::Leave(command) => command.run(app),
            Self::Heartbeat(command) => command.run(app),
            Self::Task(command) => command.run(app),
            Self::Tasks(command) => command.run(app),
            Self::Inbox(command) => command.run(app),
            Self::Send(command) => command.run(app),
            Self::Next(command) => command.run(app),
            Self::Digest(command) => command.run(app),
            Self::Shard(command) => command.run(app),
            Self::Memory(command) => command.run(app),
            Self::Badge(command) => command.run(app),
            Self::Conflict(command) => command.run(app),
            Self::History(command) => command.run(app),
            Self::Doctor(command) => command.run(app),
            Self::Prune(command) => command.run(app),
            Self::Claim(command) => command.run(app),
            Self::Worktree(command) => command.run(app),
            Self::Overlap(command) => command.run(app),
            Self::Start(command) => command.run(app),
            Self::Import(command) => command.run(app),
            Self::Run(command) => command.run(app),
            Self::Agent(command) => command.run(app),
            Self::Handoff(command) => command.run(app),
            Self::Review(command) => command.run(app),
            Self::Diff(command) => command.run(app),
            Self::Verify(command) => command.run(app),
            Self::Land(command) => command.run(app),
            Self::Accept(command) => command.run(app),
            Self::Presence(command) => command.run(app),
            Self::Batch(command) => command.run(app),
            Self::Project(command) => command.run(app),
            Self::Room(command) => command.run(app),
            Self::Pair(command) => command.run(app),
            Self::Wait(command) => command.run(app),
            Self::Listen(command) => command.run(app),
            Self::Search(command) => command.run(app),
            Self::Setup(command) => command.run(app),
            Self::Install(command) => command.run(app),
            Self::Uninstall(command) => command.run(app),
            Self::Config(command) => command.run(app),
            Self::Repo(command) => command.run(app),
            Self::Root(command) => command.run(app),
            Self::Usage(command) => command.run(app),
            Self::Compact(command) => command.run(app),
            Self::New(command) => command.run(app),
            Self::Discover(command) => command.run(app),
            Self::Template(command) => command.run(app),
            Self::Wake(command) => command.run(app),
            Self::Remind(command) => command.run(app),
            Self::Statusline(command) => command.run(app),
            Self::Hook(command) => command.run(app),
            Self::Mcp(command) => command.run(app),
            Self::Node(command) => command.run(app),
            Self::Git(command) => command.run(app),
            Self::File(command) => command.run(app),
            Self::A2a(command) => command.run(app),
            Self::View(command) => command.run(app),
            Self::Manual(command) => command.run(app),
        }
    }
}

/// Runs the `collab` program.
pub fn main() -> ExitCode {
    crate::platform::use_built_in_resolver();
    let args: Vec<_> = std::env::args_os().collect();
    if let Some(code) = hook::fast_hook(&args) {
        return code;
    }
    match parse::parse(&args) {
        Ok(Cli { globals, command, .. }) => {
            let app = App::new(globals);
            let result = match command {
                Some(command) => command.run(&app),
                None => status::where_things_stand(&app),
            };
            app.finish(result)
        }
        Err(code) => code,
    }
}
