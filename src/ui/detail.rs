//! What the human reads before deciding on a task.

use serde::Serialize;

use super::{
    board::{Board, Card},
    diff::Diff,
    timeline::{self, Line},
};
use crate::{
    format::{inbox as inbox_format, outline::splice, task::LOG},
    model::{AgentId, Handoff, Result, Task, Time, WithBody},
    ops::{Context, document, handoff, review, task},
};

const NEIGHBOURS: usize = 50;

#[derive(Serialize)]
pub(super) struct TaskDetail {
    pub card: Card,
    pub reviewer: AgentId,
    pub created_at: Option<Time>,
    pub deadline: Option<Time>,
    /// The commit that was handed off, and the files that the handoff names.
    pub commit: Option<String>,
    pub files: Vec<String>,
    pub pull_requests: Vec<String>,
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

/// The task with this path or id. The board knows each path, which saves listing every task again.
pub(super) fn open(context: &Context, board: &Board, id: &str) -> Result<WithBody<Task>> {
    let listed = board.tasks.iter().find(|task| task.path == id);
    let opened = listed.and_then(|task| document::open::<Task>(context, &task.path).ok()?);
    opened.map_or_else(|| task::show(context, id), Ok)
}

/// The commit that is up for review, or that was reviewed last.
pub(super) fn commit(context: &Context, task: &Task) -> Result<Option<String>> {
    Ok(handoff::current(context, &task.id)?.and_then(|handoff| handoff.commit))
}

pub(super) fn of(context: &Context, board: &Board, id: &str) -> Result<TaskDetail> {
    let task = open(context, board, id)?;
    let current = handoff::current(context, &task.id)?;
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
        commit: current.as_ref().and_then(|handoff| handoff.commit.clone()),
        files: current.as_ref().map(|handoff| handoff.files.clone()).unwrap_or_default(),
        pull_requests: task.item.pull_requests,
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

/// What a task has changed.
pub(super) fn changes(context: &Context, id: &str) -> Result<Diff> {
    let task = task::show(context, id)?;
    Ok(Diff { commit: commit(context, &task)?, ..Diff::default() })
}
