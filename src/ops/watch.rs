//! Following a tree as it changes, for the front ends that run for long: the views and the node.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Serialize, de::DeserializeOwned};

use super::Context;
pub(crate) use crate::store::{Change, Stat};
use crate::{
    model::{Error, Result},
    store::Store,
};

/// Calls `report` from another thread for as long as the result is kept. `None` if the system has
/// no watches to give. Some file systems report nothing, so a caller also looks again unprompted.
pub(crate) fn on_change<F: Fn(Change) + Send + 'static>(
    context: &Context,
    report: F,
) -> Option<impl Send + use<F>> {
    context.store().watch_with(report)
}

/// Every document with its size and times, in no order.
pub(crate) fn files(context: &Context) -> Result<Vec<(String, Stat)>> {
    context.may_read()?;
    context.store().walk()
}

/// The size and times of one file, if it is there.
pub(crate) fn stat(context: &Context, path: &str) -> Option<Stat> {
    context.store().stat(path)
}

/// Returns once no other process is writing the tree, which is when an action could begin.
pub(crate) fn wait_for_writers(context: &Context) -> Result<()> {
    context.store().lock().map(drop)
}

/// What a view has kept on this machine under `name`, for the next time that it opens.
pub(crate) fn remembered<T: DeserializeOwned>(context: &Context, name: &str) -> Option<T> {
    context.store().here().read_json(&format!("views/{name}"))
}

pub(crate) fn remember(context: &Context, name: &str, value: &impl Serialize) -> Result<()> {
    let written = context.store().here().write_json(&format!("views/{name}"), value);
    written.map_err(|error| Error::io("write in .local/", &error))
}

impl Context {
    /// The same tree and caller with warnings of its own, so that they reach whoever caused them.
    pub(crate) fn with_own_warnings(&self) -> Self {
        self.with_store(Store::new(self.root().to_owned()))
    }

    /// The same tree and caller by another clock, with which the demo writes a past.
    pub(crate) fn with_clock(
        &self,
        clock: impl Fn() -> DateTime<Utc> + Send + Sync + 'static,
    ) -> Self {
        let store = Store::with_clock(self.root().to_owned(), Arc::new(clock));
        self.with_store(store)
    }
}
