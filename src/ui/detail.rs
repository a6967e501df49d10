//! What the human reads before deciding on a task or answering a question.

use serde::Serialize;

use super::{
    board::{Board, Card},
    timeline::{self, Line},
};
use crate::{
    format::{inbox as inbox_format, outline::splice, task::LOG},
    model::{AgentId, Handoff, Result, Task, Time},
    ops::{Context, document, handoff, inbox, review, task},
};

const NEIGHBOURS: usize = 50;

#[derive(Serialize)]
pub(super) struct TaskDetail {
    pub card: Card,
    pub reviewer: AgentId,
    pub created_at: Option<Time>,
    pub deadline: Option<Time>,
    /// The tasks that it depends on, and those that depend on it.
    pub before: Vec<Card>,
    pub after: Vec<Card>,
    /// Its Markdown, without the title and the log.
    #[serde(skip)]
    pub text: String,
    /// Newest first.
    #[serde(skip)]
    pub log: Vec<Line>,
    /// Its handoffs and reviews, newest first, each a title and Markdown.
    #[serde(skip)]
    pub papers: Vec<(String, String)>,
}

pub(super) fn of(context: &Context, board: &Board, id: &str) -> Result<TaskDetail> {
    // The board knows the file, which saves listing every task again.
    let listed = board.tasks.iter().find(|task| task.path == id);
    let opened = listed.and_then(|task| document::open::<Task>(context, &task.path).ok()?);
    let task = opened.map_or_else(|| task::show(context, id), Ok)?;
    let cards = |related: &dyn Fn(&&Task) -> bool| {
        board.tasks.iter().filter(related).take(NEIGHBOURS).map(|task| board.card(task)).collect()
    };
    let log: Vec<_> = timeline::of_task(&task).into_iter().rev().collect();
    // A log that is more than a table is shown as it was written.
    let section = LOG.find(&task.body).filter(|section| {
        let mut lines = task.body.get(section.content.clone()).unwrap_or_default().lines();
        !log.is_empty() && lines.all(|line| line.trim().is_empty() || line.starts_with('|'))
    });
    let text = splice(&task.body, &section.map_or(0..0, |section| section.range), "");
    Ok(TaskDetail {
        card: board.card(&task),
        before: cards(&|other| task.depends_on.contains(&other.id)),
        after: cards(&|other| other.depends_on.contains(&task.id)),
        text: inbox_format::text_of(&text).to_owned(),
        log,
        papers: papers(context, &task)?,
        reviewer: task.item.reviewer,
        created_at: task.item.created_at,
        deadline: task.item.deadline,
    })
}

fn papers(context: &Context, task: &Task) -> Result<Vec<(String, String)>> {
    let title = |handoff: &Handoff| {
        let commit = handoff.commit.as_ref().map(|commit| format!(" at {commit:.12}"));
        let branch = handoff.branch.as_ref().map(|branch| format!(" on {branch}"));
        format!(
            "Handoff to {}{}{}",
            handoff.to,
            commit.unwrap_or_default(),
            branch.unwrap_or_default()
        )
    };
    let handoffs = handoff::list(context, None)?.into_iter().filter(|h| h.task == task.id);
    let handoffs = handoffs.map(|h| (h.created_at.clone(), title(&h), h.path));
    let reviews = review::list(context, None)?.into_iter().filter(|r| r.task == task.id);
    let reviews =
        reviews.map(|r| (r.created_at, format!("Review by {}: {}", r.reviewer, r.verdict), r.path));
    let mut all: Vec<_> = handoffs.chain(reviews).collect();
    all.sort_by_key(|(at, ..)| at.as_ref().and_then(Time::instant));
    let read = |(_, title, path): (_, String, String)| {
        Some((title, inbox_format::text_of(&document::body(context, &path).ok()?).to_owned()))
    };
    Ok(all.into_iter().rev().filter_map(read).collect())
}

/// A message and the rest of its thread, as Markdown.
pub(super) fn question(context: &Context, id: &str) -> Result<String> {
    let thread = inbox::thread(context, id)?.into_iter();
    let said = thread
        .map(|m| format!("### {}: {}\n\n{}\n", m.from, m.title, inbox_format::text_of(&m.body)));
    Ok(said.collect::<Vec<_>>().join("\n"))
}
