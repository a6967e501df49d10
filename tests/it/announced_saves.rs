//! Direct saves by agents whose hooks say what they had read.

use std::{
    fs::File,
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use crate::{support::session::Session, tree::TestTree};

const NOTES: &str = "memory/notes.md";
const FIRST: &str = "# Notes\n\n- one\n";
/// These are so alike that, with no word from a hook, one passes for a rewording of the other.
const DAILY: &str = "- The token expires daily\n";
const HOURLY: &str = "- The token expires hourly\n";

fn team_with_notes() -> TestTree {
    let tree = TestTree::team();
    tree.write(NOTES, FIRST);
    tree.ok("memory show notes");
    tree
}

/// A call of a tool on the notes, with its `other` arguments.
fn call(session: &Session, tool: &str, mut other: Value) -> Value {
    other["file_path"] = json!(session.tree.path(NOTES));
    json!({ "tool_name": tool, "tool_input": other })
}

/// Makes the file's last change older than any hook's delay.
fn age_notes(tree: &TestTree) {
    let file = File::options().write(true).open(tree.path(NOTES)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(1)).unwrap();
}

fn read(session: &Session) {
    age_notes(session.tree);
    session.send("PostToolUse", call(session, "Read", json!({})));
}

fn save(session: &Session, call: Value, text: &str) {
    assert_eq!(session.send("PreToolUse", call.clone()), Value::Null);
    session.tree.write(NOTES, text);
    session.send("PostToolUse", call);
}

/// Writes the notes whole, as their first text and `line`.
fn write(session: &Session, line: &str) {
    let text = format!("{FIRST}{line}");
    save(session, call(session, "Write", json!({ "content": text })), &text);
}

fn records(tree: &TestTree) -> usize {
    tree.ok("memory show notes");
    tree.column("conflict list", "id").len()
}

#[test]
fn a_patch_is_never_doubted() {
    let tree = TestTree::team();
    let session = Session::of(&tree, "chief");
    let old = tree.read("SHARD.md");
    tree.ok("shard set focus Apples");
    let input = json!({ "file_path": tree.path("SHARD.md"), "old_string": "Apples" });
    session.send("PreToolUse", json!({ "tool_name": "Edit", "tool_input": input }));
    tree.write("SHARD.md", &old);
    assert!(!tree.ok("shard show").contains("Apples"));
    assert!(tree.column("conflict list", "id").is_empty());
}

#[test]
fn a_save_over_a_line_that_its_agent_never_read_gives_a_record() {
    // The second save has a line much like the first one's, or only takes that line away.
    for line in [HOURLY, ""] {
        let tree = team_with_notes();
        let (chief, rita) = (Session::of(&tree, "chief"), Session::of(&tree, "rita"));
        read(&chief);
        read(&rita);
        write(&chief, DAILY);
        write(&rita, line);
        assert_eq!(records(&tree), 1, "{line}");
        tree.prints("conflict show C-", &["daily"]);
    }
}

#[test]
fn an_agent_that_has_read_a_line_may_replace_it() {
    let tree = team_with_notes();
    let (chief, rita) = (Session::of(&tree, "chief"), Session::of(&tree, "rita"));
    read(&chief);
    write(&chief, DAILY);
    read(&rita);
    write(&rita, "- Benchmarks are slow\n");
    assert_eq!(records(&tree), 0);
    assert!(!tree.read(NOTES).contains(DAILY));
}

#[test]
fn an_agent_may_replace_what_it_has_written_or_patched_in() {
    let tree = team_with_notes();
    let rita = Session::of(&tree, "rita");
    read(&rita);
    write(&rita, DAILY);
    write(&rita, "- Benchmarks are slow\n");
    let patch = call(&rita, "Edit", json!({ "old_string": "Benchmarks are slow" }));
    save(&rita, patch, &format!("{FIRST}- Logs are kept\n"));
    write(&rita, "- Ports start at 8000\n");
    assert_eq!(records(&tree), 0);
}

#[test]
fn a_read_of_a_part_or_by_a_subagent_is_no_evidence() {
    for (range, subagent) in [(json!({ "limit": 2 }), ""), (json!({}), "helper")] {
        let tree = team_with_notes();
        let (chief, rita) = (Session::of(&tree, "chief"), Session::of(&tree, "rita"));
        read(&rita);
        write(&chief, DAILY);
        age_notes(&tree);
        let mut event = call(&rita, "Read", range);
        event["agent_id"] = subagent.into();
        rita.send("PostToolUse", event);
        write(&rita, HOURLY);
        assert_eq!(records(&tree), 1, "{subagent}");
    }
}

#[test]
fn an_agent_may_reword_what_its_shell_command_added() {
    let tree = team_with_notes();
    let rita = Session::of(&tree, "rita");
    read(&rita);
    tree.write(NOTES, format!("{FIRST}{DAILY}"));
    let input = json!({ "command": format!("cat more >> .shared/{NOTES}") });
    rita.send("PostToolUse", json!({ "tool_name": "Bash", "tool_input": input }));
    write(&rita, HOURLY);
    assert_eq!(records(&tree), 0);
}
