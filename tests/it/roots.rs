//! Which tree a command uses, and what git sees of it.

use std::fs;

use crate::tree::{Ran, TestTree};

fn committed(tree: &TestTree, init: &str) {
    tree.git("init -q");
    tree.ok(init);
    tree.git("add -A");
    tree.git("commit -qm start");
}

#[test]
fn every_worktree_shares_the_main_checkouts_tree_even_if_it_holds_a_copy() {
    let tree = TestTree::empty();
    committed(&tree, "init --track");
    tree.git("worktree add -q ../other");
    let folder = tree.project.join("../other/src");
    fs::create_dir(&folder).unwrap();
    assert!(tree.project.join("../other/.shared/SHARD.md").exists());
    Ran::of(tree.command("task create Shared").current_dir(&folder)).ok();
    assert_eq!(tree.column("task list", "title"), ["Shared"]);
}

#[test]
fn a_tree_is_ignored_unless_tracked_and_its_local_files_always_are() {
    let (ignored, tracked) = (TestTree::empty(), TestTree::empty());
    committed(&ignored, "init");
    assert_eq!(ignored.git("ls-files"), ".geminiignore\n.gitignore\n");
    committed(&tracked, "init --track");
    assert_eq!(tracked.git("ls-files"), ".gitignore\n.shared/MANIFEST.md\n.shared/SHARD.md\n");
}

#[test]
fn a_rollback_by_git_is_not_taken_for_a_stale_copy() {
    let tree = TestTree::empty();
    committed(&tree, "init --track");
    tree.ok("shard set focus Mistake");
    tree.git("checkout -- .shared/SHARD.md");
    assert!(!tree.ok("shard show").contains("Mistake"));
}

#[test]
fn a_flag_a_variable_or_a_pointer_file_names_a_tree_elsewhere() {
    let (team, other) = (TestTree::new(), TestTree::empty());
    let root = team.path("");
    Ran::of(other.command("task create Flag --shared").arg(&root)).ok();
    Ran::of(other.command("task create Variable").env("COLLAB_SHARED", &root)).ok();
    fs::write(other.project.join(".shared"), format!("{}\r\n", root.display())).unwrap();
    other.ok("task create Pointer");
    assert_eq!(team.column("task list", "id").len(), 3);
    fs::write(other.project.join(".shared"), "nowhere").unwrap();
    other.refused("task list", "holds no path");
}

#[test]
fn submodules_and_worktrees_of_either_repository_lead_to_the_same_tree_and_paths() {
    let library = TestTree::empty();
    library.git("init -q");
    library.commit_file("a.txt");
    let tree = TestTree::team();
    tree.git("init -q");
    let allowed = "-c protocol.file.allow=always";
    tree.git(&format!("{allowed} submodule add -q '{}' lib", library.project.display()));
    tree.git("commit -qm start");
    tree.git("worktree add -q ../side");
    tree.git(&format!("-C ../side {allowed} submodule update -q --init"));
    tree.git("-C lib worktree add -q ../../lib-side");
    tree.git("-C ../side/lib worktree add -q ../../side-lib-side");
    tree.ok("claim add lib/a.txt --as eve");
    for folder in ["lib", "../side/lib", "../lib-side", "../side-lib-side"] {
        let mut check = tree.command("claim check a.txt --as carl");
        let ran = Ran::of(check.current_dir(tree.project.join(folder)));
        assert!(ran.out.contains("lib/a.txt is claimed by eve"), "{folder}: {ran:?}");
    }
}

#[test]
fn a_worktree_finds_the_tree_though_the_repository_lies_apart_from_its_checkout() {
    let tree = TestTree::empty();
    tree.git("init -q --separate-git-dir ../store.git");
    tree.commit_file("a.txt");
    tree.ok("init");
    tree.git("worktree add -q ../side");
    Ran::of(tree.command("task create Found").current_dir(tree.project.join("../side"))).ok();
    assert_eq!(tree.column("task list", "title"), ["Found"]);
}
