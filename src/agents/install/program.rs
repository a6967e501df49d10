//! How settings files name the `collab` program.

use std::{env, path::Path};

use crate::{
    agents::discover::which,
    model::{Error, Result},
    platform,
};

/// `collab` itself if the `PATH` leads to this program, else its full path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Program(String);

impl Program {
    /// The program that is running. The name `collab` may lead to another program of that name.
    pub fn running() -> Result<Self> {
        let running =
            env::current_exe().map_err(|error| Error::io("find the collab program", &error))?;
        let found = which("collab", &env::var_os("PATH").unwrap_or_default());
        if found.is_some_and(|found| found.canonicalize().ok() == running.canonicalize().ok()) {
            return Ok(Self::by_name());
        }
        Ok(Self(portable(&running)))
    }

    pub fn by_name() -> Self {
        Self("collab".to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the settings also work on a machine where the program lies elsewhere.
    pub fn is_on_path(&self) -> bool {
        self.0 == "collab"
    }

    pub fn in_shell(&self) -> String {
        self.spelled(platform::SHELL_IS_POSIX)
    }

    /// Windows runs hooks in PowerShell, cmd or Git Bash, and no way of quoting a program suits all
    /// three. So there a path that needs quotes gives way to the bare name.
    fn spelled(&self, posix: bool) -> String {
        if self.0.chars().all(|c| c.is_alphanumeric() || ":/._-".contains(c)) {
            return self.0.clone();
        }
        match shlex::try_quote(&self.0) {
            Ok(quoted) if posix => quoted.into(),
            _ => "collab".to_owned(),
        }
    }
}

/// A path with forward slashes, since shells eat backslashes, and without Windows' `\\?\`.
pub(super) fn portable(path: &Path) -> String {
    let text = path.to_string_lossy().replacen(r"\\?\UNC\", "//", 1);
    text.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/")
}

pub(super) fn is_collab(program: &str) -> bool {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    let running = env::current_exe().ok();
    name.trim_end_matches(".exe") == "collab"
        || running.is_some_and(|exe| portable(&exe) == program)
}

/// Whether a shell command starts with `collab SUBCOMMAND`.
pub(super) fn runs_collab(command: &str, subcommand: &str) -> bool {
    let words = shlex::split(command).unwrap_or_default();
    matches!(words.as_slice(), [program, first, ..] if is_collab(program) && first == subcommand)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_quoted_for_a_posix_shell_and_never_for_windows() {
        let spelled = |path: &str, posix| Program(path.to_owned()).spelled(posix);
        let odd = "/opt/Bob's $HOME/collab";
        assert_eq!(shlex::split(&spelled(odd, true)).unwrap(), [odd]);
        assert!(runs_collab(&format!("{} hook claude; exit 0", spelled(odd, true)), "hook"));
        assert_eq!(spelled("C:/Users/小明/collab.exe", false), "C:/Users/小明/collab.exe");
        assert_eq!(spelled("C:/Program Files/collab.exe", false), "collab");
    }

    #[test]
    fn a_windows_path_loses_its_verbatim_prefix_and_a_share_stays_a_share() {
        assert_eq!(portable(Path::new(r"\\?\C:")), "C:");
        assert_eq!(portable(Path::new(r"\\?\UNC\server")), "//server");
    }
}
