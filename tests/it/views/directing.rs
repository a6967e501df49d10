//! Directing the team through the actions that both views share.

use serde_json::{Value, json};

use super::{dashboard::Dashboard, running::hand_off};
use crate::tree::{TestTree, eventually};

impl Dashboard {
    pub fn submit(&self, action: Value) -> Value {
        self.call("POST", "act", &action.to_string())
    }

    #[track_caller]
    pub fn does(&self, action: Value) -> String {
        let answer = self.submit(action);
        answer["outcome"].as_str().unwrap_or_else(|| panic!("{answer}")).to_owned()
    }
}

#[test]
fn a_task_is_created_and_then_changed_only_where_it_was_edited() {
    let tree = TestTree::team();
    let first = tree.task("First");
    let dashboard = Dashboard::of(&tree);
    let fields = json!({
        "title": "Login", "description": "With a password", "criteria": "works\n\nis fast",
        "assignee": "eve", "priority": "P1", "depends_on": first,
    });
    assert!(dashboard.does(json!({ "verb": "create", "fields": fields })).contains("told eve"));
    let id = tree.column("task list --assignee eve", "id").remove(0);
    let form = dashboard.get(&format!("form?verb=edit&id={id}"));
    assert_eq!(form["fields"][1]["value"], "With a password");

    tree.ok(&format!("task edit {id} --priority P0"));
    dashboard.does(json!({ "verb": "edit", "id": id, "fields": { "title": "Sign in" } }));
    let task = tree.json(&format!("task show {id}"));
    assert_eq!(
        [&task["title"], &task["priority"], &task["depends_on"][0]],
        ["Sign in", "P0", &first]
    );
    assert_eq!(task["body"].as_str().unwrap().matches("- [ ]").count(), 2);
}

#[test]
fn several_tasks_change_at_once_and_a_refusal_stops_none_of_the_rest() {
    let tree = TestTree::team();
    let ids = ["One", "Two", "Three"].map(|title| tree.task(title));
    let dashboard = Dashboard::of(&tree);
    dashboard.does(json!({ "verb": "assign", "ids": ids, "text": "eve" }));
    dashboard.does(json!({ "verb": "prioritise", "ids": ids, "text": "P0" }));
    assert_eq!(tree.column("task list --assignee eve", "priority"), ["P0"; 3]);

    tree.ok(&format!("--as eve task update {} BLOCKED", ids[2]));
    let refusal =
        dashboard.submit(json!({ "verb": "unblock", "ids": ids, "text": "Use the test key" }));
    assert!(
        refusal["error"]["message"].as_str().unwrap().starts_with("changed 1 of 3"),
        "{refusal}"
    );
    assert_eq!(tree.column("task list --status IN_PROGRESS", "id"), [&*ids[2]]);
    assert!(tree.ok(&format!("task show {}", ids[2])).contains("Use the test key"));

    assert_eq!(
        dashboard.submit(json!({ "verb": "confirm", "ids": ids }))["error"]["code"],
        "invalid_input"
    );
    dashboard.does(json!({ "verb": "cancel", "ids": ids }));
    assert_eq!(tree.column("task list --status CANCELLED", "id").len(), 3);
    dashboard.does(json!({ "verb": "reopen", "ids": ids[..2] }));
    assert_eq!(tree.column("task list --status CANCELLED", "id"), [&*ids[2]]);
}

#[test]
fn a_verdict_is_on_the_commit_that_was_shown() {
    let tree = TestTree::team();
    let id = tree.task("Login --assignee eve");
    let first = hand_off(&tree, &id, "one\n");
    let dashboard = Dashboard::of(&tree);
    let form = dashboard.get(&format!("form?verb=confirm&id={id}"));
    assert_eq!(form["seen"], first);
    assert!(form["html"].as_str().unwrap().contains(&first[..12]));

    let second = hand_off(&tree, &id, "one\ntwo\n");
    let diff = dashboard.get(&format!("diff?id={id}"));
    assert_eq!([&diff["commit"], &diff["files"][0]["path"]], [&second, "src/login.rs"]);
    let last = diff["files"][0]["lines"].as_array().unwrap().last().unwrap();
    assert_eq!(*last, json!({ "sign": "+", "number": 2, "at": 2, "text": "two" }));
    let findings = json!({ "findings": "src/login.rs:2 too slow" });
    for seen in [&*first, ""] {
        for verb in ["confirm", "return"] {
            let answer = dashboard
                .submit(json!({ "verb": verb, "id": id, "seen": seen, "fields": findings }));
            assert_eq!(answer["error"]["code"], "stale", "{answer}");
        }
    }
    dashboard.does(json!({ "verb": "return", "id": id, "seen": second, "fields": findings }));
    assert_eq!(tree.field(&format!("task show {id}"), "status"), "REWORK");
    assert!(tree.ok(&format!("review show {id}")).contains("src/login.rs:2"));
    let diff = dashboard.get(&format!("diff?id={id}"));
    assert!(diff["commit"].is_null() && diff["remark"].as_str().unwrap().contains("sent back"));
}

#[test]
fn a_cancelled_request_never_acts_and_one_that_has_acted_is_not_called_cancelled() {
    let tree = TestTree::team();
    let dashboard = Dashboard::of(&tree);
    let cancel =
        |request| dashboard.call("POST", "cancel", &json!({ "request": request }).to_string());
    let post =
        |request| json!({ "verb": "post", "id": "plan", "text": request, "request": request });
    assert_eq!(cancel("first")["cancelled"], true);
    assert_eq!(dashboard.submit(post("first")), json!({ "cancelled": true }));
    dashboard.does(post("second"));
    assert_eq!(cancel("second")["cancelled"], false);
    assert_eq!(tree.column("room read plan", "text"), ["second"]);
}

#[test]
fn an_edit_of_shard_keeps_what_others_wrote_meanwhile_or_is_refused() {
    let tree = TestTree::team();
    tree.ok("shard set focus Billing");
    let dashboard = Dashboard::of(&tree);
    let base = dashboard.get("form?verb=edit_document&id=SHARD.md")["seen"].clone();
    let edit = |focus| {
        let text = base.as_str().unwrap().replace("Billing", focus);
        json!({ "verb": "edit_document", "id": "SHARD.md", "seen": base, "text": text })
    };
    tree.ok("shard set Ports 8080");
    dashboard.does(edit("Search"));
    let shard = tree.read("SHARD.md");
    assert!(shard.contains("Search") && shard.contains("8080") && !shard.contains("Billing"));
    assert_eq!(dashboard.submit(edit("Maps"))["error"]["code"], "stale");
    assert_eq!(tree.read("SHARD.md"), shard);
    let other = json!({ "verb": "edit_document", "id": "MANIFEST.md", "text": "x" });
    assert_eq!(dashboard.submit(other)["error"]["code"], "invalid_input");
}

#[test]
fn a_post_says_whom_it_calls_on_and_one_to_nobody_in_particular_is_for_all() {
    let tree = TestTree::team();
    tree.ok("room post general @eve");
    tree.ok("room close general");
    let dashboard = Dashboard::of(&tree);
    let room = dashboard.get("team")["room"].clone();
    let post = |text| dashboard.does(json!({ "verb": "post", "id": room, "text": text }));
    assert!(post("@eve only you").ends_with("It calls on eve."));
    assert!(post("Stop at five").contains("carl, chief, eve"));
    assert!(post("@carll look").ends_with("Nobody is called @carll; did you mean @carl?"));
    assert_eq!(tree.column("--as carl room mentions", "text"), ["Stop at five", "@carll look"]);
    assert!(tree.ok("--as eve room post plan Hello").contains("It calls on nobody."));
    assert_eq!(tree.json("--as carl room mentions"), json!([]));
}

#[test]
fn every_entry_of_a_room_can_be_reached_whole() {
    let tree = TestTree::team();
    let long = format!("{} THE-END", "word ".repeat(2000));
    tree.write("rooms/plan.md", crate::support::room::chatter("eve", 1..=400));
    tree.ok(&format!("--as eve room post plan '{long}'"));
    let dashboard = Dashboard::of(&tree);
    let fields = json!({ "context": "About the plan", "turns": "eve, carl" });
    dashboard.does(json!({ "verb": "open_room", "id": "plan", "fields": fields }));
    let room = dashboard.get("room?id=plan&since=0");
    assert_eq!(room["lines"].as_array().unwrap().len(), 401);
    assert!(room["lines"][400]["html"].as_str().unwrap().contains("THE-END"));
    assert!(room["html"].as_str().unwrap().contains("About the plan"));
    assert_eq!(room["turns"], "Turns: eve, carl. Next is carl.");
}

#[test]
fn the_human_searches_shard_and_all_mail_and_is_told_what_is_left_out() {
    let tree = TestTree::team();
    tree.ok("shard set focus 'The zebra crossing'");
    tree.ok("--as eve inbox send --to carl --title 'A zebra'");
    let dashboard = Dashboard::of(&tree);
    let mail = json!({ "verb": "mail", "fields": { "to": "eve", "title": "My zebra" } });
    assert_eq!(dashboard.does(mail), "Sent to eve.");
    let to_all = json!({ "verb": "mail", "fields": { "to": "all", "title": "Lunch" } });
    assert_eq!(dashboard.does(to_all), "Sent to carl, chief, eve, otto, rita.");
    let found = dashboard.get("search?id=zebra&limit=9").to_string();
    for part in ["SHARD.md", "from eve to carl", "from user to eve"] {
        assert!(found.contains(part), "{part}: {found}");
    }
    let found = dashboard.get("search?id=zebra+unicorn&limit=1");
    assert_eq!(found["more"], 2);
    assert!(found["warnings"][0].as_str().unwrap().contains("these have some"));
    assert_eq!(tree.column("--as rita search zebra", "path"), ["SHARD.md"]);
}

#[test]
fn an_empty_team_is_told_what_to_do_and_a_broken_topic_is_named() {
    let tree = TestTree::new();
    let dashboard = Dashboard::of(&tree);
    assert!(dashboard.get("team")["steps"][0].as_str().unwrap().contains("collab setup"));
    for path in ["memory/bad.md", "archive/2026-01-01.md"] {
        tree.write(path, b"\0\x01\xff\xfe\0\0");
        eventually("it is named", || dashboard.get("team")["warnings"].to_string().contains(path));
    }
}
