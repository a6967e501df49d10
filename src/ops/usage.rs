//! Keeping count of what agents use, and adding it up by agent and by task.
//!
//! Each session has one file in `.local/usage/`. A tool may tell the same thing in several ways: in
//! its transcript, its status line and the result of a headless run. So a session's count is a
//! running total that only grows, and only the growth is charged. The charges and the place reached
//! in the transcript are in the one file, so a crash cannot count anything twice.

use std::{collections::BTreeMap, time::Duration};

use chrono::DateTime;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Context, ToolSession, delivery::refresh, presence, task};
use crate::{
    format::text,
    model::{AgentId, Dollars, Error, Quota, Result, TaskId, Usage},
};

const FOLDER: &str = "usage";
/// Charges within this many milliseconds are kept as one.
const CHARGE_MILLIS: i64 = 60_000;
/// How many ids of steps are remembered, to know one that is reported again.
const STEPS: usize = 64;
const NAME_BYTES: usize = 80;
const QUOTAS: usize = 8;

/// Tokens and cost. Either is `None` while unknown, which is not the same as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Amount {
    pub tokens: Option<u64>,
    pub cost_usd: Option<Dollars>,
}

impl Amount {
    /// Applies `combine` to tokens and to cost.
    fn with(self, other: Self, combine: fn(Option<u64>, Option<u64>) -> Option<u64>) -> Self {
        let cost = |amount: Self| amount.cost_usd.map(|dollars| dollars.0);
        Self {
            tokens: combine(self.tokens, other.tokens),
            cost_usd: combine(cost(self), cost(other)).map(Dollars),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        self.with(other, |a, b| a.into_iter().chain(b).reduce(u64::saturating_add))
    }

    fn greater(self, other: Self) -> Self {
        self.with(other, Ord::max)
    }

    /// What is more than in `earlier`.
    fn beyond(self, earlier: Self) -> Self {
        self.with(
            earlier,
            |now, earlier| if now > earlier { Some(now? - earlier.unwrap_or(0)) } else { None },
        )
    }
}

/// What a tool has just told of one session. Whatever it leaves out stays as it was.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    /// All that the session has used so far.
    pub total: Amount,
    /// What one more step has used, with the step's id, from a tool that gives no total.
    pub step: Option<(String, Amount)>,
    /// Whether the total was used before we knew of the session, and is nobody's to be charged.
    pub is_inherited: bool,
    /// The task to charge [default: the one that the agent has been working on].
    pub task: Option<TaskId>,
    pub model: Option<String>,
    pub context_tokens: Option<u64>,
    pub context_window: Option<u64>,
    /// Whether the context has just been summarised, so that its last fill is no longer true.
    pub is_compacted: bool,
    pub limits: Option<Vec<Quota>>,
    /// Whatever the reader of the transcript needs to go on from here.
    pub bookmark: Option<Value>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    tool: String,
    id: String,
    agent: String,
    /// The agent's task at the last reading.
    task: Option<String>,
    /// The highest total seen.
    total: Amount,
    sum_of_steps: Amount,
    steps: Vec<String>,
    charges: Vec<Charge>,
    model: Option<String>,
    context_tokens: Option<u64>,
    context_window: Option<u64>,
    limits: Option<Vec<Quota>>,
    bookmark: Value,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Charge {
    /// Milliseconds since 1970.
    at: i64,
    agent: String,
    task: Option<String>,
    #[serde(flatten)]
    amount: Amount,
}

impl Record {
    fn take(&mut self, reading: Reading, current_task: Option<String>, now: i64) {
        if let Some((id, amount)) = reading.step
            && !self.steps.contains(&id)
        {
            self.sum_of_steps = self.sum_of_steps.plus(amount);
            self.steps.insert(0, id);
            self.steps.truncate(STEPS);
        }
        let total = self.total.greater(reading.total).greater(self.sum_of_steps);
        let amount = total.beyond(self.total);
        self.total = total;
        // The work up to a handoff belongs to the task that the agent had before it.
        let named = reading.task.map(|task| task.to_string());
        let task = named.clone().or(self.task.take()).or(current_task.clone());
        self.task = named.or(current_task);
        if amount != Amount::default() && !reading.is_inherited {
            self.charge(Charge { at: now, agent: self.agent.clone(), task, amount });
        }
        self.model = reading.model.or(self.model.take());
        self.context_tokens = reading.context_tokens.or(self.context_tokens);
        if reading.is_compacted {
            self.context_tokens = None;
        }
        self.context_window = reading.context_window.or(self.context_window);
        self.limits = reading.limits.or(self.limits.take());
        if let Some(bookmark) = reading.bookmark {
            self.bookmark = bookmark;
        }
    }

    fn charge(&mut self, new: Charge) {
        match self.charges.last_mut() {
            Some(last)
                if last.agent == new.agent
                    && last.task == new.task
                    && (0..CHARGE_MILLIS).contains(&new.at.saturating_sub(last.at)) =>
            {
                last.amount = last.amount.plus(new.amount);
            }
            _ => self.charges.push(new),
        }
    }

    fn usage(&self) -> Usage {
        let context_percent = match (self.context_tokens, self.context_window) {
            (Some(tokens), Some(window @ 1..)) => {
                Some(percent(100.0 * tokens as f64 / window as f64))
            }
            _ => None,
        };
        Usage {
            model: self.model.clone(),
            context_percent,
            cost_usd: self.total.cost_usd,
            tokens: self.total.tokens,
            limits: self.limits.clone(),
        }
    }
}

pub(crate) fn percent(figure: f64) -> u8 {
    figure.round().clamp(0.0, 100.0) as u8
}

fn file_of(session: &ToolSession) -> String {
    let id = xxhash_rust::xxh3::xxh3_64(session.id.as_deref().unwrap_or_default().as_bytes());
    format!("{FOLDER}/{}-{id:016x}.json", session.tool)
}

fn load(context: &Context, session: &ToolSession) -> Option<Record> {
    context.store().local().read_json(&file_of(session))
}

/// Where the last reading of a session's transcript ended; `None` if the session is new to us.
pub(crate) fn bookmark(context: &Context, session: &ToolSession) -> Option<Value> {
    load(context, session).map(|record| record.bookmark)
}

/// Takes in what a tool has told of a session of `agent`. For a headless turn, give the session's id
/// as its tool does: what its hooks have reported is then not counted again.
pub(crate) fn record(
    context: &Context,
    agent: &AgentId,
    session: &ToolSession,
    reading: Reading,
) -> Result<()> {
    let _lock = context.store().lock()?;
    let task = presence::of(context, agent).task.map(|task| task.to_string());
    let record = update(context, session, |record| {
        record.agent = agent.to_string();
        record.take(reading, task, context.now().timestamp_millis());
    })?;
    let usage = record.usage();
    let fill = usage.context_percent;
    presence::used(context, agent, usage);
    fill.map_or(Ok(()), |fill| refresh::note_fill(context, agent, fill))
}

/// As [`record`], for what a tool wrote after its last hook had run. It is charged as the last
/// reading was, and says nothing of the agent's present session.
pub(crate) fn record_late(
    context: &Context,
    session: &ToolSession,
    reading: Reading,
) -> Result<()> {
    let _lock = context.store().lock()?;
    let mut before = Usage::default();
    let record = update(context, session, |record| {
        before = record.usage();
        let last = record.charges.last();
        let task = record.task.clone().or_else(|| last?.task.clone());
        let at = last.map_or_else(|| context.now().timestamp_millis(), |last| last.at);
        let current = record.task.clone();
        record.take(reading, task, at);
        record.task = current;
    })?;
    let agent = AgentId::written(&record.agent);
    if presence::of(context, &agent).usage == current(context, before) {
        presence::used(context, &agent, record.usage());
    }
    Ok(())
}

fn update(
    context: &Context,
    session: &ToolSession,
    edit: impl FnOnce(&mut Record),
) -> Result<Record> {
    let old = load(context, session);
    let mut record = old.clone().unwrap_or_default();
    record.tool.clone_from(&session.tool);
    record.id = session.id.clone().unwrap_or_default();
    edit(&mut record);
    if old.as_ref() != Some(&record) {
        let written = context.store().local().write_json(&file_of(session), &record);
        written.map_err(|error| Error::io("record usage", &error))?;
    }
    Ok(record)
}

/// `usage` within bounds, since a tool or a peer has sent it.
pub(super) fn bounded(mut usage: Usage) -> Usage {
    usage.model = usage.model.map(|model| text::line(&model, NAME_BYTES));
    if let Some(limits) = &mut usage.limits {
        limits.truncate(QUOTAS);
        for quota in limits {
            quota.window = text::line(&quota.window, NAME_BYTES);
            quota.resets_at.take_if(|end| end.len() > NAME_BYTES);
        }
    }
    usage
}

/// `usage` without the quota windows that have ended.
pub(super) fn current(context: &Context, mut usage: Usage) -> Usage {
    let has_ended = |quota: &Quota| {
        let end = quota.resets_at.as_deref().map(DateTime::parse_from_rfc3339);
        end.is_some_and(|end| !end.is_ok_and(|end| end > context.now()))
    };
    if let Some(limits) = &mut usage.limits {
        limits.retain(|quota| !has_ended(quota));
    }
    usage.limits.take_if(|limits| limits.is_empty());
    usage
}

/// The records that have changed within `period`.
fn records(context: &Context, period: Option<Duration>) -> Vec<Record> {
    let local = context.store().local();
    let mut records = Vec::new();
    for name in local.names(FOLDER) {
        let file = format!("{FOLDER}/{name}");
        let age = local.stat(&file).and_then(|stat| stat.modified().elapsed().ok());
        if period.is_some() && age > period {
            continue;
        }
        match local.read_json(&file) {
            Some(record) => records.push(record),
            None => context.warn(format!(".local/{file} is damaged, so its usage is left out")),
        }
    }
    records
}

/// The sessions that were heard of within `period`, each with its bookmark.
pub(crate) fn sessions(context: &Context, period: Duration) -> Vec<(ToolSession, Value)> {
    let session =
        |record: Record| (ToolSession { tool: record.tool, id: Some(record.id) }, record.bookmark);
    records(context, Some(period)).into_iter().map(session).collect()
}

/// What was used on this machine.
#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub agents: Vec<AgentUsage>,
    pub tasks: Vec<TaskUsage>,
    pub total: Amount,
}

#[derive(Debug, Serialize)]
pub(crate) struct AgentUsage {
    pub agent_id: AgentId,
    /// Tokens and cost are sums over the period. The rest is of its latest session.
    #[serde(flatten)]
    pub usage: Usage,
    /// Whether it runs on another machine. Then all its figures are of its latest session, and are
    /// in no sum.
    pub elsewhere: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct TaskUsage {
    /// `None` for what was used with no task in hand.
    pub task: Option<TaskId>,
    pub title: Option<String>,
    #[serde(flatten)]
    pub amount: Amount,
}

/// Adds up what was used within `period`, or ever.
pub(crate) fn report(context: &Context, period: Option<Duration>) -> Result<Report> {
    let present = presence::who(context)?;
    let millis =
        period.map_or(i64::MAX, |period| period.as_millis().try_into().unwrap_or(i64::MAX));
    let start = context.now().timestamp_millis().saturating_sub(millis);
    let mut by_agent: BTreeMap<String, Amount> = BTreeMap::new();
    let mut by_task: BTreeMap<Option<String>, Amount> = BTreeMap::new();
    let mut total = Amount::default();
    let charges = records(context, period).into_iter().flat_map(|record| record.charges);
    for charge in charges.filter(|charge| charge.at >= start) {
        let agent = by_agent.entry(charge.agent.to_lowercase()).or_default();
        for sum in [agent, by_task.entry(charge.task).or_default(), &mut total] {
            *sum = sum.plus(charge.amount);
        }
    }

    let mut agents = Vec::new();
    for presence in present.into_iter().filter(|presence| !presence.agent_id.is_user()) {
        let amount = by_agent.remove(&presence.agent_id.as_str().to_lowercase());
        let elsewhere = amount.is_none() && !presence.local && presence.seen_at.is_some();
        let mut usage = presence.usage;
        if !elsewhere {
            usage = with_amount(usage, amount.unwrap_or_default());
        }
        agents.push(AgentUsage { agent_id: presence.agent_id, usage, elsewhere });
    }
    // These have left the team since.
    for (agent, amount) in by_agent {
        let usage = with_amount(Usage::default(), amount);
        agents.push(AgentUsage { agent_id: AgentId::written(&agent), usage, elsewhere: false });
    }

    let all = if by_task.is_empty() { Vec::new() } else { task::all_with_pruned(context)? };
    let titles: BTreeMap<_, _> = all.iter().map(|task| (task.id.as_str(), &task.title)).collect();
    let mut tasks = Vec::new();
    for (id, amount) in by_task {
        let title = id.as_deref().and_then(|id| titles.get(id)).map(|title| title.to_string());
        tasks.push(TaskUsage { task: id.as_deref().map(TaskId::written), title, amount });
    }
    tasks.sort_by_key(|task| std::cmp::Reverse((task.amount.cost_usd, task.amount.tokens)));
    Ok(Report { agents, tasks, total })
}

fn with_amount(usage: Usage, amount: Amount) -> Usage {
    Usage { tokens: amount.tokens, cost_usd: amount.cost_usd, ..usage }
}
