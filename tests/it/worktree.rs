//! Worktrees for agents and tasks.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    support::session::write,
    tree::{Ran, TestTree},
};

impl TestTree {
    /// A team whose project is a repository, with `files` committed on `main`.
    pub fn with_repository(files: &[(&str, &str)]) -> Self {
        let tree = Self::team();
        tree.git("init -q");
        for (name, text) in files {
            write(&tree, name, text);
        }
        tree.git("add -A");
        tree.git("commit -qm start --allow-empty");
        tree
    }

    #[track_caller]
    pub fn worktree(&self, name: &str) -> PathBuf {
        self.field(&format!("worktree add {name}"), "path").into()
    }

    #[track_caller]
    pub fn git_in(&self, folder: &Path, line: &str) -> String {
        self.git(&format!("-C '{}' {line}", folder.display())).trim().to_owned()
    }

    #[track_caller]
    pub fn commit_all_in(&self, folder: &Path) -> String {
        self.git_in(folder, "add -A");
        self.git_in(folder, "commit -qm work --allow-empty");
        self.git_in(folder, "rev-parse HEAD")
    }
}

#[test]
fn a_worktree_is_cut_from_the_team_branch_and_has_a_port_of_its_own() {
    let tree = TestTree::with_repository(&[("a.txt", "a\n")]);
    let eve = tree.worktree("eve");
    fs::write(eve.join("landed.txt"), "landed\n").unwrap();
    tree.git(&format!("branch collab/team {}", tree.commit_all_in(&eve)));
    let task = tree.task("Paint");
    assert!(tree.worktree(&task[..6]).join("landed.txt").exists());
    assert_eq!(tree.worktree("EVE"), eve);

    let list = tree.json("worktree list");
    assert_eq!(tree.column("worktree list", "name"), [task.as_str(), "eve"]);
    assert_eq!(list[1]["branch"], "collab/work/eve");
    assert!(list[0]["port"].is_u64() && list[0]["port"] != list[1]["port"]);
    tree.refused("worktree add evee", "did you mean eve");
    tree.refused("worktree add carl --as otto", "takes L1");
    tree.refused("worktree remove eve --as carl", "takes L3");
    TestTree::team().refused("worktree add eve", "not in a git repository");
}

#[cfg(unix)]
#[test]
fn included_files_are_copied_and_the_setup_runs_until_it_has_succeeded() {
    let files = [(".gitignore", ".shared/\n.env\nbig\n"), (".worktreeinclude", ".env\n.shared/\n")];
    let tree = TestTree::with_repository(&files);
    write(&tree, "app/.env", "secret");
    write(&tree, "big", "not named");
    tree.ok("config worktree.setup 'echo no network; exit 3'");
    tree.refused("worktree add eve", "no network");
    tree.ok("config worktree.setup 'echo $COLLAB_PORT >> port'");
    let port = tree.json("worktree add eve")["port"].clone();
    let eve = tree.worktree("eve");
    assert_eq!(fs::read_to_string(eve.join("port")).unwrap(), format!("{port}\n"));
    assert_eq!(fs::read_to_string(eve.join("app/.env")).unwrap(), "secret");
    assert!(!eve.join("big").exists() && !eve.join(".shared").exists());
}

#[test]
fn settings_are_in_the_worktree_but_in_none_of_its_commits() {
    let tree = TestTree::with_repository(&[("CLAUDE.md", "# Ours\n")]);
    fs::create_dir_all(tree.home().join(".config/git")).unwrap();
    fs::write(tree.home().join(".config/git/ignore"), "*.swp\n").unwrap();
    tree.ok("install --tool claude");
    let eve = tree.worktree("eve");
    assert!(fs::read_to_string(eve.join(".claude/settings.json")).unwrap().contains("hook claude"));
    assert!(fs::read_to_string(eve.join("CLAUDE.md")).unwrap().contains("collab"));
    for name in [".claude/mine.md", "a.swp"] {
        fs::write(eve.join(name), "new").unwrap();
    }
    tree.commit_all_in(&eve);
    assert_eq!(tree.git_in(&eve, "diff --name-only main"), ".claude/mine.md");
    assert!(tree.git("status --short").contains("?? .mcp.json"), "the main checkout hides nothing");

    // An edit of a hidden file is work like any other.
    fs::write(eve.join("CLAUDE.md"), "# Rewritten\n").unwrap();
    let saved = tree.field("worktree remove eve", "saved");
    assert_eq!(tree.git(&format!("show {saved}:CLAUDE.md")), "# Rewritten\n");
    assert!(!tree.git("config --local --list").contains("includeif"));
}

#[test]
fn removing_a_worktree_loses_nothing() {
    let tree = TestTree::with_repository(&[("a.txt", "a\n")]);
    let eve = tree.worktree("eve");
    fs::write(eve.join("committed.txt"), "committed").unwrap();
    tree.commit_all_in(&eve);
    fs::write(eve.join("a.txt"), "staged").unwrap();
    tree.git_in(&eve, "add a.txt");
    fs::write(eve.join("a.txt"), "edited").unwrap();
    fs::write(eve.join("new.txt"), "new").unwrap();
    let saved = tree.field("worktree remove eve --as eve", "saved");
    assert!(!eve.exists());
    for (place, text) in [(":a.txt", "edited"), ("^2:a.txt", "staged"), (":new.txt", "new")] {
        assert_eq!(tree.git(&format!("show {saved}{place}")), text);
    }
    assert!(tree.worktree("eve").join("committed.txt").exists(), "the branch is taken up again");

    // A folder that was deleted by hand, and commits on no branch.
    fs::remove_dir_all(&eve).unwrap();
    tree.git_in(&tree.worktree("eve"), "checkout -q --detach");
    let loose = tree.commit_all_in(&eve);
    let saved = tree.field("worktree remove eve", "saved");
    assert_eq!(tree.git(&format!("rev-parse {saved}")).trim(), loose);

    let carl = tree.worktree("carl");
    tree.git_in(&carl, "init -q inner");
    tree.commit_all_in(&carl.join("inner"));
    tree.refused("worktree remove carl", "a repository of its own");
    fs::remove_dir_all(carl.join("inner")).unwrap();
    tree.git_in(&carl, "worktree lock .");
    tree.refused("worktree remove carl", "git worktree unlock");
    tree.git_in(&carl, "worktree unlock .");
    assert!(tree.json("worktree remove carl")["saved"].is_null());
    assert!(!carl.with_file_name("").exists(), "nothing is left of the last worktree");
    assert_eq!(tree.git("branch --list collab/work/carl"), "");
}

#[test]
fn a_repository_that_git_refuses_is_not_taken_for_none() {
    let tree = TestTree::with_repository(&[]);
    let mut command = tree.command("worktree add eve");
    Ran::of(command.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")).refused("safe.directory");

    // As in a hook of another repository.
    let other = TestTree::with_repository(&[]);
    let mut command = tree.command("worktree add eve");
    Ran::of(command.env("GIT_DIR", other.project.join(".git"))).ok();
    assert!(tree.git("branch").contains("collab/work/eve") && !other.git("branch").contains("eve"));
}
