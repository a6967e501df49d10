//! Task Master: `.taskmaster/tasks/tasks.json`, with tags or from before it had them.

use super::{Backlog, Item, json::Record};
use crate::model::{Result, Status};

const DEFAULT_TAG: &str = "master";

/// Each tag of a file, with what holds its tasks.
fn tags<'a>(file: &Record<'a>) -> Vec<(&'a str, Record<'a>)> {
    let has_list = |tag: &Record| tag.get("tasks").is_some_and(|tasks| tasks.value.is_array());
    if has_list(file) {
        return vec![(DEFAULT_TAG, *file)];
    }
    let fields = file.value.as_object().into_iter().flatten();
    let tags = fields.map(|(name, value)| (name.as_str(), Record { value, ..*file }));
    tags.filter(|(_, tag)| has_list(tag)).collect()
}

pub(super) fn holds_tasks(file: &Record) -> bool {
    !tags(file).is_empty()
}

pub(super) fn read(files: &[Record]) -> Result<Backlog> {
    let mut backlog = Backlog::new("Task Master");
    for (tag, holder) in files.iter().flat_map(tags) {
        for record in holder.list("tasks") {
            let id = record.required("id")?;
            let mut task = item(&record, tag, &id, &mut backlog)?;
            let needed = record.texts("dependencies", "id");
            task.depends_on = needed.iter().map(|other| source(tag, other)).collect();
            let subtasks = subtasks(&record, tag, &id, &task, &mut backlog)?;
            backlog.items.push(task);
            backlog.items.extend(subtasks);
        }
    }
    Ok(backlog)
}

fn source(tag: &str, id: &str) -> String {
    format!("taskmaster:{tag}/{id}")
}

fn subtasks(
    task: &Record,
    tag: &str,
    task_id: &str,
    parent: &Item,
    backlog: &mut Backlog,
) -> Result<Vec<Item>> {
    let whole = |id: &str| if id.contains('.') { id.to_owned() } else { format!("{task_id}.{id}") };
    let siblings: Vec<_> = task.texts("subtasks", "id").iter().map(|id| whole(id)).collect();
    let mut items = Vec::new();
    for record in task.list("subtasks") {
        let id = whole(&record.required("id")?);
        let mut subtask = item(&record, tag, &id, backlog)?;
        subtask.parent = Some(parent.source.clone());
        if record.get("priority").is_none() {
            subtask.priority = parent.priority;
        }
        // Task Master leaves the subtasks as they were when it closes or defers a task.
        if !subtask.status.is_final() && parent.status.is_final() {
            backlog.note(&subtask, format!("counts as {}, as its task is", parent.status));
            subtask.status = parent.status;
        } else if subtask.status == Status::Draft && parent.status == Status::Blocked {
            subtask.status = Status::Blocked;
        }
        for other in record.texts("dependencies", "id") {
            // A plain number is a sibling if there is such a one, and otherwise a task.
            let sibling = whole(&other);
            let is_sibling = sibling != id && siblings.contains(&sibling);
            subtask.depends_on.push(source(tag, if is_sibling { &sibling } else { &other }));
        }
        items.push(subtask);
    }
    Ok(items)
}

fn item(record: &Record, tag: &str, id: &str, backlog: &mut Backlog) -> Result<Item> {
    let is_default = tag == DEFAULT_TAG;
    let name = if is_default { format!("task {id}") } else { format!("task {id} of {tag}") };
    let mut item = record.item(source(tag, id), &name)?;
    if !is_default {
        item.labels.push(tag.to_owned());
    }
    if let Some(word) = record.text("status") {
        item.status = backlog.status(&item, &word);
    }
    if let Some(word) = record.text("priority") {
        item.priority = backlog.priority(&item, &word);
    }
    item.assignees.extend(record.text("assignee"));
    item.describe(&record.text("description").unwrap_or_default());
    item.describe_under("Details", record.text("details"));
    for key in ["acceptanceCriteria", "testStrategy"] {
        item.add_criteria(&record.texts(key, "text").join("\n\n"));
    }
    Ok(item)
}
