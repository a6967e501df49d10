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
        let mut file = match options.open(&temp) {
            // A killed process has left one behind.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                fs::remove_file(&temp)?;
                options.open(&temp)?
            }
            opened => opened?,
        };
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
        if let Some(temp) = &staged.temp {
            platform::give_to_folder_owner(temp);
        }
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
        made => {
            made?;
            platform::give_to_folder_owner(folder);
            platform::flush_folder(folder_of(folder))
        }
    }
}

/// Replaces or creates a file that is not one of the tree's documents, whole or not at all.
pub(crate) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    make_folders(folder_of(path))?;
    replace_with(path, bytes, Durability::Durable)
}

/// Sees that a list such as git's `info/exclude` has `line`, or that it has not.
pub(crate) fn set_line(path: &Path, line: &str, is_wanted: bool) -> io::Result<()> {
    let old = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read?,
    };
    if old.lines().any(|other| other == line) == is_wanted {
        return Ok(());
    }
    let mut lines: Vec<_> = old.lines().filter(|other| *other != line).collect();
    if is_wanted {
        lines.push(line);
    }
    replace_file(path, (lines.join("\n") + "\n").as_bytes())
}

/// As [`replace_file`], in a folder that exists.
pub(crate) fn replace_with(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<()> {
    // Not the process id: sandboxed agents each have a numbering of their own.
    let temp = path.with_file_name(format!(
        ".{:x}.tmp",
        getrandom::u64().map_err(|e| io::Error::other(e.to_string()))?
    ));
    Staged::new(temp, path.to_owned(), bytes, durability)?.publish()?;
    if durability.is_durable() { platform::flush_folder(folder_of(path)) } else { Ok(()) }
}
