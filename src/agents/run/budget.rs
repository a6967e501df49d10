//! The caps of a run, and what has been spent of them.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use serde::Serialize;

use crate::{
    agents::launch::{End, Launcher, Turn},
    model::AgentId,
    ops::presence::age,
};

/// With less than this share of the cap on cost left, no turn starts.
const LAST_SHARE: f64 = 0.01;

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Caps {
    pub max_cost_usd: f64,
    pub max_seconds: u64,
    pub max_turns: u64,
    pub max_agents: usize,
    pub turn_seconds: u64,
}

/// What one turn may use.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub timeout: Duration,
    /// In dollars; `None` for an agent whose cost is not reported.
    pub allowance: Option<f64>,
}

pub(super) struct Budget {
    caps: Caps,
    started: Instant,
    turns: u64,
    spent: f64,
    /// What each running turn may still spend. Together they never promise more than is left.
    promised: HashMap<AgentId, f64>,
}

impl Budget {
    pub fn new(caps: Caps) -> Self {
        Self { caps, started: Instant::now(), turns: 0, spent: 0.0, promised: HashMap::new() }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn time_left(&self) -> Duration {
        Duration::from_secs(self.caps.max_seconds).saturating_sub(self.elapsed())
    }

    pub fn time_is_up(&self) -> String {
        format!("the cap of {} was reached (--max-time)", age(self.caps.max_seconds))
    }

    fn is_too_little(&self, dollars: f64) -> bool {
        dollars <= self.caps.max_cost_usd * LAST_SHARE
    }

    /// The cap that lets no more turns start, if there is one. Checks and landings cost nothing, and go on.
    pub fn spent_cap(&self) -> Option<String> {
        let Caps { max_cost_usd, max_turns, .. } = self.caps;
        if self.turns >= max_turns {
            Some(format!("the cap of {max_turns} turns was reached (--max-turns)"))
        } else if self.is_too_little(max_cost_usd - self.spent) {
            Some(format!("the cap of ${max_cost_usd} was reached (--max-cost)"))
        } else {
            None
        }
    }

    /// The terms of a new turn, or `None` if it must wait for a running one to end. What is left of
    /// the cost is shared among the `spenders` that could start now.
    pub fn admit(&mut self, launcher: &Launcher, running: usize, spenders: usize) -> Option<Terms> {
        let places = self.caps.max_agents.checked_sub(running).filter(|places| *places > 0)?;
        let mut allowance = None;
        if launcher.reports_cost() {
            let free = self.caps.max_cost_usd - self.spent - self.promised.values().sum::<f64>();
            if self.is_too_little(free) {
                return None;
            }
            let share = free / spenders.clamp(1, places) as f64;
            self.promised.insert(launcher.agent.clone(), share);
            allowance = Some(share);
        }
        self.turns += 1;
        Some(Terms { timeout: Duration::from_secs(self.caps.turn_seconds), allowance })
    }

    /// Counts a turn that has ended. One that never began, or that a limit refused, is given back.
    pub fn account(&mut self, agent: &AgentId, turn: Option<&Turn>) {
        let promised = self.promised.remove(agent).unwrap_or(0.0);
        let cost = turn.and_then(|turn| turn.cost_usd).unwrap_or(0.0).max(0.0);
        match turn.map(|turn| &turn.end) {
            None | Some(End::Limited(_)) => self.turns -= 1,
            Some(End::OverBudget) => self.spent += (promised - cost).max(0.0),
            Some(_) => {}
        }
        self.spent += cost;
    }
}
