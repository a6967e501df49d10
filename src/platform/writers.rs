//! Asking the system whether some program has a file open for writing.

use std::path::Path;

/// Whether it is certain that a program has `file` open for writing.
///
/// Linux grants a read lease only on a file that nobody has open for writing, so this asks for one
/// and gives it straight back. Only the file's owner and root may ask.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(crate) fn is_open_for_writing(file: &Path) -> bool {
    use std::{fs::OpenOptions, io, os::fd::AsRawFd};

    const F_SETSIG: libc::c_int = 10;
    /// NFS, CIFS and SMB2 refuse a lease whenever the server has not delegated the file.
    const NETWORK_FILE_SYSTEMS: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];

    let Ok(file) = super::open_plain(file, OpenOptions::new().read(true)) else { return false };
    let control = |command: libc::c_int, argument: libc::c_int| {
        // SAFETY: the descriptor is open, and these commands take an integer and touch no memory.
        match unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    };
    // A writer that comes while the lease is held makes the kernel signal this process. The usual
    // signal would end it, whereas SIGURG is ignored.
    if control(F_SETSIG, libc::SIGURG).is_err() {
        return false;
    }
    match control(libc::F_SETLEASE, libc::F_RDLCK) {
        // Closing the file gives the lease back.
        Ok(()) => false,
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => rustix::fs::fstatfs(&file)
            .is_ok_and(|system| !NETWORK_FILE_SYSTEMS.contains(&(system.f_type as u32))),
        Err(_) => false,
    }
}

/// Windows refuses an open that does not share writing while a writer has the file.
#[cfg(windows)]
pub(crate) fn is_open_for_writing(file: &Path) -> bool {
    use std::{fs::OpenOptions, os::windows::fs::OpenOptionsExt};

    const SHARE_READ_AND_DELETE: u32 = 0x1 | 0x4;
    const SHARING_VIOLATION: i32 = 32;
    let opened = OpenOptions::new().read(true).share_mode(SHARE_READ_AND_DELETE).open(file);
    opened.is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION))
}

/// macOS can tell only by going through every process, which takes too long for each write.
#[cfg(not(any(target_os = "linux", windows)))]
pub(crate) fn is_open_for_writing(_: &Path) -> bool {
    false
}
