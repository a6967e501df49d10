//! Which agent a session of an agent tool is. Bindings are this machine's own.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Context, ToolSession, badge, delivery, peers, roster};
use crate::model::{AgentId, Badge, Code, Error, Result, Role, Time, limits, same_id};

const FOLDER: &str = "sessions";
const SILENCE_MILLIS: i64 = limits::SILENCE.num_milliseconds();
const KEPT_IDS: usize = 64;

/// What hooks have told of a session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    /// No hook speaks for it.
    #[default]
    Unknown,
    Busy,
    Idle,
    /// Its conversation was cleared, and it is about to start again under a new id.
    Cleared,
    Ended,
}

/// An agent's latest session. Times are milliseconds since 1970.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Binding {
    agent: String,
    /// `None` for an ordinary shell.
    pub tool: Option<String>,
    pub id: Option<String>,
    /// Earlier ids of this same session, which its MCP server and old shells still give.
    aliases: Vec<String>,
    /// Sessions that were this agent before, and are again if they resume while it is free.
    former: Vec<String>,
    /// The tool's process, where the tool tells.
    process: Option<String>,
    pub phase: Phase,
    seen: i64,
    /// When its latest turn began.
    pub turn_at: i64,
    /// When a person last gave it a prompt.
    pub prompted_at: i64,
}

impl Binding {
    fn agent(&self) -> AgentId {
        AgentId::written(&self.agent)
    }

    fn is_live(&self, context: &Context) -> bool {
        self.phase != Phase::Ended && millis(context) - self.seen < SILENCE_MILLIS
    }

    /// Whether it keeps other sessions from its agent. One with no id cannot be told from them.
    pub fn holds(&self, context: &Context) -> bool {
        self.id.is_some() && self.is_live(context)
    }

    fn is_in(&self, tool: &str) -> bool {
        self.tool.as_deref() == Some(tool)
    }

    fn was_of(&self, session: &ToolSession) -> bool {
        self.is_in(&session.tool) && self.ids().any(|id| Some(id) == session.id.as_ref())
    }

    pub fn is_of(&self, session: &ToolSession) -> bool {
        self.phase != Phase::Ended && self.was_of(session)
    }

    fn ids(&self) -> impl Iterator<Item = &String> {
        self.id.iter().chain(&self.aliases)
    }

    /// Bindings are a convenience: on a tree that cannot be written, commands still work by name.
    fn save(&self, context: &Context) {
        let _ = context.store().here().write_json(&file_of(&self.agent), self);
    }

    /// Makes the session's hooks look again at who they are.
    fn forget_cached(&self, context: &Context) {
        for (tool, id) in self.tool.iter().flat_map(|tool| self.ids().map(move |id| (tool, id))) {
            delivery::forget_cached(
                context,
                &ToolSession { tool: tool.clone(), id: Some(id.clone()) },
            );
        }
    }

    fn close(mut self, context: &Context) -> Result<()> {
        self.phase = Phase::Ended;
        self.forget_cached(context);
        self.save(context);
        let agent = self.agent();
        // A role lent after this session went silent is meant for the next one.
        let issued = roster::look_up(context, &agent).ok().flatten().and_then(|b| b.issued_at);
        match issued.as_ref().and_then(Time::instant) {
            Some(at) if at.timestamp_millis() - self.seen > SILENCE_MILLIS => Ok(()),
            _ => badge::end_session_loan(context, &agent),
        }
    }
}

pub(crate) fn millis(context: &Context) -> i64 {
    context.now().timestamp_millis()
}

fn file_of(agent: &str) -> String {
    format!("{FOLDER}/{}.json", agent.to_lowercase())
}

fn bindings(context: &Context) -> Vec<Binding> {
    let here = context.store().here();
    let read = |name: &String| here.read_json(&format!("{FOLDER}/{name}"));
    here.names(FOLDER).iter().filter_map(read).collect()
}

/// The agent's session, unless it has ended. It may have gone silent.
pub(crate) fn of(context: &Context, agent: &AgentId) -> Option<Binding> {
    latest(context, agent).filter(|binding| binding.phase != Phase::Ended)
}

pub(crate) fn latest(context: &Context, agent: &AgentId) -> Option<Binding> {
    context.store().here().read_json(&file_of(agent.as_str()))
}

fn find(context: &Context, session: &ToolSession) -> Option<Binding> {
    bindings(context).into_iter().find(|binding| binding.is_of(session))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn live_in(context: &Context, tool: &str) -> impl Iterator<Item = Binding> {
    bindings(context).into_iter().filter(move |b| b.is_in(tool) && b.is_live(context))
}

pub(crate) fn bound_agent(context: &Context, session: &ToolSession) -> Option<AgentId> {
    find(context, session).map(|binding| binding.agent())
}

pub(crate) fn only_live_agent(context: &Context, tool: &str) -> Option<AgentId> {
    only(live_in(context, tool)).map(|binding| binding.agent())
}

/// Whether hooks have bound a live session of this tool.
pub(crate) fn is_hooked(context: &Context, tool: &str) -> bool {
    live_in(context, tool).any(|binding| binding.phase != Phase::Unknown)
}

/// Keeps the agent's session from counting as silent.
pub(crate) fn note_activity(context: &Context, agent: &AgentId) {
    let is_due = |binding: &Binding| millis(context) - binding.seen > 60_000;
    if of(context, agent).is_some_and(|binding| is_due(&binding)) {
        change(context, agent, |_| {});
    }
}

/// Notes that the agent's turn began or ended.
pub(crate) fn note_phase(context: &Context, agent: &AgentId, phase: Phase, by_person: bool) {
    change(context, agent, |binding| {
        binding.phase = phase;
        if phase == Phase::Busy {
            binding.turn_at = binding.seen;
        }
        if by_person {
            binding.prompted_at = binding.seen;
        }
    });
}

fn change(context: &Context, agent: &AgentId, edit: impl FnOnce(&mut Binding)) {
    let Ok(_lock) = context.store().lock() else { return };
    if let Some(mut binding) = of(context, agent) {
        binding.seen = millis(context);
        edit(&mut binding);
        binding.save(context);
    }
}

/// Makes the caller's session the one of `agent`, which must be free or its own already.
pub(crate) fn bind(context: &Context, agent: &AgentId) -> Result<()> {
    // On a read-only tree nothing can be bound, and the briefing is still worth having.
    let Ok(_lock) = context.store().lock() else { return Ok(()) };
    let session = context.caller.session.as_ref();
    let holder = of(context, agent).filter(|binding| binding.holds(context));
    let own = match (session, holder) {
        (None, Some(_)) => return Ok(()),
        (Some(s), Some(held)) if held.is_of(s) || s.id.is_none() && held.is_in(&s.tool) => {
            Some(held)
        }
        // Without hooks, nothing says that a session has ended but that another asks for its agent.
        (Some(session), Some(held)) if held.phase == Phase::Unknown => {
            held.close(context)?;
            find(context, session)
        }
        (Some(_), Some(held)) => {
            let message =
                format!("{agent} is in use by a {} session", held.tool.unwrap_or_default());
            return Err(Error::new(Code::Held, message).with_hint(format!(
                "take another id; {agent} is free once that session ends or is silent for {} minutes",
                limits::SILENCE.num_minutes()
            )));
        }
        (None, None) => None,
        (Some(session), None) if session.id.is_some() => find(context, session),
        (Some(session), None) => only(live_in(context, &session.tool)).filter(|b| b.id.is_some()),
    };
    let (tool, id) = (session.map(|s| s.tool.clone()), session.and_then(|s| s.id.clone()));
    occupy(context, agent, own.unwrap_or(Binding { tool, id, ..Binding::default() }))
}

/// Gives `agent` to the session that `binding` describes, which leaves the agent that it was.
fn occupy(context: &Context, agent: &AgentId, mut binding: Binding) -> Result<()> {
    binding.forget_cached(context);
    if !same_id(&binding.agent, agent.as_str()) {
        if !binding.agent.is_empty() {
            Binding { id: None, aliases: Vec::new(), ..binding.clone() }.close(context)?;
        }
        let old = latest(context, agent).unwrap_or_default();
        binding.former = old.ids().chain(&old.former).take(KEPT_IDS).cloned().collect();
        let went_silent = old.seen > 0 && old.phase != Phase::Ended && !old.is_live(context);
        if went_silent { old.close(context)? } else { old.forget_cached(context) }
    }
    Binding { agent: agent.to_string(), seen: millis(context), ..binding }.save(context);
    Ok(())
}

/// Sees that the next session of `tool` to start is `agent`.
pub(crate) fn reserve(context: &Context, agent: &AgentId, tool: &str) -> Result<()> {
    let _lock = context.store().lock()?;
    occupy(context, agent, Binding { tool: Some(tool.to_owned()), ..Binding::default() })
}

/// What a hook knows of a session that starts.
pub(crate) struct Arrival<'a> {
    pub session: &'a ToolSession,
    /// Whether it carries on an earlier session under a new id, as after a clear.
    pub carries_on: bool,
    pub process: Option<String>,
    /// The agent that the user asked for.
    pub wanted: Option<AgentId>,
    /// Whether a badge is for an agent of this tool.
    pub fits: &'a dyn Fn(&Badge) -> bool,
}

/// Binds a session to the agent that it was, else the one wanted, else a free one, else a new L1.
pub(crate) fn start(context: &Context, arrival: &Arrival) -> Result<AgentId> {
    let _lock = context.store().lock()?;
    let Arrival { session, process, .. } = arrival;
    let mut all = bindings(context);
    all.sort_by_key(|binding| Reverse(binding.seen));
    let is_valid = |binding: &&Binding| roster::badge(context, &binding.agent()).is_ok();
    let known = all.iter().find(|b| b.is_of(session));
    let known = known.or_else(|| all.iter().find(|b| b.was_of(session)));
    let earlier = known.or_else(|| predecessor(context, &all, arrival)).filter(is_valid);
    let mut binding = earlier.cloned().unwrap_or_default();
    if binding.id != session.id {
        let ids = binding.ids().filter(|id| Some(*id) != session.id.as_ref());
        let mut aliases: Vec<_> = ids.cloned().collect();
        // The oldest is the one that the session's MCP server goes by.
        aliases
            .drain(aliases.len().min(KEPT_IDS).saturating_sub(1)..aliases.len().saturating_sub(1));
        binding.aliases = aliases;
    }
    let agent = match earlier {
        Some(earlier) => earlier.agent(),
        None => choose(context, &all, arrival)?,
    };
    if let Some(void) = known.filter(|_| earlier.is_none()) {
        void.clone().close(context)?;
    }
    let (tool, id) = (Some(session.tool.clone()), session.id.clone());
    let started = Binding { tool, id, process: process.clone(), ..binding };
    occupy(context, &agent, Binding { phase: Phase::Busy, turn_at: millis(context), ..started })?;
    Ok(agent)
}

fn predecessor<'a>(
    context: &Context,
    all: &'a [Binding],
    arrival: &Arrival,
) -> Option<&'a Binding> {
    let Arrival { session, process, carries_on, .. } = arrival;
    let open = || all.iter().filter(|b| b.is_in(&session.tool) && b.phase != Phase::Ended);
    let same_process = open().find(|b| process.is_some() && b.process == *process);
    let unplaced =
        || open().filter(|b| b.holds(context) && (process.is_none() || b.process.is_none()));
    let cleared = || unplaced().find(|b| b.phase == Phase::Cleared);
    same_process.or_else(cleared).or_else(|| only(unplaced())).filter(|_| *carries_on)
}

/// Whether the agent lives on this device, or on none in particular.
pub(crate) fn is_at_home(context: &Context, badge: &Badge) -> bool {
    let is_here =
        |home: &String| peers::device_name(context).is_some_and(|own| same_id(&own, home));
    badge.device.as_ref().is_none_or(is_here)
}

fn choose(context: &Context, all: &[Binding], arrival: &Arrival) -> Result<AgentId> {
    let session = arrival.session;
    let binding = |agent: &AgentId| all.iter().find(|b| same_id(&b.agent, agent.as_str()));
    let is_free = |agent: &AgentId| binding(agent).is_none_or(|b| !b.holds(context));
    let everyone = roster::all(context)?;
    let wanted = arrival.wanted.as_ref().filter(|id| !id.is_reserved());
    let rank = |badge: &Badge| {
        let binding = binding(&badge.agent_id);
        let was =
            binding.is_some_and(|b| b.former.iter().any(|id| Some(id) == session.id.as_ref()));
        let reserved = binding.is_some_and(|b| b.is_in(&session.tool) && b.is_live(context));
        let asked = wanted == Some(&badge.agent_id);
        let silent = binding.is_some_and(|b| b.id.is_some() && b.phase != Phase::Ended);
        let may = was || reserved || asked || is_at_home(context, badge) && (arrival.fits)(badge);
        may.then_some((!was, !asked, !reserved, silent, Reverse(badge.role)))
    };
    let newcomer = wanted.filter(|id| !everyone.iter().any(|badge| badge.agent_id == **id));
    let free = everyone.iter().filter(|badge| !badge.revoked && is_free(&badge.agent_id));
    let best = free.filter_map(|badge| Some((rank(badge)?, &badge.agent_id))).min();
    if let Some((_, agent)) = best.filter(|_| newcomer.is_none()) {
        return Ok(agent.clone());
    }
    let mut agent = newcomer.cloned();
    let agent = loop {
        match agent.filter(|id| !everyone.iter().any(|badge| badge.agent_id == *id)) {
            Some(unused) => break unused,
            None => {
                let suffix = getrandom::u32().unwrap_or(millis(context) as u32) & 0xffff;
                agent = Some(format!("{}-{suffix:04x}", session.tool).parse()?);
            }
        }
    };
    let mut issue = badge::Issue::new(agent.clone(), Role::L1);
    (issue.kind, issue.device) = (Some(session.tool.clone()), peers::device_name(context));
    let system = AgentId::system();
    context.store().write(&system, |tx| badge::grant(context, tx, &system, &issue))?;
    Ok(agent)
}

/// Frees the session's agent and takes back a role lent for it. One that is only `cleared` keeps both.
pub(crate) fn end(context: &Context, session: &ToolSession, cleared: bool) -> Result<()> {
    let _lock = context.store().lock()?;
    // The end of an earlier id says nothing of the session that carried on.
    match find(context, session).filter(|binding| binding.id == session.id) {
        Some(binding) if cleared => {
            binding.forget_cached(context);
            note_phase(context, &binding.agent(), Phase::Cleared, false);
            Ok(())
        }
        Some(binding) => Binding { seen: millis(context), ..binding }.close(context),
        None => Ok(()),
    }
}
