//! What differs between systems: where keys are kept, and how a process leaves its terminal.

use std::{path::PathBuf, process::Command};

use crate::model::{Code, Error, Result};

/// The folder of this user's device keys.
pub(super) fn keys_folder() -> Result<PathBuf> {
    let absolute =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let in_home = |folder| absolute("HOME").map(|home| home.join(folder));
    let (data, variable) = if cfg!(windows) {
        (absolute("LOCALAPPDATA"), "LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        (in_home("Library/Application Support"), "HOME")
    } else {
        (absolute("XDG_DATA_HOME").or_else(|| in_home(".local/share")), "HOME")
    };
    data.map(|data| data.join("collab").join("keys")).ok_or_else(|| {
        Error::new(Code::NotFound, "there is no data folder in which to keep this device's key")
            .with_hint(format!("set {variable} to an absolute path"))
    })
}

/// The parent's part in starting a process that outlives its terminal.
pub(super) fn detach(command: &mut Command) -> &mut Command {
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 0x8;
        const NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(
            command,
            DETACHED_PROCESS | NEW_PROCESS_GROUP,
        );
    }
    command
}

/// The child's part.
pub(super) fn leave_terminal() {
    #[cfg(unix)]
    let _ = rustix::process::setsid();
}
