//! When a session's context is refreshed: summarised, or thrown away for a new one.
//!
//! A request waits in a file of this machine until the agent's waiter finds the session between
//! turns. It names no keys to type, so whoever can write that file can cause nothing but a refresh.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    waiter::{Waiter, is_waiting},
    wake::{self, Route},
};
use crate::{
    model::{AgentId, Error, Permission, Result, Status},
    ops::{
        Context,
        config::{self, setting},
        presence,
        session::{self, Binding},
        task,
    },
};

/// What is done to a session's context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Refresh {
    Compact,
    New,
}

impl Refresh {
    /// What the session then is, as in "it was compacted".
    pub fn participle(self) -> &'static str {
        match self {
            Self::Compact => "compacted",
            Self::New => "restarted",
        }
    }
}

/// How a tool can be told to refresh a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Control {
    /// By a command typed into its window.
    Keys,
    /// By that, or by the answer of its waiting hook.
    KeysOrHook,
}

/// A refresh that is to be done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Order {
    pub refresh: Refresh,
    /// Whether a wake follows, so that the agent goes on with its work.
    pub then_wake: bool,
}

/// A refresh that is due, with what was true of the session before it. A tool may act within
/// milliseconds of being told, so none of this can be looked up afterwards.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Due {
    pub order: Order,
    pub(super) conversation: Option<String>,
    pub(super) turn_at: i64,
    /// The thresholds that the context had reached.
    reached: Vec<u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    requested: Option<Order>,
    /// The id of the conversation that the request was for. It lapses with that.
    conversation: Option<String>,
    /// The thresholds that have been acted on, and that the context has not been below since. This
    /// outlasts the conversation, or a session that starts above `new_at` would restart for ever.
    crossed: BTreeSet<u64>,
}

fn file(agent: &AgentId) -> String {
    wake::file(agent, "refresh")
}

fn load(context: &Context, agent: &AgentId) -> State {
    context.store().here().read_json(&file(agent)).unwrap_or_default()
}

fn update(context: &Context, agent: &AgentId, edit: impl FnOnce(&mut State)) -> Result<()> {
    let _lock = context.store().lock()?;
    let mut state = load(context, agent);
    edit(&mut state);
    let saved = context.store().here().write_json(&file(agent), &state);
    saved.map_err(|error| Error::io(format!("note the refresh of {agent}"), &error))
}

/// The agent's session on this machine, if a route can refresh it. Otherwise the error says why not.
pub(crate) fn reachable_session(context: &Context, agent: &AgentId) -> Result<Binding> {
    let refusal = |why: &str, hint: String| {
        Err(Error::invalid(format!("{agent} cannot be compacted or restarted: {why}"))
            .with_hint(hint))
    };
    let settings = wake::settings(context, agent);
    let switch_on = || format!("the human runs `collab wake set {agent}`");
    let use_tmux = || format!("run it in tmux, then `collab wake set {agent} --tmux PANE`");
    if !settings.enabled {
        return refusal("waking is off", switch_on());
    }
    if let Some(machine) = presence::in_session_elsewhere(context, agent) {
        return refusal(&format!("its session is on {machine}"), "run this there".to_owned());
    }
    let Some(session) = session::of(context, agent) else {
        return refusal("it has no session on this machine", use_tmux());
    };
    match (session.control, settings.route) {
        (None, _) => refusal(
            "no hook has said that its tool has commands for that",
            "run `collab install`, and start its session again".to_owned(),
        ),
        (_, Some(Route::Tmux(_))) if is_waiting(context, agent, Waiter::Background) => Ok(session),
        (_, Some(Route::Tmux(_))) => refusal("its waker has stopped", switch_on()),
        // A headless route gives way to the hook while there is a session.
        (Some(Control::KeysOrHook), None | Some(Route::Headless(_))) => Ok(session),
        _ => refusal("nothing can type in its window", use_tmux()),
    }
}

/// Asks for a refresh of the agent's session. That of another agent takes L3.
pub(crate) fn request(context: &Context, agent: &AgentId, refresh: Refresh) -> Result<()> {
    let actor = context.actor()?;
    if actor.id != *agent {
        actor.require(Permission::AssignTasks)?;
    }
    let session = reachable_session(context, agent)?;
    // An agent that is in a turn is told to end it, and must then be set going again. A new session
    // needs a first prompt, before which Codex runs no hook.
    queue(context, agent, refresh, !session.is_between_turns() || refresh == Refresh::New)
}

/// Leaves the request for the agent's waiter, in place of any that is there.
pub(crate) fn queue(
    context: &Context,
    agent: &AgentId,
    refresh: Refresh,
    then_wake: bool,
) -> Result<()> {
    update(context, agent, |state| {
        state.requested = Some(Order { refresh, then_wake });
        state.conversation = session::of(context, agent).and_then(|session| session.id);
    })
}

/// The request that waits for the agent's present conversation.
pub(crate) fn requested(context: &Context, agent: &AgentId) -> Option<Order> {
    let state = load(context, agent);
    let order = state.requested?;
    (session::of(context, agent)?.id == state.conversation).then_some(order)
}

/// The thresholds that the agent's context has reached, that for a restart first.
fn reached(context: &Context, agent: &AgentId) -> Vec<(Refresh, u64)> {
    let mut thresholds = Vec::new();
    for (refresh, key) in [(Refresh::New, setting::NEW_AT), (Refresh::Compact, setting::COMPACT_AT)]
    {
        match config::number(context, key) {
            Ok(threshold) => thresholds.extend(threshold.map(|percent| (refresh, percent))),
            // A mistyped threshold must not stop the agent's mail or its next task.
            Err(error) => context.warn(error.message),
        }
    }
    if !thresholds.is_empty() {
        let fill = presence::of(context, agent).usage.context_percent;
        thresholds.retain(|(_, percent)| fill.is_some_and(|fill| u64::from(fill) >= *percent));
    }
    thresholds
}

/// The refresh that is to be done once the agent's turn ends: one that was asked for, or else one
/// for a threshold that is newly crossed, if the agent has no task in progress.
pub(crate) fn due(context: &Context, agent: &AgentId) -> Result<Option<Due>> {
    let requested = requested(context, agent);
    let reached = reached(context, agent);
    let for_threshold = || {
        let crossed = load(context, agent).crossed;
        let (refresh, _) = reached.iter().find(|(_, percent)| !crossed.contains(percent))?;
        Some(Order { refresh: *refresh, then_wake: true })
    };
    let Some(order) = requested.or_else(for_threshold) else { return Ok(None) };
    let Ok(session) = reachable_session(context, agent) else { return Ok(None) };
    if requested.is_none() {
        let tasks = task::all(context)?;
        if tasks.iter().any(|task| task.status == Status::InProgress && task.is_held_by(agent)) {
            return Ok(None);
        }
    }
    let reached = reached.into_iter().map(|(_, percent)| percent).collect();
    Ok(Some(Due { order, conversation: session.id, turn_at: session.turn_at, reached }))
}

/// Notes that what was due has been tried, so that it is not done again.
pub(super) fn note_tried(context: &Context, agent: &AgentId, due: &Due) -> Result<()> {
    update(context, agent, |state| {
        state.requested.take_if(|requested| *requested == due.order);
        state.crossed.extend(&due.reached);
    })
}

/// Notes how full the agent's context is. A threshold that it has fallen below can be crossed again.
pub(crate) fn note_fill(context: &Context, agent: &AgentId, fill: u8) -> Result<()> {
    let is_reached = |percent: &u64| u64::from(fill) >= *percent;
    if load(context, agent).crossed.iter().all(is_reached) {
        return Ok(());
    }
    update(context, agent, |state| state.crossed.retain(is_reached))
}
