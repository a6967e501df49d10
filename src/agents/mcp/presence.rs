//! `collab_who`

use super::{
    arguments::arguments,
    call::{Call, Run, rows},
};
use crate::{
    model::{Presence, Result},
    ops::presence,
};

fn row(agent: &Presence) -> String {
    let mut row = format!("{} {}", agent.agent_id, agent.state);
    if let Some(remark) = agent.remark() {
        row += &format!(": {remark}");
    }
    format!("{row} {}", agent.files.join(", "))
}

arguments! {
    struct Who {
        working: Option<String>,
    }
}

impl Run for Who {
    fn run(self, call: &Call) -> Result<String> {
        if let Some(objective) = &self.working {
            presence::working(&call.context, &call.folder, objective, &[])?;
        }
        Ok(rows(&presence::who(&call.context)?, "No agents.", row))
    }
}
