//! Who is acting, and whether they may.

use super::{Context, presence, roster, session};
use crate::model::{AgentId, Code, Error, Permission, Result, Role};

/// What a front end knows of who is calling.
#[derive(Clone, Debug, Default)]
pub(crate) struct Caller {
    /// From `--as` or one of its synonyms.
    pub named: Option<AgentId>,
    /// From `COLLAB_AGENT`.
    pub default_agent: Option<AgentId>,
    /// Present when an agent tool marks the shell or the call as its own.
    pub session: Option<ToolSession>,
}

/// A session of an agent tool. Some tools do not tell which.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ToolSession {
    pub tool: String,
    pub id: Option<String>,
}

/// An agent with a valid badge, or the human.
#[derive(Clone, Debug)]
pub(crate) struct Actor {
    pub id: AgentId,
    pub role: Role,
    pub scope: Vec<String>,
}

impl Actor {
    pub(super) fn human() -> Self {
        Self { id: AgentId::user(), role: Role::L4, scope: vec!["**".to_owned()] }
    }

    pub fn is_human(&self) -> bool {
        self.id.is_user()
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.role.allows(permission)
    }

    pub fn require(&self, permission: Permission) -> Result<()> {
        if self.may(permission) {
            return Ok(());
        }
        let id = &self.id;
        let needed = permission.least_role();
        Err(Error::denied(format!("{id} is {}, and {permission} takes {needed}", self.role))
            .with_hint(format!(
                "ask someone who may, or ask for the role: collab badge issue {id} --role {needed}"
            )))
    }
}

fn outside() -> Error {
    Error::new(Code::NoActor, "this session is outside the team")
        .with_hint("if the user wants it to join, run `collab handshake ID`")
}

impl Context {
    /// The agent that the caller is bound to or names; `None` if there is none.
    fn identity(&self) -> Result<Option<AgentId>> {
        let Caller { named, default_agent, session } = &self.caller;
        let bound = session.as_ref().and_then(|session| session::bound_agent(self, session));
        if let (Some(bound), Some(named)) = (&bound, named)
            && bound != named
        {
            return Err(Error::denied(format!(
                "this session is {bound}, and cannot act as {named}"
            ))
            .with_hint(format!("use --as {bound}, or send {named} mail")));
        }
        if bound.is_some() || named.is_some() {
            return Ok(bound.or_else(|| named.clone()));
        }
        Ok(if self.is_outside()? { None } else { default_agent.clone() })
    }

    /// Whether the caller was started with `COLLAB_AGENT=none`, or has left the team since.
    fn is_outside(&self) -> Result<bool> {
        let is_nobody = self.caller.default_agent == Some(AgentId::written(session::NOBODY));
        Ok(is_nobody || self.has_left()?)
    }

    fn has_left(&self) -> Result<bool> {
        match &self.caller.session {
            Some(session) => session::has_left(self, session, None),
            None => Ok(false),
        }
    }

    pub(super) fn actor_for(&self, id: &AgentId) -> Result<Actor> {
        if id.is_user() {
            return Ok(Actor::human());
        }
        let badge = roster::badge(self, id)?;
        Ok(Actor { id: badge.agent_id, role: badge.role, scope: badge.scope })
    }

    /// Who is acting. An agent tool's shell is never taken for the human.
    pub(crate) fn actor(&self) -> Result<Actor> {
        let id = match (self.identity()?, &self.caller.session) {
            (id, None) => id.unwrap_or_else(AgentId::user),
            (Some(id), Some(session)) if id.is_user() => {
                return Err(Error::denied(format!("a {} session cannot act as the human", session.tool))
                    .with_hint("name yourself with --as ID; the human runs this in a terminal of their own"));
            }
            (Some(id), Some(_)) => id,
            (None, Some(_)) if self.is_outside()? => return Err(outside()),
            (None, Some(session)) => session::only_live_agent(self, &session.tool).ok_or_else(|| {
                Error::new(Code::NoActor, format!("this is a {} session, and it is not known which agent", session.tool))
                    .with_hint("add --as ID, or run `collab handshake ID` first; `collab badge list` has the ids")
            })?,
        };
        let actor = self.actor_for(&id)?;
        session::note_activity(self, &actor.id);
        presence::touch(self, &actor.id);
        Ok(actor)
    }

    /// The actor, if it has `permission`.
    pub(crate) fn allowed(&self, permission: Permission) -> Result<Actor> {
        let actor = self.actor()?;
        actor.require(permission)?;
        Ok(actor)
    }

    /// As [`Context::allowed`], for setting things up. People ask their agent to do that, so a
    /// session that is no agent yet counts as the human here.
    pub(crate) fn administrator(&self, permission: Permission) -> Result<Actor> {
        let id = match self.identity()? {
            Some(id) => id,
            // Otherwise an agent could gain the human's rights by leaving.
            None if self.has_left()? => return Err(outside()),
            None => AgentId::user(),
        };
        let actor = self.actor_for(&id)?;
        actor.require(permission)?;
        Ok(actor)
    }

    /// Checks that the caller may read. Anyone may but a named agent without a valid badge.
    pub(crate) fn may_read(&self) -> Result<()> {
        self.identity()?.map_or(Ok(()), |id| self.actor_for(&id).map(drop))
    }
}
