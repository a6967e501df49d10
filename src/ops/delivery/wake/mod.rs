//! When an idle agent is woken. How is the business of whoever asks.

mod settings;

use std::{collections::HashSet, time::Duration};

use serde::{Deserialize, Serialize};
pub(crate) use settings::{Pane, Route, Settings, configure, configured, settings};

use super::{
    news::{self, Told},
    refresh::{self, Due, Refresh},
    remind,
};
use crate::{
    format::inbox::Letter,
    model::{AgentId, Error, Priority, Result},
    ops::{
        Context, inbox, roster,
        session::{self, Binding, Phase, millis},
    },
};

/// How long a tool's own route is kept open for one idle session.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);
const FOLDER: &str = "wake";
const ATTEMPTS: u32 = 3;
/// How long a session may take to start its turn once it has been asked to.
const ANSWER_MILLIS: i64 = 60_000;
/// How long the hooks of an agent that seems busy get to deliver its mail, before a wake does.
const BUSY_MILLIS: i64 = 3000;
/// The same after a typed compaction, since the tool keeps the wake until it has its summary.
const COMPACTION_MILLIS: i64 = 300_000;
/// How long a tool gets to draw its input line again after a typed refresh. Keys that come sooner
/// may be dropped.
const REDRAW_MILLIS: i64 = 3000;
/// A burst that never pauses is delivered after this many settle times.
const LONGEST_BURST: i64 = 5;

/// How waking one agent has gone. Times are milliseconds since 1970.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    /// The news that it was woken for already.
    handled: HashSet<String>,
    burst: Option<Burst>,
    #[serde(alias = "flight")]
    pending: Option<Pending>,
    pub last: i64,
    pub streak: u32,
    failures: u32,
    pub error: Option<String>,
    halted: bool,
    /// When a refresh was last sent, or failed.
    pub refresh_tried_at: i64,
    /// That refresh, from when it was sent until the session's next turn.
    refreshed: Option<Due>,
}

impl Progress {
    fn stop_waking_for(&mut self, keys: Vec<String>) {
        self.handled.extend(keys);
        if let Some(due) = &mut self.refreshed {
            due.order.then_wake = false;
        }
    }
}

/// News that is still coming in. Waiting for its end lets one turn answer all of it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Burst {
    first: i64,
    latest: i64,
    size: usize,
}

/// A wake that has begun and is not yet known to have worked.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Pending {
    keys: Vec<String>,
    since: i64,
    deadline: i64,
    /// Whether it was handed over, and the session's next turn will prove it.
    sent: bool,
}

/// What a waker is to do.
pub(crate) enum Step {
    /// Nothing, until the tree changes.
    Rest,
    /// Ask again shortly.
    Hold,
    Go(Act),
}

/// What is done to an idle agent.
pub(crate) enum Act {
    /// Wake it, then call [`finish`].
    Wake,
    /// Refresh its session, then call [`finish_refresh`].
    Refresh(Due),
}

/// How one try at waking went.
pub(crate) enum Attempt {
    Delivered,
    /// Not now, through nobody's fault: a person is typing.
    Later,
    Failed(String),
    /// The turn ran, but its tools were refused. Another would cost as much, and fare the same.
    Refused(String),
}

pub(super) fn file(agent: &AgentId, kind: &str) -> String {
    format!("{FOLDER}/{}.{kind}", agent.as_str().to_lowercase())
}

fn save(context: &Context, agent: &AgentId, kind: &str, value: &impl Serialize) -> Result<()> {
    let saved = context.store().here().write_json(&file(agent, kind), value);
    saved.map_err(|error| Error::io(format!("save the wake {kind} of {agent}"), &error))
}

pub(crate) fn progress(context: &Context, agent: &AgentId) -> Progress {
    context.store().here().read_json(&file(agent, "progress")).unwrap_or_default()
}

/// All that decides on one agent's next wake.
struct WakeState<'a> {
    context: &'a Context,
    agent: &'a AgentId,
    settings: Settings,
    progress: Progress,
    session: Option<Binding>,
    now: i64,
}

/// Loads the agent's state under the lock, lets `act` work on it, and saves what changed.
fn with_state<T>(
    context: &Context,
    agent: &AgentId,
    act: impl FnOnce(&mut WakeState) -> Result<T>,
) -> Result<T> {
    let _lock = context.store().lock()?;
    let before = progress(context, agent);
    let mut state = WakeState {
        context,
        agent,
        settings: settings(context, agent),
        progress: before.clone(),
        session: session::latest(context, agent),
        now: millis(context),
    };
    let result = act(&mut state)?;
    if state.progress != before {
        save(context, agent, "progress", &state.progress)?;
    }
    Ok(result)
}

/// Decides whether to wake `agent` now.
pub(crate) fn next(context: &Context, agent: &AgentId, even_if_busy: bool) -> Result<Step> {
    with_state(context, agent, |state| state.next(even_if_busy))
}

/// How many unread messages and mentions are worth a wake, and have not reached the agent.
pub(crate) fn undelivered(context: &Context, agent: &AgentId) -> Result<usize> {
    let told = Told::load(context, agent);
    let items = news::unread(context, agent)?;
    Ok(items.iter().filter(|item| item.priority < Priority::P3 && !told.has(item)).count())
}

/// Records how the wake that [`next`] called for went.
pub(crate) fn finish(context: &Context, agent: &AgentId, attempt: Attempt) -> Result<()> {
    with_state(context, agent, |state| {
        let Some(pending) = state.progress.pending.take() else { return Ok(()) };
        let is_command = matches!(state.settings.route, Some(Route::Command(_)));
        let listening = state
            .session
            .as_ref()
            .is_some_and(|s| s.is_between_turns() && s.turn_at < pending.since);
        match attempt {
            Attempt::Later => {}
            Attempt::Failed(why) => state.fail(pending, why)?,
            Attempt::Refused(why) => {
                state.succeed(pending);
                state.report(
                    format!("{agent} was woken, but its tools were refused"),
                    format!("In its turn {why}.\n\nTo allow more, see `collab config agent.{agent}.permissions`."),
                )?;
                state.progress.error = Some(why);
            }
            Attempt::Delivered if listening && !is_command => {
                let patience = state.patience().min(seconds(state.settings.timeout));
                state.progress.pending =
                    Some(Pending { sent: true, deadline: state.now + patience, ..pending });
            }
            Attempt::Delivered => state.succeed(pending),
        }
        Ok(())
    })
}

/// Records how the refresh that [`next`] called for went. One that fails is not tried again: it
/// would come at a moment that nobody chose.
pub(crate) fn finish_refresh(
    context: &Context,
    agent: &AgentId,
    due: Due,
    attempt: Attempt,
) -> Result<()> {
    let failure = match attempt {
        Attempt::Later => return Ok(()),
        Attempt::Delivered => None,
        Attempt::Failed(why) | Attempt::Refused(why) => Some(why),
    };
    with_state(context, agent, |state| {
        refresh::note_tried(context, agent, &due)?;
        state.progress.refresh_tried_at = state.now;
        if let Some(why) = failure {
            return state.refresh_failed(due.order.refresh, why);
        }
        if due.order.refresh == Refresh::Compact && state.types() {
            state.owe_briefing()?;
        }
        state.progress.error = None;
        state.progress.refreshed = Some(due);
        Ok(())
    })
}

fn seconds(count: u32) -> i64 {
    i64::from(count) * 1000
}

impl WakeState<'_> {
    fn next(&mut self, even_if_busy: bool) -> Result<Step> {
        if let Some(pending) = self.progress.pending.take() {
            if pending.sent && self.session.as_ref().is_some_and(|s| s.turn_at >= pending.since) {
                self.succeed(pending);
            } else if self.now < pending.deadline {
                self.progress.pending = Some(pending);
                return Ok(Step::Hold);
            } else {
                self.fail(pending, "the agent did not start a turn".to_owned())?;
            }
        }
        let is_busy = self.is_busy();
        if !self.settings.enabled || is_busy && !even_if_busy {
            self.progress.burst = None;
            return Ok(Step::Hold);
        }
        self.check_refresh()?;
        if self.is_redrawing() {
            return Ok(Step::Hold);
        }
        if self.session.as_ref().is_some_and(Binding::is_between_turns)
            && let Some(due) = refresh::due(self.context, self.agent)?
        {
            return Ok(Step::Go(Act::Refresh(due)));
        }
        let keys = self.reasons_to_wake()?;
        if keys.is_empty() {
            self.progress.burst = None;
            self.progress.failures = 0;
            return Ok(Step::Rest);
        }
        if self.progress.streak >= self.settings.max_wakes {
            return self.halt().map(|()| Step::Rest);
        }
        let mut settle = seconds(self.settings.settle);
        if is_busy {
            settle = settle.max(BUSY_MILLIS);
        }
        if !self.burst_is_over(keys.len(), settle) || self.now < self.earliest() {
            return Ok(Step::Hold);
        }
        let deadline = self.now + seconds(self.settings.timeout) + ANSWER_MILLIS;
        self.progress.pending = Some(Pending { keys, since: self.now, deadline, sent: false });
        Ok(Step::Go(Act::Wake))
    }

    /// Whether the route is keys typed into a pane.
    fn types(&self) -> bool {
        matches!(self.settings.route, Some(Route::Tmux(_)))
    }

    /// The first turn after a refresh shows whether it worked: a restart gives the session a new id.
    fn check_refresh(&mut self) -> Result<()> {
        let session = self.session.as_ref().filter(|session| !session.is_over());
        let has_gone_on = |due: &mut Due| session.is_none_or(|s| s.turn_at != due.turn_at);
        let Some(due) = self.progress.refreshed.take_if(has_gone_on) else { return Ok(()) };
        if due.order.refresh == Refresh::New && session.is_some_and(|s| s.id == due.conversation) {
            let why = "its tool was told, but its next turn was in the old conversation";
            return self.refresh_failed(Refresh::New, why.to_owned());
        }
        Ok(())
    }

    /// Not every tool sends a start after a compaction. Where one does, its briefing settles this.
    fn owe_briefing(&self) -> Result<()> {
        if let Some(session) = &self.session {
            session.forget_cached(self.context);
        }
        news::owe_briefing(self.context, self.agent)
    }

    fn refresh_failed(&mut self, refresh: Refresh, why: String) -> Result<()> {
        let title = format!("{} could not be {}", self.agent, refresh.participle());
        self.report(title, format!("It failed because {why}."))?;
        self.progress.error = Some(why);
        Ok(())
    }

    /// Whether the tool is still acting on a refresh that was typed.
    fn is_redrawing(&self) -> bool {
        let is_clearing = self.session.as_ref().is_some_and(|s| s.phase == Phase::Cleared);
        let pause = if is_clearing { ANSWER_MILLIS } else { REDRAW_MILLIS };
        self.types() && (0..pause).contains(&(self.now - self.progress.refresh_tried_at))
    }

    /// How long the session may take to start the turn that a wake asks for.
    fn patience(&self) -> i64 {
        let refresh = self.progress.refreshed.as_ref().map(|due| due.order.refresh);
        let may_be_compacting = self.types() && refresh == Some(Refresh::Compact);
        if may_be_compacting { COMPACTION_MILLIS } else { ANSWER_MILLIS }
    }

    /// A busy agent gets its mail from hooks.
    fn is_busy(&self) -> bool {
        // A session that is long silent in mid-turn may be asking a question, which keys would answer.
        let types = self.types();
        let session = self.session.as_ref();
        session.is_some_and(|session| {
            let is_in_turn =
                matches!(session.phase, Phase::Busy | Phase::Waiting) && !session.is_over();
            is_in_turn && (types || session.holds(self.context))
        })
    }

    /// The keys of what is worth a wake. A word from a person ends the streak.
    fn reasons_to_wake(&mut self) -> Result<Vec<String>> {
        let context = self.context;
        let progress = &mut self.progress;
        let role = roster::badge(context, self.agent)?.role;
        let told = Told::load(context, self.agent);
        let mut items = news::unread(context, self.agent)?;
        let present: HashSet<_> = items.iter().map(|item| &item.key).collect();
        progress.handled.retain(|key| present.contains(key));
        items.retain(|item| {
            item.priority < Priority::P3 && !told.has(item) && !progress.handled.contains(&item.key)
        });
        let prompted = self.session.as_ref().is_some_and(|s| s.prompted_at > progress.last);
        if prompted || items.iter().any(|item| item.from.is_user()) {
            progress.streak = 0;
            progress.halted = false;
        }
        let mut keys: Vec<_> = items.into_iter().map(|item| item.key).collect();
        if remind::is_due(context, role, told.reminder.at.max(progress.last)) {
            keys.push("reminder".to_owned());
        }
        if progress.refreshed.as_ref().is_some_and(|due| due.order.then_wake) {
            keys.push("refresh".to_owned());
        }
        Ok(keys)
    }

    /// Notes that `size` items now wait, and says whether that number has stood for long enough.
    fn burst_is_over(&mut self, size: usize, settle: i64) -> bool {
        let fresh = Burst { first: self.now, latest: self.now, size };
        let burst = self.progress.burst.get_or_insert(fresh);
        if burst.size != size {
            *burst = Burst { first: burst.first, ..fresh };
        }
        self.now - burst.latest >= settle || self.now - burst.first >= settle * LONGEST_BURST
    }

    /// When the next wake may begin. Each failure in a row lengthens the pause.
    fn earliest(&self) -> i64 {
        let gap = seconds(self.settings.gap);
        let backoff = gap.max(1000) * i64::from(self.progress.failures);
        // A clock that was set back must not hold everything up.
        let last = if self.progress.last <= self.now { self.progress.last } else { 0 };
        last + gap.max(backoff)
    }

    fn succeed(&mut self, pending: Pending) {
        let progress = &mut self.progress;
        progress.stop_waking_for(pending.keys);
        progress.last = pending.since;
        progress.streak += 1;
        progress.burst = None;
        progress.failures = 0;
        progress.error = None;
    }

    fn fail(&mut self, pending: Pending, why: String) -> Result<()> {
        let progress = &mut self.progress;
        progress.last = self.now;
        progress.failures += 1;
        progress.error = Some(why.clone());
        if progress.failures < ATTEMPTS {
            return Ok(());
        }
        progress.stop_waking_for(pending.keys);
        progress.burst = None;
        progress.failures = 0;
        // A run that fails may still have written to another agent, so it counts towards the limit.
        progress.streak += 1;
        let agent = self.agent;
        self.report(
            format!("{agent} could not be woken"),
            format!("{ATTEMPTS} attempts failed, the last because {why}.\n\nIts mail is kept. `collab wake set {agent}` tries again."),
        )
    }

    fn halt(&mut self) -> Result<()> {
        if self.progress.halted {
            return Ok(());
        }
        self.progress.halted = true;
        let agent = self.agent;
        let streak = self.progress.streak;
        self.report(
            format!("{agent} is no longer being woken"),
            format!(
                "It was woken {streak} times in a row with no word from you. Its mail is kept.\n\n\
                 To go on, give it a prompt, send it mail, or run `collab wake set {agent}`."
            ),
        )
    }

    fn report(&self, title: String, text: String) -> Result<()> {
        let system = AgentId::system();
        let letter = Letter {
            text,
            priority: Priority::P1,
            ..Letter::new(&system, &AgentId::user(), title)
        };
        self.context.store().write(&system, |tx| inbox::post(self.context, tx, &letter)).map(drop)
    }
}
