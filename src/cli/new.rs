//! `collab new`

use std::time::Duration;

use super::{App, arguments::duration, compact, output::table};
use crate::{
    model::{AgentId, Result},
    ops::{
        delivery::refresh::Refresh,
        session::proposal::{self, Standing},
    },
};

const USUAL_REASON: &str = "Start afresh";
const USUAL_EXPIRY: Duration = Duration::from_secs(30 * 60);

/// Restart an agent's session with an empty context, or propose that for the whole team
///
/// The agent keeps its identity, tasks and mail, and is briefed again. It needs the agent's tmux
/// pane (`collab wake set AGENT --tmux PANE`), except in OpenCode. Another agent's session takes L3.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").args(["agent", "all", "agree", "decline", "list"]))]
#[command(after_help = "Examples:
  collab new codex-01
  collab new --all --reason 'The design has changed'
  collab new --agree N-3fa85f64")]
pub(super) struct Args {
    /// The agent [default: you]
    agent: Option<AgentId>,
    /// Propose that every agent start afresh
    #[arg(long)]
    all: bool,
    /// Why, in one line
    #[arg(long, value_name = "TEXT", requires = "all", conflicts_with_all = NOT_A_PROPOSAL)]
    reason: Option<String>,
    /// How long the agents have to vote [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    #[arg(requires = "all", conflicts_with_all = NOT_A_PROPOSAL)]
    expires: Option<Duration>,
    /// Vote for a proposal
    #[arg(long, value_name = "ID")]
    agree: Option<String>,
    /// Vote against a proposal or, as the human, withdraw it
    #[arg(long, value_name = "ID")]
    decline: Option<String>,
    /// List the proposals and their votes
    #[arg(long)]
    list: bool,
}

/// Clap waives `requires` when the required flag conflicts with one that was given.
const NOT_A_PROPOSAL: [&str; 4] = ["agent", "agree", "decline", "list"];

fn cells(Standing { proposal, status }: &Standing) -> [String; 5] {
    let [agreed, declined, voters] =
        [&proposal.agreed, &proposal.declined, &proposal.voters].map(Vec::len);
    [
        proposal.id.clone(),
        status.to_string(),
        format!("{agreed} of {voters} agree, {declined} against, {} needed", proposal.quorum),
        format!("until {}", proposal.expires_at),
        proposal.title.clone(),
    ]
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        if self.list {
            app.out.list(&proposal::list(&app.context()?)?, "There are no proposals.", cells);
            return Ok(());
        }
        let standing = if self.all {
            let reason = self.reason.as_deref().unwrap_or(USUAL_REASON);
            proposal::propose(&app.context()?, reason, self.expires.unwrap_or(USUAL_EXPIRY))?
        } else if let Some(id) = self.agree.as_ref().or(self.decline.as_ref()) {
            proposal::vote(&app.context()?, id, self.agree.is_some())?
        } else {
            return compact::ask(app, self.agent, Refresh::New);
        };
        app.out.one(&standing, |standing| table([cells(standing)]));
        Ok(())
    }
}
