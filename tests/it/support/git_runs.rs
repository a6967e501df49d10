//! Making something happen at an exact step of a command, by a script in front of git.

use std::{fs, process::Command};

use crate::tree::TestTree;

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
    if !tree.home().join("bin/git").exists() {
        tree.add_script("git", GIT);
    }
    fs::write(tree.home().join("runs"), "").unwrap();
    command.env("FUSE", step.to_string()).env("ACTION", action);
    tree.finding_scripts(command)
}

/// How often the last such command ran git.
pub fn git_runs(tree: &TestTree) -> usize {
    fs::read_to_string(tree.home().join("runs")).unwrap().len()
}
