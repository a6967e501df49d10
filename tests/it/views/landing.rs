//! Landing, accepting and watching the run from a view.

use std::{fs, thread};

use serde_json::json;

use super::{
    dashboard::Dashboard,
    running::{approved_commit, overlap, start_turn, team_that_lands},
};
use crate::tree::eventually;

#[test]
fn what_is_accepted_is_the_commit_that_was_shown() {
    let tree = team_that_lands();
    let [first, second] =
        [("First", "a"), ("Second", "b")].map(|(title, file)| approved_commit(&tree, title, file));
    let dashboard = Dashboard::of(&tree);
    assert_eq!(dashboard.get("team")["needs"][0]["offers"][0]["verb"], "land");
    let stale = dashboard.submit(json!({ "verb": "land", "id": first, "seen": "0123abcd" }));
    assert_eq!(stale["error"]["code"], "stale");
    assert!(dashboard.does(json!({ "verb": "land", "id": first })).contains("landed as"));
    let shown = dashboard.get("landed");
    assert_eq!(shown["tasks"][0]["byline"], "eve, approved by rita");
    assert_eq!(shown["diff"]["files"][0]["path"], "a");

    tree.ok(&format!("land {second}"));
    let main = tree.git("rev-parse main");
    for seen in [&shown["diff"]["commit"], &json!(null)] {
        let answer = dashboard.submit(json!({ "verb": "accept", "seen": seen }));
        assert_eq!(answer["error"]["code"], "stale", "{answer}");
    }
    assert_eq!(tree.git("rev-parse main"), main);
    let seen = dashboard.get("form?verb=accept")["seen"].clone();
    assert!(dashboard.does(json!({ "verb": "accept", "seen": seen })).contains("Tasks DONE: 2"));
    assert_eq!(tree.git("rev-parse main").trim(), seen);
    assert!(dashboard.get("landed")["diff"]["commit"].is_null());
}

#[test]
fn a_failed_check_is_shown_with_its_log() {
    let tree = team_that_lands();
    let id = approved_commit(&tree, "Bad", "broken");
    let dashboard = Dashboard::of(&tree);
    let refusal = dashboard.submit(json!({ "verb": "land", "id": id }));
    assert!(refusal["error"]["message"].as_str().unwrap().contains("it is broken"), "{refusal}");
    let task = dashboard.get(&format!("task?id={id}"));
    assert_eq!(task["check"]["passed"], false);
    assert!(task["check"]["html"].as_str().unwrap().contains("it is broken"));
}

#[test]
fn a_running_check_is_shown_holds_no_page_up_and_can_be_stopped() {
    let tree = team_that_lands();
    let id = approved_commit(&tree, "Slow", "a");
    fs::write(tree.home().join("pause"), "").unwrap();
    let dashboard = Dashboard::of(&tree);
    let answer = thread::scope(|scope| {
        let landing =
            scope.spawn(|| dashboard.submit(json!({ "verb": "land", "id": id, "request": "r" })));
        eventually("the check shows", || {
            dashboard.get("run")["checking"]["subject"].to_string().contains(&id)
        });
        assert_eq!(dashboard.get("landed")["error"]["code"], "busy");
        dashboard.call("POST", "cancel", &json!({ "request": "r" }).to_string());
        landing.join().unwrap()
    });
    assert_eq!(answer["error"]["message"], "interrupted");
    let run = dashboard.get("run");
    assert!(run["checking"].is_null() && run["approved"][0]["id"] == id, "{run}");
}

#[test]
fn a_turn_is_followed_step_by_step_and_overlaps_are_named() {
    let tree = team_that_lands();
    overlap(&tree);
    let dashboard = Dashboard::of(&tree);
    let found = &dashboard.get("overlaps")["found"][0];
    assert_eq!([&found["place"], &found["agents"]], [&json!("notes:1"), &json!(["carl", "eve"])]);

    let state = || dashboard.get("run")["turns"][0]["state"].clone();
    let steps = || dashboard.get("steps?id=carl");
    let killed = start_turn(&tree);
    eventually("it is followed", || steps()[0]["text"] == "first step");
    assert_eq!(state(), "The turn is running.");
    drop(killed);
    assert_eq!(state(), "The turn was cut short.");

    fs::write(tree.home().join("go"), "").unwrap();
    tree.ok("run carl Again");
    assert_eq!(state(), "The turn has finished.");
    assert_eq!(steps()[1]["text"], "second step");
    assert_eq!(steps().as_array().unwrap().len(), 2);
}
