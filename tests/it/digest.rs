//! `collab digest`

use serde_json::{Value, json};

use crate::{
    support::{session::local_file, team::minutes_from_now},
    tree::TestTree,
};

fn values(digest: &Value, section: &str, key: &str) -> Vec<String> {
    let items = digest[section].as_array().unwrap().iter();
    items.map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

/// A task that an agent with only file tools has left with `front`, logging `event`.
fn write_task(tree: &TestTree, id: &str, front: &str, minutes_ago: i64, event: &str) {
    let row = format!("| {} | eve | {event} |", minutes_from_now(-minutes_ago));
    let log = format!("## Progress log\n\n| Time | By | Event |\n|---|---|---|\n{row}\n");
    tree.write(&format!("tasks/{id}.md"), format!("---\n{front}\n---\n# Work\n\n{log}"));
}

#[test]
fn it_says_what_was_finished_returned_blocked_decided_and_asked() {
    let tree = TestTree::team();
    tree.prints("digest", &["Nothing was landed", "nothing was reported"]);
    let [done, reopened] = ["Done", "Reopened"].map(|title| tree.task(title));
    tree.finish_task(&done);
    tree.finish_task(&reopened);
    tree.ok(&format!("task reopen {reopened}"));
    let [returned, blocked] = ["Returned", "Blocked"].map(|title| tree.started_task(title));
    tree.ok(&format!("task update {returned} REVIEW --as eve"));
    tree.ok(&format!("task update {returned} REWORK --as rita"));
    tree.ok(&format!("task claim {returned} --as eve"));
    tree.ok(&format!("task update {blocked} BLOCKED --note 'No key' --as eve"));
    write_task(&tree, "T-1", "status: REVIEW\nlanded: abc123", 5, "landed as abc123");
    write_task(&tree, "T-2", "status: REWORK", 5, "landed as abc123");
    tree.ok("memory add decisions 'Prices are in cents' --as carl");
    let conflict = tree.field("conflict create --file a.rs --reason Two --as carl", "id");
    tree.ok(&format!("conflict resolve {conflict} --resolution 'Keep REST' --as chief"));
    tree.ok("inbox send --to user --title 'Which port?' --needs-reply --as eve");

    let digest = tree.json("digest");
    assert_eq!(values(&digest, "landed", "id"), ["T-1"]);
    assert_eq!(values(&digest, "done", "id"), [done]);
    assert_eq!(values(&digest, "returned", "note"), ["now IN_PROGRESS"]);
    assert_eq!(values(&digest, "blocked", "note"), ["No key"]);
    assert_eq!(values(&digest, "asked", "note"), ["waits for your answer"]);
    assert_eq!(digest["spent"], json!({ "tokens": null, "cost_usd": null }));
    tree.prints("digest", &["Prices are in cents (carl)", "Keep REST", "Waiting for you"]);
}

#[test]
fn it_covers_the_last_absence_however_often_it_is_asked_and_fits_a_screen() {
    let tree = TestTree::team();
    for n in 0..40 {
        let status = ["DONE", "REWORK", "BLOCKED"][n % 3];
        let event = format!("REVIEW → {status}");
        write_task(&tree, &format!("T-{n}"), &format!("status: {status}"), 60, &event);
    }
    write_task(&tree, "T-99", "status: DONE", 300, "REVIEW → DONE");
    let done = |line: &str| values(&tree.json(line), "done", "id").len();
    assert_eq!([done("digest"), done("digest --since 2h"), done("digest --since 5m")], [15, 14, 0]);
    assert_eq!(done("digest --since 2020-01-02"), 15);

    let three_hours_ago = chrono::Utc::now().timestamp_millis() - 3 * 3_600_000;
    let visits = json!({ "last": three_hours_ago }).to_string();
    std::fs::write(local_file(&tree, "visits.json"), visits).unwrap();
    assert_eq!([done("digest"), done("digest")], [14, 14]);
    let text = tree.ok("digest");
    assert!(text.lines().count() <= 24 && text.contains("of 14)"), "{text}");
    assert!(tree.ok("digest --limit 0").lines().count() > 40);
    tree.refused("digest --since soon", "--since");
}

#[test]
fn a_task_that_a_review_returned_shows_the_first_finding() {
    let tree = TestTree::team();
    let id = tree.started_task("Paint");
    tree.ok(&format!("task update {id} REVIEW --as eve"));
    tree.ok(&format!(
        "review submit {id} --verdict changes-requested --blocking 'a.rs:3 leaks' --as rita"
    ));
    assert_eq!(values(&tree.json("digest"), "returned", "note"), ["a.rs:3 leaks"]);
}
