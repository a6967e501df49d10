//! Git is not an editor: what it does to a tree is never merged, undone or lost.

use std::{env, fs, path::Path};

use crate::tree::{PROGRAM, Ran, TestTree};

/// A tree that git tracks, with one task committed, and the task's path.
fn tracked() -> (TestTree, String) {
    let tree = TestTree::empty();
    tree.git("init -q");
    tree.ok("init --track");
    let path = tree.field("task create Login --acceptance one --description Argon2", "path");
    commit(&tree);
    (tree, path)
}

fn commit(tree: &TestTree) {
    tree.git("add -A");
    tree.git("commit -qm work");
}

/// Runs git with `collab` on its PATH, and says whether it succeeded.
fn try_git(tree: &TestTree, line: &str) -> bool {
    let own = Path::new(PROGRAM).parent().unwrap().to_owned();
    let others = env::var_os("PATH").unwrap();
    let path = env::join_paths([own].into_iter().chain(env::split_paths(&others))).unwrap();
    let mut git = tree.program("git");
    git.env("PATH", path).args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
    Ran::of(git.args(line.split(' '))).code == 0
}

/// Commits one command on main and another on the branch `feature`, and stays there.
fn diverge(tree: &TestTree, on_main: &str, on_feature: &str) {
    tree.git("branch feature");
    tree.ok(on_main);
    commit(tree);
    tree.git("checkout -q feature");
    tree.ok(on_feature);
    commit(tree);
}

#[track_caller]
fn assert_holds(tree: &TestTree, path: &str, present: &[&str], absent: &[&str]) {
    tree.ok("task list");
    let text = tree.read(path);
    assert!(present.iter().all(|word| text.contains(word)), "{text}");
    assert!(!absent.iter().any(|word| text.contains(word)), "{text}");
    assert_eq!(tree.column("conflict list", "id"), [""; 0]);
}

#[test]
fn a_stash_is_not_undone_and_neither_is_its_pop() {
    for edits_after_pop in [false, true] {
        let (tree, path) = tracked();
        tree.ok("task comment T- Acknowledged");
        tree.git("stash -q");
        assert_holds(&tree, &path, &[], &["Acknowledged"]);
        tree.git("stash pop -q");
        if edits_after_pop {
            tree.edit(&path, "Argon2", "scrypt");
        }
        assert_holds(&tree, &path, &["Acknowledged"], &[]);
    }
}

#[test]
fn an_edit_straight_after_a_checkout_does_not_bring_the_other_branch_along() {
    let (tree, path) = tracked();
    tree.git("checkout -qb feature");
    tree.ok("task comment T- Elsewhere");
    commit(&tree);
    tree.git("checkout -q main");
    tree.edit(&path, "Argon2", "scrypt");
    assert_holds(&tree, &path, &["scrypt"], &["Elsewhere"]);
}

#[test]
fn a_stale_save_is_merged_even_if_it_is_committed_first() {
    for commits in [false, true] {
        let (tree, path) = tracked();
        let copy = tree.read(&path);
        tree.ok("task comment T- Acknowledged");
        tree.write(&path, copy.replace("Argon2", "scrypt"));
        if commits {
            commit(&tree);
        }
        assert_holds(&tree, &path, &["scrypt", "Acknowledged"], &[]);
    }
}

#[test]
fn a_conflict_resolved_by_hand_stands() {
    let (tree, path) = tracked();
    diverge(&tree, "task comment T- OnMain", "task comment T- OnFeature");
    assert!(!try_git(&tree, "rebase main"));
    let mut resolved = String::new();
    let mut is_theirs = false;
    for line in tree.read(&path).lines() {
        if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
            is_theirs = line == "=======";
        } else if !is_theirs || line.starts_with('|') {
            resolved += &format!("{line}\n");
        }
    }
    tree.write(&path, resolved);
    assert_holds(&tree, &path, &["OnMain", "OnFeature"], &[]);
}

#[test]
fn doctor_settles_gits_markers_even_once_they_are_committed() {
    for commits in [false, true] {
        let (tree, path) = tracked();
        tree.ok("inbox send --to user --title About --task T-");
        commit(&tree);
        diverge(&tree, "task comment T- OnMain", "task comment T- OnFeature");
        assert!(!try_git(&tree, "-c merge.conflictStyle=diff3 merge main"));
        if commits {
            commit(&tree);
        }
        assert!(tree.run("doctor").out.contains("markers"));
        assert!(!tree.ok("doctor --fix").contains("does not exist"));
        assert_holds(&tree, &path, &["OnMain", "OnFeature"], &["<<<<", "||||"]);
    }
}

#[test]
fn with_the_driver_branches_merge_and_only_a_collision_stops_git() {
    let (tree, path) = tracked();
    tree.ok("doctor --fix");
    diverge(&tree, "task edit T- --priority P0", "task edit T- --check 1");
    assert!(try_git(&tree, "merge main -m merged"));
    assert_holds(&tree, &path, &["priority: P0", "[x] one"], &[]);

    let (tree, _) = tracked();
    tree.ok("doctor --fix");
    diverge(&tree, "shard set focus Apples", "shard set focus Pears");
    assert!(!try_git(&tree, "merge main -m merged"));
    tree.ok("doctor --fix");
    let record = tree.field("conflict show C-", "body");
    assert!(record.contains("Apples") && record.contains("Pears"), "{record}");
}

#[test]
fn the_record_and_its_history_outlast_git_clean() {
    for init in ["init", "init --track"] {
        let tree = TestTree::empty();
        tree.git("init -q");
        tree.ok(init);
        commit(&tree);
        tree.task("Uncommitted");
        tree.ok("task comment T- Acknowledged");
        tree.git("clean -xfdq");
        assert_eq!(tree.column("task list", "title"), ["Uncommitted"], "{init}");
        assert!(tree.ok("log").contains("+# T-"), "{init}");
        tree.prints("task show T-", &["Acknowledged"]);
        assert_eq!(tree.git("status --porcelain .gitignore"), "");
    }
}

#[test]
fn an_unguarded_tree_is_guarded_by_the_next_command_and_can_still_become_tracked() {
    let tree = TestTree::new();
    fs::remove_dir_all(tree.path(".git")).unwrap();
    tree.git("init -q");
    commit(&tree);
    Ran::of(tree.command("task create Login").current_dir(tree.path("tasks"))).ok();
    tree.git("clean -xfdq");
    assert_eq!(tree.column("task list", "title"), ["Login"]);
    tree.ok("init --track");
    commit(&tree);
    assert!(tree.git("ls-files").contains(".shared/SHARD.md"));
}

#[test]
fn the_project_can_be_committed_after_its_gitignore_was_cleaned_away() {
    let tree = TestTree::empty();
    tree.git("init -q");
    tree.ok("init");
    tree.git("clean -xfdq");
    fs::write(tree.project.join("code"), "").unwrap();
    commit(&tree);
    assert_eq!(tree.git("ls-files"), "code\n");
    tree.ok("shard show");
}

#[test]
fn a_file_that_was_once_added_outlasts_git_clean_too() {
    let (tree, _) = tracked();
    tree.task("Unstaged");
    tree.git("add -A");
    tree.git("reset -q");
    tree.git("clean -xfdq");
    tree.prints("task list", &["Unstaged"]);
}

#[test]
fn a_branch_from_before_the_tree_can_be_committed_and_takes_no_private_file() {
    let tree = TestTree::empty();
    tree.git("init -q");
    tree.git("commit -qm empty --allow-empty");
    tree.git("branch bare");
    tree.ok("init --track");
    tree.write("peers.yaml", "token: example\n");
    commit(&tree);
    tree.git("checkout -q bare");
    fs::write(tree.project.join("code"), "").unwrap();
    commit(&tree);
    assert_eq!(tree.git("ls-files"), "code\n");
}

#[test]
fn a_stash_is_no_edit_where_git_changes_line_ends() {
    let (tree, path) = tracked();
    tree.git("config core.autocrlf true");
    tree.ok("task comment T- Acknowledged");
    tree.git("stash -q");
    assert_holds(&tree, &path, &["\r\n"], &["Acknowledged"]);
    tree.git("stash pop -q");
    assert_holds(&tree, &path, &["Acknowledged"], &[]);
}

#[test]
fn a_stale_save_over_what_a_pull_brought_is_recorded_even_if_nothing_read_that() {
    let (tree, path) = tracked();
    let copy = tree.read(&path);
    tree.git("clone -q . ../clone");
    let clone = tree.project.join("../clone");
    Ran::of(tree.command("task comment T- Pulled").current_dir(clone)).ok();
    tree.git("-C ../clone commit -qam work");
    tree.git("pull -q ../clone");
    tree.write(&path, copy.replace("Argon2", "scrypt"));
    tree.prints("task show T-", &["scrypt"]);
    tree.prints("conflict show C-", &["Pulled"]);
}

#[test]
fn what_a_stash_or_a_checkout_took_is_not_brought_back() {
    let (tree, _) = tracked();
    tree.task("Stashed");
    tree.git("stash -q --include-untracked");
    assert_eq!(tree.column("task list", "title"), ["Login"]);
    tree.git("stash pop -q");
    tree.git("checkout -qb feature");
    commit(&tree);
    tree.git("checkout -q main");
    tree.git("clean -xfdq");
    assert_eq!(tree.column("task list", "title"), ["Login"]);
}
