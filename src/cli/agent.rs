//! `collab agent`

use std::time::Duration;

use super::{App, arguments::duration};
use crate::{
    agents::launch::{Description, Launcher, Request, probe::Probe},
    model::{AgentId, Result},
    ops::run,
};

/// See how `collab run` starts each agent, and try one
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// List this device's agents, each with its command or what keeps it from starting
    #[command(after_help = "Example: collab agent list")]
    List,
    /// Spend one small turn to prove that an agent starts, is logged in, may edit and fires the hooks
    #[command(after_help = "Example: collab agent test codex-01")]
    Test {
        /// The agent
        id: AgentId,
        /// When to give up
        #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "3m")]
        timeout: Duration,
    },
}

/// Each agent in a few lines.
pub(super) fn describe(agents: &[Description]) -> String {
    let mut text = String::new();
    for agent in agents {
        let vendor = agent.vendor.as_deref().unwrap_or("no type");
        text += &format!("{} ({}, {vendor})\n", agent.agent_id, agent.role);
        let cost = (agent.problem.is_none() && !agent.reports_cost)
            .then(|| "not reported, so --max-cost cannot bind it".to_owned());
        let facts = [
            ("not ready", &agent.problem),
            ("runs", &agent.command),
            ("may", &agent.permissions),
            ("cost", &cost),
        ];
        for (label, value) in facts {
            text.extend(value.iter().map(|value| format!("  {label}: {value}\n")));
        }
    }
    if text.is_empty() { "This device has no agents.".to_owned() } else { text }
}

fn verdicts(probe: &Probe) -> String {
    let steps = [
        ("starts and is logged in", Some(probe.answers)),
        ("may edit", probe.edits),
        ("fires the hooks", probe.hooks),
    ];
    let mut text = String::new();
    for (step, passed) in steps {
        text += match passed {
            Some(true) => "ok      ",
            Some(false) => "FAILED  ",
            None => "untried ",
        };
        text += &format!("{step}\n");
    }
    text.extend(probe.problems.iter().map(|problem| format!("{problem}\n")));
    text + &format!("The log is {}", probe.log.display())
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        match self {
            Self::List => {
                let describe_one = |badge| match Launcher::ready(&context, &badge) {
                    Ok(launcher) => launcher.describe(&context),
                    Err(error) => Description::of_problem(&badge, &error),
                };
                let agents: Vec<_> =
                    run::local_agents(&context)?.into_iter().map(describe_one).collect();
                app.out.one(&agents, |agents| describe(agents));
            }
            Self::Test { id, timeout } => {
                let launcher = Launcher::ready(&context, &run::agent(&context, &id)?)?;
                let folder = context.project_root();
                let request = Request {
                    stop: super::interrupt::flag()?,
                    ..Request::new("", &folder, timeout)
                };
                let probe = launcher.probe(&context, request)?;
                app.exit_with(u8::from(!probe.passed));
                app.out.one(&probe, verdicts);
            }
        }
        Ok(())
    }
}
