//! Agents that cannot go on without the human.

use super::{Need, NeedKind};
use crate::{
    model::{Activity, AgentId, MailStatus, Message, Presence, Priority, Result, Status, Task},
    ops::{
        Context,
        delivery::{
            waiter::{Waiter, is_waiting},
            wake,
        },
        presence, roster, run, session,
    },
};

pub(super) fn list(context: &Context, tasks: &[Task], mail: &[Message]) -> Result<Vec<Need>> {
    let mut needs = Vec::new();
    for badge in roster::active(context)? {
        let agent = presence::of(context, &badge.agent_id);
        let need = match agent.state {
            Activity::Waiting | Activity::Limited | Activity::Offline => {
                stuck(context, &agent, tasks, mail)
            }
            _ => unreachable(context, &agent.agent_id)?,
        };
        needs.extend(need.filter(|_| !run::is_in_turn(context, &agent.agent_id)));
    }
    Ok(needs)
}

/// The need of an agent that is waiting, limited or offline.
fn stuck(context: &Context, agent: &Presence, tasks: &[Task], mail: &[Message]) -> Option<Need> {
    let id = &agent.agent_id;
    let is_its_turn = |task: &&Task| match task.status {
        Status::Assigned | Status::InProgress | Status::Rework => task.is_held_by(id),
        Status::Review => task.reviewer == *id,
        _ => false,
    };
    let task = tasks.iter().filter(is_its_turn).min_by_key(|task| task.priority);
    let is_unread = |message: &&Message| {
        message.to == *id && message.status == MailStatus::Unread && message.priority < Priority::P3
    };
    let unread = mail.iter().filter(is_unread).count();
    let at_stake = match (task, unread) {
        (Some(task), _) => format!("; it has {}: {}", task.id, task.title),
        (None, 0) => String::new(),
        (None, unread) => format!("; it has {unread} unread"),
    };
    let (kind, state) = match agent.state {
        // The turn that it is in is work enough.
        Activity::Waiting => (NeedKind::Waiting, "waits for you"),
        _ if at_stake.is_empty() => return None,
        Activity::Limited => (NeedKind::Limited, "is limited"),
        _ if runs_without_a_session(context, id) => return None,
        _ => (NeedKind::Offline, "is offline"),
    };
    let place = match &agent.machine {
        Some(machine) if !agent.local => format!(" on {machine}"),
        _ => String::new(),
    };
    let why = agent.why_stuck().map(|why| format!(" ({why})")).unwrap_or_default();
    let command = match task {
        Some(task) if kind != NeedKind::Waiting => format!("collab task assign {} AGENT", task.id),
        _ => "collab who".to_owned(),
    };
    let need = Need::new(kind, id, format!("{id} {state}{place}{why}{at_stake}"), command);
    Some(Need { task: task.map(|task| task.id.clone()), ..need.about_agent(id) })
}

fn runs_without_a_session(context: &Context, agent: &AgentId) -> bool {
    let route = wake::settings(context, agent).route;
    matches!(route, Some(wake::Route::Headless(_) | wake::Route::Command(_)))
        && is_waiting(context, agent, Waiter::Background)
}

/// The need of an agent on this machine that sits idle with news, and that nothing will wake.
fn unreachable(context: &Context, agent: &AgentId) -> Result<Option<Need>> {
    let is_idle =
        session::of(context, agent).is_some_and(|s| s.is_between_turns() && s.holds(context));
    let has_waiter =
        || [Waiter::Hook, Waiter::Background].iter().any(|w| is_waiting(context, agent, *w));
    if !is_idle || has_waiter() || !wake::settings(context, agent).enabled {
        return Ok(None);
    }
    let count = wake::undelivered(context, agent)?;
    if count == 0 {
        return Ok(None);
    }
    let title = format!("{agent} cannot be woken for {count} unread; give it a prompt");
    let command = format!("collab wake show {agent}");
    Ok(Some(Need::new(NeedKind::Unreachable, agent, title, command).about_agent(agent)))
}
