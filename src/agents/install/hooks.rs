//! Our entries in a tool's hook settings.

use jsonc_parser::cst::CstNode;
use serde_json::{Value, json};

use super::{
    json::{Json, input},
    program::{Program, runs_collab},
};
use crate::{
    agents::tools::{Dialect, Hooks, Moment},
    model::Fault,
    ops::delivery::wake::LONGEST_WAIT,
};

/// Longer than the wait for the tree's lock, so that a busy tree is reported and not cut off.
const TIMEOUT_SECONDS: u64 = 20;

/// The entries that belong under one event.
fn entries(tool: &str, hooks: &Hooks, moment: Moment, program: &Program) -> Vec<Value> {
    let run = format!("{} hook {tool}", program.in_shell());
    let matcher = match moment {
        Moment::BeforeTool => Some(hooks.edit_tools),
        Moment::Compacting => Some("manual"),
        _ => None,
    };
    let seconds =
        if matches!(moment, Moment::End | Moment::Interrupted) { 3 } else { TIMEOUT_SECONDS };
    // Gemini CLI, and Copilot reading Claude Code's file, take a missing program for a denial.
    let forgiving = format!("{run}; exit 0");
    let (matcher_key, entry) = match hooks.dialect {
        Dialect::Claude | Dialect::CodeBuddy | Dialect::Devin => {
            ("matcher", group(&forgiving, seconds))
        }
        // Its tools have other names in VS Code, so the hook itself tells which of them write.
        Dialect::Copilot => {
            return vec![json!({ "type": "command", "command": forgiving, "timeoutSec": seconds })];
        }
        Dialect::Antigravity if matcher.is_none() => return vec![handler(&run, seconds)],
        Dialect::Gemini => ("matcher", group(&forgiving, seconds * 1000)),
        Dialect::Codex | Dialect::OpenCode | Dialect::Cline | Dialect::Antigravity => {
            ("matcher", group(&run, seconds))
        }
        Dialect::Cursor => ("matcher", json!({ "command": run, "timeout": seconds })),
        Dialect::Reasonix => ("match", json!({ "command": run, "timeout": seconds * 1000 })),
    };
    let mut entries = vec![entry];
    if let (Some(matcher), [Value::Object(entry)]) = (matcher, entries.as_mut_slice()) {
        entry.shift_insert(0, matcher_key.to_owned(), matcher.into());
    }
    // No hook runs when a turn is interrupted, so a waiter is there from the start of each.
    if hooks.dialect == Dialect::Claude
        && matches!(moment, Moment::Start | Moment::Prompt | Moment::Stop)
    {
        entries.push(json!({ "hooks": [{
            "type": "command",
            "command": format!("{run} --wait"),
            "asyncRewake": true,
            "timeout": LONGEST_WAIT.as_secs() + 60,
        }] }));
    }
    entries
}

fn group(command: &str, timeout: u64) -> Value {
    json!({ "hooks": [handler(command, timeout)] })
}

fn handler(command: &str, timeout: u64) -> Value {
    json!({ "type": "command", "command": command, "timeout": timeout })
}

/// The keys of the object that holds the events.
fn events_keys(hooks: &Hooks) -> &'static [&'static str] {
    match hooks.dialect {
        Dialect::Devin => &[],
        Dialect::Antigravity => &["collab"],
        _ => &["hooks"],
    }
}

/// What decides whether an entry is up to date. A timeout that the user tuned is not part of it.
fn essence(entry: &Value) -> Vec<(Value, Value)> {
    let matcher = entry.get("matcher").or(entry.get("match")).cloned().unwrap_or_default();
    let handlers = entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
    let ours = handlers.iter().filter(|handler| is_ours(handler));
    ours.map(|handler| (matcher.clone(), handler["command"].clone())).collect()
}

fn is_ours(handler: &Value) -> bool {
    handler["command"].as_str().is_some_and(|command| runs_collab(command, "hook"))
}

pub(super) fn put(json: &Json, tool: &str, hooks: &Hooks, program: &Program) -> Result<(), Fault> {
    if matches!(hooks.dialect, Dialect::Cursor | Dialect::Copilot)
        && json.get(&["version"]).is_none()
    {
        json.merge(&[], &json!({ "version": 1 }))?;
    }
    for (event, moment) in hooks.events {
        let keys = [events_keys(hooks), &[event]].concat();
        let wanted = entries(tool, hooks, *moment, program);
        let present = json.elements(&keys).into_iter().filter_map(|node| node.to_serde_value());
        if !present.flat_map(|entry| essence(&entry)).eq(wanted.iter().flat_map(essence)) {
            for entry in json.elements(&keys) {
                remove_ours(entry);
            }
            let list = json.make_array(&keys)?;
            for entry in &wanted {
                list.append(input(entry));
            }
        }
    }
    Ok(())
}

pub(super) fn remove(json: &Json, hooks: &Hooks) {
    let events = json.object(events_keys(hooks)).map(|events| events.properties());
    let mut has_removed = false;
    for event in events.iter().flatten().filter_map(|event| event.decoded_name()) {
        let keys = [events_keys(hooks), &[event.as_str()]].concat();
        for entry in json.elements(&keys) {
            if remove_ours(entry) {
                json.prune(&keys);
                has_removed = true;
            }
        }
    }
    let rest = json.object(&[]).and_then(|top| top.to_serde_value());
    if has_removed && rest == Some(json!({ "version": 1 })) {
        json.remove(&["version"]);
    }
}

/// Takes our handlers out of one entry, which goes too unless it also holds the user's. Says
/// whether there were any.
fn remove_ours(entry: CstNode) -> bool {
    let handlers = match entry.as_object().and_then(|entry| entry.array_value("hooks")) {
        Some(list) => list.elements(),
        None => vec![entry.clone()],
    };
    let ours = |node: &CstNode| node.to_serde_value().is_some_and(|value| is_ours(&value));
    let (ours, theirs): (Vec<_>, Vec<_>) = handlers.into_iter().partition(ours);
    if ours.is_empty() {
        return false;
    }
    if theirs.is_empty() {
        entry.remove();
    } else {
        ours.into_iter().for_each(CstNode::remove);
    }
    true
}
