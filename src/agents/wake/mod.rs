//! Starting a turn in an idle agent, by its tool's own route or one that the user armed.

mod arm;
mod post;
mod run;
pub(crate) mod tmux;

use std::time::{Duration, Instant};

pub(crate) use arm::arm;
use post::{Post, Sentry, is_manned};
pub(crate) use run::{WOKEN, words};
use serde::Serialize;

use super::tools::{NativeWake, Tool};
use crate::{
    model::{AgentId, Code, Error, Result, Time, keywords},
    ops::{
        Context, ToolSession,
        delivery::wake::{self as rules, Attempt, LONGEST_WAIT, Route, Settings, Step},
        session,
    },
    platform,
    store::Change,
};

/// How every wake's prompt begins, which tells it from a person's.
pub(crate) const MARK: &str = "[collab]";
const TICK: Duration = Duration::from_millis(500);
/// Some file systems report no changes, and reminders come due without one.
const LOOK_AGAIN: Duration = Duration::from_secs(15);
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
        || is_manned(context, agent, Sentry::Hook);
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

/// Asks the rules whenever something may have changed, until `on_duty` gives `None`. While it gives
/// `false`, another sentry is the one to wake the agent.
fn watch(
    context: &Context,
    agent: &AgentId,
    sentry: Sentry,
    on_duty: impl Fn() -> Option<bool>,
    mut wake: impl FnMut() -> Result<bool>,
) -> Result<bool> {
    let watcher = context.store().watch();
    let post =
        Post::take(context, agent, sentry).map_err(|error| Error::io("start waiting", &error))?;
    let mut resting: Option<Instant> = None;
    while let Some(on_duty) = on_duty().filter(|_| post.is_ours()) {
        if !on_duty {
            resting = None;
        } else if resting.is_none_or(|since| since.elapsed() >= LOOK_AGAIN) {
            let step = match rules::next(context, agent) {
                // Nobody would notice that we had left, and the lock may yet come free.
                Err(error) if error.code == Code::Busy => Step::Hold,
                step => step?,
            };
            context.take_warnings();
            resting = (step == Step::Rest).then(Instant::now);
            if step == Step::Go && wake()? {
                return Ok(true);
            }
        }
        let concerns = |change: &Change| match change {
            Change::Document { path, .. } => !path.starts_with("tasks/"),
            other => *other == Change::Rescan,
        };
        if watcher.wait(TICK).iter().any(concerns) {
            resting = None;
            // A storm of changes must not keep us listing the inbox without pause.
            std::thread::sleep(TICK / 10);
        }
    }
    Ok(false)
}

/// Waits inside a tool's hook, and says whether the session is to be woken. `false` means that it
/// ended, that its process `tool` is gone, or that a later hook has taken over.
pub(crate) fn wait_in_hook(
    context: &Context,
    agent: &AgentId,
    own: &ToolSession,
    tool: Option<i32>,
) -> Result<bool> {
    let (started, parent) = (Instant::now(), platform::parent_id());
    let on_duty = || {
        session::of(context, agent).filter(|session| session.is_of(own))?;
        // A shell may stand between us and the tool, and outlive it.
        let orphaned = platform::parent_id() != parent || tool.is_some_and(platform::has_ended);
        (started.elapsed() < LONGEST_WAIT && !orphaned).then(|| {
            matches!(way(context, agent, &rules::settings(context, agent)), Some(Way::Hook))
        })
    };
    watch(context, agent, Sentry::Hook, on_duty, || {
        rules::finish(context, agent, Attempt::Delivered).map(|()| true)
    })
}

/// Wakes `agent` whenever the rules say so, for as long as it has a route that needs a process.
pub(crate) fn serve(context: &Context, agent: &AgentId) -> Result<()> {
    let started = Instant::now();
    let on_duty = || {
        let settings = rules::settings(context, agent);
        match way(context, agent, &settings) {
            Some(Way::Armed(_)) => Some(true),
            Some(Way::Queue(_)) if started.elapsed() < LONGEST_WAIT => Some(true),
            _ => (settings.enabled && settings.route.is_some()).then_some(false),
        }
    };
    let wake = || rules::finish(context, agent, deliver(context, agent)).map(|()| false);
    watch(context, agent, Sentry::Waker, on_duty, wake).map(drop)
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
    if !afresh && is_manned(context, agent, Sentry::Waker) {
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
        && !is_manned(context, agent, Sentry::Waker)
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
        waiting: is_manned(
            context,
            agent,
            if route == RouteKind::Hook { Sentry::Hook } else { Sentry::Waker },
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
