//! `collab demo`

use std::fs;

use crate::tree::{Ran, TestTree};

#[test]
fn the_whole_script_plays_and_leaves_nothing_behind() {
    let tree = TestTree::team();
    tree.git("init");
    let (before, temporary) = (tree.files(), tree.project.join("temporary"));
    fs::create_dir(&temporary).unwrap();
    let status = tree.git("status --porcelain --ignored");
    let mut demo = tree.command("demo --fast");
    demo.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, &temporary)));
    let played = Ran::of(demo.env("COLLAB_SHARED", tree.path("")).env("COLLAB_AGENT", "otto")).ok();

    for part in [
        "failed the check, and goes back",
        "asks for changes",
        "Kept both lines",
        "3 tasks landed and 0 left",
        "$ collab accept",
        "(demo: a scripted team)",
        "confirm: Cart API",
        "confirm: Tax by region",
        "question: cursor-01",
        "conflict: SHARD.md",
        "package.json",
        "Take card payments · REWORK",
        "wait for you",
    ] {
        assert!(played.contains(part), "{part:?} is not in {played}");
    }
    // The script saves SHARD from an old copy. If the view reads that first, it rightly says so.
    let is_expected = |line: &str| line.contains("SHARD.md: was saved from an older copy");
    assert!(played.lines().all(|line| !line.contains("warning") || is_expected(line)), "{played}");
    assert_eq!(tree.files(), before);
    assert_eq!(tree.git("status --porcelain --ignored"), status);
    for folder in [temporary, tree.home()] {
        assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_demo_removes_its_tree() {
    use rustix::process::{Pid, Signal, kill_process};
    let tree = TestTree::empty();
    let mut command = tree.command("demo --dashboard");
    let mut demo = super::running::Running::start(command.env("TMPDIR", &tree.project));
    demo.line("http://127.0.0.1:");
    assert_eq!(fs::read_dir(&tree.project).unwrap().count(), 1);
    kill_process(Pid::from_child(&demo.child), Signal::INT).unwrap();
    assert!(demo.child.wait().unwrap().success());
    assert_eq!(fs::read_dir(&tree.project).unwrap().count(), 0);
}
