//! Who is doing what.

use crate::tree::TestTree;
use serde_json::Value;
use serde_json::json;

fn eve(tree: &TestTree) -> Value {
    let who = tree.json("who");
    who.as_array().unwrap().iter().find(|one| one["agent_id"] == "eve").unwrap().clone()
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
