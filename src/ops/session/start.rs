//! Which agent a session becomes when it starts.

use std::{cmp::Reverse, path::PathBuf};

use super::{
    Binding, Phase,
    binding::{KEPT_IDS, SILENCE_MILLIS},
    close, close_crashed, home, millis, only, stray,
};
use crate::{
    model::{AgentId, Badge, Result, Role, same_id},
    ops::{Context, ToolSession, delivery::refresh::Control, presence, roster},
    platform::Process,
};

/// What a hook knows of a session that starts.
pub(crate) struct Arrival<'a> {
    pub session: &'a ToolSession,
    /// Whether the tool says that it carries on an earlier session, as after a clear.
    pub carries_on: bool,
    pub process: Option<Process>,
    pub transcript: Option<PathBuf>,
    pub control: Option<Control>,
    /// The agent that the user asked for.
    pub wanted: Option<AgentId>,
    /// The name of the tool that a badge's agent runs in.
    pub tool_of: fn(&Badge) -> Option<&'static str>,
}

impl Arrival<'_> {
    fn is_tool_of(&self, badge: &Badge) -> bool {
        (self.tool_of)(badge) == Some(&self.session.tool)
    }
}

/// What came of a session's start.
pub(crate) struct Started {
    pub agent: AgentId,
    /// Why it is not the agent that its user may have expected.
    pub note: Option<String>,
}

/// Binds a session to the agent that it was, else the one wanted, else a free one, else a new L1.
pub(crate) fn start(context: &Context, arrival: &Arrival) -> Result<Started> {
    let _lock = context.store().lock()?;
    close_crashed(context)?;
    let mut all = Binding::all(context);
    all.sort_by_key(|binding| Reverse(binding.seen));

    let mut earlier = same_session(context, &all, arrival).cloned();
    if let Some(void) = earlier.take_if(|binding| !home::may_keep(context, binding)) {
        void.forget_cached(context);
        close(context, void.disowned())?;
    }
    let (started, mut binding) = match earlier {
        Some(binding) => (Started { agent: binding.agent(), note: None }, binding),
        None => (choose(context, arrival)?, Binding::default()),
    };
    let shares_an_id = |other: &&Binding| {
        !same_id(&other.agent, started.agent.as_str()) && other.was_of(arrival.session)
    };
    // An id means one session, so a session that had this one earlier gives it up.
    for mut other in all.iter().filter(shares_an_id).filter_map(|b| super::of(context, &b.agent()))
    {
        other.forget_cached(context);
        other.aliases.retain(|alias| Some(alias) != arrival.session.id.as_ref());
        other.save(context)?;
    }

    // A compaction in the middle of a turn is a start too, and the turn goes on after it.
    let is_mid_turn = binding.phase == Phase::Busy && binding.id == arrival.session.id;
    if !is_mid_turn {
        binding.enter(Phase::Idle.into(), millis(context));
    }
    binding.forget_cached(context);
    binding.rename(arrival.session.id.clone());
    binding.tool = Some(arrival.session.tool.clone());
    binding.transcript.clone_from(&arrival.transcript);
    binding.control = arrival.control;
    if arrival.process.is_some() || binding.is_running() == Some(false) {
        binding.terminal = arrival.process.as_ref().and_then(Process::terminal);
        binding.tool_process.clone_from(&arrival.process);
    }
    occupy(context, &started.agent, binding)?;
    Ok(started)
}

/// The binding of the session that the arrival is, or carries on. `all` has the latest first.
fn same_session<'a>(
    context: &Context,
    all: &'a [Binding],
    arrival: &Arrival,
) -> Option<&'a Binding> {
    let of_tool = || all.iter().filter(|binding| binding.is_in(&arrival.session.tool));
    let is_open = |binding: &&Binding| binding.phase != Phase::Ended;
    let in_same_process =
        |binding: &&Binding| arrival.process.as_ref().is_some_and(|own| binding.runs_in(own));

    // The process decides, whatever the id and whatever the tool calls the event.
    if let Some(binding) = of_tool().filter(is_open).find(in_same_process) {
        return Some(binding);
    }
    // Then the id. But to open in a second window what another process cleared away is no reason
    // to take that process's agent.
    let has_moved_on = |binding: &Binding| {
        binding.phase != Phase::Ended
            && binding.id != arrival.session.id
            && arrival.process.is_some()
            && binding.is_running() == Some(true)
    };
    let by_id = || of_tool().filter(|b| b.was_of(arrival.session) && !has_moved_on(b));
    if let Some(binding) = by_id().find(is_open).or_else(|| by_id().next()) {
        return Some(binding);
    }
    // Some tools end the old conversation before they start the new one.
    if let Some(binding) = of_tool().find(in_same_process) {
        return Some(binding);
    }
    if !arrival.carries_on {
        return None;
    }
    // With no process to go by, it is the session that was just cleared, or the only one it can be.
    let possible = || {
        of_tool().filter(|binding| {
            binding.holds(context) && (arrival.process.is_none() || binding.tool_process.is_none())
        })
    };
    possible().find(|binding| binding.phase == Phase::Cleared).or_else(|| only(possible()))
}

/// Why a free agent suits a session. The reasons are in order, the weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It is of this tool, but has a session that has only gone silent and may yet return.
    Silent,
    /// It is of this tool, and lives on this device.
    Free,
    /// Its session crashed a short while ago.
    Crashed,
    /// Its session ran in this very terminal a short while ago.
    SameTerminal,
    /// A wake or a handshake set it aside for this tool's next session.
    Reserved,
    /// The user asked for it.
    Wanted,
    /// This session was that agent before another one took it.
    Former,
}

fn fit(context: &Context, arrival: &Arrival, badge: &Badge, last: &Binding) -> Option<Fit> {
    let is_of_tool = last.is_in(&arrival.session.tool);
    if arrival.wanted.as_ref() == Some(&badge.agent_id) {
        return Some(Fit::Wanted);
    }
    if is_of_tool && last.is_live(context) {
        return Some(Fit::Reserved);
    }
    if !home::is_handed_out_here(context, badge) {
        return None;
    }
    if last.former.iter().any(|id| Some(id) == arrival.session.id.as_ref()) {
        return Some(Fit::Former);
    }
    let just_ended = is_of_tool
        && last.phase == Phase::Ended
        && millis(context) - last.phase_at < SILENCE_MILLIS;
    let terminal = || arrival.process.as_ref()?.terminal();
    if just_ended && last.terminal.is_some() && last.terminal == terminal() {
        return Some(Fit::SameTerminal);
    }
    if just_ended && last.crashed {
        return Some(Fit::Crashed);
    }
    if !arrival.is_tool_of(badge) {
        return None;
    }
    let is_silent = last.id.is_some() && last.phase != Phase::Ended;
    Some(if is_silent { Fit::Silent } else { Fit::Free })
}

/// The agent for a session that carries on no other.
fn choose(context: &Context, arrival: &Arrival) -> Result<Started> {
    let everyone = roster::all(context)?;
    let wanted = arrival.wanted.as_ref().filter(|id| !id.is_reserved());
    if let Some(newcomer) = wanted.filter(|id| everyone.iter().all(|b| b.agent_id != **id)) {
        stray::issue(context, newcomer, &arrival.session.tool)?;
        return Ok(Started { agent: newcomer.clone(), note: None });
    }

    let mut best: Option<((Fit, Role), &Badge)> = None;
    // An agent of this tool that is free, but that only another device hands out.
    let mut on_other_device = None;
    for badge in everyone.iter().filter(|badge| !badge.revoked) {
        let last = Binding::load(context, &badge.agent_id).unwrap_or_default();
        if last.holds(context) || presence::in_session_elsewhere(context, &badge.agent_id).is_some()
        {
            continue;
        }
        match fit(context, arrival, badge, &last).map(|fit| (fit, badge.role)) {
            Some(rank) if best.is_none_or(|(best, _)| rank > best) => best = Some((rank, badge)),
            None if badge.device.is_none() && arrival.is_tool_of(badge) => {
                on_other_device = Some(&badge.agent_id);
            }
            _ => {}
        }
    }
    let agent = match best {
        Some((_, badge)) => badge.agent_id.clone(),
        None => {
            let agent = stray::name(arrival.session, &everyone)?;
            stray::issue(context, &agent, &arrival.session.tool)?;
            agent
        }
    };
    let note = match (wanted, on_other_device) {
        (Some(wanted), _) if *wanted != agent => Some(format!(
            "The user asked for {wanted}, which is in use or revoked. Tell them; \
             `collab handshake {wanted} --force` takes it from another session."
        )),
        (None, Some(other)) if best.is_none() => Some(format!(
            "{other} belongs to the machine that this one joined. If the user wants it here, \
             run `collab handshake {other}`."
        )),
        _ => None,
    };
    Ok(Started { agent, note })
}

/// Gives `agent` to the session that `binding` describes, which leaves the agent that it was.
pub(super) fn occupy(context: &Context, agent: &AgentId, mut binding: Binding) -> Result<()> {
    binding.forget_cached(context);
    let previous = binding.agent();
    let changes_agent = previous != *agent;
    if changes_agent {
        if !binding.agent.is_empty() {
            close(context, binding.clone().disowned())?;
            stray::remove_if_unused(context, &previous)?;
        }
        let last = Binding::load(context, agent).unwrap_or_default();
        if last.crashed && last.tool == binding.tool {
            // What is left of the crashed session must not come back as a second agent.
            binding.aliases.extend(last.ids().cloned());
            binding.aliases.truncate(KEPT_IDS);
        }
        binding.former = last.ids().chain(&last.former).take(KEPT_IDS).cloned().collect();
        let went_silent = last.seen > 0 && last.phase != Phase::Ended && !last.is_live(context);
        if went_silent { close(context, last)? } else { last.forget_cached(context) }
    }
    binding.agent = agent.to_string();
    binding.seen = millis(context);
    binding.crashed = false;
    if changes_agent && binding.id.is_some() {
        binding.home = home::bring_here(context, agent)?;
    }
    binding.save(context)?;
    presence::note_session(context, agent);
    Ok(())
}
