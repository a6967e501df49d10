//! What agents are doing.

use serde::Serialize;

use super::{AgentId, TaskId, Time, Usage, keywords};

keywords! {
    /// What is known of an agent's doings.
    pub enum Activity as "state" {
        /// It says that it is working.
        Working = "working",
        /// It runs commands, but has not said what for.
        Active = "active",
        /// It says that it is free, or its turn has ended.
        Idle = "idle",
        /// Nothing has come from it for half an hour, so what it last said may be untrue.
        Quiet = "quiet",
        /// Nothing has ever come from it.
        Unseen = "unseen",
        /// It sits at a permission prompt, or has asked the human a question.
        Waiting = "waiting",
        /// A usage limit or an API error stopped its turn.
        Limited = "limited",
        /// Its session has ended, or its process is gone.
        Offline = "offline",
    }
}

/// What an agent is doing, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Presence {
    /// The agent.
    pub agent_id: AgentId,
    /// Its state.
    pub state: Activity,
    /// What it last said that it is doing.
    pub objective: Option<String>,
    /// The task that it started.
    pub task: Option<TaskId>,
    /// The files that it named or claimed.
    pub files: Vec<String>,
    /// Its git branch.
    pub branch: Option<String>,
    /// The name of its device, if that has one.
    pub machine: Option<String>,
    /// Whether it was last seen on this device.
    pub local: bool,
    /// When it was last seen, by this device's clock and to about a minute.
    pub seen_at: Option<Time>,
    /// How long ago that is.
    pub age_seconds: Option<u64>,
    /// What it waits for, or which error limits it, in its tool's words.
    pub reason: Option<String>,
    /// When its limit ends, if the tool tells.
    pub resets_at: Option<Time>,
    /// What its latest session has used.
    pub usage: Usage,
}

impl Presence {
    /// The reason that it is waiting or limited, with the end of the limit.
    pub(crate) fn why_stuck(&self) -> Option<String> {
        match (&self.reason, &self.resets_at) {
            (Some(reason), Some(end)) => Some(format!("{reason}, until {end}")),
            (None, Some(end)) => Some(format!("until {end}")),
            (reason, None) => reason.clone(),
        }
    }

    /// The words to show beside its state: why it is stuck, or else its objective.
    pub(crate) fn remark(&self) -> Option<String> {
        self.why_stuck().or_else(|| self.objective.clone())
    }
}
