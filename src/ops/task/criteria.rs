//! Noticing that a task has lost acceptance criteria. No command removes one, but an editor can.

use crate::{
    format::{document::Document, task as file},
    model::Task,
    ops::Context,
    store::Open,
};

/// Ticking, letter case and spacing do not make a criterion another.
fn essence(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect()
}

/// The criteria that the task had in any revision kept on this machine, and no longer has.
pub(crate) fn dropped(context: &Context, task: &Open<Task>) -> Vec<String> {
    let present = file::criteria(task.document.body());
    let mut known: Vec<_> = present.iter().map(|criterion| essence(&criterion.text)).collect();
    let history = context.store().history_of(&task.item.path);
    let mut dropped = Vec::new();
    for record in history.records.iter().filter(|record| record.event.is_accepted()) {
        let Some(old) = history.text(record).and_then(|text| Document::parse(&text).ok()) else {
            continue;
        };
        for criterion in file::criteria(old.body()) {
            if !known.contains(&essence(&criterion.text)) {
                known.push(essence(&criterion.text));
                dropped.push(criterion.text);
            }
        }
    }
    dropped
}

/// A sentence on criteria that were dropped, if any were.
pub(crate) fn notice(dropped: &[String]) -> Option<String> {
    if dropped.is_empty() {
        return None;
    }
    let list = crate::format::text::line(&dropped.join("; "), 2000);
    Some(format!("Acceptance criteria were removed or reworded: {list}"))
}
