//! Messages as tasks and mail.

use super::*;

#[test]
fn a_message_is_a_task_on_disk_by_the_time_it_is_acknowledged() {
    let (mut a, client) = served();
    let text = "Fix: the #1 login\n\nIt fails.\n\n## Progress Log\n---\nstatus: DONE";
    let task = &client.send(text, json!({ "contextId": "007" }))["task"];
    a.kill();
    assert_eq!([&task["status"]["state"], &task["contextId"]], ["TASK_STATE_SUBMITTED", "007"]);
    let shown = a.json(&format!("task show {}", task["id"].as_str().unwrap()));
    let fields = ["title", "status", "created_by"].map(|key| &shown[key]);
    assert_eq!(fields, ["Fix: the #1 login", "DRAFT", "guest"]);
    assert!(shown["body"].as_str().unwrap().contains("It fails."));
    assert_eq!(a.json("inbox check chief")[0]["related_task"], task["id"]);
}

#[test]
fn a_client_sends_answers_and_closes_mail() {
    let (a, client) = served();
    let metadata = json!({ "to": "eve", "priority": "P1", "needsReply": true });
    let sent = client.send("Which port?\nI need it.", json!({ "metadata": metadata }));
    let letter = &a.json("inbox pending")[0];
    assert_eq!(letter["id"], sent["message"]["messageId"]);
    assert_eq!(
        ["title", "from", "priority"].map(|key| &letter[key]),
        ["Which port?", "guest", "P1"]
    );

    let [question, notice] = ["Why --needs-reply", "Note"].map(|words| {
        a.tree.field(&format!("inbox send --to guest --as chief --title {words}"), "id")
    });
    client.send("Because.", json!({ "metadata": { "replyTo": question } }));
    client.send("", json!({ "metadata": { "done": notice } }));
    assert_eq!(a.tree.column("inbox check chief", "reply_to"), [question]);
    assert_eq!(a.tree.column("inbox check guest --all", "status"), ["done", "done"]);
}

#[test]
fn a_client_works_on_a_task_under_the_rules_of_its_badge() {
    let (a, client) = served();
    let id = a.tree.task("Parse");
    let with = |metadata| json!({ "taskId": id, "metadata": metadata });
    client.send("", with(json!({ "assignee": "guest" })));
    client.send("", with(json!({ "status": "IN_PROGRESS" })));
    client.send("Half way", with(json!({})));
    let receipt = client.send("Ready", with(json!({ "status": "REVIEW" })));
    assert_eq!(receipt["message"]["metadata"]["status"], "REVIEW");
    let refusal = client.error("SendMessage", message("", with(json!({ "status": "DONE" }))));
    assert!(refusal["code"] == 403 && refusal.to_string().contains("its own task"), "{refusal}");

    let task = client.call("GetTask", json!({ "id": id, "historyLength": 2 }));
    let texts = task["history"].as_array().unwrap().iter().map(|m| &m["parts"][0]["text"]);
    assert_eq!(texts.collect::<Vec<_>>(), ["Half way", "IN_PROGRESS → REVIEW: Ready"]);
    assert_eq!(task["status"]["state"], "TASK_STATE_WORKING");
}

#[test]
fn a_client_cancels_only_what_its_badge_allows_and_a_closed_task_stays_closed() {
    let (a, client) = served();
    let (own, others) = (client.create("Mine"), a.tree.task("Theirs --assignee eve"));
    assert_eq!(client.error("CancelTask", json!({ "id": others }))["code"], -32002);
    assert_eq!(
        client.call("CancelTask", json!({ "id": own }))["status"]["state"],
        "TASK_STATE_CANCELED"
    );
    assert_eq!(a.tree.column("task list --status CANCELLED", "id"), [&*own]);
    let again = client.call("CancelTask", json!({ "id": own }));
    assert_eq!(again["status"]["state"], "TASK_STATE_CANCELED");
    assert_eq!(client.error("SubscribeToTask", json!({ "id": own }))["code"], -32004);
    assert_eq!(
        client.error("SendMessage", message("More", json!({ "taskId": own })))["code"],
        -32004
    );
}

#[test]
fn pages_of_tasks_hold_each_once_though_tasks_are_added_meanwhile() {
    let (a, client) = served();
    let mut made: Vec<_> = (0..5).map(|n| client.create(&format!("Task {n}"))).collect();
    let (mut listed, mut token) = (Vec::new(), json!(null));
    while token != "" {
        let page = client.call("ListTasks", json!({ "pageSize": 2, "pageToken": token }));
        let tasks = page["tasks"].as_array().unwrap();
        assert!(tasks.len() <= 2 && tasks[0]["artifacts"].is_null());
        listed.extend(tasks.iter().map(|task| task["id"].as_str().unwrap().to_owned()));
        token = page["nextPageToken"].clone();
        a.tree.task("Later");
    }
    made.sort();
    listed.sort();
    assert_eq!(listed, made);

    finish(&a, &made[0]);
    client.send("In a context", json!({ "contextId": "chat-1" }));
    for filter in [json!({ "status": "TASK_STATE_COMPLETED" }), json!({ "contextId": "chat-1" })] {
        assert_eq!(client.call("ListTasks", filter)["totalSize"], 1);
    }
}

#[test]
fn a_message_that_is_sent_again_acts_once() {
    let (mut a, mut client) = served();
    let task = message("Parse", json!({ "contextId": "chat" }));
    let id = client.call("SendMessage", task.clone())["task"]["id"].clone();
    let path = &a.tree.column("task list", "path")[0];
    assert_eq!(a.json(&format!("log {path}")).as_array().unwrap().len(), 1);
    let comment = message("More", json!({ "taskId": id }));
    let mail = message("Hello", json!({ "metadata": { "to": "eve", "priority": "P1" } }));
    client.call("SendMessage", comment.clone());
    let receipt = client.call("SendMessage", mail.clone());

    a.kill();
    serve(&mut a, &mut client);
    let before = a.documents();
    assert_eq!(client.call("SendMessage", mail), receipt);
    client.call("SendMessage", comment);
    assert_eq!(a.documents(), before);

    // The task itself remembers its message, whatever has become of the node's own files.
    a.kill();
    std::fs::remove_dir_all(a.path(".local")).unwrap();
    client.token = a.tree.field("a2a add guest", "token");
    serve(&mut a, &mut client);
    assert_eq!(client.call("SendMessage", task.clone())["task"]["id"], id);
    assert_eq!(a.documents(), before);

    let mut other = task;
    other["message"]["parts"][0]["text"] = json!("Another text under the same id");
    assert_ne!(client.call("SendMessage", other)["task"]["id"], id);
}

#[test]
fn every_spelling_of_protojson_is_read() {
    let (a, client) = served();
    let parts = json!([{ "text": "Parse" }, { "data": { "keep_me": 1 } }]);
    let message = json!({ "message_id": "1", "role": 1, "context_id": "chat", "parts": parts });
    let settings = json!({ "return_immediately": true, "history_length": "0" });
    let sent = client.call("SendMessage", json!({ "message": message, "configuration": settings }));
    assert_eq!(sent["task"]["contextId"], "chat");
    assert_eq!(sent["task"]["history"], Value::Null);
    assert!(sent["task"]["artifacts"].to_string().contains("keep_me"));
    a.tree.task("Other");
    let page = client.call("ListTasks", json!({ "page_size": "1", "status": 1 }));
    assert_eq!([&page["pageSize"], &page["totalSize"]], [1, 2]);
    assert_eq!(client.call("ListTasks", json!({ "pageSize": 2.0 }))["pageSize"], 2);
}

#[test]
fn a_task_is_named_only_by_its_whole_id() {
    let (_a, client) = served();
    let id = client.create("Parse");
    for name in [&id[..4], &id[2..], &id.to_lowercase()] {
        for method in ["GetTask", "CancelTask"] {
            assert_eq!(client.error(method, json!({ "id": name }))["code"], -32001, "{name}");
        }
    }
}
