//! The files of sync and of the node, which only their owner may read and which change in one step.

use std::{fs, io, path::Path};

use crate::{
    model::{Error, Result},
    store::{Durability, replace_with},
};

/// For what is soon out of date anyway. The folder must exist.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with(path, bytes, Durability::UnflushedSecret).map_err(|error| failed(path, &error))
}

/// For what must outlast a power cut.
pub(crate) fn replace_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| replace_with(path, bytes, Durability::Secret))
        .map_err(|error| failed(path, &error))
}

fn failed(path: &Path, error: &io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), error)
}
