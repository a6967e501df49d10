//! The record of an agent's latest session, one file for each agent.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::millis;
use crate::{
    model::{AgentId, Error, Result, limits},
    ops::{
        Context, ToolSession,
        delivery::{self, refresh::Control},
        monitor,
    },
    platform::Process,
};

const FOLDER: &str = "sessions";
pub(super) const SILENCE_MILLIS: i64 = limits::SILENCE.num_milliseconds();
/// How many earlier ids a binding remembers, of its own session and of those before it.
pub(super) const KEPT_IDS: usize = 64;

/// Where a session stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Phase {
    Busy,
    Idle,
    /// It asks the human for a permission or an answer.
    Waiting,
    /// A usage limit or an API error stopped its turn.
    Limited,
    /// Its conversation was cleared, and it is about to start again under a new id.
    Cleared,
    Ended,
    /// No hook speaks for it.
    #[default]
    #[serde(other)]
    Unknown,
}

/// A phase, with what the tool said of it. Times are milliseconds since 1970.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Condition {
    pub phase: Phase,
    /// What it waits for, or which error stopped it.
    pub reason: Option<String>,
    /// When its limit ends.
    pub resets_at: Option<i64>,
    /// When the session entered the phase. A binding fills this in.
    pub since: i64,
}

/// The reason of a session that is idle because a person stopped its turn.
const INTERRUPTED: &str = "interrupted";

impl Condition {
    pub fn interrupted() -> Self {
        Self { reason: Some(INTERRUPTED.to_owned()), ..Phase::Idle.into() }
    }
}

impl From<Phase> for Condition {
    fn from(phase: Phase) -> Self {
        Self { phase, ..Self::default() }
    }
}

/// An agent's latest session. Times are milliseconds since 1970.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Binding {
    pub(super) agent: String,
    /// `None` for an ordinary shell.
    pub tool: Option<String>,
    /// The id that the tool gives the session now. Only this one gets news and is woken.
    pub id: Option<String>,
    /// Earlier ids of this same session, which its MCP server and old shells still give.
    pub(super) aliases: Vec<String>,
    /// Sessions that were this agent before, and are again if they resume while it is free.
    pub(super) former: Vec<String>,
    /// The tool's process, where that can be known.
    pub tool_process: Option<Process>,
    /// The terminal that the process reads.
    pub(super) terminal: Option<PathBuf>,
    /// The tool's own record of the conversation.
    pub transcript: Option<PathBuf>,
    /// How its tool can be told to compact or restart it, if at all.
    pub control: Option<Control>,
    /// The device that the agent's badge named when the session began.
    pub(super) home: Option<String>,
    pub phase: Phase,
    pub(super) reason: Option<String>,
    pub(super) resets_at: Option<i64>,
    /// When it entered its phase.
    pub phase_at: i64,
    /// Whether its process ended without a word from the tool.
    pub(super) crashed: bool,
    pub(super) seen: i64,
    /// When its latest turn began.
    pub turn_at: i64,
    /// When a person last gave it a prompt.
    pub prompted_at: i64,
}

impl Binding {
    pub(super) fn load(context: &Context, agent: &AgentId) -> Option<Self> {
        context.store().here().read_json(&file_of(agent.as_str()))
    }

    pub(super) fn all(context: &Context) -> Vec<Self> {
        let here = context.store().here();
        let read = |name: &String| here.read_json(&format!("{FOLDER}/{name}"));
        here.names(FOLDER).iter().filter_map(read).collect()
    }

    pub(super) fn save(&self, context: &Context) -> Result<()> {
        let saved = context.store().here().write_json(&file_of(&self.agent), self);
        saved.map_err(|error| Error::io(format!("record the session of {}", self.agent), &error))
    }

    pub(super) fn remove(context: &Context, agent: &AgentId) -> Result<()> {
        let removed = context.store().here().remove(&file_of(agent.as_str()));
        removed.map_err(|error| Error::io(format!("forget the session of {agent}"), &error))
    }

    pub fn agent(&self) -> AgentId {
        AgentId::written(&self.agent)
    }

    /// Whether its process still runs; `None` if that cannot be known.
    pub fn is_running(&self) -> Option<bool> {
        self.tool_process.as_ref()?.is_running()
    }

    /// Whether it has ended, or its process has and nobody has noted that yet.
    pub fn is_over(&self) -> bool {
        self.phase == Phase::Ended || self.is_running() == Some(false)
    }

    /// A process that runs keeps its session alive however long it is silent. The timer is only for
    /// a session whose process cannot be seen.
    pub(super) fn is_live(&self, context: &Context) -> bool {
        if self.phase == Phase::Ended {
            return false;
        }
        self.is_running().unwrap_or_else(|| {
            // From inside a sandbox the process is hidden, but the monitor would have seen it end.
            let is_monitored = self.tool_process.is_some() && monitor::is_running(context);
            is_monitored || millis(context) - self.seen < SILENCE_MILLIS
        })
    }

    /// Whether it keeps other sessions from its agent. One with no id cannot be told from them.
    pub fn holds(&self, context: &Context) -> bool {
        self.id.is_some() && self.is_live(context)
    }

    /// Whether it sits at its tool's input line, where a new turn can begin.
    pub fn is_between_turns(&self) -> bool {
        matches!(self.phase, Phase::Idle | Phase::Limited)
    }

    /// Whether a person stopped its last turn.
    pub fn was_interrupted(&self) -> bool {
        self.phase == Phase::Idle && self.reason.as_deref() == Some(INTERRUPTED)
    }

    pub(super) fn is_in(&self, tool: &str) -> bool {
        self.tool.as_deref() == Some(tool)
    }

    /// Whether `session` goes by one of its ids, now or before it ended.
    pub(super) fn was_of(&self, session: &ToolSession) -> bool {
        self.is_in(&session.tool) && self.ids().any(|id| Some(id) == session.id.as_ref())
    }

    /// Whether what `session` does is done by this agent. That still holds after a crash, since
    /// Codex finishes a turn whose window has closed.
    pub fn is_of(&self, session: &ToolSession) -> bool {
        self.was_of(session) && (self.phase != Phase::Ended || self.crashed)
    }

    pub fn runs_in(&self, process: &Process) -> bool {
        self.tool_process.as_ref() == Some(process)
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &String> {
        self.id.iter().chain(&self.aliases)
    }

    /// Gives the session a new id, and keeps the old one as an alias.
    pub(super) fn rename(&mut self, id: Option<String>) {
        let old = std::mem::replace(&mut self.id, id);
        self.aliases.retain(|alias| Some(alias) != self.id.as_ref());
        if let Some(old) = old.filter(|old| Some(old) != self.id.as_ref()) {
            self.aliases.insert(0, old);
        }
        if self.aliases.len() > KEPT_IDS {
            // The oldest of all stays, because the session's MCP server goes by it.
            self.aliases.remove(self.aliases.len() - 2);
        }
    }

    /// The same record with nothing by which its session could find it again.
    pub(super) fn disowned(self) -> Self {
        Self { id: None, aliases: Vec::new(), tool_process: None, terminal: None, ..self }
    }

    pub(super) fn condition(&self) -> Condition {
        Condition {
            phase: self.phase,
            reason: self.reason.clone(),
            resets_at: self.resets_at,
            since: self.phase_at,
        }
    }

    pub(super) fn enter(&mut self, condition: Condition, now: i64) {
        if condition.phase != self.phase {
            self.phase_at = now;
        }
        self.phase = condition.phase;
        self.reason = condition.reason;
        self.resets_at = condition.resets_at;
    }

    /// Makes the session's hooks look again at who they are, and at where the session stands.
    pub fn forget_cached(&self, context: &Context) {
        let Some(tool) = &self.tool else { return };
        for id in self.ids() {
            let session = ToolSession { tool: tool.clone(), id: Some(id.clone()) };
            delivery::forget_cached(context, &session);
        }
    }
}

fn file_of(agent: &str) -> String {
    format!("{FOLDER}/{}.json", agent.to_lowercase())
}
