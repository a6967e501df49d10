//! The tree's lock. The operating system holds it, so it ends with the process that took it.

use std::{fs::File, io, sync::mpsc, thread, time::Duration};

use fd_lock::RwLock;

use super::{Store, guard, local};
use crate::{
    model::{Code, Error, Result},
    platform,
};

const NAME: &str = "lock";
const PATIENCE: Duration = Duration::from_secs(30);

/// The lock, until this is dropped.
pub(crate) struct Lock<'a> {
    store: &'a Store,
    /// `None` when this thread held the lock already. Closing the file releases it.
    file: Option<File>,
}

impl Store {
    /// Queues for the lock. A thread that holds it may take it again.
    pub fn lock(&self) -> Result<Lock<'_>> {
        if self.is_locked() {
            return Ok(Lock { store: self, file: None });
        }
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::TimedOut => Error::new(
                Code::Busy,
                format!("the tree stayed locked for {} seconds", PATIENCE.as_secs()),
            )
            .with_hint(
                "another collab process is stopped or stuck: resume or end it, then try again",
            ),
            _ => Error::io(format!("write in {}", self.root.display()), &error),
        };
        for _ in 0..100 {
            let file = match self.open_lock() {
                Ok(file) => acquire(file).map_err(failed)?,
                // With no file to lock, nobody has ever written here, and this process cannot either.
                Err(error) if self.local().stat(NAME).is_none() => {
                    let path = format!("{}/{NAME}", local::FOLDER);
                    self.saved_or_kept(&path, None, Err(error)).map_err(failed)?;
                    return Ok(Lock { store: self, file: None });
                }
                Err(error) => return Err(failed(error)),
            };
            // If `.local/` was deleted during the wait, others now queue on a new file.
            let current = std::fs::symlink_metadata(self.root.join(local::FOLDER).join(NAME));
            let held = platform::identity(&file.metadata().map_err(failed)?);
            if current.is_ok_and(|current| platform::identity(&current) == held) {
                *guard(&self.holder) = Some(thread::current().id());
                return Ok(Lock { store: self, file: Some(file) });
            }
        }
        Err(failed(io::Error::other("its lock file keeps being replaced")))
    }

    /// A lock needs no right to write, so it works on a read-only tree, and on another user's file.
    fn open_lock(&self) -> io::Result<File> {
        let local = self.local();
        local.open_to_append(NAME).or_else(|error| local.open(NAME).map_err(|_| error))
    }

    pub(super) fn is_locked(&self) -> bool {
        *guard(&self.holder) == Some(thread::current().id())
    }
}

fn acquire(file: File) -> io::Result<File> {
    let mut lock = RwLock::new(file);
    // The guard would borrow the file; forgetting it leaves the lock with the open file itself.
    if lock.try_write().map(std::mem::forget).is_ok() {
        return Ok(lock.into_inner());
    }
    // The kernel's queue wakes a waiter at once, which polling does not. It has no time limit, so
    // another thread waits; if that one wins too late, it closes the file again.
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let taken = loop {
            match lock.write().map(std::mem::forget) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                taken => break taken,
            }
        };
        let _ = sender.send(taken.map(|()| lock.into_inner()));
    })?;
    receiver.recv_timeout(PATIENCE).unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        if self.file.is_some() {
            *guard(&self.store.holder) = None;
        }
    }
}
