//! `collab agent test`: one small real turn that shows whether an agent can work here.

use std::fs;

use serde::Serialize;

use super::{End, Launcher, Request};
use crate::{
    model::{AgentId, Code, Error, Result},
    ops::{Context, session},
};

/// What a test turn showed. A step that could not be judged is `None`.
#[derive(Serialize)]
pub(crate) struct Probe {
    pub agent_id: AgentId,
    pub passed: bool,
    /// Whether it started, was logged in, and finished its turn.
    pub answers: bool,
    pub edits: Option<bool>,
    /// `None` too for an agent that has no hooks.
    pub hooks: Option<bool>,
    pub problems: Vec<String>,
    pub cost_usd: Option<f64>,
    pub log: std::path::PathBuf,
}

/// The id of the agent's last session, which its start hook records.
pub(crate) fn last_session(context: &Context, agent: &AgentId) -> Option<String> {
    session::latest(context, agent)?.id
}

impl Launcher {
    /// If the turn since the session `before` fired no hook of ours, what to do about that.
    pub fn hook_problem(&self, context: &Context, before: Option<&str>) -> Option<String> {
        let tool = self.tool().filter(|tool| tool.hooks.is_some())?;
        if last_session(context, &self.agent).is_some_and(|id| Some(id.as_str()) != before) {
            return None;
        }
        let remedy = tool.trust.unwrap_or("see `collab doctor`");
        Some(format!("{} fired none of the hooks: {remedy}", self.agent))
    }

    /// Asks the agent to write one file, which is then removed. `request` has all but the prompt.
    pub fn probe(&self, context: &Context, request: Request) -> Result<Probe> {
        let agent = &self.agent;
        let name = "collab-test.txt";
        if request.folder.join(name).exists() {
            return Err(Error::new(Code::Exists, format!("{name} is in the way of the test"))
                .with_hint("move or delete it"));
        }
        let prompt = format!(
            "This is a test of your setup. Create the file {name} in the current folder, with the word ok in it. Do nothing else."
        );
        let before = last_session(context, agent);
        let turn = self.run(context, &Request { prompt: &prompt, ..request }, |_| {})?;
        let was_written = fs::remove_file(request.folder.join(name)).is_ok();

        let mut probe = Probe {
            agent_id: agent.clone(),
            passed: false,
            answers: turn.end == End::Finished,
            edits: None,
            hooks: None,
            problems: Vec::from_iter(turn.failure().map(|why| format!("{agent} {why}"))),
            cost_usd: turn.cost_usd,
            log: turn.log.clone(),
        };
        if probe.answers {
            probe.edits = Some(was_written);
            if !was_written {
                let why = turn.refusal().unwrap_or_else(|| format!("did not write {name}"));
                probe.problems.push(format!("{agent} {why}"));
            }
            let problem = self.hook_problem(context, before.as_deref());
            probe.hooks = self.dialect().map(|_| problem.is_none());
            probe.problems.extend(problem);
        }
        probe.passed = probe.problems.is_empty();
        Ok(probe)
    }
}
