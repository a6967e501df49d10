//! Offering a task that is ready, and nobody's, to one idle agent. The offer is mail, so it wakes
//! that agent by whichever route it has, on whichever device it is.

use std::collections::HashSet;

use super::{dependencies, notice, outdated};
use crate::{
    format::inbox::Letter,
    model::{
        Activity, AgentId, Badge, MailStatus, MailType, Message, Permission, Priority, Result,
        Status, Task,
    },
    ops::{
        Context,
        delivery::{news, wake},
        inbox, presence, repository, roster,
        session::{self, Phase},
    },
    store::Tx,
};

/// What the title of an offer starts with.
pub(super) const WORD: &str = "Ready";

pub(crate) fn is_offer(message: &Message) -> bool {
    outdated::word_of(message) == Some(WORD) && !message.requires_response
}

/// Whether `message` is a notice that only says that there is a review or a task to be had.
pub(crate) fn leads_to_work(message: &Message) -> bool {
    let word = outdated::word_of(message);
    matches!(word, Some("Review" | "Assigned" | "Unblocked")) && !message.requires_response
}

pub(super) fn is_unclaimed(task: &Task) -> bool {
    task.status == Status::Draft && task.assignee.is_none()
}

/// Why an agent is thought to be idle, the surest reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Idleness {
    /// Its session on this device has ended its turn.
    TurnEnded,
    /// It is on another device, and has shown life but no work.
    Elsewhere,
    /// It has no session, but the human has armed a route that starts one.
    Startable,
}

fn idleness(context: &Context, agent: &AgentId) -> Option<Idleness> {
    let presence = presence::of(context, agent);
    if presence.seen_at.is_some() && !presence.local {
        let is_free = matches!(presence.state, Activity::Idle | Activity::Active);
        return is_free.then_some(Idleness::Elsewhere);
    }
    let settings = wake::settings(context, agent);
    if !settings.enabled {
        return None;
    }
    match session::latest(context, agent) {
        Some(session) if session.holds(context) => {
            (session.phase == Phase::Idle).then_some(Idleness::TurnEnded)
        }
        _ => match settings.route {
            Some(wake::Route::Headless(_) | wake::Route::Command(_)) => Some(Idleness::Startable),
            _ => None,
        },
    }
}

/// The agents that could take a task now, each of which gets at most one offer. Each comes with the
/// joined repository that it works in.
pub(super) struct IdleAgents(Vec<(AgentId, Option<String>)>);

impl IdleAgents {
    /// Leaves out `by`, who is acting, and whoever has a task under way or an offer unread.
    pub fn find(context: &Context, by: &AgentId) -> Result<Self> {
        let mut idle = Vec::new();
        for Badge { agent_id, role, repository, .. } in roster::active(context)? {
            if agent_id != *by
                && role.allows(Permission::WriteOwnTasks)
                && let Some(idleness) = idleness(context, &agent_id)
                && !news::unread_mail(context, &agent_id)?.iter().any(is_offer)
            {
                // The lowest role goes first, which leaves those who review free for that.
                idle.push((idleness, role, (agent_id, repository)));
            }
        }
        if !idle.is_empty() {
            let tasks = super::all(context)?;
            let under_way = tasks.iter().filter(|task| task.status == Status::InProgress);
            let busy: HashSet<_> = under_way.filter_map(|task| task.assignee.as_ref()).collect();
            idle.retain(|(_, _, (agent, _))| !busy.contains(agent));
        }
        idle.sort();
        Ok(Self(idle.into_iter().map(|(_, _, agent)| agent).collect()))
    }

    /// Offers `task` to the first of them who may take it, and says whether there was one.
    pub fn offer(&mut self, context: &Context, tx: &mut Tx, task: &Task) -> Result<bool> {
        let may_take = |(agent, place): &(AgentId, Option<String>)| {
            *agent != task.reviewer && repository::is_in(context, task, place.as_deref())
        };
        let Some(first) = self.0.iter().position(may_take) else {
            return Ok(false);
        };
        let (agent, _) = self.0.remove(first);
        let next = "Nobody has it. `collab next` takes it, or whatever is more urgent.";
        let letter = Letter {
            kind: MailType::Task,
            // P3 mail wakes nobody.
            priority: task.priority.min(Priority::P2),
            ..notice::letter(&AgentId::system(), &agent, task, WORD, None, next)
        };
        inbox::notify(context, tx, letter)?;
        Ok(true)
    }
}

/// Offers `task`, as it is about to be saved, if it is ready and nobody's.
pub(super) fn if_free(context: &Context, tx: &mut Tx, by: &AgentId, task: &Task) -> Result<()> {
    if is_unclaimed(task) && dependencies::unfinished(context, task).is_empty() {
        IdleAgents::find(context, by)?.offer(context, tx, task)?;
    }
    Ok(())
}

/// Closes the `offers` of an agent that has turned to other work, and makes each again to another.
pub(crate) fn pass_on(context: &Context, agent: &AgentId, offers: &[Message]) -> Result<()> {
    if !offers.is_empty() {
        // Otherwise two agents that have moved to another repository would pass an offer to and fro.
        repository::note_agent(context, agent)?;
    }
    inbox::advance_all(context, agent, offers, MailStatus::Done)?;
    for id in offers.iter().filter_map(|offer| offer.related_task.as_ref()) {
        if let Ok(task) = super::find(context, id.as_str()) {
            context.store().write(agent, |tx| if_free(context, tx, agent, &task.item))?;
        }
    }
    Ok(())
}
