//! Compacting and restarting a session. OpenCode's waiting hook stands for any route here; typing
//! into a pane is in the system tests.

use std::{io::Write, process::Stdio};

use serde_json::{Value, json};

use crate::support::session::{Session, agent_in};
use crate::tree::{Ran, TestTree, eventually};

/// A session of the agent `opencode-01`, which is made for it.
pub fn opencode(tree: &TestTree) -> Session<'_> {
    tree.ok("badge issue opencode-01 --role L1");
    tree.ok("wake set opencode-01 --settle 0 --gap 0");
    let session = Session::new(tree, "opencode", "a");
    assert_eq!(agent_in(&session.start_as("opencode-01")), "opencode-01");
    session
}

/// Ends the session's turn, and gives what its waiting hook then answers.
pub fn end_turn(session: &Session) -> Ran {
    let mut command = session.command();
    command.arg("--wait").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut hook = command.spawn().unwrap();
    hook.stdin.take().unwrap().write_all(session.event("Stop", json!({})).as_bytes()).unwrap();
    eventually("the hook answers", || hook.try_wait().unwrap().is_some());
    hook.wait_with_output().unwrap().into()
}

pub fn begin_turn(session: &Session) {
    session.context("UserPromptSubmit", json!({ "prompt": "go" }));
}

/// Ends a turn with the context `percent` full and mail waiting. Gives what the plugin is asked to
/// do before the mail, or null.
fn refresh_at(session: &Session, percent: u64) -> Value {
    begin_turn(session);
    let window = json!({ "context_window_size": 100 });
    let step = json!({
        "step_id": "s", "input_tokens": percent, "context_tokens": percent, "context_window": window,
    });
    session.send("Usage", step);
    session.tree.ok("inbox send --to opencode-01 --title Hi");
    let answer = end_turn(session);
    if answer.code == 2 { Value::Null } else { answer.json()["refresh"].clone() }
}

#[test]
fn an_agents_own_request_waits_for_its_turn_to_end_and_a_wake_follows() {
    let tree = TestTree::new();
    let session = opencode(&tree);
    begin_turn(&session);
    assert_eq!(tree.json("compact --as opencode-01")["sent"], false);
    assert_eq!(end_turn(&session).json(), json!({ "refresh": "compact" }));
    assert_eq!(end_turn(&session).code, 2);
}

#[test]
fn a_request_lapses_with_its_conversation() {
    let tree = TestTree::new();
    begin_turn(&opencode(&tree));
    tree.ok("new opencode-01");
    let next = Session::new(&tree, "opencode", "b");
    assert_eq!(next.start("clear"), "opencode-01");
    assert_eq!(refresh_at(&next, 1), Value::Null);
}

#[test]
fn the_human_is_told_of_a_restart_that_did_not_happen() {
    let tree = TestTree::new();
    let session = opencode(&tree);
    begin_turn(&session);
    tree.ok("new opencode-01");
    tree.prints("wake show opencode-01", &["is to be restarted"]);
    assert_eq!(end_turn(&session).json()["refresh"], "new");
    assert_eq!(refresh_at(&session, 1), Value::Null);
    tree.prints("inbox check user", &["opencode-01 could not be restarted"]);
}

#[test]
fn a_session_that_starts_above_the_threshold_is_not_restarted_again() {
    let tree = TestTree::new();
    let session = opencode(&tree);
    tree.ok("config new_at 50");
    assert_eq!(refresh_at(&session, 60), "new");
    let next = Session::new(&tree, "opencode", "b");
    assert_eq!(next.start("clear"), "opencode-01");
    assert_eq!(refresh_at(&next, 55), Value::Null);
}

#[test]
fn what_cannot_be_done_is_refused_with_the_reason() {
    let tree = TestTree::team();
    opencode(&tree);
    tree.ok("setup --agents claude-01,bot:Aider");
    tree.refuses_all(&[
        ("compact", "name an agent"),
        ("compact nobody-here", "nobody-here"),
        ("compact bot", "Aider"),
        ("new claude-01", "--tmux"),
        ("new opencode-01 --as carl", "takes L3"),
    ]);
    tree.ok("wake off opencode-01");
    tree.refused("new opencode-01", "waking is off");
}

#[test]
fn a_threshold_acts_once_for_each_crossing() {
    let tree = TestTree::new();
    let session = opencode(&tree);
    assert_eq!(refresh_at(&session, 99), Value::Null, "it is off by default");
    tree.ok("config compact_at 60");
    tree.ok("config new_at 90");
    let asked = [59, 60, 70, 30, 65, 95].map(|percent| refresh_at(&session, percent));
    assert_eq!(json!(asked), json!([null, "compact", null, null, "compact", "new"]));
}

#[test]
fn a_threshold_waits_for_the_end_of_the_task_and_then_holds_the_next_one_back() {
    let tree = TestTree::new();
    let session = opencode(&tree);
    tree.ok("config compact_at 60");
    let task = tree.task("First");
    tree.task("Second");
    tree.ok(&format!("task claim {task} --as opencode-01"));
    assert_eq!(refresh_at(&session, 80), Value::Null);

    begin_turn(&session);
    tree.ok("next --as opencode-01");
    tree.ok(&format!("task update {task} REVIEW --as opencode-01"));
    let next = tree.run("next --as opencode-01");
    assert!(next.code == 3 && next.out.contains("End your turn"), "{next:?}");
    assert_eq!(end_turn(&session).json()["refresh"], "compact");
    assert_eq!(tree.json("next --as opencode-01")["kind"], "task");
}
