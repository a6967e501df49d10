//! What agents are doing.

use serde::Serialize;

use super::{AgentId, TaskId, Time, keywords};

keywords! {
    /// What is known of an agent's doings.
    pub enum Activity as "state" {
        /// It says that it is working.
        Working = "working",
        /// It runs commands, but has not said what for.
        Active = "active",
        /// It says that it is free.
        Idle = "idle",
        /// Nothing has come from it for half an hour, so what it last said may be untrue.
        Quiet = "quiet",
        /// Nothing has ever come from it.
        Unseen = "unseen",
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
}
