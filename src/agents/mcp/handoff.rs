//! `collab_handoff`

use super::{
    arguments::arguments,
    call::{Call, Run},
};
use crate::{
    format::render,
    model::{AgentId, Result},
    ops::handoff,
};

arguments! {
    struct Handoff {
        task_id: String,
        to: Option<AgentId>,
        commit: Option<String>,
        summary: Option<String>,
    }
}

impl Run for Handoff {
    fn run(self, call: &Call) -> Result<String> {
        let Some(to) = self.to else {
            let shown = handoff::show(&call.context, &call.folder, &self.task_id)?;
            return Ok(render::handoff::long(&shown.handoff, shown.missing_commit.as_deref()));
        };
        let request = handoff::Create {
            folder: Some(call.folder.clone()),
            commit: self.commit,
            done: self.summary.unwrap_or_default(),
            ..handoff::Create::new(self.task_id, to)
        };
        let made = handoff::create(&call.context, &request)?;
        Ok(format!("{}: {} is in REVIEW with {}.", made.id, made.task, made.to))
    }
}
