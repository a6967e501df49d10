//! Which agent tools this machine and project have.

use std::{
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
pub(crate) fn discover(project: &Path, home: Option<&Path>, path: &OsStr) -> Vec<Found> {
    let look = |tool: &'static Tool| {
        let inside = |dir: &Path, prefix: &str| -> Vec<String> {
            let there = tool.markers.iter().filter(|marker| dir.join(marker).exists());
            there.map(|marker| format!("{prefix}{marker}")).collect()
        };
        let mut markers = inside(project, "");
        markers.extend(home.map(|home| inside(home, "~/")).unwrap_or_default());
        Found { tool, program: tool.programs.iter().find_map(|name| which(name, path)), markers }
    };
    TOOLS.iter().map(look).filter(|f| f.program.is_some() || !f.markers.is_empty()).collect()
}

/// The program that `name` runs, given the value of `PATH`.
pub(crate) fn which(name: &str, path: &OsStr) -> Option<PathBuf> {
    std::env::split_paths(path)
        .filter(|dir| dir.is_absolute())
        .flat_map(|dir| {
            platform::PROGRAM_SUFFIXES.iter().map(move |s| dir.join(format!("{name}{s}")))
        })
        .find(|file| platform::is_executable(file))
}
