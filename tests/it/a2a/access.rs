//! Who gets in, and what a bad request is told.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::*;
use crate::tree::eventually;

#[test]
fn it_is_off_unless_asked_for_and_off_loopback_it_takes_tls() {
    assert_eq!(Machine::founder().status()["a2a"], Value::Null);
    let a = Machine::with_tree();
    let start = "node start --port 0 --bind 127.0.0.1 --no-discovery";
    // The address is refused before anything is bound to it.
    a.tree.refused(&format!("{start} --a2a 192.0.2.1:0"), "takes TLS");
    a.tree
        .refused(&format!("{start} --detach --a2a 0 --a2a-cert no.pem --a2a-key no.pem"), "no.pem");
    a.tree.refused(&format!("{start} --a2a somewhere"), "neither a port nor");
}

#[test]
fn the_card_is_open_and_all_else_takes_the_token() {
    let (a, client) = served();
    let stranger = Client { address: client.address.clone(), token: "wrong".to_owned() };
    let card = stranger.request("GET /.well-known/agent-card.json", "", "").json();
    assert_eq!(card["supportedInterfaces"][0]["url"], format!("http://{}/", client.address));
    serde_json::from_value::<::a2a::AgentCard>(card).unwrap();
    assert_eq!(stranger.open("SendMessage", message("Hello", json!({}))).status, 401);
    assert_eq!(stranger.feed(None).status, 401);
    assert_eq!(a.json("task list"), json!([]));
}

#[test]
fn a_token_is_for_one_badge_and_is_never_stored() {
    let (a, client) = served();
    a.tree.refused("a2a add user", "cannot act as the human");
    a.tree.refused("a2a add nobody-01", "unknown agent");
    a.tree.refused("a2a add guest", "already has a token");
    a.tree.refused("a2a add eve --as eve", "takes L4");
    a.tree.refused("a2a revoke gust", "did you mean guest");
    assert_eq!(a.tree.column("a2a list", "agent_id"), ["guest"]);
    for file in walkdir::WalkDir::new(a.project()).into_iter().flatten() {
        let bytes = std::fs::read(file.path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains(&client.token), "{file:?}");
    }
    a.run("badge issue guest --role L0");
    assert_eq!(client.error("SendMessage", message("Hello", json!({})))["code"], 403);
    client.call("ListTasks", json!({}));
    a.run("badge revoke guest");
    assert_eq!(client.open("ListTasks", json!({})).status, 401);
}

#[test]
fn revoking_a_token_ends_its_stream_and_leaves_other_clients() {
    let (a, client) = served();
    let other =
        Client { address: client.address.clone(), token: a.tree.field("a2a add eve", "token") };
    let feed = client.feed(None);
    a.run("a2a revoke guest");
    a.run("inbox send --to guest --title Secret");
    assert_eq!(feed.map(|(_, data)| data["code"].clone()).collect::<Vec<_>>(), [401]);
    assert_eq!(client.feed(None).status, 401);
    other.call("ListTasks", json!({}));
}

#[test]
fn a_bad_request_gets_its_error_code_and_changes_nothing() {
    let (a, client) = served();
    let before = a.documents();
    let raw = |headers, body: &str| {
        client.request("POST /", headers, body).json()["error"]["code"].clone()
    };
    assert_eq!(raw("", "{"), -32700);
    assert_eq!(raw("", "[]"), -32600);
    assert_eq!(raw("", &" ".repeat((1 << 20) + 1)), -32600);
    let list = r#"{"jsonrpc":"2.0","id":1,"method":"ListTasks"}"#;
    for header in ["", "A2A-Version: 0.3\r\n", "A2A-Version: 1.9\r\n", "A2A-Version: 1\r\n"] {
        assert_eq!(raw(header, list), -32009, "{header}");
    }
    assert_eq!(raw("A2A-Version: 1.0.2\r\n", list), Value::Null);
    assert_eq!(client.request("POST /?A2A-Version=1.0", "", list).json()["error"], Value::Null);
    let mut bytes = message("", json!({}));
    bytes["message"]["parts"] = json!([{ "raw": "AAAA" }]);
    let mut unnamed = message("Hi", json!({}));
    unnamed["message"]["messageId"] = json!("");
    for (method, params, code) in [
        ("SendMessage", unnamed, -32602),
        ("message/send", json!({}), -32601),
        ("SendMessage", json!({}), -32602),
        ("SendMessage", message(" ", json!({})), -32602),
        ("SendMessage", message("Hi", json!({ "metadata": { "to": "../x" } })), -32602),
        ("SendMessage", message("Hi", json!({ "metadata": { "to": "nobody-01" } })), -32602),
        ("SendMessage", message("Hi", json!({ "metadata": { "priority": "soon" } })), -32602),
        ("SendMessage", message("Hi", json!({ "metadata": { "assignee": "eve" } })), 403),
        ("SendMessage", message("Hi", json!({ "taskId": "T-9" })), -32001),
        ("SendMessage", bytes, -32005),
        ("GetTask", json!({ "id": "../MANIFEST.md" }), -32001),
        ("ListTasks", json!({ "pageToken": "x" }), -32602),
        ("ListTasks", json!({ "pageSize": -1 }), -32602),
        ("ListTasks", json!({ "pageSize": 0 }), -32602),
        ("ListTasks", json!({ "pageSize": 101 }), -32602),
        ("CreateTaskPushNotificationConfig", json!({}), -32003),
    ] {
        assert_eq!(client.error(method, params.clone())["code"], code, "{method} {params}");
    }
    assert_eq!(a.documents(), before);
}

#[test]
fn a_client_that_floods_is_slowed_keeps_its_connection_and_others_are_not() {
    let (a, client) = served();
    let other =
        Client { address: client.address.clone(), token: a.tree.field("a2a add eve", "token") };
    // Too long to arrive with its head, and quick to refuse.
    let body = "x".repeat(100_000);
    let served = AtomicUsize::new(0);
    let is_slowed = AtomicBool::new(false);
    let flood = || {
        let mut connection = client.keep_alive();
        while !is_slowed.load(Relaxed) {
            match connection.post(&body) {
                429 => is_slowed.store(true, Relaxed),
                _ => assert!(served.fetch_add(1, Relaxed) < 20_000, "it is never slowed"),
            }
        }
        eventually("it is served again", || connection.post(&body) == 200);
    };
    // On a busy machine, one connection alone stays within the rate.
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(flood);
        }
    });
    assert!(served.load(Relaxed) >= 200, "{served:?}");
    other.call("ListTasks", json!({}));
}
