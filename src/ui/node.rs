//! What the views ask of the node. It lies outside what they may import, so the program lends it.

use std::sync::{Arc, atomic::AtomicBool};

use serde_json::Value;

use crate::{
    model::Result,
    ops::{Context, check::Control},
};

#[derive(Clone, Copy)]
pub(crate) struct Node {
    /// Gives what `collab node status --json` prints.
    pub status: fn(&Context) -> Result<Value>,
    /// Fetches an attachment by its checksum and size, and says whether a node runs.
    pub fetch: fn(&Context, &str, u64) -> Result<bool>,
}

impl Node {
    /// Calls `work` with a control that fetches through the node, and ends it once `stop` is set.
    pub(super) fn with_control<T>(
        self,
        context: &Context,
        stop: Arc<AtomicBool>,
        work: impl FnOnce(&Control) -> T,
    ) -> T {
        let fetch = |checksum: &str, size| (self.fetch)(context, checksum, size);
        work(&Control { stop, fetch: Some(&fetch), ..Control::default() })
    }
}
