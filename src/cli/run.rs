//! `collab run`

use std::time::Duration;

use super::{
    App, agent,
    app::current_folder,
    arguments::{duration, text},
    output::{count, part},
};
use crate::{
    agents::{
        launch::{Launcher, Request},
        run::{Caps, Left, News, Plan, Runner, Summary, begin},
    },
    format::text::line,
    model::{AgentId, Code, Error, Result},
    ops::{Context, presence::age, run},
};

/// Work the board with headless agents: work, check, review, land, next
///
/// It ends when nothing more can be done, with exit status 0 if no task is left open and unlanded.
/// Ctrl-C stops every agent and keeps its work, and the next run goes on from there. With an agent
/// and a prompt, it runs that one turn in the current folder and prints the answer.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  collab run --dry-run
  collab run --max-cost 10 --max-time 2h
  collab run codex-01 'Explain src/main.rs'")]
pub(super) struct Args {
    /// The agent for a single turn
    #[arg(requires = "prompt", conflicts_with_all = ["agents", "max_time", "max_turns", "max_agents", "dry_run"])]
    agent: Option<AgentId>,
    /// What to tell it; - reads stdin
    #[arg(value_parser = text)]
    prompt: Option<String>,
    /// The model for a single turn [default: agent.ID.model, or the tool's own]
    #[arg(long, value_name = "NAME", requires = "agent")]
    model: Option<String>,
    /// Only these agents [default: all of this device's that are ready]
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    agents: Vec<AgentId>,
    /// The most to spend, as far as the tools report it
    #[arg(long, value_name = "USD", value_parser = dollars, default_value = "25")]
    max_cost: f64,
    /// When to stop everything
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "8h")]
    max_time: Duration,
    /// The most turns of work and review in all
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..))]
    max_turns: u64,
    /// The most agents at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    max_agents: u16,
    /// When to stop one turn
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "30m")]
    timeout: Duration,
    /// Say what would be run, with which permissions, and start nothing
    #[arg(long)]
    dry_run: bool,
}

fn dollars(argument: &str) -> Result<f64> {
    let amount = argument.trim().trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|amount| amount.is_finite() && *amount > 0.0)
        .ok_or_else(|| Error::invalid("a cost is a number of dollars above 0, such as 2.50"))
}

fn cells(left: &Left) -> [String; 3] {
    [left.task.to_string(), line(&left.title, 40), left.why.clone()]
}

fn plan_text(plan: &Plan, rows: usize) -> String {
    let Caps { max_cost_usd, max_seconds, max_turns, max_agents, turn_seconds } = plan.caps;
    format!(
        "{}\nCheck: {}\nLands on: {}\nCaps: ${max_cost_usd}, {}, {max_turns} turns of {} each, {max_agents} agents at once\n{}",
        agent::describe(&plan.agents),
        plan.check.as_deref().unwrap_or("none"),
        plan.branch,
        age(max_seconds),
        age(turn_seconds),
        part("Tasks", &plan.tasks, rows, cells),
    )
}

fn summary_text(summary: &Summary, rows: usize) -> String {
    let mut text = format!(
        "{} landed and {} left, after {} in {}.\n",
        count(summary.landed.len() as u64, "task"),
        summary.left.len(),
        count(summary.turns, "turn"),
        age(summary.seconds),
    );
    text.extend(summary.stopped.iter().map(|why| format!("Stopped early: {why}.\n")));
    let unknown: Vec<_> = summary.cost_unknown_for.iter().map(AgentId::as_str).collect();
    match (summary.cost_usd, unknown.join(", ").as_str()) {
        (None, "") => {}
        (Some(cost), "") => text += &format!("Cost: ${cost:.2}.\n"),
        (Some(cost), agents) => {
            text += &format!("Cost: ${cost:.2}, plus what was not reported for {agents}.\n")
        }
        (None, agents) => text += &format!("Cost: not reported for {agents}.\n"),
    }
    text += &part("Landed", &summary.landed, rows, |landed| {
        [landed.task.to_string(), landed.title.clone()]
    });
    text += &part("Left", &summary.left, rows, cells);
    if summary.awaits_accept {
        text += "\nSee the result and take it with `collab accept`.";
    }
    text
}

fn news_line(news: &News) -> String {
    let time = chrono::Local::now().format("%H:%M:%S");
    let names = [news.task.as_ref().map(AsRef::as_ref), news.agent.as_ref().map(AgentId::as_str)];
    let names = names.into_iter().flatten().map(|name| format!("{name} ")).collect::<String>();
    if news.is_detail {
        format!("{time} {names}  | {}", line(&news.text, 160))
    } else {
        format!("{time} {names}{}", line(&news.text, 600))
    }
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        if let (Some(agent), Some(prompt)) = (&self.agent, &self.prompt) {
            return self.one_turn(app, &context, agent, prompt);
        }
        let caps = Caps {
            max_cost_usd: self.max_cost,
            max_seconds: self.max_time.as_secs(),
            max_turns: self.max_turns,
            max_agents: self.max_agents.into(),
            turn_seconds: self.timeout.as_secs(),
        };
        let show = |news| app.out.note(&news_line(&news));
        let begun = if self.dry_run { None } else { Some(begin(&context, show)?) };
        let plan = Plan::new(&context, &self.agents, caps)?;
        for note in &plan.notes {
            app.out.note(&format!("Note: {note}"));
        }
        let rows = app.out.rows().unwrap_or(usize::MAX);
        let Some(begun) = begun else {
            app.out.one(&plan, |plan| plan_text(plan, rows));
            return Ok(());
        };
        let runner = Runner::new(&context, begun, plan, |context, checksum, size| {
            super::file::fetcher(context)(checksum, size)
        });
        super::interrupt::call(runner.interrupter())?;
        let summary = runner.run(show)?;
        app.exit_with(u8::from(!summary.left.is_empty()));
        app.out.one(&summary, |summary| summary_text(summary, rows));
        Ok(())
    }

    fn one_turn(&self, app: &App, context: &Context, agent: &AgentId, prompt: &str) -> Result<()> {
        let launcher =
            Launcher::of(context, &run::agent(context, agent)?)?.with_model(self.model.clone());
        run::check_free(context, agent)?;
        if prompt.trim().is_empty() {
            return Err(Error::invalid("the prompt is empty"));
        }
        let folder = current_folder()?;
        let request = Request {
            allowance: launcher.reports_cost().then_some(self.max_cost),
            stop: super::interrupt::flag()?,
            ..Request::new(prompt, &folder, self.timeout)
        };
        let turn = launcher.run(context, &request, |_| {})?;
        let failure = turn.failure().or(turn.refusal());
        if failure.is_none() || !turn.answer.is_empty() {
            app.out.one(&turn, |turn| turn.answer.clone());
        }
        match failure {
            None => Ok(()),
            Some(why) => Err(Error::new(Code::Io, format!("{agent} {why}"))
                .with_hint(format!("the log is {}", turn.log.display()))),
        }
    }
}
