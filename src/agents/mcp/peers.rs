//! `collab_peer_list`

use super::{
    arguments::arguments,
    call::{Call, Run, rows},
};
use crate::{format::render::listed, model::Result, ops::peers};

arguments! {
    struct List {}
}

impl Run for List {
    fn run(self, call: &Call) -> Result<String> {
        call.context.may_read()?;
        let devices = peers::read(&call.context)?.nodes;
        Ok(rows(&devices, "There are no other devices.", |device| {
            format!("{}: {}", device.name, listed(&device.agents).unwrap_or_default())
        }))
    }
}
