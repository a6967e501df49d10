//! `collab status`

use super::{
    App, claim,
    output::{or_dash, part, role_name},
    presence,
};
use crate::{
    format::text::line,
    model::{Code, Result},
    ops::{
        Context,
        status::{self, Overview},
    },
};

const NO_TEAM: &str = "There is no team in this folder yet.

  collab setup             connects your agent tools to this project
  collab node join INVITE  joins a team on another machine
  collab demo              shows a scripted team at work
  collab --help            lists the commands";

/// Show the team, its tasks, and what waits for the human
#[derive(clap::Args)]
#[command(after_help = "Example: collab status")]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let rows = app.out.rows().unwrap_or(usize::MAX);
        app.out.one(&status::overview(&context)?, |overview| render(&context, overview, rows));
        Ok(())
    }
}

/// What `collab` alone prints: the status, and the one thing to do next.
pub(super) fn where_things_stand(app: &App) -> Result<()> {
    let context = match app.context() {
        Err(error) if error.code == Code::NoTree && !app.out.json && app.named_root().is_none() => {
            app.out.text(NO_TEAM);
            return Ok(());
        }
        context => context?,
    };
    let is_human = context.actor().is_ok_and(|actor| actor.is_human());
    let rows = app.out.rows().unwrap_or(usize::MAX);
    app.out.one(&status::overview(&context)?, |overview| {
        let step = if is_human { next_step(overview) } else { "collab next" };
        let status = render(&context, overview, rows);
        format!("{status}\nNext: {step}\n`collab --help` lists the commands.")
    });
    Ok(())
}

fn next_step(overview: &Overview) -> &str {
    let has_open_tasks = overview.tasks.iter().any(|(status, n)| *n > 0 && !status.is_final());
    if let Some(need) = overview.needs_you.first() {
        &need.command
    } else if overview.agents.is_empty() {
        "collab setup"
    } else if overview.unread > 0 {
        "collab inbox"
    } else if overview.mentions > 0 {
        "collab room mentions"
    } else if has_open_tasks {
        "collab watch"
    } else {
        "collab task add 'What is to be done'"
    }
}

fn count(number: usize, what: &str) -> String {
    if number == 0 { String::new() } else { format!("{number} {what}") }
}

fn render(context: &Context, overview: &Overview, rows: usize) -> String {
    let mut text = format!("{} ({})\n", overview.project, overview.root.display());
    if let Some(focus) = &overview.focus {
        text += &format!("Focus: {focus}\n");
    }
    let tasks: Vec<_> = overview
        .tasks
        .iter()
        .filter(|(_, n)| **n > 0)
        .map(|(status, n)| count(*n, status.as_str()))
        .collect();
    text += &format!(
        "Tasks: {}\n",
        if tasks.is_empty() { "none".to_owned() } else { tasks.join(", ") }
    );
    if let Some(batch) = overview.batch.as_ref().filter(|batch| !batch.tally.is_empty()) {
        text += &format!("Batch {}: {}\n", line(&batch.item.title, 60), batch.tally);
    }
    if overview.conflicts > 0 {
        text += &format!("Conflicts: {} open (collab conflict list)\n", overview.conflicts);
    }
    if overview.unread > 0 {
        text += &format!("Your mail: {} unread (collab inbox check user)\n", overview.unread);
    }
    if overview.mentions > 0 {
        text += &format!("Mentions of you: {} unread (collab room mentions)\n", overview.mentions);
    }
    text += &part("Agents", &overview.agents, rows, |agent| {
        [
            agent.agent_id.to_string(),
            role_name(agent.role),
            count(agent.tasks, "open"),
            count(agent.unread, "unread"),
            agent
                .presence
                .age_seconds
                .map(|_| presence::state(&agent.presence))
                .unwrap_or_default(),
            line(&agent.presence.remark().unwrap_or_default(), 60),
        ]
    });
    if overview.agents.is_empty() {
        text += "No agents yet: run `collab setup`.\n";
    }
    text += &part("Claims", &overview.claims, rows, |claim| claim::cells(context, claim));
    text += &part("Landed", &overview.landed, rows, |task| {
        [task.id.to_string(), or_dash(task.assignee.as_ref()), line(&task.title, 60)]
    });
    text + &part("Needs you", &overview.needs_you, rows, |need| {
        [need.kind.to_string(), line(&need.title, 60), need.command.clone()]
    })
}
