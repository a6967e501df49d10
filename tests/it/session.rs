//! Which agent a session becomes.

use std::fs;

use serde_json::{Value, json};

use crate::support::session::{Session, agent_in, local_file};
use crate::tree::{Ran, TestTree, copy_folder};

fn team() -> TestTree {
    let tree = TestTree::empty();
    tree.ok("setup --agents codex-01,lead:Claude,claude-02 --device-2 Laptop:claude-09");
    tree
}

fn fall_silent(tree: &TestTree, agent: &str, minutes: i64) {
    let file = local_file(tree, &format!("sessions/{agent}.json"));
    let mut binding: Value = fs::read_to_string(&file).unwrap().parse().unwrap();
    binding["seen"] = (binding["seen"].as_i64().unwrap() - minutes * 60_000).into();
    fs::write(file, binding.to_string()).unwrap();
}

#[test]
fn simultaneous_sessions_take_this_devices_free_agents_and_then_become_new_ones() {
    let tree = team();
    let mut agents = std::thread::scope(|scope| {
        let start = |id| {
            scope.spawn({
                let tree = &tree;
                move || Session::new(tree, "claude", id).start("startup")
            })
        };
        ["a", "b", "c", "d"].map(start).map(|thread| thread.join().unwrap()).to_vec()
    });
    agents.retain(|agent| agent != "lead" && agent != "claude-02");
    assert!(agents.len() == 2 && agents[0] != agents[1], "{agents:?}");
    assert!(agents.iter().all(|agent| tree.field(&format!("badge show {agent}"), "role") == "L1"));
}

#[test]
fn the_environment_picks_the_agent_except_in_codex() {
    let tree = team();
    for (tool, agent) in [("claude", "lead"), ("codex", "codex-01")] {
        let session = Session::new(&tree, tool, "a");
        let input = session.event("SessionStart", json!({}));
        let wanted = if tool == "codex" { "claude-02" } else { "lead" };
        let out = Ran::fed(session.command().env("COLLAB_AGENT", wanted), input.as_bytes()).ok();
        assert_eq!(agent_in(&out), agent);
    }
}

#[test]
fn clear_compact_and_resume_keep_the_agent_and_old_ids_stay_its_aliases() {
    let tree = team();
    let (other, first) =
        (Session::new(&tree, "claude", "other"), Session::new(&tree, "claude", "first"));
    other.start("startup");
    let agent = first.start("startup");
    other.end("other");
    assert_eq!(first.start("compact"), agent);
    first.end("clear");
    let second = Session::new(&tree, "claude", "second");
    assert_eq!(second.start("clear"), agent);
    assert_eq!(first.shell("inbox send --to user --title Hi --json").json()["from"], agent);
    first.shell("inbox send --to user --title Hi --as codex-01").refused("cannot act as");
    second.end("other");
    assert_eq!(second.start("resume"), agent);
}

#[test]
fn the_end_of_a_session_frees_the_agent_and_ends_its_loan_but_a_clear_does_not() {
    let tree = team();
    let first = Session::new(&tree, "codex", "first");
    tree.ok("badge issue claude-02 --role L3 --session");
    let lent = Session::of(&tree, "claude-02");
    lent.end("clear");
    let cleared = Session::new(&tree, "claude", "cleared");
    cleared.start("clear");
    assert_eq!(tree.field("badge show claude-02", "role"), "L3");
    cleared.end("logout");
    assert_eq!(tree.field("badge show claude-02", "role"), "L2");
    first.start("startup");
    first.end("other");
    assert_eq!(Session::new(&tree, "codex", "next").start("startup"), "codex-01");
}

#[test]
fn a_session_silent_for_half_an_hour_is_taken_over_and_told_so_if_it_returns() {
    let tree = team();
    let crashed = Session::new(&tree, "codex", "crashed");
    crashed.start("startup");
    crashed.go_quiet();
    fall_silent(&tree, "codex-01", 29);
    assert_ne!(Session::new(&tree, "codex", "early").start("startup"), "codex-01");
    fall_silent(&tree, "codex-01", 2);
    assert_eq!(Session::new(&tree, "codex", "late").start("startup"), "codex-01");
    assert_ne!(agent_in(&crashed.after_tool()), "codex-01");
}

#[test]
fn a_handshake_rebinds_only_to_a_free_agent() {
    let tree = team();
    let (mine, _other) = (Session::of(&tree, "claude-02"), Session::of(&tree, "lead"));
    tree.ok("inbox send --to codex-01 --title Earlier");
    mine.go_quiet();
    mine.shell("handshake lead").refused("in use by a claude session");
    assert_eq!(agent_in(&mine.shell("handshake codex-01").ok()), "codex-01");
    assert!(mine.after_tool().contains("New for codex-01"));
    assert_eq!(Session::new(&tree, "claude", "next").start("startup"), "claude-02");
}

#[test]
fn a_handshake_in_an_ordinary_shell_keeps_no_session_from_the_agent() {
    let tree = team();
    tree.ok("handshake codex-01");
    assert_eq!(Session::new(&tree, "codex", "a").start("startup"), "codex-01");
}

#[test]
fn a_copy_of_the_tree_has_no_sessions() {
    let (tree, copy) = (team(), TestTree::empty());
    Session::new(&tree, "codex", "a").start("startup");
    copy_folder(&tree.project, &copy.project);
    let shell =
        Ran::of(copy.command("inbox send --to user --title Hi").env("CODEX_THREAD_ID", "a"));
    shell.refused("not known which agent");
}

#[test]
fn the_status_line_shows_the_sessions_agent() {
    let tree = team();
    let session = Session::of(&tree, "lead");
    tree.ok("batch start Launch");
    let task = tree.task("'Paint the shed' --assignee lead");
    tree.ok("inbox send --to lead --title Now --priority P0");
    let line =
        Ran::fed(&mut tree.command("statusline"), session.event("Status", json!({})).as_bytes())
            .ok();
    assert!(
        line.starts_with(&format!(
            "lead L2 | 2 unread (1 urgent) | {task} ASSIGNED Paint the shed | "
        )),
        "{line}"
    );
    assert!(line.contains("0/1") && line.lines().count() == 1, "{line}");
    assert_eq!(TestTree::empty().ok("statusline"), "");
}
