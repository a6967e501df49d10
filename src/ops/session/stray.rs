//! Badges for sessions that find no free agent.

use super::Binding;
use crate::{
    model::{AgentId, Badge, Result, Role},
    ops::{Context, ToolSession, badge, claim, inbox, peers, presence, roster, task},
};

/// An id that nobody has. It follows from the session's own, so a session that resumes after its
/// badge was removed gets the same one again.
pub(super) fn name(session: &ToolSession, everyone: &[Badge]) -> Result<AgentId> {
    let id = session.id.as_deref().unwrap_or_default();
    let mut number = xxhash_rust::xxh3::xxh3_64(id.as_bytes()) & 0xffff;
    loop {
        let agent: AgentId = format!("{}-{number:04x}", session.tool).parse()?;
        if everyone.iter().all(|badge| badge.agent_id != agent) {
            return Ok(agent);
        }
        number += 1;
    }
}

/// Adds `agent` to the team as an L1 of this device.
pub(super) fn issue(context: &Context, agent: &AgentId, tool: &str) -> Result<()> {
    let mut issue = badge::Issue::new(agent.clone(), Role::L1);
    issue.kind = Some(tool.to_owned());
    issue.device = peers::device_name(context);
    let system = AgentId::system();
    context.store().write(&system, |tx| badge::grant(context, tx, &system, &issue))?;
    Ok(())
}

/// Removes a badge that [`issue`] made, if nobody has changed it since and no mail, task or claim
/// names its agent. One that stays is given to a later session.
pub(super) fn remove_if_unused(context: &Context, agent: &AgentId) -> Result<()> {
    let Some(badge) = roster::look_up(context, agent)? else { return Ok(()) };
    let is_stray = badge.assigned_by == Some(AgentId::system()) && badge.role == Role::L1;
    if !is_stray || badge.revoked || is_named_anywhere(context, agent)? {
        return Ok(());
    }
    badge::remove(context, agent)?;
    presence::forget(context, agent);
    Binding::remove(context, agent)
}

fn is_named_anywhere(context: &Context, agent: &AgentId) -> Result<bool> {
    let tasks = task::all(context)?;
    let in_tasks = tasks.iter().any(|task| task.is_held_by(agent) || task.reviewer == *agent);
    Ok(in_tasks
        || claim::in_force(context, Some(&tasks))?.iter().any(|claim| claim.agent == *agent)
        || inbox::everything(context)?.iter().any(|mail| mail.from == *agent || mail.to == *agent))
}
