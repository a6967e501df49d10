//! Ctrl-C, for the commands that start programs in process groups of their own.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use crate::{
    model::{Error, Result},
    platform,
};

/// From now on Ctrl-C calls `stop` instead of ending the program.
pub(super) fn call(stop: impl FnOnce() + Send + 'static) -> Result<()> {
    platform::on_interrupt(stop).map_err(|error| Error::io("listen for Ctrl-C", &error))
}

/// As [`call`], setting the flag that this gives.
pub(super) fn flag() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    let set = Arc::clone(&flag);
    call(move || set.store(true, Ordering::Relaxed))?;
    Ok(flag)
}
