//! Noticing a direct edit that did what a command would have refused.

use super::{Context, roster, task::approval};
use crate::{
    format::{document::Document, task as file},
    model::{Badge, Entity, Fault, Key, Permission, Role, Status, Task},
    store::history::Event,
};

/// What is said of a message that lies directly in `inbox/`.
pub(super) const NO_INBOX: &str = "is in nobody's inbox; move it to inbox/AGENT/";

/// What rule the document at `path` breaks, if any; a fault if it cannot be read as its kind.
pub(super) fn breach(
    context: &Context,
    path: &str,
    document: &Document,
) -> Result<Option<String>, Fault> {
    Ok(match path.split_once('/') {
        Some((Task::FOLDER, name)) if Task::is_named(name) && !name.contains('/') => {
            of_task(context, &Task::of(path, document)?, document)
        }
        None if Badge::is_named(path) => of_badge(context, &Badge::of(path, document)?),
        _ => None,
    })
}

/// How a task came to be DONE, as far as this machine's history shows.
enum Closing {
    ByCommand,
    /// A direct edit changed it from this status.
    ByEdit(Status),
    /// It was DONE when this machine first saw it.
    Unseen,
}

fn closing(context: &Context, task: &Task) -> Closing {
    let history = context.store().history_of(&task.path);
    // Going back in time, this ends up describing the oldest of the texts that say DONE.
    let mut is_direct = true;
    let mut before = None;
    for record in history.records.iter().rev().filter(|record| record.event.is_accepted()) {
        let old = history
            .text(record)
            .and_then(|text| Task::of(&task.path, &Document::parse(&text).ok()?).ok());
        let status = old.map(|old| old.status);
        if status != Some(Status::Done) {
            before = status;
            break;
        }
        is_direct = record.event == Event::Seen || record.by == "merge";
    }
    match before {
        _ if !is_direct => Closing::ByCommand,
        Some(status) => Closing::ByEdit(status),
        None => Closing::Unseen,
    }
}

fn of_task(context: &Context, task: &Task, document: &Document) -> Option<String> {
    if task.status != Status::Done {
        return None;
    }
    let id = &task.id;
    let log = file::log(document.body());
    let mut steps: Vec<_> = log.iter().filter_map(|row| Some((row, row.transition()?))).collect();
    // People add rows at either end, so the one that closes the task is looked for first.
    steps.sort_by_key(|(_, (_, to))| *to != Status::Done);
    let reviewed = match steps.first() {
        Some((_, (from, Status::Done))) => *from == Status::Review,
        Some((_, (_, to))) if *to == Status::Review => true,
        _ => match closing(context, task) {
            Closing::ByCommand => true,
            Closing::ByEdit(before) => before == Status::Review,
            // With no log and no past, nothing is known against it.
            Closing::Unseen => log.is_empty(),
        },
    };
    if !reviewed {
        return Some(format!("{id} is DONE but skipped REVIEW; set `status: REVIEW` in it"));
    }
    // The Node `collab-cli` let anyone close a task, and what it closed stays closed.
    document.field(Key::REV)?;
    let was_edited = || matches!(closing(context, task), Closing::ByEdit(_));
    let Some((row, _)) = steps.first().filter(|(_, (_, to))| *to == Status::Done) else {
        return was_edited().then(|| {
            format!("{id} was made DONE by a direct edit, and its log does not say who approved it")
        });
    };
    let by = &row.by;
    if by.is_user() {
        None
    } else if approval::is_own_work(task, by) {
        Some(format!("{id} was approved by its own assignee, {by}; set `status: REVIEW` in it"))
    } else if task.approvals.contains(by) && !was_edited() {
        None
    } else if approval::needs_human(context, task) {
        Some(format!(
            "{id} was closed by {by} without the human's confirmation; set `status: REVIEW` in it"
        ))
    } else {
        let refusal = roster::able(context, by, Permission::ReviewTasks).err()?;
        Some(format!("{id} was approved by {by}, but {refusal}"))
    }
}

fn of_badge(context: &Context, badge: &Badge) -> Option<String> {
    let id = &badge.agent_id;
    let history = context.store().history_of(&badge.path);
    let issued = history
        .records
        .iter()
        .rfind(|record| record.event == Event::Written && record.by != "merge");
    let issued = issued.and_then(|record| {
        Badge::of(&badge.path, &Document::parse(&history.text(record)?).ok()?).ok()
    });
    let claimed = badge.standing_role.unwrap_or(badge.role);
    let registered = context.manifest().standing_role(id);
    let held = match issued {
        Some(issued) if issued.revoked && !badge.revoked => "revoked".to_owned(),
        Some(issued) if badge.role > issued.role && registered != Some(badge.role) => {
            format!("issued as {}", issued.role)
        }
        _ if claimed > registered.unwrap_or(Role::L1) => registered
            .map_or("not in MANIFEST's registry".to_owned(), |role| {
                format!("registered as {role}")
            }),
        _ => return None,
    };
    Some(format!(
        "the badge of {id} says {}, but it was {held}; settle it with `collab badge issue {id} --role ROLE`",
        badge.role
    ))
}
