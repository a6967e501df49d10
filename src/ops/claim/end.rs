//! How claims end, and how activity puts that off.

use std::path::Path;

use chrono::{DateTime, Utc};

use super::{Ledger, ledger, place};
use crate::{
    format::inbox::Letter,
    model::{AgentId, Claim, Code, Error, Priority, Result, TaskId, Time, same_id},
    ops::{Actor, Context, inbox, presence},
    store::Tx,
};

/// Which claims to clear. The default is all of them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Clear {
    /// Only these ids, or what lies within these paths.
    pub targets: Vec<String>,
    /// Only this agent's.
    pub agent: Option<AgentId>,
    /// Only those whose time has run out.
    pub expired: bool,
}

/// The parts of `claims` that `target` names: a claim by its id, or the paths within a path.
fn named(context: &Context, folder: &Path, claims: &[Claim], target: &str) -> Result<Vec<Claim>> {
    if let Some(claim) = claims.iter().find(|claim| same_id(&claim.id, target)) {
        return Ok(vec![claim.clone()]);
    }
    let bounds = [place::pattern(context, &place::project_path(context, folder, target)?)?];
    let within = |path: &String| place::pattern(context, path).is_ok_and(|p| p.is_within(&bounds));
    let mut parts = claims.to_vec();
    parts.iter_mut().for_each(|claim| claim.paths.retain(within));
    parts.retain(|claim| !claim.paths.is_empty());
    let starts = |claim: &&Claim| claim.id.get(..target.len()).is_some_and(|s| same_id(s, target));
    match claims.iter().filter(starts).collect::<Vec<_>>().as_slice() {
        [only] if parts.is_empty() && target.len() > 3 => Ok(vec![(*only).clone()]),
        _ => Ok(parts),
    }
}

/// Ends what `targets` name among the claims that `eligible` picks, and gives what was ended.
fn end(
    context: &Context,
    actor: &Actor,
    folder: &Path,
    targets: &[String],
    eligible: impl Fn(&Claim) -> bool,
) -> Result<Vec<Claim>> {
    let ended = context.store().write(&actor.id, |tx| {
        let (mine, others): (Vec<_>, Vec<_>) =
            context.store().list::<Claim>(Claim::FOLDER)?.into_iter().partition(&eligible);
        let mut ended = if targets.is_empty() { mine.clone() } else { Vec::new() };
        for target in targets {
            let parts = named(context, folder, &mine, target)?;
            if parts.is_empty() {
                return Err(match named(context, folder, &others, target)?.first() {
                    Some(Claim { agent, id, .. }) if !actor.is_human() => {
                        Error::denied(format!("{target} is claimed by {agent}, not by you"))
                            .with_hint(format!(
                                "ask {agent}, or the human: collab claim clear {id}"
                            ))
                    }
                    _ => Error::new(Code::NotFound, format!("no claim is or lies within {target}"))
                        .with_hint("name a path or id as `collab claim list` shows it"),
                });
            }
            ended.extend(parts);
        }
        for claim in &ended {
            ledger::strip(tx, claim, |path| claim.paths.iter().any(|ended| ended == path))?;
            if ledger::expiry(context, claim) > context.now() && !claim.released {
                let title = format!("Claim {} was cleared", claim.id);
                let letter = Letter {
                    text: format!("No longer yours: `{}`", claim.paths.join("`, `")),
                    priority: Priority::P1,
                    ..Letter::new(&actor.id, &claim.agent, title)
                };
                inbox::notify(context, tx, letter)?;
            }
        }
        Ok(ended)
    })?;
    ended.iter().for_each(|claim| presence::released(context, claim));
    Ok(ended)
}

/// Gives up the actor's claims with these ids or within these paths, or with none named all of
/// them. The human may name anyone's.
pub fn release(context: &Context, folder: &Path, targets: &[String]) -> Result<Vec<Claim>> {
    let actor = context.actor()?;
    let anyone = actor.is_human() && !targets.is_empty();
    end(context, &actor, folder, targets, |claim| anyone || claim.agent == actor.id)
}

/// Ends anyone's claims and tells the holders. That is for the human alone.
pub fn clear(context: &Context, folder: &Path, request: &Clear) -> Result<Vec<Claim>> {
    let actor = context.actor()?;
    if !actor.is_human() {
        return Err(Error::denied("only the human clears claims")
            .with_hint("give up your own with `collab claim release`, or mail the holder"));
    }
    let _lock = context.store().lock()?;
    let live = Ledger::read(context, None)?.live;
    if let Some(agent) = request.agent.as_ref().filter(|id| !live.iter().any(|c| c.agent == **id)) {
        crate::ops::roster::look_up(context, agent)?
            .ok_or_else(|| crate::ops::roster::unknown(context, agent))?;
    }
    end(context, &actor, folder, &request.targets, |claim| {
        request.agent.as_ref().is_none_or(|agent| claim.agent == *agent)
            && !(request.expired && live.iter().any(|live| live.path == claim.path))
    })
}

/// Ends the claims that were made for `task`, except those of `keeper`.
pub(crate) fn end_with(tx: &mut Tx, task: &TaskId, keeper: Option<&AgentId>) -> Result<()> {
    for claim in tx.store().scan::<Claim>(Claim::FOLDER)?.items {
        if claim.task.as_ref() == Some(task) && Some(&claim.agent) != keeper {
            tx.remove(&claim.path)?;
        }
    }
    Ok(())
}

/// Renews those of the agent's claims that have used a quarter of their time, and says when the
/// next one will have. A claim that has run out stays so, since others may have counted on that.
pub(crate) fn renew(context: &Context, agent: &AgentId) -> Result<Option<DateTime<Utc>>> {
    let now = context.now();
    let running = |claim: &&Claim| {
        claim.agent == *agent && !claim.released && ledger::expiry(context, claim) > now
    };
    let due = |claim: &Claim| ledger::expiry(context, claim) - ledger::lifetime(claim) * 3 / 4;
    let claims = context.store().scan::<Claim>(Claim::FOLDER)?.items;
    let mut next: Vec<_> = claims.iter().filter(running).map(due).collect();
    if next.extract_if(.., |due| *due <= now).count() > 0 {
        let live = Ledger::of(context, claims, None).live;
        for claim in live.iter().filter(running).filter(|claim| due(claim) <= now) {
            context.store().write(agent, |tx| {
                let Some(mut file) = tx.open::<Claim>(&claim.path)? else { return Ok(()) };
                file.document
                    .set(Claim::EXPIRES_AT, Time::at(now + ledger::lifetime(claim)).to_string());
                file.save(tx).map(drop)
            })?;
            next.push(now + ledger::lifetime(claim) / 4);
        }
    }
    Ok(next.into_iter().min())
}
