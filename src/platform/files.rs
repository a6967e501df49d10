//! Opening, telling apart and flushing files.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

/// Enough about a file to tell, without reading it, that it has not changed.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct Stat {
    pub size: u64,
    /// Nanoseconds since 1970.
    modified: u64,
    /// On Unix the inode's change time, which no program can set back.
    changed: u64,
    inode: u64,
}

fn nanos(time: io::Result<SystemTime>) -> u64 {
    let since = time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_nanos() as u64)
}

impl Stat {
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let changed = (metadata.ctime() as u64).wrapping_mul(1_000_000_000);
        Self {
            size: metadata.len(),
            modified: nanos(metadata.modified()),
            changed: changed.wrapping_add(metadata.ctime_nsec() as u64),
            inode: metadata.ino(),
        }
    }

    #[cfg(not(unix))]
    pub fn of(metadata: &Metadata) -> Self {
        let modified = nanos(metadata.modified());
        Self { size: metadata.len(), modified, changed: modified, inode: nanos(metadata.created()) }
    }

    pub fn modified(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_nanos(self.modified)
    }

    /// Whether any edit after `now` is sure to change this. An edit in the same tick of the file
    /// system's clock as the last one may not; some file systems tick every two seconds.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let tick = if self.changed.is_multiple_of(10_000_000) { 2_500_000_000 } else { 30_000_000 };
        self.changed.saturating_add(tick) < nanos(Ok(now))
    }

    pub fn to_bytes(self) -> [u8; 32] {
        let mut bytes = [0; 32];
        let numbers = [self.size, self.modified, self.changed, self.inode];
        for (slot, number) in bytes.chunks_exact_mut(8).zip(numbers) {
            slot.copy_from_slice(&number.to_le_bytes());
        }
        bytes
    }
}

/// The stat of a listed file. The one in a Windows folder listing may lag behind the file.
pub(crate) fn stat_entry(entry: &fs::DirEntry) -> Option<Stat> {
    let metadata =
        if cfg!(windows) { fs::symlink_metadata(entry.path()) } else { entry.metadata() };
    metadata.ok().map(|metadata| Stat::of(&metadata))
}

/// A number that stays with a file or folder when it is moved, and differs for a copy of it.
pub(crate) fn identity(metadata: &Metadata) -> u64 {
    Stat::of(metadata).inode.rotate_left(32).wrapping_add(nanos(metadata.created()))
}

/// Why a symbolic link is refused.
pub(crate) fn linked() -> io::Error {
    io::Error::other("it is or lies behind a symbolic link, and links are never followed")
}

/// Whether names that differ only in their Unicode form are one, even on a case-sensitive volume.
pub(crate) const FOLDS_UNICODE: bool = cfg!(target_os = "macos");

/// Opens a file unless it is a symbolic link, and without waiting on a pipe.
#[cfg(unix)]
pub(crate) fn open_plain(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;

    use rustix::fs::OFlags;
    let opened =
        options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32).open(path);
    opened.map_err(|error| match error.raw_os_error() {
        Some(code) if code == rustix::io::Errno::LOOP.raw_os_error() => linked(),
        _ => error,
    })
}

#[cfg(not(unix))]
pub(crate) fn open_plain(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    if path.is_symlink() { Err(linked()) } else { retry_while_open(|| options.open(path)) }
}

/// Windows refuses to replace or open a file while a scanner or editor has it open, usually briefly.
pub(crate) fn retry_while_open<T>(mut action: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let mut pause = Duration::from_millis(1);
    loop {
        match action() {
            Err(error)
                if cfg!(windows)
                    && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
                    && pause < Duration::from_secs(1) =>
            {
                std::thread::sleep(pause);
                pause *= 2;
            }
            result => return result,
        }
    }
}

/// Has two files change names at one stroke. Unlike a rename over a file, this does not make ext4
/// start writing to the disk, which takes longer than all the rest.
pub(crate) fn swap(one: &Path, other: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
    }
    #[cfg(not(target_os = "linux"))]
    {
        let _ = (one, other);
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Makes what was written to `file` survive a power cut.
pub(crate) fn flush(file: &File) -> io::Result<()> {
    let flushed = file.sync_all();
    // There this asks the drive itself, which a network share cannot do.
    #[cfg(target_os = "macos")]
    if flushed.as_ref().is_err_and(|error| {
        use rustix::io::Errno;
        matches!(Errno::from_io_error(error), Some(Errno::NOTSUP | Errno::NOTTY | Errno::INVAL))
    }) {
        return Ok(rustix::fs::fsync(file)?);
    }
    flushed
}

/// Makes a rename in `folder` survive a power cut. Windows cannot flush a folder.
pub(crate) fn flush_folder(folder: &Path) -> io::Result<()> {
    if !cfg!(unix) {
        return Ok(());
    }
    match flush(&File::open(folder)?) {
        // Nor can some network and shared-folder file systems.
        Err(error)
            if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) =>
        {
            Ok(())
        }
        result => result,
    }
}

/// Whether [`flush_volume`] covers the content of files here.
pub(crate) const CAN_FLUSH_VOLUME: bool = cfg!(target_os = "linux");

/// Flushes everything on the file system of `folder`: far quicker than thousands of files one by one.
pub(crate) fn flush_volume(folder: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::syncfs(File::open(folder)?)?);
    #[cfg(not(target_os = "linux"))]
    flush_folder(folder)
}

/// Options that create a file which only its owner can read. On Windows it gets the rights of its folder.
pub(crate) fn owner_only() -> OpenOptions {
    #[cfg(unix)]
    return std::os::unix::fs::OpenOptionsExt::mode(&mut OpenOptions::new(), 0o600).clone();
    #[cfg(not(unix))]
    OpenOptions::new()
}

/// The absolute path with links resolved, without the `\\?\` that other Windows programs reject.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = fs::canonicalize(path)?;
    Ok(real.to_str().and_then(without_verbatim_prefix).map_or(real, PathBuf::from))
}

fn without_verbatim_prefix(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    match rest.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}")),
        // A volume that has no letter has no other name.
        None => (rest.get(1..2) == Some(":")).then(|| rest.to_owned()),
    }
}

/// Copies a file, and makes the folders above the copy. On Unix a link stays a link; Windows lets
/// few users make one, so there its target is copied.
pub(crate) fn copy_file_or_link(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.with_file_name(""))?;
    #[cfg(unix)]
    if from.is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from)?, to);
    }
    fs::copy(from, to).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_loses_its_prefix_where_it_can() {
        let plain = without_verbatim_prefix;
        assert_eq!(plain(r"\\?\C:\work").unwrap(), r"C:\work");
        assert_eq!(plain(r"\\?\UNC\host\share\work").unwrap(), r"\\host\share\work");
        assert_eq!(plain(r"\\?\Volume{1b3b1146}\work"), None);
        assert_eq!(plain("/work"), None);
    }
}
