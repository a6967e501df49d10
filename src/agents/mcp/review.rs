//! `collab_review`

use super::{
    arguments::arguments,
    call::{Call, Run},
};
use crate::{
    model::{Result, Verdict},
    ops::review,
};

arguments! {
    struct Submit {
        task_id: String,
        verdict: Verdict,
        summary: Option<String>,
        blocking: Vec<String>,
        nits: Vec<String>,
    }
}

impl Run for Submit {
    fn run(self, call: &Call) -> Result<String> {
        let request = review::Submit {
            summary: self.summary.unwrap_or_default(),
            blocking: self.blocking,
            nits: self.nits,
            folder: Some(call.folder.clone()),
            ..review::Submit::new(self.task_id, self.verdict)
        };
        Ok(format!("Recorded {}.", review::submit(&call.context, &request)?.describe()))
    }
}
