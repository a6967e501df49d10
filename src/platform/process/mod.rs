//! Other processes: whether one still runs, and what it was started as.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod other;

use std::{path::PathBuf, time::SystemTime};

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(not(target_os = "linux"))]
use other as system;
use serde::{Deserialize, Serialize};

/// One process. Ids are used again, so the time of its start is part of its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Process {
    pub id: u32,
    /// In the system's own unit. A later start has a larger number.
    pub started: u64,
    /// Where the id means this process. A sandbox or container counts ids of its own.
    namespace: String,
    /// Which run of the system it belongs to, where start times count from the boot.
    boot: String,
}

impl Process {
    /// The process that has this id now, unless it has ended.
    pub fn with_id(id: u32) -> Option<Self> {
        system::with_id(id)
    }

    /// Every process whose program file is called `name`.
    pub fn named(name: &str) -> Vec<Self> {
        system::ids_named(name).into_iter().filter_map(Self::with_id).collect()
    }

    /// The parent of the running program, then its parent, and so on.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        let parent = Self::with_id(std::process::id()).and_then(|own| own.parent());
        std::iter::successors(parent, Self::parent).take(64)
    }

    pub fn parent(&self) -> Option<Self> {
        // Windows goes on naming a parent that has ended, whose id a younger process may have.
        Self::with_id(system::parent_id(self.id)?).filter(|parent| parent.started <= self.started)
    }

    /// Whether it still runs; `None` if that cannot be seen from here.
    pub fn is_running(&self) -> Option<bool> {
        if self.namespace != system::namespace() {
            return None;
        }
        Some(Self::with_id(self.id).as_ref() == Some(self))
    }

    /// Its command line, the program first.
    pub fn arguments(&self) -> Vec<String> {
        system::arguments(self.id)
    }

    /// Its current folder.
    pub fn folder(&self) -> Option<PathBuf> {
        system::folder(self.id)
    }

    /// A variable of the environment that it was started with.
    pub fn variable(&self, name: &str) -> Option<String> {
        let prefix = format!("{name}=");
        let environment = system::environment(self.id);
        environment.iter().find_map(|entry| entry.strip_prefix(&prefix)).map(str::to_owned)
    }

    /// The terminal that it reads, where the system tells.
    pub fn terminal(&self) -> Option<PathBuf> {
        system::terminal(self.id)
    }

    /// When a key was last read from its terminal. Linux keeps this to within eight seconds.
    pub fn last_input(&self) -> Option<SystemTime> {
        self.terminal()?.metadata().ok()?.accessed().ok()
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_process_is_known_by_its_start_as_well_as_its_id() {
        let own = Process::with_id(std::process::id()).unwrap();
        assert_eq!(own.is_running(), Some(true));
        assert_eq!(own.arguments(), std::env::args().collect::<Vec<_>>());
        let earlier = Process { started: own.started - 1, ..own.clone() };
        assert_eq!(earlier.is_running(), Some(false));
        let sandboxed = Process { namespace: "elsewhere".to_owned(), ..own };
        assert_eq!(sandboxed.is_running(), None);
    }

    #[test]
    fn a_process_that_has_ended_is_not_found() {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut child = command.arg("--list").stdout(Stdio::null()).spawn().unwrap();
        child.wait().unwrap();
        assert_eq!(Process::with_id(child.id()), None);
    }
}
