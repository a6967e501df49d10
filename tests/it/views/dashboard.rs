//! The dashboard's server, over HTTP.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::Command,
    time::Duration,
};

use serde_json::{Value, json};

use super::running::{Running, approved, collide};
use crate::tree::{TestTree, eventually};

pub struct Dashboard {
    host: String,
    secret: String,
    _running: Running,
}

impl Dashboard {
    pub fn of(tree: &TestTree) -> Self {
        Self::start(&mut tree.command("dashboard"))
    }

    fn start(command: &mut Command) -> Self {
        let running = Running::start(command);
        let url = running.line("http://127.0.0.1:");
        let parts: Vec<_> = url.split('/').collect();
        Self { host: parts[2].to_owned(), secret: parts[3].to_owned(), _running: running }
    }

    fn open(&self, request: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let head = format!("{request} HTTP/1.0\r\n{headers}\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        stream
    }

    /// The status and the whole response.
    fn send(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        let mut response = String::new();
        self.open(request, headers, body).read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    pub fn call(&self, method: &str, name: &str, body: &str) -> Value {
        let headers = format!("Host: {}\r\nContent-Type: application/json", self.host);
        let (_, response) =
            self.send(&format!("{method} /{}/api/{name}", self.secret), &headers, body);
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    pub fn get(&self, name: &str) -> Value {
        self.call("GET", name, "")
    }

    pub fn act(&self, verb: &str, id: &str, text: &str) -> Value {
        self.call("POST", "act", &json!({ "verb": verb, "id": id, "text": text }).to_string())
    }
}

#[test]
fn only_the_secret_from_a_local_page_gets_in() {
    let tree = TestTree::team();
    let dashboard = Dashboard::of(&tree);
    let Dashboard { host, secret, .. } = &dashboard;
    assert_ne!(*secret, Dashboard::of(&tree).secret);
    let own = format!("Host: {host}");
    for path in ["/", "/api/team", &format!("/{}/", &secret[1..]), &format!("/{secret}0/api/team")]
    {
        assert_eq!(dashboard.send(&format!("GET {path}"), &own, "").0, 403, "{path}");
    }
    let post = |headers: &str, kind: &str| {
        let headers = format!("{headers}\r\nContent-Type: {kind}");
        let action = r#"{"verb":"post","id":"plan","text":"hello"}"#;
        dashboard.send(&format!("POST /{secret}/api/act"), &headers, action).0
    };
    for foreign in [
        "Host: evil.test".to_owned(),
        "Host: localhost.evil.test:80".to_owned(),
        "Accept: */*".to_owned(),
        format!("{own}\r\nOrigin: http://evil.test"),
        format!("{own}\r\nOrigin: http://127.0.0.1:1"),
        format!("{own}\r\nOrigin: null"),
    ] {
        assert_eq!(post(&foreign, "application/json"), 403, "{foreign}");
    }
    assert_eq!(post(&own, "text/plain"), 400);
    assert!(!tree.path("rooms/plan.md").exists());
    assert_eq!(post(&format!("{own}\r\nOrigin: http://{host}"), "application/json"), 200);
    assert!(tree.read("rooms/plan.md").contains("hello"));

    let (status, page) = dashboard.send(&format!("GET /{secret}/"), "Host: localhost:9", "");
    assert!(status == 200 && page.contains("content-security-policy: default-src 'none'"));
}

#[test]
fn only_documents_are_served() {
    let tree = TestTree::team();
    tree.write("peers.yaml", "token: hush\n");
    tree.write(".local/note.md", "hush");
    std::fs::write(tree.project.join("outside.md"), "hush").unwrap();
    let dashboard = Dashboard::of(&tree);
    for path in ["peers.yaml", ".local/note.md", "../outside.md", "tasks/../../outside.md", ""] {
        for name in ["document", "task", "room", "conflict"] {
            let answer = dashboard.get(&format!("{name}?id={path}"));
            assert!(answer["error"].is_object(), "{name} {path}: {answer}");
        }
    }
    assert_eq!(dashboard.get("search?id=hush"), json!([]));
    assert!(dashboard.get("document?id=SHARD.md")["html"].as_str().unwrap().contains("<h2>"));
}

#[test]
fn each_action_is_the_operation_of_its_command() {
    let tree = TestTree::team();
    let [good, bad] = ["Good", "Bad"].map(|title| approved(&tree, title));
    let question = tree.field("--as eve inbox send --to user --title Which --needs-reply", "id");
    let claim = tree.field("--as eve claim add src/a.rs", "id");
    let conflict = collide(&tree, "use tabs", "use spaces");
    let dashboard = Dashboard::of(&tree);
    assert_eq!(dashboard.get("team")["needs"].as_array().unwrap().len(), 4);

    dashboard.act("confirm", &good, "");
    assert_eq!(tree.field(&format!("task show {good}"), "status"), "DONE");
    assert_eq!(dashboard.act("return", &good, "")["error"]["code"], "invalid_transition");
    dashboard.act("return", &bad, "too slow");
    assert!(tree.ok(&format!("task show {bad}")).contains("REVIEW → REWORK: too slow"));
    dashboard.act("answer", &question, "That one");
    assert!(tree.ok("inbox check eve").contains("Re: Which"));
    dashboard.act("clear", &claim, "");
    assert_eq!(tree.json("claim list"), json!([]));

    let sides = &dashboard.get(&format!("conflict?id={conflict}"))["places"][0];
    assert_eq!(sides["other"][0], json!({ "text": "use ", "differs": false }));
    dashboard.act("swap", &conflict, "");
    let taken = format!("use {}", sides["other"][1]["text"].as_str().unwrap());
    assert!(tree.read("SHARD.md").contains(&taken));
    eventually("nothing waits", || dashboard.get("team")["needs"] == json!([]));
}

#[test]
fn a_task_comes_with_its_own_handoffs_reviews_and_history() {
    let tree = TestTree::team();
    let [id, other] = ["Login", "Other"].map(|title| tree.task(&format!("{title} --assignee eve")));
    for id in [&id, &other] {
        tree.ok(&format!("--as eve task update {id} IN_PROGRESS"));
        tree.ok(&format!("--as eve handoff create --task {id} --to rita"));
    }
    tree.ok(&format!("--as rita review submit {id} --verdict changes-requested --blocking slow"));
    let dashboard = Dashboard::of(&tree);
    let task =
        dashboard.get(&format!("task?id={}", tree.field(&format!("task show {id}"), "path")));
    // Not the revisions: a diff that runs out of time on a busy machine is a coarser one.
    let by_id = dashboard.get(&format!("task?id={id}"));
    for part in ["card", "papers", "log"] {
        assert_eq!(task[part], by_id[part]);
    }
    let titles: Vec<_> = task["papers"].as_array().unwrap().iter().map(|p| &p["title"]).collect();
    assert_eq!(titles, ["Review by rita: changes-requested", "Handoff to rita"]);
    assert_eq!(task["log"][0]["status"], "REWORK");
    assert!(task["revisions"][0]["diff"].as_str().unwrap().contains("+status: REWORK"));
}

#[test]
fn a_dashboard_started_by_an_agent_cannot_confirm_for_the_human() {
    let tree = TestTree::team();
    let id = approved(&tree, "Login");
    let dashboard = Dashboard::start(tree.command("dashboard").env("CLAUDECODE", "1"));
    assert!(dashboard.get("team")["rights"].as_str().unwrap().contains("not as you"));
    assert_eq!(dashboard.act("confirm", &id, "")["error"]["code"], "no_actor");
    assert_eq!(tree.field(&format!("task show {id}"), "status"), "REVIEW");
}

#[test]
fn a_change_to_any_document_is_an_event() {
    let tree = TestTree::team();
    let dashboard = Dashboard::of(&tree);
    let request = format!("GET /{}/api/events", dashboard.secret);
    let stream = BufReader::new(dashboard.open(&request, "Host: localhost", ""));
    let mut events = stream.lines().map(Result::unwrap).filter(|line| line == "data: changed");
    assert!(events.next().is_some());
    tree.write("memory/notes.md", "- new\n");
    assert!(events.next().is_some());
}

#[test]
fn a_large_board_comes_in_pages_and_a_cycle_is_still_drawn() {
    let tree = TestTree::new();
    for n in 0..200 {
        let text = format!("---\ndepends_on: [T-{:03}]\n---\n# Step {n}.\n", (n + 1) % 200);
        tree.write(&format!("tasks/T-{n:03}.md"), text);
    }
    tree.write("tasks/T-999.md", "---\ndepends_on: [T-999, T-404]\n---\n# Itself\n");
    let dashboard = Dashboard::of(&tree);
    let length = |list: &Value| list.as_array().unwrap().len();
    let last = &dashboard.get("board?DRAFT=77")[0];
    assert_eq!(
        (&last["total"], &last["page"], length(&last["cards"])),
        (&json!(201), &json!(5), 1)
    );
    assert_eq!(dashboard.get("board?filter=STEP+123.")[0]["cards"][0]["id"], "T-123");
    let graph = dashboard.get("graph");
    assert_eq!((length(&graph["nodes"]), &graph["left_out"]), (150, &json!(51)));
    assert_eq!(dashboard.get("graph?id=T-999")["edges"], json!([[0, 0]]));
}

#[test]
fn a_port_in_use_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    TestTree::new().refused(&format!("dashboard --port {port}"), &format!("127.0.0.1:{port}"));
}

#[test]
fn a_restarted_dashboard_has_the_same_port_and_a_new_secret() {
    let tree = TestTree::new();
    // Another test may take the port in between, so it has a few tries.
    let is_kept = |_| {
        let first = Dashboard::of(&tree);
        first.get("waiting");
        let before = (first.host.clone(), first.secret.clone());
        drop(first);
        let second = Dashboard::of(&tree);
        assert_ne!(second.secret, before.1);
        second.host == before.0
    };
    assert!((0..3).any(is_kept));
}
