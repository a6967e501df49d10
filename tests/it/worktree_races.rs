//! A worktree that comes, goes or is broken does not trouble the commands that look at all of them.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::json;

use crate::{
    support::{
        git_runs::{after_git_run, git_runs},
        session::Session,
    },
    tree::{Ran, TestTree},
};

/// A project with committed hooks, in which eve has changed `a.txt`.
fn project() -> TestTree {
    let tree = TestTree::with_repository(&[("a.txt", "a\n")]);
    tree.ok("install --tool claude");
    tree.commit_all_in(&tree.project);
    fs::write(tree.worktree("eve").join("a.txt"), "eve was here\n").unwrap();
    tree
}

/// Runs a command again and again, and takes carl's worktree away one step later each time.
fn remove_at_each_step(
    tree: &TestTree,
    command: impl Fn() -> Command,
    input: &str,
    check: impl Fn(Ran),
) {
    let carl = tree.worktree("carl");
    let away = tree.home().join("away");
    // We move the folder as a whole. Git deletes its files one by one, and may begin with `.git`.
    for taken in [carl.clone(), carl.join(".git")] {
        let action = format!("mv '{}' '{}'", taken.display(), away.display());
        for step in 1.. {
            let mut command = after_git_run(tree, command(), step, &action);
            let ran = Ran::fed(&mut command, input.as_bytes());
            assert!(ran.code == 0 && ran.err.is_empty(), "at step {step}: {ran:#?}");
            check(ran);
            if git_runs(tree) < step {
                assert!(step > 3);
                break;
            }
            // Two runs of git at once may count past the step.
            if away.exists() {
                fs::rename(&away, &taken).unwrap();
            }
        }
    }
}

#[test]
fn a_worktree_is_prepared_while_another_goes() {
    let tree = project();
    remove_at_each_step(&tree, || tree.command("worktree add eve"), "", drop);
}

#[test]
fn a_worktree_that_goes_has_deleted_nothing() {
    let tree = project();
    let finds_none = |ran: Ran| assert_eq!(ran.json(), json!([]));
    remove_at_each_step(&tree, || tree.command("--json overlap"), "", finds_none);

    let eve = tree.worktree("eve");
    let session = Session::new(&tree, "claude", "eve");
    session.context("SessionStart", json!({ "source": "startup", "cwd": eve }));
    let input = json!({ "file_path": eve.join("a.txt") });
    let edit = json!({ "tool_name": "Edit", "tool_input": input, "cwd": eve });
    let says_nothing = |ran: Ran| assert_eq!(ran.out, "");
    remove_at_each_step(
        &tree,
        || session.command(),
        &session.event("PostToolUse", edit),
        says_nothing,
    );
}

#[test]
fn a_worktree_that_goes_lacks_no_hooks() {
    let tree = project();
    let is_content = |ran: Ran| {
        let complaints = ["not checked", "no hooks", "alone"];
        assert!(!complaints.iter().any(|words| ran.out.contains(words)), "{ran:#?}");
    };
    remove_at_each_step(&tree, || tree.command("doctor"), "", is_content);
}

fn git_folder(tree: &TestTree, worktree: &Path) -> PathBuf {
    tree.git_in(worktree, "rev-parse --absolute-git-dir").into()
}

#[test]
fn a_worktree_that_git_is_still_filling_has_deleted_nothing() {
    let tree = project();
    let carl = tree.worktree("carl");
    let own = git_folder(&tree, &carl);
    fs::write(own.join("locked"), "initializing").unwrap();
    fs::remove_file(own.join("index")).unwrap();
    fs::remove_file(carl.join("a.txt")).unwrap();
    assert_eq!(tree.json("overlap"), json!([]));
    assert!(tree.worktree("carl").join("a.txt").exists(), "after a kill it is made again");
}

#[test]
fn git_is_asked_again_if_it_met_an_entry_that_was_being_written() {
    let tree = project();
    let entry = git_folder(&tree, &tree.worktree("carl")).join("commondir");
    let count = after_git_run(&tree, tree.command("worktree list"), 0, "").output().unwrap();
    assert!(count.status.success());
    // The list is the last thing that the command asks for.
    let listing = git_runs(&tree);
    fs::write(&entry, "").unwrap();
    let finish = format!("echo ../.. > '{}'", entry.display());
    let mut list = after_git_run(&tree, tree.command("worktree list"), listing, &finish);
    assert!(Ran::of(&mut list).ok().contains("carl"));
    assert_eq!(git_runs(&tree), listing + 1);

    fs::write(&entry, "").unwrap();
    tree.refused("worktree list", "commondir");
}

#[test]
fn a_worktree_that_git_cannot_open_is_named_and_the_others_work() {
    let tree = project();
    let carl = tree.worktree("carl");
    fs::write(carl.join(".git"), "gitdir: /moved/away/.git/worktrees/carl\n").unwrap();
    assert!(tree.worktree("rita").join(".claude/settings.local.json").exists());
    for line in ["install --git-hook", "doctor", "uninstall"] {
        let said = tree.ok(line);
        assert!(said.contains("carl alone") && said.contains("git worktree repair"), "{said}");
    }
}
