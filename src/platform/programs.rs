//! Finding, starting and ending programs.

pub(crate) use imp::*;

/// Whether agent tools are sure to run hook commands in a shell like `sh`.
pub(crate) const SHELL_IS_POSIX: bool = cfg!(unix);

/// The parent's part in starting a process that outlives its terminal.
pub(crate) fn detach(command: &mut std::process::Command) -> &mut std::process::Command {
    // On Unix the leader of a group could not start a session.
    if cfg!(windows) { in_own_group(command) } else { command }
}

/// The child's part.
pub(crate) fn leave_terminal() {
    #[cfg(unix)]
    let _ = rustix::process::setsid();
}

/// Gives this terminal to `command`, and returns its exit code. On Unix the program takes the place
/// of this one, so that signals reach it alone, and this returns only if it cannot start.
pub(crate) fn replace_with_program(command: &mut std::process::Command) -> std::io::Result<u8> {
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    Ok(command.status()?.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
}

/// Ends a process that leads a group and is no child of ours, with whatever it started.
pub(crate) fn end_group_of(leader: &super::Process) {
    #[cfg(unix)]
    if let Some(group) = rustix::process::Pid::from_raw(leader.id.cast_signed()) {
        use rustix::process::{Signal, kill_process_group};
        // Asked first, so that it can end what it has started in other groups.
        let _ = kill_process_group(group, Signal::TERM);
        super::wait_until(std::time::Duration::from_secs(2), || leader.is_running() != Some(true));
        let _ = kill_process_group(group, Signal::KILL);
    }
    #[cfg(windows)]
    let _ = std::process::Command::new("taskkill")
        .args(["/F", "/T", "/PID", &leader.id.to_string()])
        .output();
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
    pub fn parent_id() -> Option<u32> {
        Some(std::os::unix::process::parent_id())
    }
}

#[cfg(windows)]
mod imp {
    use std::{
        io,
        os::windows::{
            io::{AsRawHandle, HandleOrNull, OwnedHandle},
            process::CommandExt,
        },
        path::Path,
        process::Command,
    };

    use windows_sys::Win32::{
        Foundation::{
            ERROR_INVALID_PARAMETER, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_OBJECT_0,
        },
        System::Threading::{
            CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, OpenProcess, PROCESS_SYNCHRONIZE,
            WaitForSingleObject,
        },
    };

    pub const PROGRAM_SUFFIXES: &[&str] = &[".exe", ".cmd", ".bat"];

    pub fn is_executable(file: &Path) -> bool {
        file.is_file()
    }

    pub fn make_executable(_: &Path) -> io::Result<()> {
        Ok(())
    }

    /// The child gets a hidden console. With none at all, each program that it ran would open a window.
    pub fn in_own_group(command: &mut Command) -> &mut Command {
        keep_our_pipes();
        command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW)
    }

    /// A child inherits our own streams besides those that it is given. Whoever reads our output
    /// would then wait for the child to end.
    #[allow(unsafe_code)]
    fn keep_our_pipes() {
        let streams: [&dyn AsRawHandle; 3] = [&io::stdin(), &io::stdout(), &io::stderr()];
        for stream in streams {
            // SAFETY: this changes one flag of the handle, and merely fails if there is none.
            unsafe { SetHandleInformation(stream.as_raw_handle(), HANDLE_FLAG_INHERIT, 0) };
        }
    }

    pub fn kill_group(child: &mut std::process::Child) {
        // `kill` alone would end a `.cmd` launcher, and leave the tool that it started.
        let _ =
            Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output();
        let _ = child.kill();
    }

    #[allow(unsafe_code)]
    pub fn has_ended(pid: i32) -> bool {
        let Ok(pid @ 1..) = u32::try_from(pid) else { return false };
        // SAFETY: `OpenProcess` gives null, or a new handle that is ours to close.
        let opened =
            unsafe { HandleOrNull::from_raw_handle(OpenProcess(PROCESS_SYNCHRONIZE, 0, pid)) };
        let Ok(process) = OwnedHandle::try_from(opened) else {
            return io::Error::last_os_error().raw_os_error()
                == Some(ERROR_INVALID_PARAMETER.cast_signed());
        };
        // SAFETY: the handle is open, and may be waited on.
        unsafe { WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_OBJECT_0 }
    }

    /// Windows gives an orphan no new parent, so the number would tell nothing.
    pub fn parent_id() -> Option<u32> {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_process_has_ended_only_once_it_is_gone() {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut child = command.arg("--list").stdout(Stdio::null()).spawn().unwrap();
        child.wait().unwrap();
        assert!(has_ended(child.id().cast_signed()));
        assert!(!has_ended(std::process::id().cast_signed()));
        assert!(!has_ended(0) && !has_ended(-1));
    }
}
