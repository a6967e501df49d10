//! Making something happen at an exact step of a command, by a script in front of git.

use std::{env, fs, process::Command};

use crate::tree::{Ran, TestTree};

/// Runs the real git, and then `$ACTION` if this was the run that `$FUSE` names.
const GIT: &str = r#"#!/bin/sh
PATH=${PATH#*:}
git "$@"
status=$?
echo >> ~/runs
if [ $(($(wc -l < ~/runs))) = "$FUSE" ]; then eval "$ACTION"; fi
exit $status
"#;

/// `command`, with the shell's `action` done right after its run of git number `step`.
pub fn after_git_run(tree: &TestTree, mut command: Command, step: usize, action: &str) -> Command {
    let folder = tree.home().join("bin");
    if !folder.join("git").exists() {
        fs::create_dir_all(&folder).unwrap();
        fs::write(tree.home().join("git"), GIT).unwrap();
        // Made by another process, so that no fork of this one can hold it open for writing.
        Ran::of(tree.program("install").arg(tree.home().join("git")).arg(&folder)).ok();
    }
    fs::write(tree.home().join("runs"), "").unwrap();
    let path = format!("{}:{}", folder.display(), env::var("PATH").unwrap());
    command.env("PATH", path).env("FUSE", step.to_string()).env("ACTION", action);
    command
}

/// How often the last such command ran git.
pub fn git_runs(tree: &TestTree) -> usize {
    fs::read_to_string(tree.home().join("runs")).unwrap().len()
}
