//! Who may write a file, and whose a new file is.

use std::{io, path::Path};

/// Checks that this process may write the file at `path`, or make files in the folder there.
pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?);
    // On Windows a folder's read-only flag means nothing, so only a write can tell of a folder.
    #[cfg(not(unix))]
    {
        let metadata = std::fs::metadata(path)?;
        if metadata.is_file() && metadata.permissions().readonly() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(())
    }
}

/// Gives a file or folder that root has just made at `path` to the owner of the folder around it.
///
/// An agent in a container is often root in a project that is somebody else's, who could otherwise
/// never write there again. Where the system refuses, the file stays root's, and `doctor` says so.
#[cfg(unix)]
pub(crate) fn give_to_folder_owner(path: &Path) {
    use std::{
        fs::File,
        os::unix::fs::{MetadataExt, fchown},
    };
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let Some(Ok(folder)) = path.parent().map(std::fs::metadata) else { return };
    if folder.uid() == 0 {
        return;
    }
    // The folder's owner could put a link to any of root's files here. So no symbolic link is
    // followed, and a file with another name elsewhere is left alone.
    let Ok(file) = super::open_plain(path, File::options().read(true)) else { return };
    if file.metadata().is_ok_and(|made| made.uid() == 0 && (made.is_dir() || made.nlink() == 1)) {
        let _ = fchown(&file, Some(folder.uid()), Some(folder.gid()));
    }
}

#[cfg(not(unix))]
pub(crate) fn give_to_folder_owner(_path: &Path) {}
