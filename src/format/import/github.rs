//! GitHub issues, as `gh issue list --json` or the REST API gives them.

use super::{Backlog, Item, json::Record, plan::references};
use crate::model::{Priority, Result, Status, Warning, same_word};

/// How many issues `gh issue list` and the REST API give unless they are asked for more.
const DEFAULT_PAGE: usize = 30;

pub(super) fn read(records: &[Record]) -> Result<Backlog> {
    let mut backlog = Backlog::new("GitHub issues");
    let mut children = Vec::new();
    for record in records {
        let name = format!("#{}", record.required("number")?);
        let is_pull = address(record).is_some_and(|address| address.contains("/pull/"));
        if is_pull || record.get("pull_request").is_some() {
            backlog
                .notes
                .push(record.place.note(format!("{name} is skipped: it is a pull request")));
            continue;
        }
        let repository = repository(record).unwrap_or_default();
        let item = issue(record, &name, &repository, &mut backlog)?;
        let parts = linked(record, "subIssues", &repository);
        children.extend(parts.into_iter().map(|child| (child, item.source.clone())));
        backlog.items.push(item);
    }
    let parents: std::collections::HashMap<_, _> = children.into_iter().collect();
    for item in backlog.items.iter_mut().filter(|item| item.parent.is_none()) {
        item.parent = parents.get(&item.source).cloned();
    }
    if records.len() == DEFAULT_PAGE {
        backlog.notes.push(Warning::new(format!(
            "these are exactly {DEFAULT_PAGE} issues, which is where gh stops without its --limit"
        )));
    }
    Ok(backlog)
}

fn address(record: &Record) -> Option<String> {
    record.text("html_url").or_else(|| record.text("url"))
}

/// `owner/name`, from an address that ends in `owner/name/issues/12`.
fn repository(record: &Record) -> Option<String> {
    let address = address(record)?;
    let mut parts = address.rsplit_once("/issues/")?.0.rsplit('/');
    let name = parts.next()?;
    Some(format!("{}/{name}", parts.next()?).to_lowercase())
}

fn source(repository: &str, number: &str) -> String {
    format!("github:{repository}#{number}")
}

/// The sources of the issues under `key`. They are in the `own` repository unless they name another.
fn linked(record: &Record, key: &str, own: &str) -> Vec<String> {
    let source_of = |other: &Record| {
        let elsewhere = repository(other).filter(|_| !own.is_empty());
        Some(source(elsewhere.as_deref().unwrap_or(own), &other.scalar_or("number")?))
    };
    record.list(key).iter().filter_map(source_of).collect()
}

fn issue(record: &Record, name: &str, repository: &str, backlog: &mut Backlog) -> Result<Item> {
    let mut item = record.item(source(repository, name.trim_start_matches('#')), name)?;
    if let Some(state) = record.text("state") {
        item.status = backlog.status(&item, &state);
    }
    let reason = record.text("stateReason").and_then(|reason| reason.parse().ok());
    if item.status == Status::Done && reason == Some(Status::Cancelled) {
        item.status = Status::Cancelled;
    }
    item.labels = record.texts("labels", "name");
    item.priority =
        item.labels.iter().filter_map(|label| priority(label)).min().unwrap_or_default();
    item.labels.extend(record.texts("milestone", "title"));
    item.assignees = record.texts("assignees", "login");
    item.created_at = backlog.time(&item, record.text("createdAt"));

    let body = record.text("body").unwrap_or_default().replace("\r\n", "\n");
    item.add_body(&body);
    item.describe(&address(record).unwrap_or_default());
    record.describe_comments(&mut item, "body");

    item.depends_on = linked(record, "blockedBy", repository);
    let in_words = references::issues_awaited(&body);
    // Prose is often out of date, so it gives way where it contradicts the links.
    item.follows = in_words.iter().map(|number| source(repository, number)).collect();
    item.blocks = linked(record, "blocking", repository);
    item.parent = linked(record, "parent", repository).pop().or_else(|| {
        let address = record.text("parent_issue_url")?;
        Some(source(repository, address.rsplit('/').next()?))
    });
    Ok(item)
}

/// The priority that a label such as `P1`, `priority: high` or `low-priority` gives.
fn priority(label: &str) -> Option<Priority> {
    let words: Vec<_> = label.split(|c: char| !c.is_alphanumeric()).collect();
    let is_named = words.iter().any(|word| same_word(word, "priority") || same_word(word, "prio"));
    let is_level = |word: &str| word.len() == 2 && word.starts_with(['p', 'P']);
    let is_plain = ["urgent", "critical"].iter().any(|word| same_word(word, label));
    let mut telling = words.iter().filter(|word| is_named || is_plain || is_level(word));
    telling.find_map(|word| word.parse().ok())
}
