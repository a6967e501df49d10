//! The tools for conflicts.

use super::{
    arguments::arguments,
    call::{Call, Run, rows},
};
use crate::{
    model::{AgentId, ConflictStatus, Result},
    ops::conflict,
};

arguments! {
    struct List {
        status: Option<ConflictStatus>,
    }
}

impl Run for List {
    fn run(self, call: &Call) -> Result<String> {
        let conflicts = conflict::list(&call.context, self.status)?;
        Ok(rows(&conflicts, "No conflicts.", |conflict| {
            format!("{} {} {}", conflict.id, conflict.status, conflict.file)
        }))
    }
}

arguments! {
    struct Create {
        file: String,
        agent1: AgentId,
        agent2: AgentId,
        reason: String,
    }
}

impl Run for Create {
    fn run(self, call: &Call) -> Result<String> {
        let mut request = conflict::Create::new(self.file, self.reason);
        request.agent1 = Some(self.agent1);
        request.agent2 = Some(self.agent2);
        let conflict = conflict::create(&call.context, &request)?;
        Ok(format!("Recorded {}.", conflict.id))
    }
}
