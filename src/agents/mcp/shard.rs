//! `collab_shard_update`

use super::{
    arguments::arguments,
    call::{Call, Run},
};
use crate::{model::Result, ops::shard};

arguments! {
    struct Update {
        section: String,
        content: String,
        if_version: Option<u64>,
    }
}

impl Run for Update {
    fn run(self, call: &Call) -> Result<String> {
        let mut request = shard::Set::new(self.section, self.content);
        request.if_version = self.if_version;
        let shard = shard::set(&call.context, &request)?;
        Ok(format!("SHARD is at version {}.", shard.version))
    }
}
