//! "Needs you" is exactly what needs the human.

use super::dashboard::Dashboard;
use crate::tree::TestTree;

/// Each need as its kind and title.
fn needs(tree: &TestTree) -> Vec<String> {
    let status = tree.json("status");
    let all = status["needs_you"].as_array().unwrap().iter();
    all.map(|need| {
        format!("{} {}", need["kind"].as_str().unwrap(), need["title"].as_str().unwrap())
    })
    .collect()
}

#[test]
fn a_blocked_task_is_listed_unless_it_waits_for_an_agent_or_a_task() {
    let tree = TestTree::team();
    let first = tree.task("First");
    for (task, by, note) in [
        ("Key".to_owned(), "eve", "I need the API key"),
        ("Schema".to_owned(), "eve", "waiting for carl"),
        (format!("Later --depends-on {first}"), "eve", "not yet"),
        ("Parked".to_owned(), "user", "next month"),
    ] {
        let id = tree.task(&format!("{task} --assignee eve"));
        tree.ok(&format!("--as {by} task update {id} BLOCKED --note '{note}'"));
    }
    assert_eq!(needs(&tree), ["blocked Key: I need the API key"]);
}

#[test]
fn urgent_mail_and_mentions_are_listed_until_they_are_dealt_with() {
    let tree = TestTree::team();
    let urgent = tree.field("--as eve inbox send --to user --title Fire --priority P0", "id");
    tree.ok("--as eve inbox send --to user --title Later");
    tree.ok("--as eve room post plan '@user which port?'");
    tree.ok("--as eve room post other '@all lunch'");
    tree.write("inbox/user/note.md", "---\nid: MSG-1\nrequires_response: true\n---\n# Whose?\n");
    let listed = needs(&tree);
    assert!(listed[0].starts_with("question") && listed[0].ends_with("Whose?"), "{listed:?}");
    assert_eq!(listed[1..], ["urgent eve: Fire", "mention eve in #plan: @user which port?"]);

    let dashboard = Dashboard::of(&tree);
    dashboard.act("dismiss", &urgent, "");
    dashboard.act("dismiss", "MSG-1", "");
    dashboard.act("reply", "plan", "@eve 8080");
    assert_eq!(needs(&tree), [""; 0]);
}

#[test]
fn work_that_an_agent_has_still_to_review_is_left_out() {
    let tree = TestTree::team();
    let [theirs, ours] =
        ["Theirs", "Ours"].map(|title| tree.task(&format!("{title} --assignee eve")));
    for (id, to) in [(&theirs, "rita"), (&ours, "user")] {
        tree.ok(&format!("--as eve task update {id} IN_PROGRESS"));
        tree.ok(&format!("--as eve handoff create --task {id} --to {to}"));
    }
    assert_eq!(needs(&tree), ["review Ours"]);
    tree.ok(&format!("--as rita review submit {theirs} --verdict approved"));
    assert_eq!(needs(&tree), ["confirm Theirs", "review Ours"]);
}
