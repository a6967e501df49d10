//! Reading what agent tools report of their usage: hook events, status lines and transcripts.

mod transcript;

use std::{path::Path, time::Duration};

use chrono::DateTime;
use serde_json::Value;
use transcript::Bookmark;

use super::tools::{Dialect, Tool};
use crate::{
    model::{AgentId, Dollars, Quota, Result, Time},
    ops::{
        Context, ToolSession,
        usage::{self, Amount, Reading},
    },
};

/// For this long after a session's last hook, its transcript is looked at for more.
const LATE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Records what a hook's or status line's `input` tells of a session, and what its transcript has
/// gained since the last time.
pub(crate) fn observe(
    context: &Context,
    agent: &AgentId,
    session: &ToolSession,
    input: &Value,
) -> Result<()> {
    let Some(dialect) = dialect_of(session) else { return Ok(()) };
    let known = usage::bookmark(context, session);
    let source = input["source"].as_str();
    let mut reading = Reading {
        // A conversation that is new to us may bring the history of one that was counted already.
        is_inherited: known.is_none() && matches!(source, Some("resume" | "fork")),
        is_compacted: source == Some("compact"),
        ..Reading::default()
    };
    let mut bookmark = Bookmark::from(known.unwrap_or_default());
    if let Some(path) = input["transcript_path"].as_str().filter(|path| !path.is_empty()) {
        bookmark.follow(Path::new(path));
    }
    bookmark.read_on(dialect, &mut reading)?;
    read_input(input, &mut reading);
    usage::record(context, agent, session, reading)
}

/// Takes in what tools have written since their last hook, as some do only when they exit.
pub(crate) fn catch_up(context: &Context) {
    for (session, bookmark) in usage::sessions(context, LATE) {
        if let Err(error) = read_late(context, &session, bookmark) {
            context.warn(format!("some usage is left out: {error}"));
        }
    }
}

/// Takes in what one session's transcript has gained beyond `bookmark`.
pub(super) fn read_late(context: &Context, session: &ToolSession, bookmark: Value) -> Result<()> {
    let Some(dialect) = dialect_of(session) else { return Ok(()) };
    let mut reading = Reading::default();
    let has_grown = Bookmark::from(bookmark).read_on(dialect, &mut reading)?;
    if has_grown { usage::record_late(context, session, reading) } else { Ok(()) }
}

fn dialect_of(session: &ToolSession) -> Option<Dialect> {
    Some(Tool::named(&session.tool).ok()?.hooks.as_ref()?.dialect)
}

/// The fields of Claude Code's status line, and those that any tool's hooks have.
fn read_input(input: &Value, reading: &mut Reading) {
    let names = [&input["model"]["id"], &input["model"], &input["modelName"]];
    // Cursor says `default` for a model that it chooses itself.
    if let Some(model) = names.into_iter().find_map(Value::as_str).filter(|name| *name != "default")
    {
        reading.model = Some(model.to_owned());
    }
    let window = &input["context_window"];
    reading.context_window = window["context_window_size"].as_u64().or(reading.context_window);
    let reported = window["used_percentage"].as_f64().zip(reading.context_window);
    if let Some((percent, size)) = reported {
        reading.context_tokens = Some((percent / 100.0 * size as f64).round() as u64);
    }
    let cost = input["cost"]["total_cost_usd"].as_f64().map(Dollars::from);
    reading.total.cost_usd = reading.total.cost_usd.max(cost);
    reading.limits = quotas(&input["rate_limits"]).or(reading.limits.take());

    // One step, from our OpenCode plugin or from Cursor's stop hook.
    let id = input["step_id"].as_str().or(input["generation_id"].as_str());
    if let (Some(id), Some(tokens)) = (id, sum(input, &["input_tokens", "output_tokens"])) {
        // OpenCode reports no cost as 0 where it knows no price.
        let cost_usd = input["cost"].as_f64().filter(|cost| *cost > 0.0).map(Dollars::from);
        reading.step = Some((id.to_owned(), Amount { tokens: Some(tokens), cost_usd }));
        reading.context_tokens = input["context_tokens"].as_u64().or(reading.context_tokens);
    }
}

/// The sum of those of these fields that are there.
fn sum(object: &Value, keys: &[&str]) -> Option<u64> {
    keys.iter().filter_map(|key| object[key].as_u64()).reduce(u64::saturating_add)
}

/// The windows in Claude Code's or Codex's `rate_limits`.
fn quotas(limits: &Value) -> Option<Vec<Quota>> {
    let mut quotas = Vec::new();
    for (name, limit) in limits.as_object()? {
        let Some(used) = limit["used_percentage"].as_f64().or(limit["used_percent"].as_f64())
        else {
            continue;
        };
        let window = match (name.as_str(), limit["window_minutes"].as_u64()) {
            (_, Some(minutes)) if minutes % (24 * 60) == 0 => format!("{}d", minutes / (24 * 60)),
            (_, Some(minutes)) if minutes % 60 == 0 => format!("{}h", minutes / 60),
            (_, Some(minutes)) => format!("{minutes}m"),
            ("five_hour", None) => "5h".to_owned(),
            ("seven_day", None) => "7d".to_owned(),
            (name, None) => name.to_owned(),
        };
        let end =
            limit["resets_at"].as_i64().and_then(|seconds| DateTime::from_timestamp(seconds, 0));
        let resets_at = end.map(|end| Time::at(end).to_string());
        quotas.push(Quota { window, used_percent: usage::percent(used), resets_at });
    }
    if quotas.is_empty() { None } else { Some(quotas) }
}
