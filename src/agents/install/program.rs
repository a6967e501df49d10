//! How settings files name the `collab` program.

use std::path::{Path, PathBuf};

/// `collab` itself if the `PATH` leads to this program, else its full path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Program(String);

impl Program {
    /// `found` is what the name `collab` leads to, which may be another program of that name.
    pub fn new(running: &Path, found: Option<PathBuf>) -> Self {
        let same = |found: PathBuf| found.canonicalize().ok() == running.canonicalize().ok();
        Self(if found.is_some_and(same) { "collab".to_owned() } else { portable(running) })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the settings also work on a machine where the program lies elsewhere.
    pub fn is_on_path(&self) -> bool {
        self.0 == "collab"
    }

    pub fn in_shell(&self) -> String {
        shlex::try_quote(&self.0).map_or_else(|_| self.0.clone(), Into::into)
    }
}

/// A path with forward slashes, since shells eat backslashes, and without Windows' `\\?\`.
pub(super) fn portable(path: &Path) -> String {
    let text = path.to_string_lossy();
    text.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/")
}

pub(super) fn is_collab(program: &str) -> bool {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    let running = std::env::current_exe().ok();
    name.trim_end_matches(".exe") == "collab"
        || running.is_some_and(|exe| portable(&exe) == program)
}

/// Whether a shell command starts with `collab SUBCOMMAND`.
pub(super) fn runs_collab(command: &str, subcommand: &str) -> bool {
    let words = shlex::split(command).unwrap_or_default();
    matches!(words.as_slice(), [program, first, ..] if is_collab(program) && first == subcommand)
}
