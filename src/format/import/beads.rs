//! Beads: the JSON Lines of `bd export`.

use std::collections::BTreeMap;

use super::{Backlog, Item, json::Record};
use crate::model::{Result, Status, same_word};

/// Types of issue in which Beads keeps its own affairs.
const NO_WORK: &[&str] = &["agent", "message", "convoy"];

pub(super) fn read(records: &[Record]) -> Result<Backlog> {
    let mut backlog = Backlog::new("Beads");
    let mut other_links: BTreeMap<String, usize> = BTreeMap::new();
    for record in records {
        if let Some(why) = why_skipped(record) {
            let name = record.text("id").unwrap_or_else(|| "this line".to_owned());
            backlog.notes.push(record.place.note(format!("{name} is skipped: {why}")));
            continue;
        }
        let mut item = issue(record, &mut backlog)?;
        for link in record.list("dependencies") {
            let other = link.text("depends_on_id").or_else(|| link.scalar_or("id"));
            let other = source(&other.map_or_else(|| link.required("depends_on_id"), Ok)?);
            let kind = link.text("type").or_else(|| link.text("dependency_type"));
            match kind.as_deref().unwrap_or("blocks") {
                kind if same_word(kind, "blocks") => item.depends_on.push(other),
                kind if !same_word(kind, "parent-child") => {
                    *other_links.entry(kind.to_owned()).or_default() += 1;
                    item.describe(&format!("Linked to {other} as `{kind}`."));
                }
                _ if item.parent.is_some() => {
                    backlog.note(&item, format!("has a second parent, {other}, which is skipped"));
                }
                _ => item.parent = Some(other),
            }
        }
        backlog.items.push(item);
    }
    for (kind, count) in other_links {
        let message = format!("links of the type '{kind}' ({count}) are kept only as text");
        backlog.notes.push(crate::model::Warning::new(message));
    }
    Ok(backlog)
}

fn source(id: &str) -> String {
    format!("beads:{id}")
}

fn why_skipped(record: &Record) -> Option<String> {
    if record.text("status").is_some_and(|status| same_word(&status, "tombstone")) {
        return Some("it was deleted".to_owned());
    }
    // Not `get`, which would take a field `type` for this one.
    let line_type = record.value.get("_type").and_then(|kind| kind.as_str());
    let line_type = line_type.filter(|kind| !same_word(kind, "issue")).map(str::to_owned);
    let is_no_work = |kind: &String| NO_WORK.iter().any(|known| same_word(known, kind));
    let kind = line_type.or_else(|| record.text("issue_type").filter(is_no_work))?;
    Some(format!("its type is '{kind}'"))
}

fn issue(record: &Record, backlog: &mut Backlog) -> Result<Item> {
    let id = record.required("id")?;
    let mut item = record.item(source(&id), &id)?;
    item.status = match record.text("status") {
        None => Status::Draft,
        // An agent has it on its hook.
        Some(word) if same_word(&word, "hooked") => Status::InProgress,
        // It stays open for good, as context, and is not to be worked on.
        Some(word) if same_word(&word, "pinned") => Status::Blocked,
        Some(word) => backlog.status(&item, &word),
    };
    if let Some(word) = record.text("priority") {
        item.priority = backlog.priority(&item, &word);
    }
    item.labels = record.texts("labels", "name");
    item.labels.extend(record.text("issue_type").filter(|kind| !same_word(kind, "task")));
    item.assignees.extend(record.text("assignee"));
    item.created_at = backlog.time(&item, record.text("created_at"));
    item.deadline = backlog.time(&item, record.text("due_at"));
    item.describe(&record.text("description").unwrap_or_default());
    for (heading, key) in [
        ("Design", "design"),
        ("Notes", "notes"),
        ("Why it was closed", "close_reason"),
        ("Reference", "external_ref"),
    ] {
        item.describe_under(heading, record.text(key));
    }
    record.describe_comments(&mut item, "text");
    item.add_criteria(&record.texts("acceptance_criteria", "text").join("\n\n"));
    Ok(item)
}
