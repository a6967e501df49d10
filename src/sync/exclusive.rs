//! A lock that lets one process at a time use the replica, the roster or the git carrier.

use std::{
    fs::{File, TryLockError},
    path::Path,
    time::{Duration, Instant},
};

use crate::{
    model::{Code, Error, Result},
    platform,
};

const WAIT: Duration = Duration::from_secs(60);

pub(crate) struct Exclusive(#[expect(dead_code, reason = "holds the lock")] File);

impl Exclusive {
    pub fn wait(path: &Path) -> Result<Self> {
        let failed = |error| Error::io(format_args!("lock {}", path.display()), &error);
        let file = File::create(path).map_err(failed)?;
        platform::give_to_folder_owner(path);
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
                Err(TryLockError::WouldBlock) if started.elapsed() < WAIT => {
                    std::thread::sleep(Duration::from_millis(10));
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(Error::new(Code::Busy, "another process is syncing this tree")
                        .with_hint("run the command again when it has finished"));
                }
            }
        }
    }
}
