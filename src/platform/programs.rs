//! Finding, starting and ending programs.

pub(crate) use imp::*;

/// Whether agent tools are sure to run hook commands in a shell like `sh`.
pub(crate) const SHELL_IS_POSIX: bool = cfg!(unix);

/// The parent's part in starting a process that outlives its terminal.
///
/// On Windows the child, like any other, also inherits the pipes that are our own stdout and
/// stderr, and holds them open. Stable Rust has no safe way to prevent that.
pub(crate) fn detach(command: &mut std::process::Command) -> &mut std::process::Command {
    // On Unix the leader of a group could not start a session.
    if cfg!(windows) { in_own_group(command) } else { command }
}

/// The child's part.
pub(crate) fn leave_terminal() {
    #[cfg(unix)]
    let _ = rustix::process::setsid();
}

#[cfg(unix)]
mod imp {
    use std::{
        fs, io,
        os::unix::{fs::PermissionsExt, process::CommandExt},
        path::Path,
        process::Command,
    };

    pub const PROGRAM_SUFFIXES: &[&str] = &[""];

    pub fn is_executable(file: &Path) -> bool {
        fs::metadata(file)
            .is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
    }

    pub fn make_executable(file: &Path) -> io::Result<()> {
        fs::set_permissions(file, fs::Permissions::from_mode(0o755))
    }

    /// Keeps the child out of reach of signals sent to our process group.
    pub fn in_own_group(command: &mut Command) -> &mut Command {
        command.process_group(0)
    }

    /// Ends a child that was started in a group of its own, and whatever it started.
    pub fn kill_group(child: &mut std::process::Child) {
        let group = rustix::process::Pid::from_child(child);
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }

    /// Whether it is sure that there is no such process.
    pub fn has_ended(pid: i32) -> bool {
        let pid = rustix::process::Pid::from_raw(pid.max(0));
        pid.is_some_and(|pid| {
            rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH)
        })
    }

    /// Changes when the process that started us ends.
    pub fn parent_id() -> u32 {
        std::os::unix::process::parent_id()
    }
}

#[cfg(windows)]
mod imp {
    use std::{io, os::windows::process::CommandExt, path::Path, process::Command};

    pub const PROGRAM_SUFFIXES: &[&str] = &[".exe", ".cmd", ".bat"];

    pub fn is_executable(file: &Path) -> bool {
        file.is_file()
    }

    pub fn make_executable(_: &Path) -> io::Result<()> {
        Ok(())
    }

    /// The child gets a hidden console. With none at all, each program that it ran would open a window.
    pub fn in_own_group(command: &mut Command) -> &mut Command {
        const NEW_PROCESS_GROUP: u32 = 0x200;
        const NO_WINDOW: u32 = 0x0800_0000;
        command.creation_flags(NEW_PROCESS_GROUP | NO_WINDOW)
    }

    pub fn kill_group(child: &mut std::process::Child) {
        // `kill` alone would end a `.cmd` launcher, and leave the tool that it started.
        let _ =
            Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output();
        let _ = child.kill();
    }

    pub fn has_ended(_: i32) -> bool {
        false
    }

    pub fn parent_id() -> u32 {
        0
    }
}
