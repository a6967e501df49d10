//! Which process, session and agent a hook's event comes from.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{AGENT, Hook, is_nobody, process};
use crate::{
    agents::tools::{Dialect, Moment, Tool},
    model::{AgentId, Result},
    ops::{
        delivery::arrival,
        session::{self, Arrival, Phase},
        worktree,
    },
    platform::Process,
};

/// How long a tool lets the hook run that binds a session.
const LONGEST_BINDING: Duration = Duration::from_secs(20);

impl Hook<'_> {
    /// The process that is this session, where that can be known. An editor's one process serves
    /// many sessions at once, so it is none.
    fn process(&self) -> Option<Process> {
        match self.dialect {
            Dialect::Claude => Process::with_id(self.claude_var("CLAUDE_PID")?.parse().ok()?),
            Dialect::OpenCode => Process::with_id(self.event.process_id?),
            Dialect::Gemini | Dialect::Copilot => process::nearest(self.call.tool),
            Dialect::Codex => self.codex_process(),
            _ => None,
        }
    }

    fn codex_process(&self) -> Option<Process> {
        let parent = process::nearest(self.call.tool)?;
        if !process::is_codex_server(&parent) {
            return Some(parent);
        }
        let known = arrival::current(&self.context, &self.session);
        if let Some(window) = known.and_then(|binding| binding.tool_process) {
            return Some(window);
        }
        // Codex sends its start event along with a thread's first prompt.
        if !matches!(self.moment, Moment::Start | Moment::Prompt) {
            return None;
        }
        let sessions = session::open(&self.context);
        let is_bound = |window: &Process| sessions.iter().any(|s| s.runs_in(window));
        process::codex_window(&parent, &self.cwd, is_bound)
    }

    /// What is known of this session as it arrives; `None` if its user keeps it out of the team.
    pub(super) fn arrival(&self) -> Option<Arrival<'_>> {
        let process = self.process();
        let from_environment = match self.dialect {
            Dialect::Codex => process.as_ref().and_then(|window| window.variable(AGENT)),
            _ => self.call.var(AGENT),
        };
        let wanted = self.call.agent.clone().or(from_environment);
        if wanted.as_deref().is_some_and(is_nobody) {
            return None;
        }
        Some(Arrival {
            session: &self.session,
            carries_on: matches!(self.event.cause.as_str(), "clear" | "compact"),
            process,
            transcript: self.event.transcript.clone(),
            control: self.call.tool.control(),
            wanted: wanted.and_then(|id| id.parse().ok()).or_else(|| worktree::agent_in(&self.cwd)),
            tool_of: |badge| Tool::of(badge).map(|tool| tool.name),
        })
    }

    pub(super) fn phase(&self) -> Option<Phase> {
        arrival::current(&self.context, &self.session).map(|binding| binding.phase)
    }

    /// The agent of a session that is on screen and in the team. It never binds one.
    pub(super) fn current_agent(&self) -> Result<Option<AgentId>> {
        self.check_format()?;
        Ok(arrival::current(&self.context, &self.session).map(|binding| binding.agent()))
    }

    /// The agent to give news to, for which the session is bound if need be. `None` for a session
    /// outside the team, and for a conversation that its window has left.
    pub(super) fn agent(&self) -> Result<Option<AgentId>> {
        self.check_format()?;
        let is_prompted = self.moment == Moment::Prompt && self.is_by_person();
        let known = session::find(&self.context, &self.session);
        if let Some(binding) = known.filter(|binding| !binding.was_moved_away(&self.context)) {
            let is_current = binding.id == self.session.id && !binding.is_over();
            let finds_process =
                is_prompted && binding.tool_process.is_none() && self.process().is_some();
            if is_current && !finds_process {
                return Ok(Some(binding.agent()));
            }
            if !is_prompted {
                return Ok(None);
            }
        }
        match self.arrival() {
            Some(arrival) => arrival::join(&self.context, &arrival),
            None => self.stay_outside().map(|()| None),
        }
    }

    /// Remembers a Codex session whose window says `COLLAB_AGENT=none`, which its shell cannot see.
    pub(super) fn stay_outside(&self) -> Result<()> {
        session::leave(&self.context).map(drop)
    }

    /// The session's agent, as soon as the hook that runs beside this one has bound it.
    pub(super) fn agent_once_bound(&self) -> Result<Option<AgentId>> {
        let started = Instant::now();
        loop {
            let agent = self.current_agent()?;
            let has_left = session::has_left(&self.context, &self.session, None)?;
            if agent.is_some() || has_left || started.elapsed() >= LONGEST_BINDING {
                return Ok(agent);
            }
            thread::sleep(Duration::from_millis(100));
        }
    }
}
