//! `collab_status`

use super::{
    arguments::arguments,
    call::{Call, Run, rows},
};
use crate::{model::Result, ops::status};

arguments! {
    struct Status {}
}

impl Run for Status {
    fn run(self, call: &Call) -> Result<String> {
        let overview = status::overview(&call.context)?;
        let mut counts = Vec::new();
        for (status, count) in overview.tasks.iter().filter(|(_, count)| **count > 0) {
            counts.push(format!("{count} {status}"));
        }
        let tasks = if counts.is_empty() { "none".to_owned() } else { counts.join(", ") };
        let agents = rows(&overview.agents, "No agents.", |agent| {
            format!(
                "{} {}: {} tasks, {} unread",
                agent.agent_id, agent.role, agent.tasks, agent.unread
            )
        });
        Ok(format!(
            "{}\nFocus: {}\nTasks: {tasks}\nOpen conflicts: {}\n{agents}",
            overview.project,
            overview.focus.as_deref().unwrap_or("-"),
            overview.conflicts
        ))
    }
}
