//! Badges: issuing, lending and revoking roles.

use std::time::Duration;

use chrono::TimeDelta;

use super::{Actor, Context, roster};
use crate::{
    format::{badge::path_of, document::Document, inbox, manifest},
    model::{
        AgentId, Badge, Error, Manifest, Pattern, Permission, Result, Role, Time, WithBody,
        check_line, limits,
    },
    store::{Open, Tx},
};

/// How long a role is given for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Term {
    /// Until it is changed.
    #[default]
    Standing,
    /// Until the agent's session ends.
    Session,
    /// For this long.
    For(Duration),
}

/// A request to give an agent a role.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Issue {
    /// Who gets it. A new id joins the team.
    pub agent: AgentId,
    /// The role.
    pub role: Role,
    /// For how long. After a loan the standing role returns: L0 for an agent that had none.
    pub term: Term,
    /// Globs of the paths it may claim and edit. `None` leaves them as they are.
    pub scope: Option<Vec<String>>,
    /// The tool it runs in. `None` leaves that as it is.
    pub kind: Option<String>,
    /// The device it lives on. `None` leaves that as it is.
    pub device: Option<String>,
    /// What it owns and when it should speak up, in one line. Empty removes that, and `None` leaves it.
    pub about: Option<String>,
}

impl Issue {
    /// A standing role.
    pub fn new(agent: AgentId, role: Role) -> Self {
        Self {
            agent,
            role,
            term: Term::Standing,
            scope: None,
            kind: None,
            device: None,
            about: None,
        }
    }
}

pub(super) fn check_id(id: &AgentId) -> Result<()> {
    if id.is_reserved() {
        return Err(Error::invalid(format!("'{id}' is a reserved word, not an agent id"))
            .with_hint("choose an id such as claude-01"));
    }
    Ok(())
}

/// Only the human makes or unmakes a chief engineer.
fn check_rank(actor: &Actor, agent: &AgentId, role: Role) -> Result<()> {
    if role < Role::L4 || actor.is_human() {
        return Ok(());
    }
    Err(Error::denied(format!(
        "only the human gives or changes an L4 badge, as that of {agent} is or would be"
    ))
    .with_hint("ask the human to run this in a terminal of their own"))
}

/// Gives an agent a role. Takes L4, and the human where L4 is concerned.
pub fn issue(context: &Context, request: &Issue) -> Result<WithBody<Badge>> {
    let actor = context.administrator(Permission::ManageBadges)?;
    check_rank(&actor, &request.agent, request.role)?;
    let badge = context.store().write(&actor.id, |tx| {
        if let Some(old) = roster::look_up(context, &request.agent)?.filter(|old| !old.revoked) {
            check_rank(&actor, &request.agent, old.rank())?;
        }
        grant(context, tx, &actor.id, request)
    })?;
    context.store().make_folder(&inbox::folder_of(&badge.agent_id))?;
    Ok(badge)
}

/// Writes the badge and the registry. The caller has checked that `by` may.
pub(crate) fn grant(
    context: &Context,
    tx: &mut Tx,
    by: &AgentId,
    request: &Issue,
) -> Result<WithBody<Badge>> {
    check_id(&request.agent)?;
    for pattern in request.scope.iter().flatten() {
        Pattern::new(pattern, |_| false)?;
    }
    let settings = context.manifest();
    let old = roster::look_up(context, &request.agent)?;
    let id = old.as_ref().map_or(&request.agent, |old| &old.agent_id);
    let old_standing =
        old.as_ref().filter(|old| !old.revoked).map(|old| old.standing_role.unwrap_or(old.role));
    let (standing, expires) = match request.term {
        Term::Standing => (request.role, None),
        Term::Session => (old_standing.unwrap_or(Role::L0), Some(Badge::SESSION_END.to_owned())),
        Term::For(time) => {
            let end = TimeDelta::from_std(time)
                .ok()
                .and_then(|time| context.now().checked_add_signed(time));
            let end =
                end.ok_or_else(|| Error::invalid("the time to lend the role for is too long"))?;
            (old_standing.unwrap_or(Role::L0), Some(Time::at(end).to_string()))
        }
    };

    let path = path_of(id);
    let heading = format!("\n# {}: {id}\n", settings.lang.pick("Badge", "工牌"));
    let mut document = tx.read(&path)?.unwrap_or_else(|| Document::new(&heading));
    drop_summary(&mut document);
    document.set(Badge::AGENT_ID, id.as_str());
    document.set(Badge::ROLE, request.role.as_str());
    for (key, value) in [(Badge::TYPE, &request.kind), (Badge::DEVICE, &request.device)] {
        if let Some(value) = value {
            document.set(key, value.as_str());
        }
    }
    if let Some(about) = &request.about {
        set_about(&mut document, about)?;
    }
    document.set(Badge::ASSIGNED_BY, by.as_str());
    let scope = request.scope.clone().filter(|scope| !scope.is_empty());
    document.set(
        Badge::SCOPE,
        scope
            .or(old.as_ref().map(|old| old.scope.clone()))
            .unwrap_or_else(|| vec!["**".to_owned()]),
    );
    document.set(Badge::ISSUED_AT, context.timestamp());
    document.set(Badge::EXPIRES_AT, expires.as_deref());
    match expires {
        Some(_) => document.set(Badge::STANDING_ROLE, standing.as_str()),
        None => document.remove(Badge::STANDING_ROLE),
    }
    document.remove(Badge::REVOKED);
    let badge = Open::<Badge>::new(&path, document)?.save(tx)?;

    let kind = badge.kind.as_deref().unwrap_or("Agent");
    edit_registry(tx, |body| manifest::register(body, id, kind, standing, settings.lang))?;
    Ok(badge)
}

fn set_about(document: &mut Document, about: &str) -> Result<()> {
    if about.trim().is_empty() {
        document.remove(Badge::ABOUT);
    } else {
        document.set(Badge::ABOUT, check_line("--about", about)?);
    }
    Ok(())
}

/// Says what an agent is for, and leaves its role and any loan as they are. Takes L4.
pub(crate) fn describe(context: &Context, agent: &AgentId, about: &str) -> Result<WithBody<Badge>> {
    let actor = context.administrator(Permission::ManageBadges)?;
    context.store().write(&actor.id, |tx| {
        let old = roster::badge(context, agent)?;
        let Some(mut badge) = tx.open::<Badge>(&path_of(&old.agent_id))? else {
            // Only the registry names it so far.
            let issue =
                Issue { about: Some(about.to_owned()), ..Issue::new(old.agent_id, old.role) };
            return grant(context, tx, &actor.id, &issue);
        };
        set_about(&mut badge.document, about)?;
        badge.save(tx)
    })
}

/// The Node `collab-cli` repeated the role in keys and bullets that nothing reads. Left there, they
/// would go on telling a file-only agent its old role.
fn drop_summary(document: &mut Document) {
    const BULLETS: [&str; 6] = ["角色", "会话", "签发者", "权限", "限制", "范围"];
    let stale =
        |line: &&str| BULLETS.iter().any(|name| line.starts_with(&format!("- **{name}**:")));
    if document.body().lines().any(|line| stale(&line)) {
        let body: String =
            document.body().split_inclusive('\n').filter(|line| !stale(line)).collect();
        document.set_body(&body);
        ["capabilities", "restrictions"].into_iter().for_each(|key| document.remove(key));
    }
}

fn edit_registry(tx: &mut Tx, edit: impl Fn(&str) -> String) -> Result<()> {
    let mut document = tx.read(Manifest::PATH)?.unwrap_or_else(|| Document::new(""));
    let body = edit(document.body());
    if body == document.body() {
        return Ok(());
    }
    document.set_body(&body);
    if document.field(Manifest::FORMAT).is_none() {
        document.set(Manifest::FORMAT, u64::from(limits::FORMAT));
    }
    tx.put(Manifest::PATH, &mut document)
}

/// Withdraws a badge. The agent can do nothing until it gets a new one; its mail and tasks stay.
pub fn revoke(context: &Context, agent: &AgentId) -> Result<WithBody<Badge>> {
    let actor = context.administrator(Permission::ManageBadges)?;
    context.store().write(&actor.id, |tx| {
        let badge = roster::badge(context, agent)?;
        check_rank(&actor, agent, badge.rank())?;
        let path = path_of(&badge.agent_id);
        let mut document = tx.read(&path)?.unwrap_or_else(|| Document::new(""));
        drop_summary(&mut document);
        document.set(Badge::ROLE, Role::L0.as_str());
        document.remove(Badge::STANDING_ROLE);
        document.set(Badge::REVOKED, true);
        let revoked = Open::new(&path, document)?.save(tx)?;
        edit_registry(tx, |body| manifest::unregister(body, agent))?;
        Ok(revoked)
    })
}

/// Removes an agent that has left no trace. The history keeps its badge.
pub(super) fn remove(context: &Context, agent: &AgentId) -> Result<()> {
    context.store().write(AgentId::system(), |tx| {
        edit_registry(tx, |body| manifest::unregister(body, agent))?;
        tx.remove(&path_of(agent))
    })
}

/// Makes `device` the one that the agent lives on.
pub(super) fn move_to(context: &Context, agent: &AgentId, device: &str) -> Result<()> {
    context.store().write(AgentId::system(), |tx| {
        let Some(mut badge) = tx.open::<Badge>(&path_of(agent))? else {
            // Only the registry names it so far.
            let mut issue = Issue::new(agent.clone(), roster::badge(context, agent)?.role);
            issue.device = Some(device.to_owned());
            return grant(context, tx, &AgentId::user(), &issue).map(drop);
        };
        badge.document.set(Badge::DEVICE, device);
        badge.save(tx).map(drop)
    })
}

/// Takes back a role that was lent for the agent's session.
pub(crate) fn end_session_loan(context: &Context, agent: &AgentId) -> Result<()> {
    context.store().write(AgentId::system(), |tx| {
        let Some(mut badge) = tx.open::<Badge>(&path_of(agent))? else { return Ok(()) };
        if !badge.item.is_lent_for_session() {
            return Ok(());
        }
        let Some(standing) = badge.item.standing_role else { return Ok(()) };
        badge.document.set(Badge::ROLE, standing.as_str());
        badge.document.set(Badge::EXPIRES_AT, None::<&str>);
        badge.document.remove(Badge::STANDING_ROLE);
        badge.save(tx).map(drop)
    })
}

/// The valid badges, in the order of ids.
pub fn list(context: &Context) -> Result<Vec<Badge>> {
    context.may_read()?;
    roster::active(context)
}

/// One agent's badge, even if revoked.
pub fn show(context: &Context, agent: &AgentId) -> Result<WithBody<Badge>> {
    context.may_read()?;
    let item = roster::look_up(context, agent)?.ok_or_else(|| roster::unknown(context, agent))?;
    let file = context.store().open::<Badge>(&path_of(&item.agent_id))?;
    Ok(WithBody { item, body: file.map(|file| file.with_body().body).unwrap_or_default() })
}

/// Succeeds if `agent` has `permission`, and says why not otherwise.
pub fn check(context: &Context, agent: &AgentId, permission: Permission) -> Result<()> {
    context.may_read()?;
    context.actor_for(agent)?.require(permission)
}
