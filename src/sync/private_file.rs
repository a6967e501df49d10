//! The files of sync and of the node, which only their owner may read and which change in one step.

use std::{fs, io, io::Write, path::Path};

use tempfile::NamedTempFile;

use crate::model::{Error, Result};

/// For what is soon out of date anyway. The folder must exist.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, false).map_err(|error| failed(path, &error))
}

/// For what must outlast a power cut.
pub(crate) fn replace_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| write(path, bytes, true)).map_err(|error| failed(path, &error))
}

fn write(path: &Path, bytes: &[u8], is_durable: bool) -> io::Result<()> {
    // A temporary file is created with mode 0600.
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    if is_durable {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    Ok(())
}

fn failed(path: &Path, error: &io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), error)
}
