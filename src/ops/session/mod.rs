//! Which agent a session of an agent tool is, and where that session stands.
//!
//! A session is a running process, whatever ids its tool gives it along the way. A [`Binding`] ties
//! it to one agent. Bindings are this machine's own, and are changed only under the tree's lock.

mod binding;
mod driven;
mod handshake;
mod home;
mod outside;
pub(crate) mod proposal;
mod start;
mod stray;

use binding::SILENCE_MILLIS;
pub(crate) use binding::{Binding, Condition, Phase};
pub(crate) use driven::{drive, is_driven, let_go};
pub(crate) use handshake::{bind, reserve, take_over};
pub(crate) use home::{is_at_home, is_handed_out_here};
pub(crate) use outside::{has_left, leave};
pub(crate) use start::{Arrival, start};

use super::{Context, ToolSession, badge, presence, roster};
use crate::{
    format::text,
    model::{AgentId, Result, Time},
    platform::Process,
};

/// The value of `COLLAB_AGENT` that keeps a session out of the team.
pub(crate) const NOBODY: &str = "none";
/// How often a session's commands are recorded as a sign of life.
const PULSE_MILLIS: i64 = 60_000;
const REASON_BYTES: usize = 200;

pub(crate) fn millis(context: &Context) -> i64 {
    context.now().timestamp_millis()
}

/// The agent's session, unless it is over. It may have gone silent.
pub(crate) fn of(context: &Context, agent: &AgentId) -> Option<Binding> {
    latest(context, agent).filter(|binding| !binding.is_over())
}

/// The agent's latest session, even if it is over.
pub(crate) fn latest(context: &Context, agent: &AgentId) -> Option<Binding> {
    Binding::load(context, agent)
}

/// The sessions whose end has not been noted.
pub(crate) fn open(context: &Context) -> Vec<Binding> {
    Binding::all(context).into_iter().filter(|binding| binding.phase != Phase::Ended).collect()
}

/// Where the agent's latest session stands or, between the turns of a run, the agent itself.
pub(crate) fn condition(context: &Context, agent: &AgentId) -> Option<Condition> {
    let binding = latest(context, agent);
    if let Some(open) = binding.as_ref().filter(|binding| !binding.is_over()) {
        return Some(open.condition());
    }
    let ended = binding.map(|_| Phase::Ended);
    driven::phase(context, agent).or(ended).map(Condition::from)
}

/// The binding that `session` acts under.
pub(crate) fn find(context: &Context, session: &ToolSession) -> Option<Binding> {
    if session.id.is_none() {
        return among_ancestors(open(context), &session.tool);
    }
    Binding::all(context).into_iter().find(|binding| binding.is_of(session))
}

/// Gemini CLI tells its shell and its MCP server no session id, but both descend from its process.
fn among_ancestors(mut bindings: Vec<Binding>, tool: &str) -> Option<Binding> {
    bindings.retain(|binding| binding.is_in(tool) && binding.tool_process.is_some());
    if bindings.is_empty() {
        return None;
    }
    Process::ancestors()
        .find_map(|process| bindings.iter().find(|binding| binding.runs_in(&process)).cloned())
}

/// The one item, if there is exactly one.
fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.next().is_none().then_some(first)
}

fn live_in(context: &Context, tool: &str) -> impl Iterator<Item = Binding> {
    let all = Binding::all(context).into_iter();
    all.filter(move |binding| binding.is_in(tool) && binding.is_live(context))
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

/// Keeps the agent's session from counting as silent. A command must not fail for want of this.
pub(crate) fn note_activity(context: &Context, agent: &AgentId) {
    if latest(context, agent).is_some_and(|binding| {
        binding.phase != Phase::Ended && millis(context) - binding.seen > PULSE_MILLIS
    }) {
        let _ = change(context, agent, |_| {});
    }
}

/// Notes that the agent's turn began or ended. On a full disk its news is still worth giving, so a
/// failure is only a warning.
pub(crate) fn note_phase(context: &Context, agent: &AgentId, phase: Phase, by_person: bool) {
    let noted = change(context, agent, |binding| {
        let now = binding.seen;
        binding.enter(phase.into(), now);
        if phase == Phase::Busy {
            binding.turn_at = now;
        }
        if by_person {
            binding.prompted_at = now;
        }
    });
    if let Err(error) = noted {
        context.warn(error.message);
    }
}

/// Notes what the tool itself says of the agent's session, outside the usual round of a turn.
pub(crate) fn note_condition(context: &Context, agent: &AgentId, new: Condition) -> Result<()> {
    let reason = new.reason.map(|reason| text::line(&reason, REASON_BYTES));
    change(context, agent, |binding| {
        binding.forget_cached(context);
        binding.enter(Condition { reason, ..new }, binding.seen);
    })
}

/// As [`note_condition`], for what the tool wrote in a file of its own at the time `at`. Whatever a
/// hook has said since then is the newer word, and stands.
pub(crate) fn note_observed(
    context: &Context,
    agent: &AgentId,
    observed: Condition,
    at: i64,
) -> Result<()> {
    let is_news = || {
        of(context, agent)
            .is_some_and(|binding| binding.phase != observed.phase && at > binding.phase_at)
    };
    if !is_news() {
        return Ok(());
    }
    let _lock = context.store().lock()?;
    if is_news() { note_condition(context, agent, observed) } else { Ok(()) }
}

/// Edits the agent's session, if it has one, and takes that as a sign of life.
fn change(context: &Context, agent: &AgentId, edit: impl FnOnce(&mut Binding)) -> Result<()> {
    let _lock = context.store().lock()?;
    let Some(mut binding) = latest(context, agent).filter(|b| b.phase != Phase::Ended) else {
        return Ok(());
    };
    let before = binding.phase;
    binding.seen = millis(context);
    edit(&mut binding);
    binding.save(context)?;
    // Other machines hear of a stuck agent at once. The turns of a working one are left to the
    // monitor, which keeps that write out of every hook.
    let is_stuck = |phase| matches!(phase, Phase::Waiting | Phase::Limited);
    if is_stuck(before) || is_stuck(binding.phase) {
        presence::note_session(context, agent);
    }
    Ok(())
}

/// Ends a session: its agent is free, and a role that was lent for it goes back.
fn close(context: &Context, mut binding: Binding) -> Result<()> {
    let agent = binding.agent();
    binding.enter(Phase::Ended.into(), millis(context));
    binding.forget_cached(context);
    binding.save(context)?;
    if binding.was_moved_away(context) {
        // The word on this agent, and its role, are now another machine's business.
        return Ok(());
    }
    presence::session_ended(context, &agent);

    // A role lent long after this session was last seen is meant for the next one.
    let issued = roster::look_up(context, &agent).ok().flatten().and_then(|b| b.issued_at);
    match issued.as_ref().and_then(Time::instant) {
        Some(at) if at.timestamp_millis() - binding.seen > SILENCE_MILLIS => Ok(()),
        _ => badge::end_session_loan(context, &agent),
    }
}

/// Ends each session whose process is gone.
pub(crate) fn close_crashed(context: &Context) -> Result<()> {
    let crashed = || open(context).into_iter().filter(Binding::is_over);
    if crashed().next().is_none() {
        return Ok(());
    }
    let _lock = context.store().lock()?;
    crashed().try_for_each(|binding| close(context, Binding { crashed: true, ..binding }))
}

/// Notes the end that a tool reports. A session that is only `cleared` keeps its agent and role.
pub(crate) fn end(context: &Context, session: &ToolSession, cleared: bool) -> Result<()> {
    let _lock = context.store().lock()?;
    let Some(binding) = find(context, session) else { return Ok(()) };
    // The end of an earlier id says nothing of the session that carried on.
    if binding.id != session.id || binding.phase == Phase::Ended {
        return Ok(());
    }
    let agent = binding.agent();
    if cleared {
        return note_condition(context, &agent, Phase::Cleared.into());
    }
    close(context, Binding { seen: millis(context), ..binding })?;
    stray::remove_if_unused(context, &agent)
}
