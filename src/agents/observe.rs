//! What a tool's own files say of a session, for the moments at which it runs no hook.
//!
//! None of these files is documented. Whatever is missing or has another shape counts as no
//! evidence, and the hooks' word stands.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::Path,
    time::Duration,
};

use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::ops::session::{Binding, Condition, Phase};

/// How much of a file's end is read.
const TAIL_BYTES: u64 = 16 << 10;
/// Codex ends a thread 60 seconds after its window has left it.
const CODEX_UNLOADS_WITHIN: Duration = Duration::from_secs(90);

/// A condition, and when the tool wrote it down, in milliseconds since 1970.
pub(super) struct Observed {
    pub condition: Condition,
    pub at: i64,
}

/// What the tool's files say, if it is something that the hooks have missed.
pub(super) fn condition(session: &Binding) -> Option<Observed> {
    match session.tool.as_deref()? {
        "claude" => of_claude(session),
        "codex" => of_codex(&last_entry_of_turn(session, is_codex_turn_event)?),
        "gemini" => of_gemini(&last_entry_of_turn(session, |entry| entry["type"].is_string())?),
        _ => None,
    }
}

fn tail(path: &Path) -> Option<String> {
    // To open a pipe would block.
    let size = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(size.saturating_sub(TAIL_BYTES))).ok()?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Claude Code keeps each process's state in `sessions/PID.json`, beside `projects/`.
pub(super) fn claude_status(session: &Binding) -> Option<Value> {
    let home = session.transcript.as_ref()?.ancestors().nth(3)?;
    let file = home.join(format!("sessions/{}.json", session.tool_process.as_ref()?.id));
    let status: Value = tail(&file)?.parse().ok()?;
    (status["sessionId"].as_str() == session.id.as_deref()).then_some(status)
}

/// No hook runs when a person presses Esc, or grants a permission.
fn of_claude(session: &Binding) -> Option<Observed> {
    let status = claude_status(session)?;
    let condition = match (status["status"].as_str()?, session.phase) {
        ("idle", Phase::Busy | Phase::Waiting) => Phase::Idle.into(),
        ("busy", Phase::Waiting) => Phase::Busy.into(),
        ("waiting", Phase::Busy) => Condition {
            phase: Phase::Waiting,
            reason: status["waitingFor"].as_str().map(str::to_owned),
            ..Condition::default()
        },
        _ => return None,
    };
    Some(Observed { condition, at: status["statusUpdatedAt"].as_i64()? })
}

/// The transcript's last entry that `counts`, while the hooks say that a turn is under way.
fn last_entry_of_turn(session: &Binding, counts: fn(&Value) -> bool) -> Option<Value> {
    if !matches!(session.phase, Phase::Busy | Phase::Waiting) {
        return None;
    }
    let tail = tail(session.transcript.as_ref()?)?;
    tail.lines().rev().filter_map(|line| line.parse().ok()).find(counts)
}

fn time_of(entry: &Value) -> Option<i64> {
    Some(DateTime::parse_from_rfc3339(entry["timestamp"].as_str()?).ok()?.timestamp_millis())
}

fn limited(reason: &Value) -> Condition {
    Condition {
        phase: Phase::Limited,
        reason: reason.as_str().map(str::to_owned),
        ..Condition::default()
    }
}

fn is_codex_turn_event(entry: &Value) -> bool {
    let kind = entry["payload"]["type"].as_str();
    matches!(kind, Some("task_started" | "task_complete" | "turn_aborted"))
}

/// No hook runs when an error ends a turn.
fn of_codex(entry: &Value) -> Option<Observed> {
    let event = &entry["payload"];
    let condition = match event["type"].as_str()? {
        "task_started" => return None,
        "turn_aborted" => Condition::interrupted(),
        _ if event["error"].is_object() => limited(&event["error"]["message"]),
        _ => Phase::Idle.into(),
    };
    Some(Observed { condition, at: time_of(entry)? })
}

/// No hook runs when a person presses Esc, or an error ends a turn.
fn of_gemini(entry: &Value) -> Option<Observed> {
    let condition = match entry["type"].as_str()? {
        "info" if entry["content"] == "Request cancelled." => Phase::Idle.into(),
        "error" => limited(&entry["content"]),
        _ => return None,
    };
    Some(Observed { condition, at: time_of(entry)? })
}

/// Whether the session's window may just have gone on to a new thread, by `/new` or `/clear`.
///
/// No hook says so until that thread's first prompt, or until Codex ends the old one. All that shows
/// meanwhile is that some window has opened a thread. If it was another window, or `is_known` as
/// another session's, the wake is only late.
pub(super) fn codex_may_have_moved_on(session: &Binding, is_known: impl Fn(&str) -> bool) -> bool {
    let home = session.transcript.as_ref().and_then(|transcript| transcript.ancestors().nth(5));
    let threads =
        home.and_then(|home| home.join("tui-thread-reference-capabilities").read_dir().ok());
    threads.into_iter().flatten().flatten().any(|thread| {
        let Ok(opened) = thread.metadata().and_then(|file| file.modified()) else { return false };
        opened.elapsed().unwrap_or_default() < CODEX_UNLOADS_WITHIN
            && DateTime::<Utc>::from(opened).timestamp_millis() > session.prompted_at
            && !is_known(&thread.file_name().to_string_lossy())
    })
}
