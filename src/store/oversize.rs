//! Files that direct appends have taken past the limit of a document, and that can be divided.

use std::{
    fs::OpenOptions,
    io::{self, Read},
};

use super::{
    Store,
    atomic::{Durability, replace_with},
};
use crate::{
    model::{Error, Result, limits},
    platform,
};

const MOST_BYTES: u64 = 256 << 20;

impl Store {
    /// Replaces a file that is too large to be a document with what `shrink` leaves of it, unless
    /// it changed meanwhile. History does not keep it, so `shrink` must save the rest.
    pub fn shrink(
        &self,
        path: &str,
        shrink: impl FnOnce(&[u8]) -> Result<Option<String>>,
    ) -> Result<()> {
        let sizes = limits::DOCUMENT_BYTES as u64 + 1..=MOST_BYTES;
        let oversize = || self.stat(path).filter(|stat| sizes.contains(&stat.size));
        if oversize().is_none() || self.is_open_for_writing(path) {
            return Ok(());
        }
        let _lock = self.lock()?;
        // Whoever had the lock may have shortened it.
        let Some(before) = oversize() else { return Ok(()) };
        let failed = |error: io::Error| Error::io(format!("shorten {path}"), &error);
        let place = self.locate(path).map_err(failed)?;
        let mut bytes = Vec::new();
        platform::open_plain(&place, OpenOptions::new().read(true))
            .and_then(|file| file.take(before.size).read_to_end(&mut bytes))
            .map_err(failed)?;
        match shrink(&bytes)? {
            Some(rest) if !self.is_open_for_writing(path) && self.stat(path) == Some(before) => {
                replace_with(&place, rest.as_bytes(), Durability::Durable).map_err(failed)
            }
            _ => Ok(()),
        }
    }
}
