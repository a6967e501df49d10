//! `collab_claim`

use super::{
    arguments::{Words, arguments},
    call::{Call, Run, rows},
};
use crate::{
    model::{self, Result},
    ops::claim,
};

fn row(claim: &model::Claim) -> String {
    format!("{} {}: {}", claim.id, claim.agent, claim.paths.join(", "))
}

arguments! {
    struct Claim {
        paths: Words<String>,
        release: bool,
        task_id: Option<String>,
        reason: Option<String>,
    }
}

impl Run for Claim {
    fn run(self, call: &Call) -> Result<String> {
        if self.release {
            let released = claim::release(&call.context, &call.folder, &self.paths)?;
            return Ok(rows(&released, "You held nothing.", |claim| {
                format!("Released {}", row(claim))
            }));
        }
        if self.paths.is_empty() {
            return Ok(rows(&claim::list(&call.context)?, "No claims.", row));
        }
        let request = claim::Add {
            folder: Some(call.folder.clone()),
            task: self.task_id,
            reason: self.reason,
            ..claim::Add::new(self.paths.0)
        };
        let claim = claim::add(&call.context, &request)?;
        Ok(row(&claim))
    }
}
