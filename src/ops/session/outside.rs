//! Sessions that have left the team. Their hooks do nothing, even after a clear.

use super::{Binding, among_ancestors, binding::KEPT_IDS, close, live_in, millis, only, stray};
use crate::{
    model::{AgentId, Code, Error, Result},
    ops::{Context, ToolSession},
    platform::Process,
};

/// Holds what was known of each such session, the latest first.
const FILE: &str = "sessions-outside.json";

fn load(context: &Context) -> Vec<Binding> {
    context.store().here().read_json(FILE).unwrap_or_default()
}

fn save(context: &Context, outsiders: &[Binding]) -> Result<()> {
    let saved = context.store().here().write_json(FILE, &outsiders);
    saved.map_err(|error| Error::io("record which sessions have left", &error))
}

pub(super) fn find(
    context: &Context,
    session: &ToolSession,
    process: Option<&Process>,
) -> Option<Binding> {
    let outsiders = load(context);
    if session.id.is_none() {
        return among_ancestors(outsiders, &session.tool);
    }
    outsiders.into_iter().find(|outsider| {
        outsider.was_of(session) || process.is_some_and(|process| outsider.runs_in(process))
    })
}

/// Whether `session` has left. If it is known only by its `process`, its new id is noted too, since
/// that is all that its shell will give.
pub(crate) fn has_left(
    context: &Context,
    session: &ToolSession,
    process: Option<&Process>,
) -> Result<bool> {
    let Some(mut outsider) = find(context, session, process) else { return Ok(false) };
    if session.id.is_some() && !outsider.was_of(session) {
        let _lock = context.store().lock()?;
        let mut outsiders = load(context);
        outsiders.retain(|other| other.id != outsider.id);
        outsider.rename(session.id.clone());
        outsiders.insert(0, outsider);
        save(context, &outsiders)?;
    }
    Ok(true)
}

/// Takes the caller's session out of the team, and gives the agent that it was, if any.
pub(crate) fn leave(context: &Context) -> Result<Option<AgentId>> {
    let Some(session) = &context.caller.session else {
        return Err(Error::new(Code::NoActor, "this shell belongs to no agent tool's session")
            .with_hint(
                "run it in the session that is to leave, or start one with COLLAB_AGENT=none",
            ));
    };
    let _lock = context.store().lock()?;
    if find(context, session, None).is_some() {
        return Ok(None);
    }
    let mut bound = super::find(context, session);
    if bound.is_none() && session.id.is_none() {
        bound = only(live_in(context, &session.tool));
    }
    let unbound = || Binding {
        tool: Some(session.tool.clone()),
        id: session.id.clone(),
        ..Binding::default()
    };
    let outsider = Binding { agent: String::new(), ..bound.clone().unwrap_or_else(unbound) };
    if outsider.id.is_none() {
        return Err(Error::new(
            Code::NoActor,
            "it is not known which session this shell belongs to",
        )
        .with_hint("end the session, and start it again with COLLAB_AGENT=none"));
    }
    let mut outsiders = load(context);
    outsiders.insert(0, outsider);
    outsiders.truncate(KEPT_IDS);
    save(context, &outsiders)?;

    let Some(bound) = bound else { return Ok(None) };
    let agent = bound.agent();
    close(context, Binding { seen: millis(context), ..bound })?;
    stray::remove_if_unused(context, &agent)?;
    Ok(Some(agent))
}

/// Undoes [`leave`]. The caller holds the lock.
pub(super) fn rejoin(context: &Context, session: &ToolSession) -> Result<()> {
    let Some(outsider) = find(context, session, None) else { return Ok(()) };
    let mut outsiders = load(context);
    outsiders.retain(|other| other.id != outsider.id);
    save(context, &outsiders)
}
