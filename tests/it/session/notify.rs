//! The command that tells the human what needs them.
#![cfg(unix)]

use std::fs;

use serde_json::{Value, json};

use crate::support::session::{Session, ToolProcess};
use crate::tree::{TestTree, eventually};

fn notifying() -> TestTree {
    let tree = TestTree::team();
    tree.ok("config notify 'cat >> told.jsonl'");
    tree
}

/// What the command was given, once it has run `count` times.
#[track_caller]
fn told(tree: &TestTree, count: usize) -> Vec<Value> {
    let read = || fs::read_to_string(tree.project.join("told.jsonl")).unwrap_or_default();
    eventually("the human is told", || read().matches('\n').count() >= count);
    read().lines().map(|line| line.parse().unwrap()).collect()
}

fn ask(tree: &TestTree, title: &str) {
    tree.ok(&format!("inbox send --as eve --to user --needs-reply --title '{title}'"));
}

#[test]
fn each_new_need_is_told_once_and_its_text_is_never_run() {
    let tree = notifying();
    ask(&tree, "$(touch marker)");
    let first = told(&tree, 1).remove(0);
    assert_eq!(json!([first["kind"], first["agent"]]), json!(["question", "eve"]));
    assert!(first["text"].as_str().unwrap().contains("$(touch marker)"));

    Session::of(&tree, "carl").send("PermissionRequest", json!({ "tool_name": "Bash" }));
    let kinds: Vec<_> = told(&tree, 2).iter().map(|need| need["kind"].clone()).collect();
    assert_eq!(kinds, ["question", "waiting"]);
    assert!(!tree.project.join("marker").exists());
}

#[test]
fn a_crash_is_told_with_no_command_or_hook_to_notice_it() {
    let tree = notifying();
    let process = ToolProcess::start(&tree);
    let task = tree.task("Login --assignee eve");
    process.session(&tree, "a").start_as("eve");
    drop(process);
    let need = told(&tree, 1).remove(0);
    assert_eq!(json!([need["kind"], need["agent"], need["task"]]), json!(["offline", "eve", task]));
}

#[test]
fn a_flood_is_told_as_five_needs_and_a_summary() {
    let tree = TestTree::team();
    for number in 0..12 {
        ask(&tree, &format!("Question {number}"));
    }
    tree.ok("config notify 'cat >> told.jsonl'");
    let told = told(&tree, 6);
    assert_eq!(told.len(), 6);
    assert_eq!(told[5]["kind"], "more");
    assert_eq!(told[5]["items"].as_array().unwrap().len(), 7);
}

#[test]
fn a_command_that_fails_shows_in_doctor() {
    let tree = TestTree::team();
    tree.ok("config notify 'echo no route >&2; exit 7'");
    ask(&tree, "Which colour?");
    eventually("doctor shows it", || tree.run("doctor").out.contains("no route"));
}
