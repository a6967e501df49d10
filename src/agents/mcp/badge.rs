//! `collab_badge_issue`

use super::{
    arguments::{Words, arguments},
    call::{Call, Run},
};
use crate::{
    model::{AgentId, Result, Role},
    ops::badge,
};

arguments! {
    struct Issue {
        agent_id: AgentId,
        role: Role,
        scope: Words<String>,
    }
}

impl Run for Issue {
    fn run(self, call: &Call) -> Result<String> {
        let mut request = badge::Issue::new(self.agent_id, self.role);
        if !self.scope.is_empty() {
            request.scope = Some(self.scope.0);
        }
        let badge = badge::issue(&call.context, &request)?;
        Ok(format!("{} is {}.", badge.agent_id, badge.role))
    }
}
