//! Who is on the team: the badges, and any agent that only MANIFEST's registry names.

use super::Context;
use crate::{
    format::badge,
    model::{AgentId, Badge, Error, Extra, Manifest, Permission, Result, Role},
};

/// The badge as it stands now: a lent role whose time is up has gone back.
fn in_force(context: &Context, mut badge: Badge) -> Badge {
    let Some(expiry) = &badge.expires_at else { return badge };
    let standing =
        || badge.standing_role.or_else(|| context.manifest().standing_role(&badge.agent_id));
    let role_after = match expiry.end() {
        Some(end) if end <= context.now() => Some(standing().unwrap_or(Role::L0)),
        // A loan whose end cannot be read must not last for ever.
        None if !badge.is_lent_for_session() => standing(),
        _ => None,
    };
    if let Some(role) = role_after {
        badge.role = role;
        badge.standing_role = None;
        badge.expires_at = None;
    }
    badge
}

fn registered(agent_id: AgentId, role: Role) -> Badge {
    Badge {
        title: agent_id.to_string(),
        agent_id,
        role,
        standing_role: None,
        kind: None,
        device: None,
        about: None,
        repository: None,
        assigned_by: None,
        scope: vec!["**".to_owned()],
        issued_at: None,
        expires_at: None,
        revoked: false,
        path: Manifest::PATH.to_owned(),
        extra: Extra::default(),
    }
}

/// Every badge, revoked ones too, in the order of ids.
pub(crate) fn all(context: &Context) -> Result<Vec<Badge>> {
    let mut badges = context.store().list::<Badge>("")?;
    for (id, role) in context.manifest().registry {
        if !badges.iter().any(|badge| badge.agent_id == id) {
            badges.push(registered(id, role));
        }
    }
    badges.sort_by(|a, b| a.agent_id.cmp(&b.agent_id));
    Ok(badges.into_iter().map(|badge| in_force(context, badge)).collect())
}

/// The valid badges, in the order of ids.
pub(crate) fn active(context: &Context) -> Result<Vec<Badge>> {
    Ok(all(context)?.into_iter().filter(|badge| !badge.revoked).collect())
}

/// The agent's badge, even if revoked.
pub(crate) fn look_up(context: &Context, id: &AgentId) -> Result<Option<Badge>> {
    // A name from a file may be anything, and must not become a path unchecked.
    if id.as_str().parse::<AgentId>().is_ok()
        && let Some(found) = context.store().open::<Badge>(&badge::path_of(id))?
    {
        return Ok(Some(in_force(context, found.item)));
    }
    Ok(all(context)?.into_iter().find(|badge| badge.agent_id == *id))
}

pub(crate) fn unknown(context: &Context, id: &AgentId) -> Error {
    let known = active(context).unwrap_or_default().into_iter().map(|badge| badge.agent_id);
    let fallback = format!(
        "see `collab badge list`; the human adds an agent with `collab badge issue {id} --role L1`"
    );
    Error::unknown("agent", id.as_str(), known.chain([AgentId::user()]), &fallback)
}

/// The agent's badge, which must be valid.
pub(crate) fn badge(context: &Context, id: &AgentId) -> Result<Badge> {
    match look_up(context, id)? {
        Some(badge) if badge.revoked => Err(Error::denied(format!(
            "the badge of {id} was revoked"
        ))
        .with_hint(format!(
            "the chief engineer or the human can issue a new one: collab badge issue {id} --role L1"
        ))),
        Some(badge) => Ok(badge),
        None => Err(unknown(context, id)),
    }
}

/// The human, or an agent with a valid badge, spelled as its inbox is.
pub(crate) fn member(context: &Context, id: &AgentId) -> Result<AgentId> {
    if id.is_user() { Ok(AgentId::user()) } else { Ok(badge(context, id)?.agent_id) }
}

/// As [`member`], for someone who is to be given a job that takes `permission`.
pub(crate) fn able(context: &Context, id: &AgentId, permission: Permission) -> Result<AgentId> {
    if id.is_user() {
        return Ok(AgentId::user());
    }
    let Badge { agent_id: id, role, .. } = badge(context, id)?;
    let needed = permission.least_role();
    if role >= needed {
        return Ok(id);
    }
    Err(Error::denied(format!("{id} is {role}, and that job takes {needed}")).with_hint(format!(
        "choose another agent, or first run `collab badge issue {id} --role {needed}`"
    )))
}
