//! Backlog.md: one Markdown file for each task, in the folders of `backlog/`.

use std::collections::HashMap;

use super::{Backlog, Input, Item, json::Record};
use crate::{
    format::{
        document::{Document, loose_yaml},
        text,
    },
    model::{HasFields, Key, Result, Shape, Status, Task, same_word},
};

/// The folders that hold tasks. Of two files with one id, the one in the earlier folder is meant.
pub(crate) const FOLDERS: &[&[&str]] =
    &[&["tasks"], &["completed"], &["drafts"], &["archive", "tasks"], &["archive", "drafts"]];

// Backlog.md's other keys are all spellings that a task of ours may have too.
const MILESTONE: Key = key("milestone", Shape::Prose);
const TYPE: Key = key("type", Shape::Word);
const REFERENCES: Key = key("references", Shape::List);
const SUBTASKS: Key = key("subtasks", Shape::Tasks);
const ASSIGNEES: Key = Key { shape: Shape::Agents, ..Task::ASSIGNEE };
const HOOK: Key = key("on_status_change", Shape::Prose);

const fn key(name: &'static str, shape: Shape) -> Key {
    Key { name, aliases: &[], shape }
}

pub(super) fn is_task(document: &Document) -> bool {
    [Task::ID, Task::TITLE, Task::STATUS].iter().all(|key| document.text(*key).is_some())
        && ["created_date", "dependencies", "labels"]
            .iter()
            .any(|key| document.field(*key).is_some())
}

/// `files` must be in the order of [`FOLDERS`]. `config` is the backlog's `config.yml`.
pub(crate) fn read(files: &[Input], config: Option<&Input>) -> Result<Backlog> {
    let mut backlog = Backlog::new("Backlog.md");
    let columns = config.map(columns).transpose()?.unwrap_or_default();
    let mut titles: HashMap<String, String> = HashMap::new();
    let mut parents = HashMap::new();
    for file in files {
        let document = file.document()?;
        if document.text(Task::ID).is_none() {
            backlog.notes.push(file.place(None).note("is skipped: it has no id, so it is no task"));
            continue;
        }
        let mut item = task(file, &document, &columns, &mut backlog)?;
        match titles.get(&item.source) {
            Some(title) if same_word(title, &item.title) => {
                backlog.note(&item, "is skipped: another file has the same id and title");
                continue;
            }
            Some(_) => {
                backlog.note(&item, "is also the id of another file, which references will mean");
                item.source += &format!("~{}", text::serial_of(&[&item.title]));
            }
            None => {}
        }
        titles.insert(item.source.clone(), item.title.clone());
        for child in document.fields_at(&file.name).items(SUBTASKS) {
            parents.insert(source(child), item.source.clone());
        }
        backlog.items.push(item);
    }
    for item in backlog.items.iter_mut().filter(|item| item.parent.is_none()) {
        item.parent = parents.get(&item.source).cloned();
    }
    follow_renamed_prefix(&mut backlog.items);
    Ok(backlog)
}

fn source(id: &str) -> String {
    format!("backlog:{}", id.to_lowercase())
}

/// The statuses of the board, from left to right.
fn columns(config: &Input) -> Result<Vec<String>> {
    let value = loose_yaml(&config.bytes).map_err(|fault| config.broken(&fault))?;
    Ok(Record { value: &value, place: &config.place(None) }.texts("statuses", "name"))
}

fn task(
    file: &Input,
    document: &Document,
    columns: &[String],
    backlog: &mut Backlog,
) -> Result<Item> {
    let fields = document.fields_at(&file.name);
    let place = file.place(None);
    let id = fields.token(Task::ID).unwrap_or_default();
    let title = fields.text(Task::TITLE).ok_or_else(|| place.broken("this task has no title"))?;
    let mut item = Item::new(source(id), id, place, title);
    if let Some(word) = fields.token(Task::STATUS) {
        item.status = status(&item, word, columns, backlog);
    }
    set_aside(&mut item, &file.name, backlog);
    if let Some(word) = fields.token(Task::PRIORITY) {
        item.priority = backlog.priority(&item, word);
    }
    let mut labels = fields.items(Task::LABELS);
    labels.extend(fields.token(MILESTONE));
    labels.extend(fields.token(TYPE));
    item.labels = labels.into_iter().map(str::to_owned).collect();
    item.assignees = fields.items(ASSIGNEES).into_iter().map(str::to_owned).collect();
    item.created_at = backlog.time(&item, fields.token(Task::CREATED_AT));
    item.deadline = backlog.time(&item, fields.token(Task::DEADLINE));
    item.parent = fields.token(Task::PARENT).map(source);
    item.depends_on = fields.items(Task::DEPENDS_ON).into_iter().map(source).collect();
    if fields.token(HOOK).is_some() {
        backlog.note(&item, "has an onStatusChange command, which is neither run nor kept");
    }

    item.add_body(&without_markers(document.body()));
    for criterion in &mut item.criteria {
        let numbered = criterion.text.strip_prefix('#').and_then(|rest| rest.split_once(' '));
        if let Some((_, text)) = numbered.filter(|(number, _)| number.parse::<u32>().is_ok()) {
            criterion.text = text.to_owned();
        }
    }
    let references: Vec<_> = fields.items(REFERENCES).iter().map(|r| format!("- {r}")).collect();
    item.describe_under("References", Some(references.join("\n")));
    Ok(item)
}

/// A status of the project's own is known by its column: work goes from the first to the last.
fn status(item: &Item, word: &str, columns: &[String], backlog: &mut Backlog) -> Status {
    let column = columns.iter().position(|column| same_word(column, word));
    let Some(column) = column.filter(|_| word.parse::<Status>().is_err()) else {
        return backlog.status(item, word);
    };
    let status = match column {
        0 => Status::Draft,
        last if last + 1 == columns.len() => Status::Done,
        _ => Status::InProgress,
    };
    backlog.note(item, format!("has the status '{word}', which by its column counts as {status}"));
    status
}

/// A task outside `tasks/` is off the board, whatever its status still says, so nobody may start it.
fn set_aside(item: &mut Item, path: &str, backlog: &mut Backlog) {
    let mut folders = path.rsplit('/').skip(1);
    let (status, where_it_is) = match (folders.next(), folders.next()) {
        (_, Some("archive")) => (Status::Cancelled, "archived"),
        (Some("completed"), _) => (Status::Done, "among the completed"),
        (Some("drafts"), _) => (Status::Blocked, "a draft"),
        _ => return,
    };
    if !item.status.is_final() {
        backlog.note(item, format!("is {where_it_is}, so it counts as {status}"));
        item.status = status;
    }
}

/// The body without comments such as `<!-- AC:BEGIN -->`, and without the first, needless heading.
fn without_markers(body: &str) -> String {
    let is_marker = |line: &str| {
        let comment = line.trim().strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->"));
        comment.is_some_and(|text| [":BEGIN", ":END"].iter().any(|end| text.trim().ends_with(end)))
    };
    let lines = body.trim_start().lines().filter(|line| !is_marker(line));
    let is_needless = |line: &&str| line.starts_with('#') && same_word(line, "description");
    lines.skip_while(is_needless).flat_map(|line| [line, "\n"]).collect()
}

/// Old references say `task-7` where the task has since become `BACK-007`.
fn follow_renamed_prefix(items: &mut [Item]) {
    let number = |source: &str| -> Option<Vec<u32>> {
        let digits = source.rsplit([':', '-']).next().filter(|_| !source.contains(":draft-"))?;
        digits.split('.').map(|part| part.parse().ok()).collect()
    };
    let known: std::collections::HashSet<_> =
        items.iter().map(|item| item.source.clone()).collect();
    let mut by_number = HashMap::new();
    for item in items.iter() {
        if let Some(number) = number(&item.source) {
            by_number.entry(number).or_insert_with(|| item.source.clone());
        }
    }
    for item in items {
        for reference in item.depends_on.iter_mut().chain(&mut item.parent) {
            let renamed = number(reference).and_then(|number| by_number.get(&number));
            if let Some(renamed) = renamed.filter(|_| !known.contains(reference)) {
                reference.clone_from(renamed);
            }
        }
    }
}
