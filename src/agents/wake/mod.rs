//! Starting a turn in an idle agent, by its tool's own route or one that the user armed.

mod arm;
mod run;
pub(crate) mod tmux;

use std::time::{Duration, Instant};

pub(crate) use arm::arm;
pub(crate) use run::{WOKEN, words};
use serde::Serialize;

use super::tools::{NativeWake, Tool};
use crate::{
    model::{AgentId, Error, Result, Time, keywords},
    ops::{
        Context, ToolSession,
        delivery::{
            waiter::{self, Duty, Waiter, is_waiting},
            wake::{self as rules, Attempt, LONGEST_WAIT, Route, Settings},
        },
        session,
    },
    platform,
};

/// How every wake's prompt begins, which tells it from a person's.
pub(crate) const MARK: &str = "[collab]";
const LONGEST_START: Duration = Duration::from_secs(10);

/// The fixed words of a wake. They do nothing even if a shell should get them.
pub(crate) fn prompt(agent: &AgentId) -> String {
    format!(
        "{MARK} There is news for {agent} from its team. If none is shown, run: collab handshake {agent}"
    )
}

/// The way that an agent would be woken now.
enum Way {
    Hook,
    Queue(Vec<String>),
    Armed(Route),
}

fn way(context: &Context, agent: &AgentId, settings: &Settings) -> Option<Way> {
    let session = session::of(context, agent);
    let in_session = session.as_ref().is_some_and(|s| s.holds(context))
        || is_waiting(context, agent, Waiter::Hook);
    match &settings.route {
        _ if !settings.enabled => return None,
        // A second session could not be this agent while the first is.
        Some(Route::Headless(_)) if in_session => {}
        Some(route) => return Some(Way::Armed(route.clone())),
        None => {}
    }
    let session = session?;
    match Tool::named(session.tool.as_ref()?).ok()?.wake? {
        NativeWake::WaitingHook => Some(Way::Hook),
        NativeWake::Queue(words) => {
            let id = session.id.filter(|id| id.starts_with(char::is_alphanumeric))?;
            let words = words.iter().map(|word| word.replace("{session}", &id));
            Some(Way::Queue(words.chain([prompt(agent)]).collect()))
        }
    }
}

/// Waits inside a tool's hook, and says whether the session is to be woken. `false` means that it
/// ended, that its process `tool` is gone, or that a later hook has taken over.
pub(crate) fn wait_in_hook(
    context: &Context,
    agent: &AgentId,
    own: &ToolSession,
    tool: Option<i32>,
) -> Result<bool> {
    let started = Instant::now();
    let parent = platform::parent_id();
    let duty = || {
        let is_open = session::of(context, agent).is_some_and(|session| session.is_of(own));
        // A shell may stand between us and the tool, and outlive it.
        let orphaned = platform::parent_id() != parent || tool.is_some_and(platform::has_ended);
        if !is_open || orphaned || started.elapsed() >= LONGEST_WAIT {
            return Duty::Leave;
        }
        match way(context, agent, &rules::settings(context, agent)) {
            Some(Way::Hook) => Duty::Wake,
            _ => Duty::StandBy,
        }
    };
    waiter::wait(context, agent, Waiter::Hook, duty, || {
        rules::finish(context, agent, Attempt::Delivered).map(|()| true)
    })
}

/// Wakes `agent` whenever the rules say so, for as long as it has a route that needs a process.
pub(crate) fn serve(context: &Context, agent: &AgentId) -> Result<()> {
    let started = Instant::now();
    let duty = || {
        let settings = rules::settings(context, agent);
        match way(context, agent, &settings) {
            Some(Way::Armed(_)) => Duty::Wake,
            Some(Way::Queue(_)) if started.elapsed() < LONGEST_WAIT => Duty::Wake,
            _ if settings.enabled && settings.route.is_some() => Duty::StandBy,
            _ => Duty::Leave,
        }
    };
    let wake = || rules::finish(context, agent, deliver(context, agent)).map(|()| false);
    waiter::wait(context, agent, Waiter::Background, duty, wake).map(drop)
}

fn deliver(context: &Context, agent: &AgentId) -> Attempt {
    let settings = rules::settings(context, agent);
    let timeout = Duration::from_secs(settings.timeout.into());
    match way(context, agent, &settings) {
        None | Some(Way::Hook) => Attempt::Later,
        Some(Way::Queue(words)) => {
            run::run(context, agent, &words, timeout.min(Duration::from_secs(60)))
        }
        Some(Way::Armed(route)) if !arm::is_armed(context, agent, &route) => Attempt::Failed(
            "its route was not armed by this user with `collab wake set`".to_owned(),
        ),
        Some(Way::Armed(Route::Tmux(pane))) => {
            tmux::type_line(&pane, &prompt(agent), context.now().timestamp())
        }
        Some(Way::Armed(Route::Command(words))) => run::run(context, agent, &words, timeout),
        Some(Way::Armed(Route::Headless(tool))) => {
            match Tool::named(&tool)
                .and_then(|tool| session::reserve(context, agent, tool.name).map(|()| tool))
            {
                Ok(tool) => {
                    let words = tool.headless.iter().map(|word| (*word).to_owned());
                    run::run(
                        context,
                        agent,
                        &words.chain([prompt(agent)]).collect::<Vec<_>>(),
                        timeout,
                    )
                }
                Err(error) => Attempt::Failed(error.message),
            }
        }
    }
}

/// Starts `collab wake run AGENT` in the background if its route needs that. Without `afresh`, one
/// that is running stays. With it, this returns once one is waiting, so that a report says so.
pub(crate) fn start_waker(context: &Context, agent: &AgentId, afresh: bool) -> Result<()> {
    if !afresh && is_waiting(context, agent, Waiter::Background) {
        return Ok(());
    }
    let settings = rules::settings(context, agent);
    let armed = settings.enabled && settings.route.is_some();
    if !armed && !matches!(way(context, agent, &settings), Some(Way::Queue(_))) {
        return Ok(());
    }
    let start =
        |program| run::detached(context, program).args(["wake", "run", agent.as_str()]).spawn();
    let waker = std::env::current_exe().and_then(start);
    let mut waker = waker.map_err(|error| Error::io("start the waker", &error))?;
    let started = Instant::now();
    while afresh
        && !is_waiting(context, agent, Waiter::Background)
        && matches!(waker.try_wait(), Ok(None))
        && started.elapsed() < LONGEST_START
    {
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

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
    let (settings, progress) = (rules::settings(context, agent), rules::progress(context, agent));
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
    let last = chrono::DateTime::from_timestamp_millis(progress.last).filter(|_| progress.last > 0);
    let Settings { settle, gap, timeout, max_wakes, .. } = settings;
    Report {
        agent_id: agent.clone(),
        waiting: is_waiting(
            context,
            agent,
            if route == RouteKind::Hook { Waiter::Hook } else { Waiter::Background },
        ),
        streak: progress.streak,
        last_attempt: last.map(Time::at),
        last_error: progress.error,
        route,
        target,
        settle,
        gap,
        timeout,
        max_wakes,
    }
}
