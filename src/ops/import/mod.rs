//! Making tasks of a plan, or of another tool's backlog.
//!
//! Everything is read, checked and put together before the first file is written, so a broken
//! backlog imports nothing. Nothing in a backlog is ever run.

mod board;
mod files;
mod graph;

use std::collections::{BTreeMap, HashSet};

use board::Board;
use chrono::TimeDelta;
pub(crate) use files::{from_path, from_reader};
use serde::Serialize;

use super::{
    Actor, Context, repository, roster,
    task::{self, Create, Origin, dependencies},
};
use crate::{
    format::{
        document::Document,
        import::{Backlog, Item},
        render::some_of,
        task as file, text,
    },
    model::{AgentId, Badge, Code, Error, Permission, Result, Status, Task, TaskId, Time, Warning},
    store::Open,
};

/// How many tasks are written under the lock at a time, so that other commands get their turn.
const BATCH: usize = 500;
/// The most tasks in one import.
const TASKS: usize = 100_000;
const LABEL_BYTES: usize = 100;

/// What an import did, or would do.
#[derive(Serialize)]
pub(crate) struct Report {
    pub format: &'static str,
    pub dry_run: bool,
    pub created: usize,
    /// How many an earlier import had made.
    pub existing: usize,
    /// Every task of the backlog, in its order.
    pub tasks: Vec<Imported>,
    /// What was skipped, or could be read in two ways.
    pub notes: Vec<Warning>,
}

#[derive(Serialize)]
pub(crate) struct Imported {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub source: String,
    pub is_new: bool,
    pub parent: Option<TaskId>,
    pub depends_on: Vec<TaskId>,
    /// Tasks of one round wait only for those of earlier rounds.
    pub round: usize,
}

/// Adds what is new in `backlog`. `progress` hears how many tasks are written, and of how many.
/// Takes L1, or L3 to add more than drafts.
pub(crate) fn import(
    context: &Context,
    backlog: Backlog,
    dry_run: bool,
    progress: impl Fn(usize, usize),
) -> Result<Report> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let Backlog { format, items, mut notes } = backlog;
    check_size(&items, &notes)?;
    let tasks = task::all_with_pruned(context)?;
    let mut board = Board::new(&items, &tasks)?;
    notes.append(&mut board.notes);

    let mut new = compose(context, &actor, &items, &board, &mut notes)?;
    let lengthened = lengthened(&board);
    if !lengthened.is_empty() || new.iter().any(|(_, task)| task.item.status != Status::Draft) {
        actor.require(Permission::AssignTasks)?;
    }
    let mut statuses: Vec<_> = (0..items.len()).map(|task| board.status(task)).collect();
    new.iter().for_each(|(position, task)| statuses[*position] = task.item.status);
    let created = new.len();
    if !dry_run {
        new.sort_by_key(|(position, _)| board.depths[*position]);
        let new: Vec<_> = new.into_iter().map(|(_, task)| task).collect();
        lengthen(context, &actor.id, &lengthened)?;
        write(context, &actor.id, &tasks, &new, progress)?;
    }
    let imported = |(task, item): (usize, &Item)| Imported {
        id: board.ids[task].clone(),
        title: board.present[task].map_or(&item.title, |task| &task.title).clone(),
        status: statuses[task],
        source: item.source.clone(),
        is_new: board.is_new(task),
        parent: board.parents[task].map(|parent| board.ids[parent].clone()),
        depends_on: awaited(&board, task),
        round: board.depths[task] + 1,
    };
    let tasks = items.iter().enumerate().map(imported).collect();
    Ok(Report { format, dry_run, created, existing: items.len() - created, tasks, notes })
}

fn check_size(items: &[Item], notes: &[Warning]) -> Result<()> {
    if items.len() > TASKS {
        let message = format!("these are {} tasks, and the limit is {TASKS}", items.len());
        return Err(Error::new(Code::TooLarge, message).with_hint("import them in parts"));
    }
    if items.is_empty() && notes.is_empty() {
        return Err(Error::invalid("there are no tasks to import").with_hint(
            "write a plan's tasks as checkboxes, numbered items or headings such as `## Task 1: …`",
        ));
    }
    Ok(())
}

fn awaited(board: &Board, task: usize) -> Vec<TaskId> {
    board.graph.0[task].iter().map(|link| board.ids[link.awaited].clone()).collect()
}

/// The files of the new tasks, each with its position among the items.
fn compose(
    context: &Context,
    actor: &Actor,
    items: &[Item],
    board: &Board,
    notes: &mut Vec<Warning>,
) -> Result<Vec<(usize, Open<Task>)>> {
    let origin = Origin::now(context, &actor.id)?;
    let team = roster::active(context)?;
    let now = context.now();
    let mut strangers: BTreeMap<&str, usize> = BTreeMap::new();
    let mut unheld = Vec::new();
    let mut new = Vec::new();
    for (position, item) in items.iter().enumerate().filter(|(task, _)| board.is_new(*task)) {
        let mut request = Create::new(&item.title);
        request.assignee = item.assignees.iter().find_map(|name| member(&team, name));
        request.description.clone_from(&item.description);
        if request.assignee.is_none() && !item.assignees.is_empty() {
            let names = text::line(&item.assignees.join(", "), 500);
            request.description += &format!("\n\nIt was assigned to {names}.");
            for name in item.assignees.iter().filter(|_| !item.status.is_final()) {
                *strangers.entry(name).or_default() += 1;
            }
        }
        request.acceptance = item.criteria.iter().map(|each| each.text.clone()).collect();
        request.priority = item.priority;
        request.deadline.clone_from(&item.deadline);
        request.depends_on = awaited(board, position).iter().map(TaskId::to_string).collect();
        request.parent = board.parents[position].map(|parent| board.ids[parent].to_string());
        request.labels = labels(item);
        request.repository = repository::here(context).map(str::to_owned);

        let id = board.ids[position].as_str();
        let Open { item: task, mut document } = request.to_task(id, &origin)?;
        if !matches!(item.status, Status::Draft | Status::Assigned) {
            document.set(Task::STATUS, item.status.as_str());
        }
        let is_under_way =
            matches!(item.status, Status::InProgress | Status::Review | Status::Rework);
        if is_under_way && request.assignee.is_none() {
            unheld.push(id.to_owned());
        }
        // Of tasks that are ready, the oldest is taken first, so the times keep the file's order.
        let in_order = Time::at(now - TimeDelta::milliseconds((items.len() - position) as i64));
        document.set(Task::CREATED_AT, item.created_at.as_ref().unwrap_or(&in_order).to_string());
        document.set(Task::SOURCE, item.source.as_str());
        tick(&mut document, item);
        if let Err(fault) = Document::parse(&document.to_bytes()) {
            let cause = format!("{} is too large for a task: {}", item.name, fault.cause);
            return Err(item.place.broken(cause));
        }
        new.push((position, Open::new(&task.path, document)?));
    }
    for (name, count) in strangers {
        let message =
            format!("{name} is no agent of this team, so nobody has their tasks ({count})");
        notes.push(Warning::new(message));
    }
    if !unheld.is_empty() {
        notes.push(Warning::new(format!(
            "nobody here has the tasks that were already under way ({}); \
             hand one on with `collab task assign ID AGENT`",
            some_of(&unheld)
        )));
    }
    Ok(new)
}

/// The agent of this name, if it may be given a task.
fn member(team: &[Badge], name: &str) -> Option<AgentId> {
    let badge = team.iter().find(|badge| badge.agent_id == AgentId::written(name))?;
    badge.role.allows(Permission::WriteOwnTasks).then(|| badge.agent_id.clone())
}

fn labels(item: &Item) -> Vec<String> {
    let mut seen = HashSet::new();
    let labels = item.labels.iter().map(|label| text::line(label, LABEL_BYTES));
    labels.filter(|label| seen.insert(label.to_lowercase())).collect()
}

/// Ticks the criteria that the source has as met.
fn tick(document: &mut Document, item: &Item) {
    if !item.criteria.iter().any(|criterion| criterion.is_met) {
        return;
    }
    let mut body = document.body().to_owned();
    for (checkbox, criterion) in file::criteria(document.body()).iter().zip(&item.criteria) {
        body = file::set_checked(&body, checkbox, criterion.is_met);
    }
    document.set_body(&body);
}

/// The tasks of the board that are now to wait for new ones too, with those.
fn lengthened<'a>(board: &'a Board) -> Vec<(&'a Task, Vec<&'a TaskId>)> {
    let with_new = |(task, links): (&Option<&'a Task>, &'a Vec<graph::Link>)| {
        let new = links.iter().filter(|link| board.is_new(link.awaited));
        let new: Vec<_> = new.map(|link| &board.ids[link.awaited]).collect();
        Some(((*task)?, new)).filter(|(_, new)| !new.is_empty())
    };
    board.present.iter().zip(&board.graph.0).filter_map(with_new).collect()
}

/// This comes before the new tasks are written, since afterwards they would not count as new.
fn lengthen(context: &Context, by: &AgentId, tasks: &[(&Task, Vec<&TaskId>)]) -> Result<()> {
    for part in tasks.chunks(BATCH) {
        context.store().write(by, |tx| {
            for (task, new) in part {
                let Some(mut task) = tx.open::<Task>(&task.path)? else { continue };
                let added = new.iter().copied().filter(|id| !task.item.depends_on.contains(id));
                let all = task.item.depends_on.iter().chain(added).map(TaskId::to_string);
                task.document.set(Task::DEPENDS_ON, all.collect::<Vec<_>>());
                let new: Vec<_> = new.iter().map(|id| id.to_string()).collect();
                let event = format!("import: also waits for {}", some_of(&new));
                task::save(context, tx, task, by, &event)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn write(
    context: &Context,
    by: &AgentId,
    earlier: &[Task],
    new: &[Open<Task>],
    progress: impl Fn(usize, usize),
) -> Result<()> {
    let mut written = 0;
    for part in new.chunks(BATCH) {
        let result = context.store().write(by, |tx| {
            for task in part {
                // Another import of the same file may be a step ahead.
                if tx.read_bytes(&task.item.path)?.is_none() {
                    tx.put(&task.item.path, &mut task.document.clone())?;
                }
            }
            Ok(())
        });
        result.map_err(|error| {
            let message =
                format!("{error}; at least {written} of {} tasks are imported", new.len());
            Error { message, ..error }.with_hint("mend that, and import again to add the rest")
        })?;
        written += part.len();
        progress(written, new.len());
    }
    let all: Vec<_> = earlier.iter().chain(new.iter().map(|task| &task.item)).cloned().collect();
    let finished = dependencies::finished(&all);
    let is_ready = |task: &&Task| dependencies::is_ready(task, &finished);
    task::announce(context, by, all.iter().skip(earlier.len()).filter(is_ready).collect())
}
