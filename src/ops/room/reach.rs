//! Whom an entry calls on.

use std::fmt;

use crate::{
    format::room as format,
    model::{AgentId, Badge, Entry, Result, Time, nearest},
    ops::{Context, roster},
};

/// Whether `entry` is the human's word to the whole team, and so for the agent with `badge` too.
/// It is if it names none of the `team`, unless it was written before that agent joined.
pub(super) fn is_to_team(entry: &Entry, badge: &Badge, team: &[AgentId]) -> bool {
    let instant = |time: &Option<Time>| time.as_ref().and_then(Time::instant);
    let is_before_joining = match (instant(&entry.at), instant(&badge.issued_at)) {
        (Some(written), Some(joined)) => written.timestamp() < joined.timestamp(),
        _ => false,
    };
    entry.author.is_user()
        && !is_before_joining
        && !team.iter().any(|agent| format::names(&entry.text, agent, team))
}

/// Who is told of an entry. It prints as a sentence or two.
pub(crate) struct Reach {
    told: Vec<AgentId>,
    /// The names in it that nobody has, each with the nearest that somebody has.
    unknown: Vec<(AgentId, Option<String>)>,
}

pub(crate) fn reach(context: &Context, entry: &Entry) -> Result<Reach> {
    let badges = roster::active(context)?;
    let team: Vec<_> = badges.iter().map(|badge| badge.agent_id.clone()).collect();
    let is_told = |badge: &&Badge| {
        format::mentions(&entry.text, &badge.agent_id, &team) || is_to_team(entry, badge, &team)
    };
    let mut told: Vec<_> =
        badges.iter().filter(is_told).map(|badge| badge.agent_id.clone()).collect();
    if format::names(&entry.text, &AgentId::user(), &team) {
        told.push(AgentId::user());
    }
    told.retain(|agent| *agent != entry.author);
    let mut unknown = format::names_in(&entry.text);
    unknown.retain(|name| !name.is_user() && !team.contains(name));
    let with_nearest = |name: AgentId| {
        let near = nearest(name.as_str(), &team).map(|near| near.to_string());
        (name, near)
    };
    Ok(Reach { told, unknown: unknown.into_iter().map(with_nearest).collect() })
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.told.iter().map(AgentId::as_str).collect();
        if names.is_empty() {
            write!(f, "It calls on nobody.")?;
        } else {
            write!(f, "It calls on {}.", names.join(", "))?;
        }
        for (name, near) in &self.unknown {
            match near {
                Some(near) => write!(f, " Nobody is called @{name}; did you mean @{near}?")?,
                None => write!(f, " Nobody is called @{name}.")?,
            }
        }
        Ok(())
    }
}
