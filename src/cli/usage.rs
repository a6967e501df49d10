//! `collab usage`

use std::{iter::once, time::Duration};

use super::{
    App,
    arguments::duration,
    output::{more, table},
};
use crate::{
    agents,
    format::text,
    model::{Quota, Result},
    ops::usage::{self, AgentUsage, Report, TaskUsage},
};

/// Show the models, context, tokens, cost and quota of this machine's agents, and the sums by task
///
/// Every figure is one that the agent's tool reported. `?` stands for one that it did not.
#[derive(clap::Args)]
#[command(after_help = "Example: collab usage --since 24h")]
pub(crate) struct Args {
    /// Only what was used within this time, such as 8h or 7d
    #[arg(long, value_name = "TIME", value_parser = duration)]
    since: Option<Duration>,
}

fn or_unknown(figure: Option<impl ToString>) -> String {
    figure.map_or_else(|| "?".to_owned(), |figure| figure.to_string())
}

fn quota(quota: &Quota) -> String {
    match &quota.resets_at {
        Some(end) => format!("{quota} until {end}"),
        None => quota.to_string(),
    }
}

fn agent_cells(agent: &AgentUsage) -> [String; 6] {
    let usage = &agent.usage;
    let note = if agent.elsewhere { " (another machine, latest session)" } else { "" };
    let limits = usage.limits.as_ref().map(|all| all.iter().map(quota).collect::<Vec<_>>());
    [
        format!("{}{note}", agent.agent_id),
        or_unknown(usage.model.as_ref()),
        or_unknown(usage.context_percent.map(|percent| format!("{percent}%"))),
        or_unknown(usage.tokens),
        or_unknown(usage.cost_usd),
        or_unknown(limits.map(|all| all.join(", "))),
    ]
}

fn task_cells(task: &TaskUsage) -> [String; 4] {
    [
        task.task.as_ref().map_or_else(|| "no task".to_owned(), ToString::to_string),
        or_unknown(task.amount.tokens),
        or_unknown(task.amount.cost_usd),
        text::line(task.title.as_deref().unwrap_or_default(), 60),
    ]
}

fn describe(report: &Report, rows: Option<usize>) -> String {
    if report.agents.is_empty() {
        return "No agents.".to_owned();
    }
    let head = ["AGENT", "MODEL", "CONTEXT", "TOKENS", "COST", "QUOTA"].map(str::to_owned);
    let mut text = table(once(head).chain(report.agents.iter().map(agent_cells)));
    if report.tasks.is_empty() {
        return text;
    }
    let shown = rows.unwrap_or(usize::MAX).min(report.tasks.len());
    let head = ["TASK", "TOKENS", "COST", ""].map(str::to_owned);
    text += "\n";
    text += &table(once(head).chain(report.tasks.iter().take(shown).map(task_cells)));
    if shown < report.tasks.len() {
        text += &more(report.tasks.len() - shown);
    }
    let tokens = or_unknown(report.total.tokens);
    let cost = or_unknown(report.total.cost_usd);
    format!("{}\n\nReported in all: {tokens} tokens, cost {cost}", text.trim_end())
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        agents::usage::catch_up(&context);
        let report = usage::report(&context, self.since)?;
        app.out.one(&report, |report| describe(report, app.out.rows()));
        Ok(())
    }
}
