//! The MCP server, spoken to as a client would.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use crate::support::session::Session;
use crate::tree::TestTree;

pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    pub fn start(tree: &TestTree, name: &str) -> Self {
        let mut server =
            tree.command("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        let info = json!({ "name": name, "version": "1" });
        let hello =
            json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": info });
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "collab");
        client.say(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn say(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.say(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let mut replies = (&mut self.replies).lines().map(|line| line.unwrap().parse().unwrap());
        replies.find(|reply: &Value| reply["id"] == 1).unwrap()
    }

    fn call_with(&mut self, tool: &str, arguments: Value, meta: Value) -> Result<String, String> {
        let params =
            json!({ "name": format!("collab_{tool}"), "arguments": arguments, "_meta": meta });
        let result = self.ask("tools/call", params)["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        self.call_with(tool, arguments, json!({}))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

#[test]
fn the_list_holds_the_originals_tools_even_without_a_tree() {
    let tree = TestTree::empty();
    let mut client = Client::start(&tree, "test");
    let reply = client.ask("tools/list", json!({}));
    let originals = "status; handshake agent_id; inbox_check agent_id priority; \
        inbox_send from to title body priority type related_task requires_response; inbox_read agent_id message_id; \
        task_create title assignee priority deadline description acceptance; task_list status assignee priority; \
        task_update task_id status operator note; badge_issue agent_id role assigned_by scope; memory_stats; \
        memory_compact agent_id; memory_write filename content agent_id; shard_update section content agent_id; \
        conflict_list status; conflict_create file agent1 agent2 reason; peer_list";
    for original in originals.split(';') {
        let mut words = original.split_whitespace();
        let name = format!("collab_{}", words.next().unwrap());
        let tool = reply["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .find(|tool| tool["name"] == name)
            .unwrap();
        assert!(words.all(|word| tool["inputSchema"]["properties"][word].is_object()), "{tool}");
    }
    assert!(client.call("status", json!({})).unwrap_err().contains("collab setup"));
}

#[test]
fn the_schemas_stay_as_clients_know_them() {
    let tree = TestTree::empty();
    let reply = Client::start(&tree, "test").ask("tools/list", json!({}));
    let tools = reply["result"]["tools"].as_array().unwrap().iter();
    insta::assert_snapshot!(tools.map(|tool| format!("{tool}\n")).collect::<String>());
}

#[test]
fn one_scenario_goes_the_same_way_through_the_cli_and_through_mcp() {
    let moved = |status: &str| {
        (
            format!("task update TASK {status}"),
            "task_update",
            json!({ "task_id": "TASK", "status": status }),
        )
    };
    let step = |line: &str, tool, arguments| (line.to_owned(), tool, arguments);
    let send =
        step("inbox send --to eve --title Hi", "inbox_send", json!({ "to": "eve", "title": "Hi" }));
    let note = step(
        "memory add notes Fact",
        "memory_write",
        json!({ "filename": "notes.md", "content": "Fact" }),
    );
    let state = step(
        "shard set Todo Paint",
        "shard_update",
        json!({ "section": "Todo", "content": "Paint" }),
    );
    let badge = |role: &str| {
        step(
            &format!("badge issue new --role {role}"),
            "badge_issue",
            json!({ "agent_id": "new", "role": role }),
        )
    };
    let claim = step("claim add a.rs", "claim", json!({ "paths": ["a.rs"] }));
    let post = step("room post design Hello", "room", json!({ "room": "design", "text": "Hello" }));
    let verdict =
        json!({ "task_id": "TASK", "verdict": "changes-requested", "blocking": ["a.rs:1 No"] });
    let review = step(
        "review submit TASK --verdict changes-requested --blocking 'a.rs:1 No'",
        "review",
        verdict,
    );
    let take = step("task claim TASK", "task_claim", json!({ "task_id": "TASK" }));
    let hand = step(
        "handoff create --task TASK --to carl",
        "handoff",
        json!({ "task_id": "TASK", "to": "carl" }),
    );
    let scenario = [
        ("otto", &send, false),
        ("carl", &send, true),
        ("eve", &note, false),
        ("carl", &note, true),
        ("carl", &state, false),
        ("rita", &state, true),
        ("rita", &badge("L1"), false),
        ("chief", &badge("L4"), false),
        ("chief", &badge("L3"), true),
        ("otto", &post, false),
        ("eve", &post, true),
        ("eve", &claim, true),
        ("carl", &claim, false),
        ("carl", &take, false),
        ("eve", &take, true),
        ("eve", &moved("DONE"), false),
        ("eve", &hand, true),
        ("eve", &review, false),
        ("carl", &review, true),
        ("eve", &moved("IN_PROGRESS"), true),
        ("eve", &moved("REVIEW"), true),
        ("eve", &moved("DONE"), false),
        ("rita", &moved("DONE"), true),
    ];
    for through_mcp in [false, true] {
        let tree = TestTree::team();
        tree.git("init -q");
        tree.git("commit -q --allow-empty -m start");
        let task = tree.task("Paint --assignee eve");
        let mut client = Client::start(&tree, "test");
        for (agent, (line, tool, arguments), allowed) in &scenario {
            let outcome = if through_mcp {
                client.call("handshake", json!({ "agent_id": agent })).unwrap();
                client.call(tool, arguments.to_string().replace("TASK", &task).parse().unwrap())
            } else {
                let ran = tree.run(&format!("{} --as {agent}", line.replace("TASK", &task)));
                if ran.code == 0 { Ok(ran.out) } else { Err(ran.err) }
            };
            assert_eq!(outcome.is_ok(), *allowed, "{agent}: {line}: {outcome:?}");
        }
        let task = tree.json(&format!("task show {task}"));
        assert_eq!((&task["status"], &task["approvals"]), (&json!("REVIEW"), &json!(["rita"])));
    }
}

#[test]
fn a_client_is_never_the_human_nor_another_agent_than_its_own() {
    let tree = TestTree::team();
    let mut client = Client::start(&tree, "test");
    let from = |agent: &str| json!({ "from": agent, "to": "eve", "title": "Hi" });
    assert!(
        client
            .call("task_create", json!({ "title": "A" }))
            .unwrap_err()
            .contains("collab_handshake")
    );
    assert!(
        client.call("inbox_send", from("user")).unwrap_err().contains("cannot act as the human")
    );
    client.call("inbox_send", from("carl")).unwrap();
    assert!(
        client.call("handshake", json!({ "agent_id": "eve" })).unwrap().ends_with("[unread: 1]")
    );
    assert!(client.call("inbox_send", from("carl")).unwrap_err().contains("cannot act as carl"));
}

#[test]
fn a_call_is_the_agent_that_hooks_bound_to_its_thread() {
    let tree = TestTree::empty();
    tree.ok("setup --agents codex-01,codex-02");
    let agents = ["a", "b"].map(|id| Session::new(&tree, "codex", id).start("startup"));
    let mut client = Client::start(&tree, "codex-mcp-client");
    client
        .call_with("inbox_send", json!({ "to": "user", "title": "Hi" }), json!({ "threadId": "b" }))
        .unwrap();
    assert_eq!(tree.column("inbox check user", "from"), [agents[1].as_str()]);
}

#[test]
fn bad_calls_are_named_and_the_server_goes_on() {
    let tree = TestTree::team();
    let mut client = Client::start(&tree, "test");
    client.call("handshake", json!({ "agent_id": "carl" })).unwrap();
    for (arguments, words) in [
        (json!({ "titel": "A" }), "did you mean title?"),
        (json!({}), "title is missing"),
        (json!({ "title": ["A"] }), "must be text"),
        (json!({ "title": "A", "priority": "P9" }), "not a priority"),
    ] {
        assert!(client.call("task_create", arguments).unwrap_err().contains(words), "{words}");
    }
    assert!(
        client.ask("tools/call", json!({ "name": "collab_statsu" }))["error"]
            .to_string()
            .contains("collab_status")
    );
    for tool in ["status", "task_list", "memory_stats", "conflict_list", "peer_list", "who"] {
        assert!(client.call(tool, json!({})).unwrap().ends_with("[unread: 0]"), "{tool}");
    }
    tree.ok("inbox send --to carl --title Paint --body Green");
    assert!(client.call("wait", json!({ "seconds": 30 })).unwrap().contains("Paint"));
    assert!(client.call("search", json!({ "query": "green" })).unwrap().contains("inbox/carl/"));
}

#[test]
fn a_wait_that_the_client_cancelled_leaves_a_later_mention_unread() {
    let tree = TestTree::team();
    let mut client = Client::start(&tree, "test");
    client.call("handshake", json!({ "agent_id": "eve" })).unwrap();
    let wait = json!({ "name": "collab_wait", "arguments": { "seconds": 600 } });
    client.say(json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": wait }));
    let params = json!({ "requestId": 2 });
    client.say(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }));
    client.ask("ping", json!({}));
    tree.ok("room post design '@eve Look' --as carl");
    let quiet = client.call("wait", json!({ "room": "other", "seconds": 1 })).unwrap();
    assert!(quiet.starts_with("Nothing came in 1s."), "{quiet}");
    assert_eq!(tree.column("room mentions --as eve", "text"), ["@eve Look"]);
}

#[test]
fn mentions_that_do_not_fit_in_one_result_come_with_the_next_wait() {
    let tree = TestTree::team();
    let mut client = Client::start(&tree, "test");
    client.call("handshake", json!({ "agent_id": "eve" })).unwrap();
    let words = ["first", "second", "third"];
    for word in words {
        tree.ok(&format!("room post design '@eve {} {word}' --as carl", "x".repeat(6000)));
    }
    let mut wait = || {
        let text = client.call("wait", json!({ "seconds": 0 })).unwrap();
        words.map(|word| text.contains(word))
    };
    assert_eq!([wait(), wait()], [[true, true, false], [false, false, true]]);
}

fn client_of(tree: &TestTree, agent: &str) -> Client {
    let mut client = Client::start(tree, "test");
    client.call("handshake", json!({ "agent_id": agent })).unwrap();
    client
}

#[test]
fn reading_a_room_leaves_unread_the_mentions_that_did_not_fit() {
    let tree = TestTree::team();
    for word in ["first", "second", "third"] {
        tree.ok(&format!("room post design '@eve @carl {} {word}' --as rita", "x".repeat(6000)));
    }
    for (agent, arguments, left_out) in [
        ("eve", json!({ "room": "design" }), "first"),
        ("carl", json!({ "room": "design", "since": 0 }), "third"),
    ] {
        let text = client_of(&tree, agent).call("room", arguments).unwrap();
        assert!(text.contains("second") && text.contains("1 more") && !text.contains(left_out));
        let unread = tree.column(&format!("room mentions --as {agent}"), "text");
        assert!(unread.len() == 1 && unread[0].ends_with(left_out), "{agent}");
    }
}

#[test]
fn a_known_session_need_not_name_itself_and_values_may_come_in_other_shapes() {
    let tree = TestTree::team();
    let mut client = client_of(&tree, "eve");
    tree.ok("send eve Hello");
    assert!(client.call("inbox_check", json!({})).unwrap().contains("Hello"));
    let id = tree.started_task("Paint --acceptance Red");
    client.call("task_edit", json!({ "task_id": id, "check": [1.0] })).unwrap();
    tree.prints(&format!("task show {id}"), &["- [x] Red"]);
    assert!(client.call("task_list", json!({ "status": "open" })).unwrap().contains(&id));
    let posted = client.call("room", json!({ "room": "design", "text": "@rtia look" })).unwrap();
    assert!(posted.contains("Nobody is called @rtia"), "{posted}");
}

#[test]
fn a_list_may_come_as_json_text_or_with_commas_and_a_garbled_one_is_refused() {
    let tree = TestTree::team();
    let mut client = client_of(&tree, "eve");
    for (sent, meant) in [
        (r#"["a.rs", "b.rs"]"#, json!(["a.rs", "b.rs"])),
        ("a.rs, b.rs", json!(["a.rs", "b.rs"])),
        ("[a.rs, b.rs]", json!(["a.rs", "b.rs"])),
        ("a.rs\nb.rs", json!(["a.rs", "b.rs"])),
        ("src/*.{rs,md}", json!(["src/*.{rs,md}"])),
    ] {
        client.call("claim", json!({ "paths": sent })).unwrap();
        assert_eq!(tree.json("claim list")[0]["paths"], meant, "{sent}");
        client.call("claim", json!({ "release": "True" })).unwrap();
    }
    let garbled = client.call("claim", json!({ "paths": "['a.rs', 'b.rs']" })).unwrap_err();
    assert!(garbled.contains("paths must be a list"), "{garbled}");

    client.call("task_create", json!({ "title": "A", "acceptance": "Red, or green" })).unwrap();
    let id = &tree.column("task list", "id")[0];
    assert!(tree.ok(&format!("task show {id}")).contains("- [ ] Red, or green"));
}

#[test]
fn a_task_is_commented_on_assigned_ticked_and_shown_whole() {
    let tree = TestTree::team();
    let first = tree.task("First");
    let id =
        tree.task(&format!("Paint --acceptance 'a|b' --deadline 2099-01-15 --depends-on {first}"));
    let mut client = client_of(&tree, "rita");
    let edit = json!({ "task_id": id, "check": "2", "assignee": "eve", "comment": "Use green" });
    client.call("task_edit", edit).unwrap();
    let shown = client.call("task_list", json!({ "task_id": id })).unwrap();
    for words in ["assignee: eve", "- [ ] a\n- [x] b", "Use green", "2099-01-15", &first] {
        assert!(shown.contains(words), "{words} in {shown}");
    }
    let half = client.call("task_edit", json!({ "task_id": id, "check": [1], "assignee": "zed" }));
    assert!(half.unwrap_err().contains("already saved: the criteria"));
}

#[test]
fn a_tool_that_says_it_only_reads_changes_no_document() {
    let tree = TestTree::team();
    tree.git("init -q");
    tree.commit_file("a.rs");
    let task = tree.started_task("Paint");
    tree.commit_file("b.rs");
    tree.ok(&format!("handoff create --task {task} --to carl --as eve"));
    let mut client = client_of(&tree, "eve");
    let before = tree.files();
    let reply = client.ask("tools/list", json!({}));
    let tools = reply["result"]["tools"].as_array().unwrap();
    let readers: Vec<_> =
        tools.iter().filter(|tool| tool["annotations"]["readOnlyHint"] == true).collect();
    assert!(readers.len() >= 7 && tools.iter().all(|tool| tool["annotations"].is_object()));
    for tool in readers {
        let name = tool["name"].as_str().unwrap().trim_start_matches("collab_");
        let arguments = match name {
            "search" => json!({ "query": "paint" }),
            "diff" => json!({ "task_id": task }),
            _ => json!({ "agent_id": "eve" }),
        };
        client.call(name, arguments).unwrap();
    }
    assert_eq!(tree.files(), before);
}
