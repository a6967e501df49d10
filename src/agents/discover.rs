//! Which agent tools this machine and project have.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::tools::{TOOLS, Tool};
use crate::platform;

/// A tool and the signs of it.
#[derive(Serialize)]
pub(crate) struct Found {
    #[serde(skip)]
    pub tool: &'static Tool,
    pub program: Option<PathBuf>,
    /// Its settings in the project, and with `~/` those in the home folder.
    pub markers: Vec<String>,
}

/// Looks for each tool's programs and settings. It runs none of them.
pub(crate) fn found(project: &Path) -> Vec<Found> {
    let path = env::var_os("PATH").unwrap_or_default();
    let home = env::home_dir();
    let mut found = Vec::new();
    for tool in TOOLS {
        let markers_in = |folder: &Path, prefix: &str| -> Vec<String> {
            let there = tool.markers.iter().filter(|marker| folder.join(marker).exists());
            there.map(|marker| format!("{prefix}{marker}")).collect()
        };
        let mut markers = markers_in(project, "");
        if let Some(home) = &home {
            markers.extend(markers_in(home, "~/"));
        }
        let program = tool.programs.iter().find_map(|name| which(name, &path));
        if program.is_some() || !markers.is_empty() {
            found.push(Found { tool, program, markers });
        }
    }
    found
}

/// The program that `name` runs, given the value of `PATH`.
pub(crate) fn which(name: &str, path: &OsStr) -> Option<PathBuf> {
    env::split_paths(path)
        .filter(|dir| dir.is_absolute())
        .flat_map(|dir| {
            platform::PROGRAM_SUFFIXES.iter().map(move |s| dir.join(format!("{name}{s}")))
        })
        .find(|file| platform::is_executable(file))
}
