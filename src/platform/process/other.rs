//! Processes on macOS and Windows, as `sysinfo` shows them.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::Process;

fn look<T>(
    id: u32,
    details: ProcessRefreshKind,
    read: impl FnOnce(&sysinfo::Process) -> Option<T>,
) -> Option<T> {
    let id = Pid::from_u32(id);
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, details);
    read(system.process(id)?)
}

fn texts(list: &[OsString]) -> Vec<String> {
    list.iter().map(|item| item.to_string_lossy().into_owned()).collect()
}

/// It only has to differ from that of a Linux container or WSL with the same project.
pub(super) fn namespace() -> &'static str {
    std::env::consts::OS
}

pub(super) fn with_id(id: u32) -> Option<Process> {
    look(id, ProcessRefreshKind::nothing(), |process| {
        if process.status() == ProcessStatus::Zombie {
            return None;
        }
        // Start times count from 1970 here, so no two boots can be confused.
        let started = process.start_time();
        Some(Process { id, started, namespace: namespace().to_owned(), boot: String::new() })
    })
}

pub(super) fn ids_named(name: &str) -> Vec<u32> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    let is_named = |process: &&sysinfo::Process| {
        Path::new(process.name()).file_stem().is_some_and(|stem| stem == name)
    };
    system.processes().values().filter(is_named).map(|process| process.pid().as_u32()).collect()
}

pub(super) fn parent_id(id: u32) -> Option<u32> {
    look(id, ProcessRefreshKind::nothing(), |process| Some(process.parent()?.as_u32()))
}

pub(super) fn arguments(id: u32) -> Vec<String> {
    let details = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    look(id, details, |process| Some(texts(process.cmd()))).unwrap_or_default()
}

pub(super) fn environment(id: u32) -> Vec<String> {
    let details = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    look(id, details, |process| Some(texts(process.environ()))).unwrap_or_default()
}

pub(super) fn folder(id: u32) -> Option<PathBuf> {
    let details = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
    look(id, details, |process| process.cwd().map(Path::to_owned))
}

/// `sysinfo` does not tell, so `ps` is asked where there is one.
pub(super) fn terminal(id: u32) -> Option<PathBuf> {
    if cfg!(windows) {
        return None;
    }
    let mut ps = std::process::Command::new("/bin/ps");
    let output = ps.args(["-o", "tty=", "-p", &id.to_string()]).output().ok()?;
    let name = String::from_utf8(output.stdout).ok()?;
    name.starts_with("tty").then(|| Path::new("/dev").join(name.trim()))
}
