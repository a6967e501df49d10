//! Scripts that stand in for programs.

use std::{env, fs, process::Command};

use crate::tree::{Ran, TestTree};

impl TestTree {
    /// Makes `text` the program `name`, for [`TestTree::finding_scripts`].
    pub fn add_script(&self, name: &str, text: &str) {
        let folder = self.home().join("bin");
        fs::create_dir_all(&folder).unwrap();
        fs::write(self.home().join(name), text).unwrap();
        // Made by another process, so that no fork of this one can hold it open for writing.
        Ran::of(self.program("install").arg(self.home().join(name)).arg(folder)).ok();
    }

    /// `command`, with the scripts first on its PATH.
    pub fn finding_scripts(&self, mut command: Command) -> Command {
        let path = format!("{}:{}", self.home().join("bin").display(), env::var("PATH").unwrap());
        command.env("PATH", path);
        command
    }
}
