//! `collab watch` where there is no terminal.

use std::process::Stdio;

use serde_json::Value;

use super::running::{Running, approved, go_quiet};
use crate::tree::{TestTree, eventually};

#[test]
fn the_state_is_printed_and_then_each_change_once() {
    let tree = TestTree::team();
    tree.ok("--as eve room post plan 'from before'");
    let watch = Running::start(&mut tree.command("watch"));
    watch.line("eve #plan: from before");

    tree.ok("--as carl working 'the parser'");
    tree.ok("--as carl claim add src/parse.rs");
    watch.line("carl working: the parser [src/parse.rs]");
    tree.ok("batch start Sprint");
    let id = approved(&tree, "登录页面");
    watch.line(&format!("confirm: 登录页面 (collab task update {id} DONE)"));
    let mail = tree.field("--as eve inbox send --to carl --title Hello --body there", "id");
    watch.line("eve → carl: Hello · there");
    tree.ok(&format!("inbox read carl {mail}"));
    tree.ok(&format!("task update {id} DONE"));
    watch.line("Sprint 1/1 (100%)");
    watch.line("登录页面 · DONE");
    for once in ["from before", "Hello", "登录页面 · IN_PROGRESS"] {
        assert_eq!(watch.lines(once).len(), 1, "{once}");
    }
    assert!(watch.lines("Assigned T-").is_empty(), "mail that repeats the log is left out");
}

#[test]
fn an_old_task_that_changes_does_not_replay_its_log() {
    let tree = TestTree::new();
    let file = "---\nstatus: DRAFT\n---\n# Old\n\n## Progress log\n\n| Time | By | Event |\n|-|-|-|\n\
        | 2020-01-01T00:00:00Z | user | long ago |\n";
    (0..320).for_each(|n| tree.write(&format!("tasks/T-{n:03}.md"), file));
    let watch = Running::start(&mut tree.command("watch"));
    watch.line("320 DRAFT");
    tree.ok("task comment T-000 today");
    watch.line("today");
    assert_eq!(watch.lines("long ago").len(), 20, "only the backlog");
}

#[test]
fn direct_edits_are_followed_and_a_broken_file_is_a_warning() {
    let tree = TestTree::team();
    tree.write("tasks/T-001.md", "---\nstatus: DRAFT\n---\n# Fine\n");
    tree.write("tasks/T-002.md", "---\nstatus: NONSENSE\n---\n");
    let watch = Running::start(&mut tree.command("watch --plain"));
    watch.line("warning tasks/T-002.md");
    watch.line("1 DRAFT");
    // An editor saves by putting a new file in the old one's place, every time.
    for status in ["BLOCKED", "CANCELLED"] {
        tree.write("tasks/.saving", format!("---\nstatus: {status}\n---\n"));
        std::fs::rename(tree.path("tasks/.saving"), tree.path("tasks/T-002.md")).unwrap();
        watch.line(&format!("1 DRAFT, 1 {status}"));
    }
}

#[test]
fn a_claim_that_goes_stale_is_noticed_though_no_file_changes() {
    let tree = TestTree::team();
    let watch = Running::start(&mut tree.command("watch"));
    watch.line("project");
    tree.ok("--as eve claim add src/a.rs");
    watch.line("[src/a.rs]");
    go_quiet(&tree, "eve", 29 * 60 + 58);
    assert!(watch.line("claim: eve quiet for 3").contains("m, holding src/a.rs"));
}

#[test]
fn text_cannot_forge_a_line_or_steer_the_terminal() {
    let tree = TestTree::team();
    tree.write("inbox/user/a.md", "---\nfrom: eve\n---\n# Hi\n\n\x1b[2Jone\n      need    two\n");
    let line = Running::start(&mut tree.command("watch")).line("two");
    assert!(line.contains("mail    eve → user: Hi · ␛[2Jone "), "{line}");
    let line = Running::start(&mut tree.command("watch --json")).line("two");
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["kind"], "mail");
}

#[test]
fn a_tree_that_vanishes_is_a_warning_until_it_is_back() {
    let tree = TestTree::team();
    let watch = Running::start(&mut tree.command("watch"));
    watch.line("project");
    let (root, aside) = (tree.project.join(".shared"), tree.project.join("aside"));
    std::fs::rename(&root, &aside).unwrap();
    watch.line("out of date");
    std::fs::rename(&aside, &root).unwrap();
    tree.ok("room post plan 'back again'");
    watch.line("back again");
}

#[test]
fn watching_marks_nothing_read() {
    let tree = TestTree::team();
    tree.ok("--as eve inbox send --to user --title Look");
    let before = tree.files();
    Running::start(&mut tree.command("watch")).line("Look");
    assert_eq!(tree.files(), before);
}

#[test]
fn a_closed_pipe_ends_it_without_an_error() {
    let tree = TestTree::team();
    let mut watch = tree.command("watch").stdout(Stdio::piped()).spawn().unwrap();
    drop(watch.stdout.take());
    tree.ok("room post plan anyone");
    eventually("it ends", || watch.try_wait().unwrap().is_some());
    assert!(watch.wait().unwrap().success());
}

#[test]
fn without_a_tree_or_a_badge_neither_view_starts() {
    for view in ["watch", "dashboard"] {
        TestTree::empty().refused(view, "collab setup");
        TestTree::new().refused(&format!("--as nobody-01 {view}"), "nobody-01");
    }
}
