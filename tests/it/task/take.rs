//! Taking tasks.

use std::{collections::HashSet, time::SystemTime};

use crate::tree::TestTree;
use chrono::{TimeDelta, Utc};
use serde_json::json;
use std::fs;

#[test]
fn of_eight_simultaneous_callers_one_gets_the_task_and_the_rest_learn_who() {
    let tree = TestTree::crowd();
    let id = tree.task("Only");
    let (won, lost): (Vec<_>, Vec<_>) =
        tree.race(&format!("task claim {id}")).into_iter().partition(|ran| ran.code == 0);
    assert_eq!(won.len(), 1, "{won:?}");
    let holder = tree.field(&format!("task show {id}"), "assignee");
    assert!(won[0].out.contains(&format!("\"assignee\":\"{holder}\"")));
    for ran in lost {
        assert!(ran.refused(&format!("held by {holder}")).contains("\"code\":\"held\""));
    }
    tree.refused(&format!("task claim {id} --as {holder}"), "already started");
}

#[test]
fn simultaneous_callers_of_next_each_get_another_task() {
    let tree = TestTree::crowd();
    (0..7).for_each(|n| drop(tree.task(&format!("Job{n}"))));
    let (won, mut lost): (Vec<_>, Vec<_>) =
        tree.race("task claim --next").into_iter().partition(|ran| ran.code == 0);
    let ids: HashSet<_> = won.into_iter().map(|ran| ran.json()["id"].to_string()).collect();
    assert_eq!((ids.len(), lost.len()), (7, 1));
    lost.remove(0).refused("no task is ready");
}

#[test]
fn next_goes_by_priority_then_ownership_then_age_and_skips_what_cannot_be_started() {
    let tree = TestTree::team();
    let old = tree.task("Old");
    let new = tree.task("New");
    let own = tree.task("Own --assignee carl");
    let urgent = tree.task("Urgent --priority P1");
    tree.task("Theirs --priority P0 --assignee eve");
    tree.task("ToReview --priority P0 --reviewer carl");
    tree.task(&format!("Waiting --priority P0 --depends-on {old}"));
    for id in [urgent, own, old, new] {
        assert_eq!(tree.field("task claim --next --as carl", "id"), id);
    }
    tree.refused("task claim --next --as carl", "no task is ready");
}

#[test]
fn a_task_waits_for_its_dependencies_and_its_holder_hears_when_they_finish() {
    let tree = TestTree::team();
    let first = tree.task("First");
    let second = tree.task(&format!("Second --assignee carl --depends-on {first}"));
    tree.refuses_all(&[
        (&format!("task claim {second} --as carl"), &format!("waits for {first}")),
        (&format!("task claim {first} --as otto"), "takes L1"),
        ("task claim --as eve", "required"),
        ("task claim T-nothing --as eve", "T-nothing"),
    ]);
    tree.finish_task(&first);
    tree.prints("inbox check carl", &[&format!("Unblocked {second}")]);
    tree.refused(&format!("task claim {first} --as carl"), "is DONE");
    assert_eq!(tree.field(&format!("task claim {second} --as carl"), "status"), "IN_PROGRESS");
}

#[test]
fn work_of_a_silent_agent_is_shown_and_an_l3_reassigns_it_with_its_files() {
    let tree = TestTree::team();
    let id = tree.started_task("Login");
    tree.ok(&format!("claim add src/ --task {id} --as eve"));
    assert_eq!(tree.json("status")["needs_you"], json!([]));
    tree.shift_presence("eve", "seen", -45);
    tree.shift_presence("eve", "clock", -45);
    tree.prints(
        "status",
        &["stalled", "eve quiet for 4", "claim clear", &format!("task assign {id}")],
    );
    tree.prints("handshake rita", &["Stalled work", &id]);
    tree.refused(&format!("task claim {id} --as carl"), "quiet for 4");
    tree.refused(&format!("task assign {id} carl --as carl"), "takes L3");
    tree.ok(&format!("task assign {id} carl --as rita"));
    tree.ok(&format!("task claim {id} --as carl"));
    tree.ok("claim add src/a.rs --as carl");
    assert_eq!(tree.json("status")["needs_you"], json!([]));
}

#[test]
fn an_agent_that_only_edits_files_is_silent_once_its_task_is_untouched() {
    let tree = TestTree::team();
    tree.write("tasks/T-1.md", "---\nstatus: IN_PROGRESS\nassignee: eve\n---\n# Login\n");
    assert_eq!(tree.json("status")["needs_you"], json!([]));
    let file = fs::File::options().write(true).open(tree.path("tasks/T-1.md")).unwrap();
    file.set_modified(SystemTime::from(Utc::now() - TimeDelta::hours(3))).unwrap();
    tree.prints("status", &["eve quiet for 3h"]);
}
