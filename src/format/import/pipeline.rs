//! The pipelines of the Node `collab-cli`: as it stores them, or the YAML that they are made from.

use serde_json::Value;

use super::{Backlog, Input, Item, Place, json::Record, plan::Entry};
use crate::{
    format::{document::loose_yaml, fields::split_list, markdown, outline::slice, text},
    model::{Result, same_word, stem},
};

struct Step {
    id: String,
    place: Place,
    agent: Option<String>,
    depends_on: Vec<String>,
    on_failure: Option<String>,
    prompt: String,
}

pub(super) fn looks_like(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("steps_count:") || line.trim_end() == "steps:")
        && !text.trim_start().starts_with("# ")
}

pub(crate) fn read(inputs: &[Input]) -> Result<Backlog> {
    let mut backlog = Backlog::new("collab-cli pipeline");
    for input in inputs {
        let is_stored = input.text()?.lines().any(|line| line.starts_with("### Step"));
        let (id, steps) = if is_stored { stored(input)? } else { defined(input)? };
        if steps.is_empty() {
            return Err(input.place(None).broken("this is no pipeline: it has no steps"));
        }
        let pipeline = id.unwrap_or_else(|| stem(&input.name).to_owned());
        for (position, step) in steps.iter().enumerate() {
            let item = item(&pipeline, step, &steps, &mut backlog);
            if position > 0 && item.depends_on.is_empty() {
                backlog.note(&item, "names no dependency, so it need not wait for its turn");
            }
            backlog.items.push(item);
        }
    }
    Ok(backlog)
}

/// The id and the steps of a file in `pipelines/`.
fn stored(input: &Input) -> Result<(Option<String>, Vec<Step>)> {
    let document = input.document()?;
    let body = document.body();
    let mut steps = Vec::new();
    for section in markdown::sections(body) {
        let title = section.title.strip_prefix("Step ");
        let Some((_, id)) = title.and_then(|title| title.split_once([':', '：'])) else {
            continue;
        };
        let line = document.body_line() + slice(body, &(0..section.range.start)).lines().count();
        let content = slice(body, &section.content);
        let (facts, fenced) = content.split_once("```").unwrap_or((content, ""));
        let fact = |names: &[&str]| {
            let entries = facts.lines().filter_map(|line| Entry::read(line.trim()));
            let mut pairs = entries.filter_map(|entry| entry.text.split_once([':', '：']));
            let found = pairs.find(|(key, _)| names.iter().any(|name| same_word(name, key)));
            found.map(|(_, value)| value.trim())
        };
        // A prompt may hold fences of its own, so it runs to the last one.
        let prompt = fenced.split_once('\n').and_then(|(_, rest)| rest.rsplit_once("```"));
        let needed = fact(&["依赖", "depends on"]).unwrap_or_default();
        steps.push(Step {
            id: id.trim().to_owned(),
            place: input.place(Some(line)),
            agent: fact(&["agent"]).map(str::to_owned),
            depends_on: split_list(needed).into_iter().map(str::to_owned).collect(),
            on_failure: fact(&["失败策略", "on failure"]).map(str::to_owned),
            prompt: prompt.map_or("", |(prompt, _)| prompt).trim().to_owned(),
        });
    }
    Ok((document.text(crate::model::Task::ID).map(str::to_owned), steps))
}

/// The id and the steps of a file for `pipeline create --file`.
fn defined(input: &Input) -> Result<(Option<String>, Vec<Step>)> {
    let value: Value = loose_yaml(&input.bytes).map_err(|fault| input.broken(&fault))?;
    let file = Record { value: &value, place: &input.place(None) };
    let step = |record: &Record| {
        Ok(Step {
            id: record.required("id")?,
            place: record.place.clone(),
            agent: record.text("agent"),
            depends_on: record.texts("depends_on", "id"),
            on_failure: record.text("on_failure"),
            prompt: record.text("prompt").unwrap_or_default(),
        })
    };
    Ok((file.text("id"), file.list("steps").iter().map(step).collect::<Result<_>>()?))
}

fn item(pipeline: &str, step: &Step, steps: &[Step], backlog: &mut Backlog) -> Item {
    let source = |id: &str| format!("pipeline:{pipeline}/{id}");
    let mut needed = step.depends_on.clone();
    // The runner gives an agent the handoffs of a task's dependencies, which is where a result is.
    let mut prompt = step.prompt.clone();
    for other in steps.iter().filter(|other| other.id != step.id) {
        let placeholder = format!("{{{{{}}}}}", other.id);
        if prompt.contains(&placeholder) {
            let words = format!("(the result of the step '{}', in its handoff)", other.id);
            prompt = prompt.replace(&placeholder, &words);
            needed.push(other.id.clone());
        }
    }
    let title = match prompt.lines().next() {
        Some(first) => format!("{}: {}", step.id, text::line(first, 100)),
        None => step.id.clone(),
    };
    let name = format!("step {}", step.id);
    let mut item = Item::new(source(&step.id), &name, step.place.clone(), &title);
    item.describe(&prompt);
    item.labels.push(pipeline.to_owned());
    item.assignees.extend(step.agent.clone());
    item.depends_on = needed.iter().map(|id| source(id)).collect();
    if prompt.contains("{{") {
        backlog.note(&item, "has a {{placeholder}} that names no other step, which stays as text");
    }
    if step.on_failure.as_deref().is_some_and(|policy| same_word(policy, "continue")) {
        backlog.note(&item, "was to continue on failure, but its dependants will wait for it");
    }
    item
}
