//! `collab start`

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    process::Command,
};

use serde::Serialize;

use super::{App, app::variable, worktree};
use crate::{
    agents::launch::interactive::{self, Opening},
    model::{AgentId, Error, Result},
    ops::run,
    platform,
};

/// Open an agent's tool in its worktree, as that agent and with its first prompt
///
/// One agent opens in this terminal. Several open in the windows of a tmux session.
#[derive(clap::Args)]
#[command(after_help = "Example: collab start claude-01")]
pub(super) struct Args {
    /// Which agents
    #[arg(value_name = "AGENT", required_unless_present = "all")]
    agents: Vec<AgentId>,
    /// Every agent of this device that is not in use
    #[arg(long, conflicts_with = "agents")]
    all: bool,
}

#[derive(Serialize)]
struct Opened {
    agent_id: AgentId,
    tool: &'static str,
    path: PathBuf,
    tmux_session: String,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let mut openings = Vec::new();
        for badge in run::agents(&context, &self.agents)? {
            match Opening::new(&context, badge) {
                Ok(opening) => openings.push(opening),
                Err(error) if self.all => app.out.note(&format!("Not started: {error}")),
                Err(error) => return Err(error),
            }
        }
        if openings.is_empty() {
            return Err(
                Error::invalid("no agent can be started").with_hint("see `collab agent list`")
            );
        }
        let session = interactive::session_name(&context);
        let mut opened = Vec::new();
        for opening in openings {
            let agent_id = opening.agent().clone();
            let tool = opening.title();
            let path = worktree::add(app, &context, agent_id.as_str())?.project(&context);
            let command = opening.in_folder(&context, &path);
            if self.agents.len() == 1 {
                return hand_over(app, command);
            }
            interactive::open_in_tmux(&session, agent_id.as_str(), &command)?;
            opened.push(Opened { agent_id, tool, path, tmux_session: session.clone() });
        }
        app.out.list(&opened, "", |one| {
            [one.agent_id.to_string(), one.tool.to_owned(), one.path.display().to_string()]
        });
        if app.out.json || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            app.out.note(&format!("See them with `tmux attach -t {session}`."));
            return Ok(());
        }
        let mut tmux = Command::new("tmux");
        tmux.args([
            if variable("TMUX").is_some() { "switch-client" } else { "attach" },
            "-t",
            &session,
        ]);
        hand_over(app, tmux)
    }
}

/// Gives this terminal to `command` for good.
fn hand_over(app: &App, mut command: Command) -> Result<()> {
    app.show_warnings();
    let code = platform::replace_with_program(&mut command)
        .map_err(|error| Error::io(format!("run {}", command.get_program().display()), &error))?;
    app.exit_with(code);
    Ok(())
}
