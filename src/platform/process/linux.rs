//! Processes as `/proc` shows them.

use std::{fs, path::PathBuf, sync::LazyLock};

use super::Process;

static BOOT: LazyLock<String> = LazyLock::new(|| text("/proc/sys/kernel/random/boot_id"));
/// The host's name is part of it, since two machines may mount one project.
static NAMESPACE: LazyLock<String> = LazyLock::new(|| {
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    format!("{} {}", text("/proc/sys/kernel/hostname"), namespace.display())
});

fn text(path: &str) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).trim().to_owned()
}

/// What we use of `/proc/ID/stat`.
struct Stat {
    is_zombie: bool,
    parent: u32,
    started: u64,
}

fn stat(id: u32) -> Option<Stat> {
    let line = text(&format!("/proc/{id}/stat"));
    // The program's name comes before these fields, in brackets, and may hold anything.
    let (_, rest) = line.rsplit_once(") ")?;
    let fields: Vec<_> = rest.split(' ').collect();
    Some(Stat {
        is_zombie: matches!(*fields.first()?, "Z" | "X"),
        parent: fields.get(1)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
    })
}

pub(super) fn namespace() -> &'static str {
    &NAMESPACE
}

pub(super) fn with_id(id: u32) -> Option<Process> {
    let stat = stat(id).filter(|stat| !stat.is_zombie)?;
    Some(Process { id, started: stat.started, namespace: NAMESPACE.clone(), boot: BOOT.clone() })
}

pub(super) fn ids_named(name: &str) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter(|id| text(&format!("/proc/{id}/comm")) == name).collect()
}

pub(super) fn parent_id(id: u32) -> Option<u32> {
    Some(stat(id)?.parent)
}

fn list(id: u32, file: &str) -> Vec<String> {
    text(&format!("/proc/{id}/{file}")).split_terminator('\0').map(str::to_owned).collect()
}

pub(super) fn arguments(id: u32) -> Vec<String> {
    list(id, "cmdline")
}

pub(super) fn environment(id: u32) -> Vec<String> {
    list(id, "environ")
}

pub(super) fn folder(id: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{id}/cwd")).ok()
}

pub(super) fn terminal(id: u32) -> Option<PathBuf> {
    let input = fs::read_link(format!("/proc/{id}/fd/0")).ok()?;
    let is_terminal = input.starts_with("/dev/pts") || input.to_str()?.starts_with("/dev/tty");
    is_terminal.then_some(input)
}
