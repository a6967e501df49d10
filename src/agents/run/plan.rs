//! What a run would do, checked before it spends anything, and what it did.

use serde::Serialize;

use super::Caps;
use crate::{
    agents::launch::{Description, Launcher, Turn},
    model::{AgentId, Error, Permission, Result, Status, Task, TaskId},
    ops::{
        Context, branch,
        config::{self, setting},
        land,
        run::{self, Hold, Patience, Step},
    },
};

#[derive(Serialize)]
pub(crate) struct Plan {
    pub agents: Vec<Description>,
    pub check: Option<String>,
    pub branch: String,
    pub caps: Caps,
    /// Each open task, with what would happen to it first.
    pub tasks: Vec<Left>,
    /// What the human should know before it starts.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(super) launchers: Vec<Launcher>,
}

impl Plan {
    /// An agent that is `named` must be ready. With none named, those that are not are left out.
    pub fn new(context: &Context, named: &[AgentId], caps: Caps) -> Result<Self> {
        let badges = run::agents(context, named)?;
        let repository = branch::repository(context)?;
        branch::team_tip(context, &repository)?;
        // A command that is not trusted here would fail every task in turn.
        config::text(context, setting::WORKTREE_SETUP)?;
        let mut plan = Self {
            agents: Vec::new(),
            check: config::text(context, setting::CHECK)?,
            branch: branch::team(context)?,
            caps,
            tasks: Vec::new(),
            notes: Vec::new(),
            launchers: Vec::new(),
        };
        for badge in badges {
            let ready = Launcher::ready(context, &badge)
                .and_then(|launcher| launcher.preflight(context).map(|()| launcher));
            match ready {
                Ok(launcher) => {
                    plan.agents.push(launcher.describe(context));
                    plan.launchers.push(launcher);
                }
                Err(error) if named.is_empty() => {
                    plan.agents.push(Description::of_problem(&badge, &error))
                }
                Err(error) => return Err(error),
            }
        }
        if plan.launchers.is_empty() {
            let problems = plan.agents.iter().filter_map(|agent| agent.problem.clone());
            let hint = problems
                .chain(["see `collab agent list`".to_owned()])
                .collect::<Vec<_>>()
                .join("; ");
            return Err(Error::invalid("no agent of this device can be started").with_hint(hint));
        }
        let crew: Vec<_> = plan.launchers.iter().map(|launcher| launcher.agent.clone()).collect();
        for item in run::board(context, &crew, |_| false)? {
            let hold = match item.step {
                Step::Hold(hold) => hold,
                Step::Work => Hold::lasting("would be worked on"),
                Step::GiveUp => Hold::lasting("would be blocked"),
                Step::Check => Hold::lasting("would be checked"),
                Step::Review(_) => Hold::lasting("would be reviewed"),
                Step::Land => Hold::lasting("would land"),
            };
            plan.tasks.push(Left::new(&item.task, hold));
        }
        plan.notes = plan.advice(land::needed_to_approve(context));
        let target = branch::target(context, &repository)?;
        if let Some(own) = repository.branch()?.filter(|own| *own != target && *own != plan.branch)
        {
            plan.notes.push(format!(
                "work starts from {target}, and not from {own}: see `collab config land.target`"
            ));
        }
        Ok(plan)
    }

    fn advice(&self, to_approve: Permission) -> Vec<String> {
        let mut notes = Vec::new();
        for agent in &self.agents {
            notes.extend(
                agent.problem.iter().map(|why| format!("{} is left out: {why}", agent.agent_id)),
            );
        }
        if self.check.is_none() {
            notes.push(
                "no check is set, so work lands untested: collab config check COMMAND".to_owned(),
            );
        }
        let may_review = |launcher: &Launcher| launcher.role.allows(to_approve);
        if self.launchers.len() < 2 || !self.launchers.iter().any(may_review) {
            let role = to_approve.least_role();
            notes.push(format!(
                "work lands only once another agent of {role} or above, or you, has approved it"
            ));
        }
        let unbound = self.launchers.iter().filter(|launcher| !launcher.reports_cost());
        let unbound: Vec<_> = unbound.map(|launcher| launcher.agent.as_str()).collect();
        if !unbound.is_empty() {
            let agents = unbound.join(", ");
            notes.push(format!("no cost is reported for {agents}, so --max-cost cannot bind there; the caps on time and turns do"));
        }
        notes
    }
}

/// A task that is open and has not landed.
#[derive(Serialize, PartialEq)]
pub(crate) struct Left {
    pub task: TaskId,
    pub title: String,
    pub status: Status,
    pub why: String,
    #[serde(skip)]
    pub(super) patience: Patience,
}

impl Left {
    pub(super) fn new(task: &Task, hold: Hold) -> Self {
        let Hold { why, patience } = hold;
        Self {
            task: task.id.clone(),
            title: task.title.clone(),
            status: task.status,
            why,
            patience,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Landed {
    pub task: TaskId,
    pub title: String,
    pub commit: Option<String>,
}

#[derive(Serialize, Default)]
pub(crate) struct Summary {
    pub landed: Vec<Landed>,
    pub left: Vec<Left>,
    /// Why the run ended early.
    pub stopped: Option<String>,
    pub seconds: u64,
    pub turns: u64,
    /// The sum of what was reported; `None` if nothing was.
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
    /// The agents with a turn whose cost was not reported.
    pub cost_unknown_for: Vec<AgentId>,
    /// Whether what has landed waits for `collab accept`. With the human gate off it does not.
    pub awaits_accept: bool,
}

impl Summary {
    pub(super) fn count_turn(&mut self, agent: &AgentId, turn: Option<&Turn>) {
        let Some(turn) = turn else { return };
        self.turns += 1;
        if let Some(tokens) = turn.tokens {
            self.tokens = Some(self.tokens.unwrap_or(0).saturating_add(tokens));
        }
        match turn.cost_usd {
            Some(cost) => self.cost_usd = Some(self.cost_usd.unwrap_or(0.0) + cost),
            None if self.cost_unknown_for.contains(agent) => {}
            None => self.cost_unknown_for.push(agent.clone()),
        }
    }
}
