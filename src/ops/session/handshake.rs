//! Asking for an agent by name.

use super::{
    Binding, Phase, close, close_crashed, find, live_in, of, only, outside, start::occupy,
};
use crate::{
    model::{AgentId, Code, Error, Result, limits},
    ops::{Context, ToolSession, presence, roster},
};

/// Makes the caller's session the one of `agent`, which must be free or its own already.
pub(crate) fn bind(context: &Context, agent: &AgentId) -> Result<()> {
    // On a read-only tree nothing can be bound, and the briefing is still worth having.
    let Ok(_lock) = context.store().lock() else { return Ok(()) };
    close_crashed(context)?;
    let holder = of(context, agent).filter(|binding| binding.holds(context));
    let Some(session) = &context.caller.session else {
        // An ordinary shell cannot be told from the next one, so it takes the agent from nobody.
        return if holder.is_some() { Ok(()) } else { occupy(context, agent, Binding::default()) };
    };
    let own = match (own_binding(context, session), &holder) {
        // A shell that cannot say which session it belongs to is taken at its word.
        (None, Some(holder)) if session.id.is_none() && holder.is_in(&session.tool) => {
            holder.clone()
        }
        (Some(own), _) => own,
        (None, _) => unbound(context, session),
    };
    match holder {
        Some(holder) if holder.agent() == own.agent() => {}
        // Without hooks, nothing says that a session has ended but that another asks for its agent.
        Some(holder) if holder.phase == Phase::Unknown => close(context, holder)?,
        Some(holder) => return Err(in_use(agent, &holder)),
        None => {
            if let Some(device) = presence::in_session_elsewhere(context, agent) {
                return Err(held(agent, format!("{agent} is in use on {device}"), "there"));
            }
        }
    }
    outside::rejoin(context, session)?;
    occupy(context, agent, own)
}

/// What is known already of the caller's session, in the team or outside it.
fn own_binding(context: &Context, session: &ToolSession) -> Option<Binding> {
    let bound = find(context, session).filter(|binding| binding.phase != Phase::Ended);
    bound.or_else(|| outside::find(context, session, None))
}

/// A binding for a session that is not known by its id.
fn unbound(context: &Context, session: &ToolSession) -> Binding {
    if session.id.is_none()
        && let Some(only) = only(live_in(context, &session.tool)).filter(|b| b.id.is_some())
    {
        return only;
    }
    Binding { tool: Some(session.tool.clone()), id: session.id.clone(), ..Binding::default() }
}

fn in_use(agent: &AgentId, holder: &Binding) -> Error {
    let tool = holder.tool.as_deref().unwrap_or_default();
    let message = format!("{agent} is in use by a {tool} session");
    match &holder.tool_process {
        Some(process) => held(agent, message, &format!("(process {})", process.id)),
        None => {
            let minutes = limits::SILENCE.num_minutes();
            held(agent, message, &format!("or is silent for {minutes} minutes"))
        }
    }
}

fn held(agent: &AgentId, message: String, until: &str) -> Error {
    Error::new(Code::Held, message).with_hint(format!(
        "take another id; {agent} is free once that session ends {until}. \
         If the user says so, `collab handshake {agent} --force` takes it over"
    ))
}

/// Takes `agent` from whichever session has it, here or on another machine, and binds the caller's.
/// The other session is given another agent at its next hook, and is briefed as that.
pub(crate) fn take_over(context: &Context, agent: &AgentId) -> Result<()> {
    let agent = &roster::badge(context, agent)?.agent_id;
    let _lock = context.store().lock()?;
    let caller = context.caller.session.as_ref();
    let is_own = caller.and_then(|s| find(context, s)).is_some_and(|own| own.agent() == *agent);
    if !is_own && let Some(holder) = of(context, agent) {
        holder.forget_cached(context);
        close(context, holder.disowned())?;
    }
    super::home::bring_here(context, agent)?;
    // This machine's word on the agent now replaces that of any other.
    presence::note_session(context, agent);
    bind(context, agent)
}

/// Sees that the next session of `tool` to start is `agent`.
pub(crate) fn reserve(context: &Context, agent: &AgentId, tool: &str) -> Result<()> {
    let _lock = context.store().lock()?;
    occupy(context, agent, Binding { tool: Some(tool.to_owned()), ..Binding::default() })
}
