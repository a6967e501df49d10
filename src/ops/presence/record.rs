//! One small file for each agent in `.local/presence/`, and how nodes pass them on.
//!
//! No two clocks are ever compared. A record's `version` only grows, which says which of two is
//! newer, and it travels with its age, which each device turns into a time of its own.

use serde::{Deserialize, Serialize};

use super::changes;
use crate::{
    format::text,
    model::{AgentId, Error, Result, Usage},
    ops::{Context, peers, session::Condition, usage},
    store::PRESENCE,
};

/// The most that [`export`] gives and [`import`] takes.
const WIRE_BYTES: usize = 1 << 20;
const AGENTS: usize = 1000;
const FILES: usize = 20;
const TEXT_BYTES: usize = 300;
/// Milliseconds well short of any overflow; also what JSON readers hold exactly.
const LARGEST: i64 = 1 << 48;
/// Milliseconds after which a record is no longer passed on: 30 days.
const FORGOTTEN: i64 = 30 * 86_400_000;

/// What an agent's own device says of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Statement {
    pub version: i64,
    /// When the agent was last seen, in milliseconds since 1970 by its own device's clock.
    pub clock: i64,
    pub agent: String,
    /// `None` if it has not said.
    pub working: Option<bool>,
    /// When it said that it is working, by its own device's clock.
    pub working_at: i64,
    /// Where its session stands; `None` if it was last seen outside one.
    pub session: Option<Condition>,
    pub objective: Option<String>,
    pub task: Option<String>,
    pub files: Vec<String>,
    pub branch: Option<String>,
    pub machine: Option<String>,
    pub usage: Usage,
    /// What it has changed and not landed, the latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<changes::ChangedFile>,
}

impl Statement {
    fn bounded(mut self) -> Self {
        self.files.truncate(FILES);
        changes::bound(&mut self.changes);
        self.usage = usage::bounded(self.usage);
        let texts = [&mut self.objective, &mut self.task, &mut self.branch, &mut self.machine];
        let reason = self.session.as_mut().and_then(|session| session.reason.as_mut());
        for line in texts.into_iter().flatten().chain(&mut self.files).chain(reason) {
            *line = text::line(line, TEXT_BYTES);
        }
        self
    }

    fn is_sound(&self) -> bool {
        [self.version, self.clock].iter().all(|number| (0..LARGEST).contains(number))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Record {
    #[serde(flatten)]
    pub said: Statement,
    /// When the agent was last seen, by this device's clock.
    pub seen: i64,
    pub local: bool,
}

#[derive(Serialize, Deserialize)]
struct Passed {
    #[serde(flatten)]
    said: Statement,
    age: i64,
}

/// The name for an agent's files; `None` for an id that is not safe as one.
pub(super) fn key(agent: &AgentId) -> Option<String> {
    agent.as_str().parse::<AgentId>().ok().map(|agent| agent.as_str().to_lowercase())
}

fn load(context: &Context, name: &str) -> Option<Record> {
    let record: Record = context.store().local().read_json(&format!("{PRESENCE}/{name}"))?;
    (record.said.is_sound() && (-LARGEST..LARGEST).contains(&record.seen)).then_some(record)
}

pub(super) fn read(context: &Context, agent: &AgentId) -> Option<Record> {
    load(context, &format!("{}.json", key(agent)?))
}

fn write(context: &Context, agent: &AgentId, record: &Record) -> Result<()> {
    let Some(key) = key(agent) else { return Ok(()) };
    let written = context.store().local().write_json(&format!("{PRESENCE}/{key}.json"), record);
    written.map_err(|error| Error::io("record presence", &error))
}

pub(super) fn remove(context: &Context, agent: &AgentId) {
    if let Some(key) = key(agent) {
        let _ = context.store().local().remove(&format!("{PRESENCE}/{key}.json"));
    }
}

/// Writes what `change` makes of the agent's record, unless it declines. It also sets `seen`,
/// which is the present if the agent itself is acting.
pub(super) fn update(
    context: &Context,
    agent: &AgentId,
    change: impl FnOnce(Option<Record>) -> Option<(Statement, i64)>,
) -> Result<()> {
    let _lock = context.store().lock()?;
    let old = read(context, agent);
    let after = old.as_ref().map_or(0, |old| old.said.version + 1);
    let Some((said, seen)) = change(old) else { return Ok(()) };
    let said = Statement {
        // Starting from the time lets a device that lost its `.local/` get ahead of its old self.
        version: after.max(context.now().timestamp_millis()),
        clock: seen,
        agent: agent.to_string(),
        machine: peers::device_name(context),
        ..said
    };
    write(context, agent, &Record { said: said.bounded(), seen, local: true })
}

/// All that this `device` knows of anyone's presence, for another's [`import`].
pub(crate) fn export(context: &Context, device: &str) -> Vec<u8> {
    let now = context.now().timestamp_millis();
    let names = context.store().local().names(PRESENCE);
    let pass = |Record { mut said, seen, local }| {
        said.machine = if local { Some(device.to_owned()) } else { said.machine };
        Passed { said, age: (now - seen).max(0) }
    };
    let records = names.iter().filter(|name| name.ends_with(".json"));
    let mut all: Vec<_> = records.filter_map(|name| load(context, name)).map(pass).collect();
    all.retain(|passed| passed.age < FORGOTTEN);
    all.sort_by_key(|passed| passed.age);
    all.truncate(AGENTS);
    loop {
        let bytes = serde_json::to_vec(&all).unwrap_or_default();
        if bytes.len() <= WIRE_BYTES {
            return bytes;
        }
        all.truncate(all.len() * 3 / 4);
    }
}

/// Takes in what is newer in another device's [`export`], and says whether anything was.
pub(crate) fn import(context: &Context, bytes: &[u8]) -> Result<bool> {
    let refuse = |why: String| Error::invalid(format!("a peer's presence cannot be used: {why}"));
    if bytes.len() > WIRE_BYTES {
        return Err(refuse(format!("it is over {WIRE_BYTES} bytes")));
    }
    let all: Vec<Passed> = serde_json::from_slice(bytes).map_err(|e| refuse(e.to_string()))?;
    let mut room = AGENTS.saturating_sub(context.store().local().names(PRESENCE).len());
    // The lock is taken only once there is something to write.
    let mut lock = None;
    let mut changed = false;
    for Passed { said, age } in all.into_iter().take(AGENTS) {
        let Ok(agent) = said.agent.parse::<AgentId>() else { continue };
        let is_news = |old: Option<Record>| match old {
            Some(old) => (said.version, said.clock) > (old.said.version, old.said.clock),
            None => room > 0,
        };
        if !said.is_sound() || !(0..FORGOTTEN).contains(&age) || !is_news(read(context, &agent)) {
            continue;
        }
        if lock.is_none() {
            lock = Some(context.store().lock()?);
        }
        let old = read(context, &agent);
        let is_first = old.is_none();
        if is_news(old) {
            let seen = context.now().timestamp_millis() - age;
            write(context, &agent, &Record { said: said.bounded(), seen, local: false })?;
            room -= usize::from(is_first);
            changed = true;
        }
    }
    Ok(changed)
}
