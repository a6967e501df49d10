//! `collab_handshake`

use super::{
    arguments::arguments,
    call::{Call, Run},
};
use crate::{model::Result, ops::briefing};

arguments! {
    struct Handshake {}
}

impl Run for Handshake {
    fn run(self, call: &Call) -> Result<String> {
        let agent = call.context.caller.named.as_ref();
        Ok(briefing::handshake(&call.context, agent)?.text)
    }
}
