//! Who is doing what.

use serde_json::{Value, json};

use crate::support::session::{Session, ToolProcess, who};
use crate::tree::{Ran, TestTree, eventually};

fn eve(tree: &TestTree) -> Value {
    who(tree, "eve")
}

/// The kinds of what needs the human.
fn needs(tree: &TestTree) -> Vec<Value> {
    let status = tree.json("status");
    status["needs_you"].as_array().unwrap().iter().map(|need| need["kind"].clone()).collect()
}

#[test]
fn a_statement_is_shown_with_files_and_branch_and_changes_no_document() {
    let tree = TestTree::team();
    tree.git("init -q -b topic");
    let before = tree.files();
    assert_eq!(eve(&tree)["state"], "unseen");
    tree.ok("working 'the form' --files a.rs b.rs,c.rs --as eve");
    tree.prints("who", &["working", "topic", "the form", "a.rs, b.rs, c.rs"]);
    tree.prints("handshake carl", &["eve: the form"]);
    tree.ok("idle --as eve");
    assert_eq!((&eve(&tree)["state"], &eve(&tree)["files"]), (&json!("idle"), &json!([])));
    tree.refused("working ' ' --as eve", "empty");
    tree.refused("working x --as nobody-here", "nobody-here");
    assert_eq!(tree.files(), before);
}

#[test]
fn a_stale_statement_becomes_quiet_and_never_idle() {
    let tree = TestTree::team();
    for line in ["working 'the form' --as eve", "idle --as eve"] {
        tree.ok(line);
        tree.shift_presence("eve", "seen", -31);
        let eve = eve(&tree);
        assert!(eve["state"] == "quiet" && eve["age_seconds"].as_u64() >= Some(31 * 60), "{eve}");
    }
}

#[test]
fn claiming_and_finishing_set_presence() {
    let tree = TestTree::team();
    let id = tree.started_task("Login");
    tree.ok("claim add login.rs --as eve");
    let said = ["state", "objective", "task", "files"].map(|key| eve(&tree)[key].clone());
    assert_eq!(json!(said), json!(["working", "Login", id, ["login.rs"]]));
    tree.ok(&format!("handoff create --task {id} --to rita --as eve"));
    assert_eq!(eve(&tree)["state"], "idle");
}

#[test]
fn a_damaged_record_is_no_presence() {
    let tree = TestTree::team();
    tree.write(".local/presence/eve.json", "{\"seen\": 1e99");
    assert_eq!(eve(&tree)["state"], "unseen");
    assert_eq!(tree.field("working x --as eve", "state"), "working");
}

#[test]
fn a_permission_prompt_shows_as_waiting_until_the_turn_goes_on() {
    let tree = TestTree::team();
    let session = Session::of(&tree, "eve");
    assert_eq!(eve(&tree)["state"], "idle");
    session.go_quiet();
    assert_eq!(session.send("PermissionRequest", json!({ "tool_name": "Bash" })), Value::Null);
    tree.prints("who", &["waiting", "asks about Bash"]);
    assert_eq!(needs(&tree), ["waiting"]);
    session.after_tool();
    assert_eq!(eve(&tree)["state"], "active");
    assert!(needs(&tree).is_empty());
}

#[test]
fn an_api_error_shows_as_limited_and_needs_the_human_once_work_depends_on_it() {
    let tree = TestTree::team();
    let session = Session::of(&tree, "eve");
    session.send("StopFailure", json!({ "error": "rate_limit" }));
    session.send("Notification", json!({ "notification_type": "idle_prompt" }));
    tree.prints("who", &["limited", "rate_limit"]);
    assert!(needs(&tree).is_empty());
    let task = tree.task("Login --assignee eve");
    let need = &tree.json("status")["needs_you"][0];
    assert_eq!(json!([need["kind"], need["agent"], need["task"]]), json!(["limited", "eve", task]));
    session.context("UserPromptSubmit", json!({ "prompt": "go on" }));
    assert_eq!(eve(&tree)["state"], "active");
}

#[test]
fn an_agent_is_offline_from_the_end_of_its_process_until_it_acts_again() {
    let tree = TestTree::team();
    let process = ToolProcess::start(&tree);
    process.session(&tree, "a").start_as("eve");
    tree.shift_presence("eve", "seen", -600);
    assert_eq!(eve(&tree)["state"], "idle", "silence is not death");
    drop(process);
    assert_eq!(eve(&tree)["state"], "offline");
    tree.ok("inbox send --to eve --title Hi");
    assert_eq!(needs(&tree), ["offline"]);
    tree.ok("working 'by hand' --as eve");
    assert_eq!(eve(&tree)["state"], "working");
}

#[test]
fn an_interrupt_that_no_hook_reports_is_read_from_claudes_status_file() {
    let tree = TestTree::team();
    let process = ToolProcess::start(&tree);
    let session = process.session(&tree, "a");
    let transcript = tree.home().join(".claude/projects/p/a.jsonl");
    let start = session.event("SessionStart", json!({ "transcript_path": transcript }));
    Ran::fed(session.command().env("COLLAB_AGENT", "eve"), start.as_bytes()).ok();
    session.send("PermissionRequest", json!({ "tool_name": "Bash" }));
    let now = chrono::Utc::now().timestamp_millis() + 1;
    let status = json!({ "sessionId": "a", "status": "idle", "statusUpdatedAt": now });
    let folder = tree.home().join(".claude/sessions");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(format!("{}.json", process.id())), status.to_string()).unwrap();
    eventually("it is idle", || eve(&tree)["state"] == "idle");
}

#[test]
fn an_idle_agent_that_nothing_can_wake_needs_the_human_once_it_has_mail() {
    let tree = TestTree::empty();
    tree.ok("setup --agents gemini-01,codex-01");
    for tool in ["gemini", "codex"] {
        Session::new(&tree, tool, "a").start("startup");
    }
    tree.prints("wake show", &["offers no way to start a turn", "its window was not found"]);
    tree.prints("doctor", &["gemini-01 cannot be woken", "codex-01 cannot be woken"]);
    assert!(needs(&tree).is_empty());
    tree.ok("inbox send --to gemini-01 --title Hi");
    assert_eq!(needs(&tree), ["unreachable"]);
}
