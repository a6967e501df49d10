//! `collab wake`

use super::{App, arguments::duration_or_zero, output::table};
use crate::{
    agents::{
        monitor,
        tools::Tool,
        wake::{self, Report, RouteKind, tmux},
    },
    model::{AgentId, Badge, Error, Result},
    ops::{
        Context,
        delivery::wake::{Route, Settings, configure},
        install::local_agents,
        roster,
    },
};

/// Choose how an idle agent is woken when mail comes
///
/// Claude Code, Codex and OpenCode are woken without any setting. Settings stay on this machine.
#[derive(clap::Subcommand)]
#[command(defer = true)]
#[command(after_help = "Examples:
  collab wake set gemini-01 --tmux %3
  collab wake set codex-01 --headless --gap 5m
  collab wake show")]
pub(crate) enum Command {
    /// Switch waking on, and change its route or limits. Takes the human
    #[command(after_help = "Example: collab wake set codex-01 --headless --gap 5m")]
    Set(Set),
    /// Show each agent's route, and how its last wake went
    #[command(after_help = "Example: collab wake show codex-01")]
    Show {
        /// Only this agent
        agent: Option<AgentId>,
    },
    /// Stop waking an agent, and disarm its route. Takes the human
    #[command(after_help = "Example: collab wake off codex-01")]
    Off {
        /// The agent [default: all]
        agent: Option<AgentId>,
    },
    /// Be an agent's waker, in the foreground. `wake set` starts one in the background
    #[command(after_help = "Example: collab wake run codex-01")]
    Run {
        /// The agent
        agent: AgentId,
    },
    /// Watch this machine's sessions and run `notify`. It is started in the background when needed
    #[command(hide = true, after_help = "Example: collab wake monitor")]
    Monitor,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("route").args(["tmux", "headless", "command", "native"]))]
pub(crate) struct Set {
    /// The agent
    agent: AgentId,
    /// Type a fixed line into the tmux pane that the agent is running in
    #[arg(long, value_name = "PANE")]
    tmux: Option<String>,
    /// Run one turn of the agent's tool when it has no session
    #[arg(long)]
    headless: bool,
    /// Run this command, split into words but with no shell; COLLAB_AGENT names the agent
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
    /// Go back to the tool's own route
    #[arg(long)]
    native: bool,
    /// Wait until no more mail has come for this long [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    settle: Option<u32>,
    /// The least time between two wakes [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    gap: Option<u32>,
    /// Stop a headless run or command after this long [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    timeout: Option<u32>,
    /// Stop after this many wakes in a row with no word from you [default: 20]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_wakes: Option<u32>,
}

fn seconds(text: &str) -> Result<u32> {
    u32::try_from(duration_or_zero(text)?.as_secs())
        .map_err(|_| Error::invalid(format!("'{text}' is too long")))
}

impl Set {
    fn route(&self, badge: &Badge) -> Result<Option<Route>> {
        if let Some(line) = &self.command {
            let words = wake::words(line);
            let words = words
                .ok_or_else(|| Error::invalid("--command is empty or has an unclosed quote"))?;
            return Ok(Some(Route::Command(words)));
        }
        if self.headless {
            let tool =
                Tool::of(badge).filter(|tool| !tool.headless.is_empty()).ok_or_else(|| {
                    Error::invalid(format!(
                        "no headless run is known for the tool of {}",
                        badge.agent_id
                    ))
                    .with_hint("give the command yourself with --command")
                })?;
            return Ok(Some(Route::Headless(tool.name.to_owned())));
        }
        self.tmux.as_deref().map(|pane| tmux::pane(pane).map(Route::Tmux)).transpose()
    }

    fn run(self, context: &Context) -> Result<Report> {
        let badge = roster::badge(context, &self.agent)?;
        let agent = &badge.agent_id;
        configure(context, agent, |settings| {
            if self.timeout == Some(0) {
                return Err(Error::invalid("--timeout must be at least 1s"));
            }
            let route = self.route(&badge)?;
            if route.is_some() || self.native {
                wake::arm(context, agent, route.as_ref())?;
                settings.route = route;
            }
            *settings = Settings {
                enabled: true,
                route: settings.route.take(),
                settle: self.settle.unwrap_or(settings.settle),
                gap: self.gap.unwrap_or(settings.gap),
                timeout: self.timeout.unwrap_or(settings.timeout),
                max_wakes: self.max_wakes.unwrap_or(settings.max_wakes),
            };
            Ok(())
        })?;
        wake::start_waker(context, agent, true)?;
        Ok(wake::report(context, agent))
    }
}

fn cells(report: &Report) -> [String; 5] {
    let Report { settle, gap, streak, max_wakes, .. } = report;
    let mut state = match (&report.obstacle, &report.elsewhere) {
        (Some(obstacle), _) => format!("not reachable now: {obstacle}"),
        (_, Some(device)) => format!("is on {device}; run `collab wake show` there"),
        _ if report.route == RouteKind::Off => String::new(),
        _ if report.waiting => "waiting".to_owned(),
        _ => "waits once its turn ends".to_owned(),
    };
    if let Some(refresh) = report.refresh {
        state += &format!(" (is to be {})", refresh.participle());
    }
    [
        report.agent_id.to_string(),
        format!("{} {}", report.route, report.target.as_deref().unwrap_or_default())
            .trim_end()
            .to_owned(),
        format!("settle {settle}s, gap {gap}s, {streak}/{max_wakes} wakes"),
        state,
        report.last_error.as_ref().map(|error| format!("last error: {error}")).unwrap_or_default(),
    ]
}

/// The agent named, or else those that live on this device.
fn agents(context: &Context, agent: Option<AgentId>) -> Result<Vec<AgentId>> {
    let badges = match agent {
        Some(agent) => vec![
            roster::look_up(context, &agent)?.ok_or_else(|| roster::unknown(context, &agent))?,
        ],
        None => local_agents(context)?,
    };
    Ok(badges.into_iter().map(|badge| badge.agent_id).collect())
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let show = |agents: &[AgentId]| {
            let reports: Vec<_> =
                agents.iter().map(|agent| wake::report(&context, agent)).collect();
            app.out.list(&reports, "There are no agents on this device.", cells);
        };
        match self {
            Self::Set(set) => app.out.one(&set.run(&context)?, |report| table([cells(report)])),
            Self::Run { agent } => {
                wake::serve(&context, &roster::badge(&context, &agent)?.agent_id)?
            }
            Self::Monitor => monitor::run(&context)?,
            Self::Show { agent } => show(&agents(&context, agent)?),
            Self::Off { agent } => {
                let agents = agents(&context, agent)?;
                for agent in &agents {
                    configure(&context, agent, |settings| {
                        settings.enabled = false;
                        settings.route = None;
                        wake::arm(&context, agent, None)
                    })?;
                }
                show(&agents);
            }
        }
        Ok(())
    }
}
