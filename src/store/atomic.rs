//! The one way in which a file is replaced: written aside, flushed, then renamed into place.

use std::{
    fs::{self, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::platform;

/// How a file is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// It survives a power cut.
    Durable,
    /// The same, and only its owner may read it.
    Secret,
    /// Readers never see half of it, but flushing is left to the caller or not needed.
    Unflushed,
    /// The same, and only its owner may read it.
    UnflushedSecret,
    /// Readers never see half of it, but a power cut may leave it empty.
    Volatile,
}

impl Durability {
    fn is_durable(self) -> bool {
        matches!(self, Self::Durable | Self::Secret)
    }

    fn is_secret(self) -> bool {
        matches!(self, Self::Secret | Self::UnflushedSecret)
    }
}

/// New content that waits to take a file's place. Dropped, it leaves no trace.
pub(crate) struct Staged {
    temp: Option<PathBuf>,
    target: PathBuf,
}

impl Staged {
    /// `temp` must be on the same file system as `target`.
    pub fn new(
        temp: PathBuf,
        target: PathBuf,
        bytes: &[u8],
        durability: Durability,
    ) -> io::Result<Self> {
        let mut options =
            if durability.is_secret() { platform::owner_only() } else { OpenOptions::new() };
        options.write(true).create_new(true);
        let create = || options.open(&temp);
        // A killed process may have left one behind.
        let mut file = create()
            .or_else(|error| fs::remove_file(&temp).map_err(|_| error).and_then(|()| create()))?;
        let old = fs::symlink_metadata(&target).ok().filter(|old| old.is_file());
        let staged = Self { temp: Some(temp), target };
        match old.map(|old| old.permissions()) {
            // A rename would override the owner's wish.
            Some(old) if old.readonly() => return Err(io::ErrorKind::PermissionDenied.into()),
            // Some shared folders have no permissions to set.
            Some(old) if !durability.is_secret() => drop(file.set_permissions(old)),
            _ => {}
        }
        file.write_all(bytes)?;
        if durability.is_durable() {
            platform::flush(&file)?;
        }
        Ok(staged)
    }

    /// Puts the file in place. To make that durable, flush its folder.
    pub fn publish(&mut self) -> io::Result<()> {
        if let Some(temp) = &self.temp {
            platform::retry_while_open(|| fs::rename(temp, &self.target))?;
            self.temp = None;
        }
        Ok(())
    }

    /// As [`Staged::publish`], unless `may_replace` refuses the file that it would replace.
    ///
    /// Another program may save that file between the caller's last look and the rename. Where the
    /// system can swap two files, the old one is therefore checked once it is out of reach, and
    /// swapped back if it has changed. Elsewhere it is replaced unasked.
    pub fn publish_if(&mut self, may_replace: impl Fn(&Path) -> bool) -> io::Result<bool> {
        let Some(temp) = &self.temp else { return Ok(true) };
        if platform::swap(temp, &self.target).is_err() {
            return self.publish().map(|()| true);
        }
        // The temporary name now holds the old content, which goes when this is dropped.
        if may_replace(temp) {
            return Ok(true);
        }
        platform::swap(temp, &self.target).map(|()| false)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(temp) = &self.temp {
            let _ = fs::remove_file(temp);
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes `folder` and those above it, durably.
pub(super) fn make_folders(folder: &Path) -> io::Result<()> {
    if folder.is_dir() || folder_of(folder) == folder {
        return Ok(());
    }
    make_folders(folder_of(folder))?;
    match fs::create_dir(folder) {
        Err(_) if folder.is_dir() => Ok(()),
        made => made.and_then(|()| platform::flush_folder(folder_of(folder))),
    }
}

/// Replaces or creates a file that is not one of the tree's documents, whole or not at all.
pub(crate) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    make_folders(folder_of(path))?;
    replace_with(path, bytes, Durability::Durable)
}

/// As [`replace_file`], in a folder that exists.
pub(crate) fn replace_with(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<()> {
    // Not the process id: sandboxed agents each have a numbering of their own.
    let temp = path.with_file_name(format!(
        ".{:x}.tmp",
        getrandom::u64().map_err(|e| io::Error::other(e.to_string()))?
    ));
    let mut staged = Staged::new(temp.clone(), path.to_owned(), bytes, durability)?;
    // After a swap the temporary name holds the old content, which goes when `staged` is dropped.
    if durability != Durability::Volatile || platform::swap(&temp, path).is_err() {
        staged.publish()?;
    }
    if durability.is_durable() { platform::flush_folder(folder_of(path)) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_volatile_file_is_made_and_replaced_with_nothing_left_beside_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        for text in ["first", "second"] {
            replace_with(&path, text.as_bytes(), Durability::Volatile).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
