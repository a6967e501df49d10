//! Which agent a session becomes.

mod machines;
mod notify;
mod proposal;
mod refresh;

use std::fs;

use serde_json::{Value, json};

use crate::support::session::{Session, ToolProcess, agent_in, local_file};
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

#[test]
fn a_crashed_session_frees_its_agent_at_once_and_the_restart_gets_it_before_a_higher_one() {
    let tree = team();
    tree.ok("badge issue lead --role L3");
    let crashing = ToolProcess::start(&tree);
    let first = crashing.session(&tree, "first");
    first.start_as("claude-02");
    drop(crashing);
    let restarted = ToolProcess::start(&tree);
    assert_eq!(restarted.session(&tree, "second").start("startup"), "claude-02");

    // What is left of the first gets no news, and becomes no second agent.
    tree.ok("inbox send --to claude-02 --title Later");
    assert_eq!(first.after_tool(), "");
    assert!(restarted.session(&tree, "second").after_tool().contains("Later"));
}

#[test]
fn a_live_process_keeps_its_agent_however_long_it_is_silent() {
    let tree = team();
    let [idle, other] = [(); 2].map(|()| ToolProcess::start(&tree));
    idle.session(&tree, "idle").start_as("lead");
    fall_silent(&tree, "lead", 600);
    let briefing = other.session(&tree, "other").start_as("lead");
    assert_eq!(agent_in(&briefing), "claude-02");
    assert!(briefing.contains("The user asked for lead, which is in use"), "{briefing}");
    other.session(&tree, "other").shell("handshake lead").refused("--force");
}

#[test]
fn any_new_id_from_the_same_process_is_the_same_agent_and_only_the_latest_gets_news() {
    let tree = team();
    let process = ToolProcess::start(&tree);
    let [old, new] = ["old", "new"].map(|id| process.session(&tree, id));
    old.start_as("claude-02");
    assert_eq!(new.start("startup"), "claude-02");
    tree.ok("inbox send --to claude-02 --title One");
    assert_eq!((old.after_tool(), old.send("Stop", json!({}))), Default::default());
    old.end("other");
    assert!(new.after_tool().contains("One"));

    // A person who goes back to the old conversation makes it the current one.
    tree.ok("inbox send --to claude-02 --title Two");
    assert!(old.context("UserPromptSubmit", json!({ "prompt": "hi" })).contains("Two"));
}

#[test]
fn resuming_a_cleared_conversation_in_another_window_displaces_nobody() {
    let tree = team();
    let [first, second] = [(); 2].map(|()| ToolProcess::start(&tree));
    first.session(&tree, "old").start_as("lead");
    assert_eq!(first.session(&tree, "new").start("clear"), "lead");
    let resumed = second.session(&tree, "old");
    assert_eq!(resumed.start("resume"), "claude-02");
    assert_eq!(resumed.shell("inbox send --to user --title Hi --json").json()["from"], "claude-02");
    assert_eq!(first.session(&tree, "new").start("compact"), "lead");
}

#[test]
fn a_forced_handshake_takes_the_agent_and_the_other_session_is_told_who_it_is_now() {
    let tree = team();
    let [first, second] = [(); 2].map(|()| ToolProcess::start(&tree));
    let loser = first.session(&tree, "loser");
    let winner = second.session(&tree, "winner");
    loser.start_as("lead");
    loser.go_quiet();
    winner.start_as("claude-02");
    assert_eq!(agent_in(&winner.shell("handshake lead --force").ok()), "lead");
    assert_eq!(agent_in(&loser.after_tool()), "claude-02");
    assert_eq!(winner.shell("inbox send --to user --title Hi --json").json()["from"], "lead");
}

#[test]
fn a_session_started_as_nobody_is_left_alone_and_acts_as_no_other() {
    let tree = team();
    Session::of(&tree, "lead");
    assert_eq!(Session::new(&tree, "claude", "question").start_as("none"), "");
    let mut shell = tree.command("inbox send --to user --title Hi");
    shell.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", "question");
    Ran::of(shell.env("COLLAB_AGENT", "none")).refused("outside the team");
    assert_eq!(Session::new(&tree, "claude", "next").start("startup"), "claude-02");
}

#[test]
fn a_session_that_leaves_stays_out_through_a_clear_until_it_shakes_hands() {
    let tree = team();
    tree.refused("leave", "no agent tool's session");
    let process = ToolProcess::start(&tree);
    let [before, after] = ["before", "after"].map(|id| process.session(&tree, id));
    before.start_as("lead");
    before.go_quiet();
    assert!(before.shell("leave").ok().contains("lead is free"));
    tree.ok("inbox send --to lead --title Unheard");
    assert_eq!(before.after_tool(), "");
    assert_eq!(after.context("SessionStart", json!({ "source": "clear" })), "");
    after.shell("inbox send --to user --title Hi").refused("outside the team");
    after.shell("badge issue lead --role L4").refused("outside the team");

    assert!(after.shell("handshake lead").ok().contains("Unheard"));
    tree.ok("inbox send --to lead --title Heard");
    assert!(after.after_tool().contains("Heard"));
}

#[test]
fn a_badge_made_for_one_session_goes_with_it_unless_it_was_used() {
    let tree = TestTree::new();
    let session = Session::new(&tree, "claude", "question");
    let agent = session.start("startup");
    session.end("other");
    assert_eq!(tree.json("badge list"), json!([]));
    assert!(!tree.read("MANIFEST.md").contains(&agent));

    assert_eq!(session.start("resume"), agent);
    session.shell("inbox send --to user --title Hi").ok();
    session.end("other");
    assert_eq!(Session::new(&tree, "claude", "next").start("startup"), agent);
}

#[test]
fn gemini_is_briefed_at_its_next_prompt_after_a_clear_or_a_compaction() {
    let tree = TestTree::empty();
    tree.ok("setup --agents gemini-01");
    Session::new(&tree, "gemini", "first").start("startup");
    let session = Session::new(&tree, "gemini", "second");
    let prompt = || session.context("BeforeAgent", json!({ "prompt": "hi" }));
    assert_eq!(session.context("SessionStart", json!({ "source": "clear" })), "");
    assert_eq!(agent_in(&prompt()), "gemini-01");
    session.send("PreCompress", json!({ "trigger": "auto" }));
    assert_eq!(prompt(), "");
    session.send("PreCompress", json!({ "trigger": "manual" }));
    assert_eq!(agent_in(&prompt()), "gemini-01");
}
