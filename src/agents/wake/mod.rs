//! Starting a turn in an idle agent, by its tool's own route or one that the user armed.

mod arm;
pub(crate) mod refresh;
mod report;
mod run;
pub(crate) mod tmux;

use std::time::{Duration, Instant};

pub(crate) use arm::arm;
pub(crate) use report::{Report, RouteKind, report};
pub(super) use run::detached;
pub(crate) use run::{WOKEN, words};

use super::launch::{Launcher, Request};
use super::{
    observe,
    tools::{NativeWake, Tool},
};
use crate::{
    model::{AgentId, Error, Result},
    ops::{
        Context, ToolSession,
        delivery::{
            refresh::Refresh,
            waiter::{self, Duty, Waiter, is_waiting},
            wake::{self as rules, Act, Attempt, LONGEST_WAIT, Pane, Route, Settings},
        },
        session,
    },
    ops::{roster, worktree},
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
            // The tool's server would run the turn even with no window left to show it.
            if session.is_running() != Some(true) {
                return None;
            }
            // Codex pauses its queue from an interrupt until a person's next prompt. Wakes would
            // pile up there, and each would cost a turn afterwards.
            if session.was_interrupted() {
                return None;
            }
            let id = session.id.filter(|id| id.starts_with(char::is_alphanumeric))?;
            let words = words.iter().map(|word| word.replace("{session}", &id));
            Some(Way::Queue(words.chain([prompt(agent)]).collect()))
        }
    }
}

/// What a waiting hook is to ask of its tool.
pub(crate) enum Ask {
    Turn,
    Refresh(Refresh),
}

/// Waits inside a tool's hook until there is something to ask of the tool. `None` means
/// that the session has ended or gone on under another id, that its process `tool` is gone, or that
/// a later hook has taken over.
pub(crate) fn wait_in_hook(
    context: &Context,
    agent: &AgentId,
    own: &ToolSession,
    tool: Option<i32>,
) -> Result<Option<Ask>> {
    let started = Instant::now();
    let parent = platform::parent_id();
    let duty = || {
        // A shell may stand between us and the tool, and outlive it.
        let orphaned = platform::parent_id() != parent || tool.is_some_and(platform::has_ended);
        let session = session::of(context, agent).filter(|s| s.is_of(own) && s.id == own.id);
        let Some(session) = session else { return Duty::Leave };
        if orphaned || started.elapsed() >= LONGEST_WAIT {
            return Duty::Leave;
        }
        if !matches!(way(context, agent, &rules::settings(context, agent)), Some(Way::Hook)) {
            return Duty::StandBy;
        }
        // Only Claude Code's status file shows that a turn was interrupted. Without it, a wake is
        // the lesser risk: Claude Code keeps one until the turn or the question is over.
        let may_be_interrupted = own.tool == "claude"
            && !session.is_between_turns()
            && observe::claude_status(&session).is_none();
        if may_be_interrupted { Duty::WakeEvenIfBusy } else { Duty::Wake }
    };
    let mut ask = None;
    waiter::wait(context, agent, Waiter::Hook, duty, |act| {
        match act {
            Act::Wake => {
                ask = Some(Ask::Turn);
                rules::finish(context, agent, Attempt::Delivered)?;
            }
            Act::Refresh(due) => {
                ask = Some(Ask::Refresh(due.order.refresh));
                rules::finish_refresh(context, agent, due, Attempt::Delivered)?;
            }
        }
        Ok(true)
    })?;
    Ok(ask)
}

/// Wakes `agent` whenever the rules say so, for as long as it has a route that needs a process.
pub(crate) fn serve(context: &Context, agent: &AgentId) -> Result<()> {
    let started = Instant::now();
    let duty = || {
        let settings = rules::settings(context, agent);
        match way(context, agent, &settings) {
            // Its pane holds something else now, until the agent is started there again.
            Some(Way::Armed(Route::Tmux(_)))
                if session::latest(context, agent)
                    .is_some_and(|s| s.tool_process.is_some() && s.is_over()) =>
            {
                Duty::StandBy
            }
            Some(Way::Armed(_)) => Duty::Wake,
            Some(Way::Queue(_)) if started.elapsed() < LONGEST_WAIT => Duty::Wake,
            _ if settings.enabled && settings.route.is_some() => Duty::StandBy,
            _ => Duty::Leave,
        }
    };
    let act = |act| {
        match act {
            Act::Wake => rules::finish(context, agent, deliver(context, agent))?,
            Act::Refresh(due) => {
                let attempt = type_refresh(context, agent, due.order.refresh);
                rules::finish_refresh(context, agent, due, attempt)?;
            }
        }
        Ok(false)
    };
    waiter::wait(context, agent, Waiter::Background, duty, act).map(drop)
}

fn type_refresh(context: &Context, agent: &AgentId, refresh: Refresh) -> Attempt {
    let pane = match rules::settings(context, agent).route {
        Some(route) if !arm::is_armed(context, agent, &route) => return not_armed(),
        Some(Route::Tmux(pane)) => pane,
        _ => return Attempt::Later,
    };
    match refresh::command(context, agent, refresh) {
        Ok(line) => type_line(context, agent, &pane, line),
        Err(error) => Attempt::Failed(error.message),
    }
}

fn type_line(context: &Context, agent: &AgentId, pane: &Pane, line: &str) -> Attempt {
    let process = session::of(context, agent).and_then(|session| session.tool_process);
    tmux::type_line(pane, process.as_ref(), line, context.now().timestamp())
}

fn not_armed() -> Attempt {
    Attempt::Failed("its route was not armed by this user with `collab wake set`".to_owned())
}

fn deliver(context: &Context, agent: &AgentId) -> Attempt {
    let settings = rules::settings(context, agent);
    let timeout = Duration::from_secs(settings.timeout.into());
    match way(context, agent, &settings) {
        None | Some(Way::Hook) => Attempt::Later,
        Some(Way::Queue(_)) if may_be_off_screen(context, agent) => Attempt::Later,
        Some(Way::Queue(words)) => {
            run::run(context, agent, &words, timeout.min(Duration::from_secs(60)))
        }
        Some(Way::Armed(route)) if !arm::is_armed(context, agent, &route) => not_armed(),
        Some(Way::Armed(Route::Tmux(pane))) => type_line(context, agent, &pane, &prompt(agent)),
        Some(Way::Armed(Route::Command(words))) => run::run(context, agent, &words, timeout),
        Some(Way::Armed(Route::Headless(tool))) => headless(context, agent, &tool, timeout)
            .unwrap_or_else(|error| Attempt::Failed(error.message)),
    }
}

fn may_be_off_screen(context: &Context, agent: &AgentId) -> bool {
    let sessions = session::open(context);
    let is_known = |id: &str| sessions.iter().any(|session| session.id.as_deref() == Some(id));
    session::of(context, agent)
        .is_none_or(|session| observe::codex_may_have_moved_on(&session, is_known))
}

/// Runs one turn of `tool` as `agent`, with the permissions that `collab run` would give it.
fn headless(context: &Context, agent: &AgentId, tool: &str, timeout: Duration) -> Result<Attempt> {
    let launcher =
        Launcher::with_tool(context, &roster::badge(context, agent)?, Tool::named(tool)?)?;
    let folder = worktree::folder_of(context, agent);
    let turn = launcher.run(context, &Request::new(&prompt(agent), &folder, timeout), |_| {})?;
    let with_log = |why| format!("it {why} (the log is {})", turn.log.display());
    Ok(match (turn.failure(), turn.refusal()) {
        (Some(why), _) => Attempt::Failed(with_log(why)),
        (None, Some(why)) => Attempt::Refused(with_log(why)),
        (None, None) => Attempt::Delivered,
    })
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
