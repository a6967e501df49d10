//! How an agent is woken, and why it cannot be.

use serde::Serialize;

use super::{Way, way};
use crate::{
    agents::tools::{NativeWake, Tool},
    model::{AgentId, Time, keywords},
    ops::{
        Context,
        delivery::{
            refresh::{self, Refresh},
            waiter::{Waiter, is_waiting},
            wake::{self as rules, Route, Settings},
        },
        presence, roster, run,
        session::{self, Phase},
    },
};

keywords! {
    /// The way that an agent is woken, as it is shown.
    pub(crate) enum RouteKind as "route" {
        Hook = "hook",
        Queue = "queue",
        Tmux = "tmux",
        Headless = "headless",
        Command = "command",
        Off = "off",
        None = "none",
    }
}

/// How one agent is woken, and how that has gone.
#[derive(Serialize)]
pub(crate) struct Report {
    pub agent_id: AgentId,
    pub route: RouteKind,
    /// The pane, tool or command.
    pub target: Option<String>,
    /// Whether a process is watching for its mail.
    pub waiting: bool,
    /// Why mail would start no turn now, and what to do about it.
    pub obstacle: Option<String>,
    /// The other machine that it is on. Only that one knows how it is woken.
    pub elsewhere: Option<String>,
    /// The compaction or restart that was asked for, and waits to be sent.
    pub refresh: Option<Refresh>,
    pub settle: u32,
    pub gap: u32,
    pub timeout: u32,
    pub max_wakes: u32,
    /// Wakes since a person last had a word with it.
    pub streak: u32,
    pub last_attempt: Option<Time>,
    pub last_error: Option<String>,
}

pub(crate) fn report(context: &Context, agent: &AgentId) -> Report {
    let settings = rules::settings(context, agent);
    let progress = rules::progress(context, agent);
    let armed = settings.route.clone().map(Way::Armed);
    let (route, target) = match armed.or_else(|| way(context, agent, &settings)) {
        _ if !settings.enabled => (RouteKind::Off, None),
        None => (RouteKind::None, None),
        Some(Way::Hook) => (RouteKind::Hook, None),
        Some(Way::Queue(_)) => (RouteKind::Queue, None),
        Some(Way::Armed(Route::Tmux(pane))) => (RouteKind::Tmux, Some(pane.id)),
        Some(Way::Armed(Route::Headless(tool))) => (RouteKind::Headless, Some(tool)),
        Some(Way::Armed(Route::Command(words))) => {
            (RouteKind::Command, shlex::try_join(words.iter().map(String::as_str)).ok())
        }
    };
    let waiter = if route == RouteKind::Hook { Waiter::Hook } else { Waiter::Background };
    let waiting = is_waiting(context, agent, waiter);
    let last_attempt = match progress.last {
        0 => None,
        last => chrono::DateTime::from_timestamp_millis(last).map(Time::at),
    };
    let elsewhere = if route == RouteKind::None { elsewhere(context, agent) } else { None };
    let obstacle = match elsewhere {
        Some(_) => None,
        None => obstacle(context, agent, route, waiting),
    };
    let Settings { settle, gap, timeout, max_wakes, .. } = settings;
    Report {
        agent_id: agent.clone(),
        obstacle,
        elsewhere,
        refresh: refresh::requested(context, agent).map(|order| order.refresh),
        streak: progress.streak,
        last_error: progress.error,
        last_attempt,
        route,
        target,
        waiting,
        settle,
        gap,
        timeout,
        max_wakes,
    }
}

/// The other machine that has the agent's session, or else its home.
fn elsewhere(context: &Context, agent: &AgentId) -> Option<String> {
    if session::of(context, agent).is_some() {
        return None;
    }
    presence::in_session_elsewhere(context, agent).or_else(|| {
        let badge = roster::badge(context, agent).ok()?;
        if session::is_at_home(context, &badge) { None } else { badge.device }
    })
}

fn obstacle(context: &Context, agent: &AgentId, route: RouteKind, waiting: bool) -> Option<String> {
    let session = session::of(context, agent);
    let tool = session.as_ref().and_then(|session| Tool::named(session.tool.as_ref()?).ok());
    let was_interrupted = session.as_ref().is_some_and(|session| session.was_interrupted());
    let phase = session.map(|session| session.phase);
    let use_tmux = format!("run it in tmux, then `collab wake set {agent} --tmux PANE`");
    Some(match (route, tool) {
        (RouteKind::Off, _) => return None,
        (RouteKind::None, None) => {
            format!("it has no session; see `collab wake set {agent} --help`")
        }
        (RouteKind::None, Some(tool)) if was_interrupted && tool.wake.is_some() => {
            format!(
                "{} takes no wake after an interrupt; give it a prompt, or {use_tmux}",
                tool.title
            )
        }
        (RouteKind::None, Some(tool)) if matches!(tool.wake, Some(NativeWake::Queue(_))) => {
            format!("its window was not found, so nobody might see the turn; {use_tmux}")
        }
        (RouteKind::None, Some(tool)) => {
            format!("{} offers no way to start a turn; {use_tmux}", tool.title)
        }
        _ if phase == Some(Phase::Waiting) && route != RouteKind::Command => {
            "it waits for your answer in its window".to_owned()
        }
        _ if waiting => return None,
        // The run gives it its next turn, which begins with its mail.
        _ if run::is_in_turn(context, agent) => return None,
        // The end of its turn starts a waiter.
        (RouteKind::Hook | RouteKind::Queue, _) if phase == Some(Phase::Busy) => return None,
        (RouteKind::Hook | RouteKind::Queue, _) => {
            "nothing waits for its mail; give it a prompt, and run `collab install` if this stays"
                .to_owned()
        }
        _ => format!("its waker has stopped; run `collab wake set {agent}`"),
    })
}
