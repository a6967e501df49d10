//! Batches, projects and links to pull requests.

use crate::{support::team::minutes_from_now, tree::TestTree};
use serde_json::Value;
use serde_json::json;

fn tally(shown: &Value) -> Value {
    json!(["done", "total", "cancelled", "percent"].map(|key| &shown[key]))
}

#[test]
fn a_batch_counts_the_tasks_created_while_it_is_open() {
    let tree = TestTree::team();
    assert_eq!(tree.json("batch status"), Value::Null);
    tree.task("Before");
    tree.ok("batch start Release --as rita");
    assert_eq!(tally(&tree.json("batch status")), json!([0, 0, 0, null]));
    assert!(!tree.ok("status").contains("Release") && !tree.ok("batch status").contains('%'));
    let ids = ["A", "B", "C", "D"].map(|title| tree.task(title));
    tree.finish_task(&ids[0]);
    tree.finish_task(&ids[1]);
    tree.ok(&format!("task cancel {}", ids[2]));
    for line in ["status", "handshake eve", "batch status"] {
        tree.prints(line, &["Release", "2/3 (66%), 1 cancelled"]);
    }
    tree.refuses_all(&[("batch start", "still open"), ("batch close --as carl", "takes L3")]);
    tree.ok("batch close");
    tree.task("After");
    tree.finish_task(&ids[3]);
    assert_eq!(tally(&tree.json("batch status")), json!([3, 3, 1, 100]));
    assert_eq!(tree.json("status")["batch"], Value::Null);
    tree.refuses_all(&[("batch close", "no batch is open"), ("batch start ' '", "empty")]);
}

#[test]
fn a_task_belongs_to_the_batch_it_names_or_else_by_its_time() {
    let tree = TestTree::team();
    let batch = format!("---\ncreated_at: {}\n---\n# Sprint\n", minutes_from_now(-10));
    tree.write("batches/B-1.md", &batch);
    for (n, (minutes, key)) in [(-5, ""), (-20, ""), (-20, "B-1"), (-5, "B-2")].iter().enumerate() {
        let keys = format!("created_at: {}\nbatch: {key}", minutes_from_now(*minutes));
        tree.write(&format!("tasks/T-{n}.md"), format!("---\n{keys}\n---\n"));
    }
    assert_eq!(tree.json("batch status")["total"], 2);
    tree.write("batches/B-3.md", &batch);
    tree.prints("doctor", &["not the only open batch", "belongs to B-2"]);
}

#[test]
fn a_project_groups_tasks_takes_comments_and_is_archived_by_its_owner() {
    let tree = TestTree::team();
    tree.ok("project create Billing --description Invoices --as eve");
    let (first, second) = (tree.task("First --project billing"), tree.task("Second"));
    tree.task("Unrelated");
    tree.ok(&format!("task edit {second} --project Billing"));
    tree.write("tasks/T-1.md", "---\nproject: Billing\n---\n# Direct\n");
    tree.finish_task(&first);
    tree.ok("project comment Billing 'tax | first' --as carl");
    tree.prints("project show Billing", &["1/3 (33%)", "Direct", "Invoices", "tax"]);
    tree.prints("inbox check eve", &["Billing"]);
    tree.prints("handshake eve", &["My projects", "Billing 1/3"]);
    tree.ok(&format!("task edit {second} --project none"));
    assert_eq!(tree.column("task list --project Billing", "title"), ["First", "Direct"]);
    tree.refuses_all(&[
        ("project create billing", "is called"),
        ("project create Other --owner carl --as eve", "takes L3"),
        ("project archive Billing --as carl", "takes L3"),
        ("project comment Billing ' '", "empty"),
        ("task create X --project Nowhere", "Nowhere"),
    ]);
    tree.ok("project assign Billing carl --as eve");
    tree.ok("project archive Billing --as carl");
    assert_eq!(tree.json("project list"), json!([]));
    assert_eq!(tree.column("project list --all", "status"), ["archived"]);
    tree.refused("task create X --project Billing", "archived");
    tree.ok("project reopen Billing --as rita");
    tree.task("X --project Billing");
}

#[test]
fn a_task_carries_each_link_once() {
    let tree = TestTree::team();
    let (id, url) = (tree.started_task("Login"), "https://example.com/a/pull/7?x=1,2#top");
    let link = format!("task pr {id} '{url}' --as eve");
    tree.ok(&link);
    assert_eq!(tree.json(&link)["pull_requests"], json!([url]));
    tree.prints(&format!("task show {id}"), &[&format!("pull requests: {url}")]);
    tree.refuses_all(&[
        (&format!("task pr {id} javascript:x"), "not a web address"),
        (&format!("task pr {id} 'https://a b'"), "not a web address"),
        (&format!("task pr {id} https://example.com/8 --as carl"), "takes L3"),
        (&format!("task pr {id} https://example.com/8 --remove"), "no such link"),
    ]);
    assert_eq!(tree.json(&format!("{link} --remove"))["pull_requests"], json!([]));
}
