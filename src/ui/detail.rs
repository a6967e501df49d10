//! What the human reads before deciding on a task.

use serde::Serialize;

use super::{
    board::{Board, Card},
    diff::{self, Diff},
    timeline::{self, Line},
};
use crate::{
    format::{handoff::CHECK, inbox as inbox_format, outline::splice, task::LOG},
    model::{AgentId, CheckResult, Handoff, Result, Review, Task, Time, WithBody},
    ops::{
        self, Context,
        check::Control,
        document, handoff, review,
        task::{self, criteria},
    },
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
    /// Says so if that work was handed off with fewer acceptance criteria than the task once had.
    pub dropped_criteria: Option<String>,
    /// The team's check of the last handoff, if it has run.
    pub check: Option<Check>,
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

#[derive(Serialize)]
pub(super) struct Check {
    pub passed: bool,
    /// Markdown: how it ended and on what, and the end of its log.
    #[serde(skip)]
    pub text: String,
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
    let handoffs = handoff::of_task(context, &task.id)?;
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
        papers: papers(context, &task, &handoffs)?,
        check: handoffs.first().and_then(|handoff| check(context, handoff)),
        dropped_criteria: current
            .as_ref()
            .and_then(|handoff| criteria::notice(&handoff.dropped_criteria)),
        commit: current.as_ref().and_then(|handoff| handoff.commit.clone()),
        files: current.as_ref().map(|handoff| handoff.files.clone()).unwrap_or_default(),
        pull_requests: task.item.pull_requests,
        reviewer: task.item.reviewer,
        created_at: task.item.created_at,
        deadline: task.item.deadline,
    })
}

fn check(context: &Context, handoff: &Handoff) -> Option<Check> {
    let passed = handoff.check? == CheckResult::Passed;
    let text = document::body_even_if_pruned::<Handoff>(context, &handoff.path).map_or_else(
        |error| error.message,
        |body| CHECK.content(&body).unwrap_or_default().to_owned(),
    );
    Some(Check { passed, text })
}

/// `handoffs` are the task's, the newest first.
fn papers(context: &Context, task: &Task, handoffs: &[Handoff]) -> Result<Vec<(String, String)>> {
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
    let mut all = Vec::new();
    for (age, handoff) in handoffs.iter().enumerate() {
        let read = document::body_even_if_pruned::<Handoff>(context, &handoff.path);
        let Ok(mut body) = read else { continue };
        // The last check has a place of its own.
        if age == 0
            && handoff.check.is_some()
            && let Some(section) = CHECK.find(&body)
        {
            body = splice(&body, &section.range, "");
        }
        all.push((handoff.created_at.clone(), title(handoff), body));
    }
    for review in review::list(context, Some(task.id.as_str()))? {
        let read = document::body_even_if_pruned::<Review>(context, &review.path);
        let Ok(body) = read else { continue };
        let title = format!("Review by {}: {}", review.reviewer, review.verdict);
        all.push((review.created_at, title, body));
    }
    all.sort_by_key(|(at, ..)| at.as_ref().and_then(Time::instant));
    let newest_first = all.into_iter().rev();
    Ok(newest_first
        .map(|(_, title, body)| (title, inbox_format::text_of(&body).to_owned()))
        .collect())
}

/// What a task's last handoff has changed. If that cannot be shown, the remark says why.
pub(super) fn changes(context: &Context, id: &str, control: &Control) -> Result<Diff> {
    let task = task::show(context, id)?;
    let mut changes = Diff { commit: commit(context, &task)?, ..Diff::default() };
    let handoffs = handoff::of_task(context, &task.id)?;
    let Some(last) = handoffs.first().filter(|handoff| handoff.commit.is_some()) else {
        return Ok(changes);
    };
    let context = &context.with_own_warnings();
    let mut remarks = Vec::new();
    match ops::diff::show(context, &last.id, control) {
        Ok(shown) => {
            changes.files = diff::files(&shown.patch);
            if changes.commit.is_some() {
                // Should a newer one have come meanwhile, a verdict is still on what is shown.
                changes.commit = Some(shown.commit);
            } else {
                remarks.push(format!("This is {:.12}, which was sent back.", shown.commit));
            }
            if changes.files.is_empty() {
                remarks.push("The commit changes no file.".to_owned());
            }
        }
        Err(error) => remarks.push(format!("The changes cannot be shown: {error}.")),
    }
    let warnings = context.take_warnings().into_iter().filter(|warning| warning.path.is_none());
    remarks.extend(warnings.map(|warning| format!("Note: {warning}.")));
    if !remarks.is_empty() {
        changes.remark = Some(remarks.join(" "));
    }
    Ok(changes)
}
