//! A view reads only what has changed, and still shows what a fresh look would.

use std::fs;

use serde_json::{Value, json};

use super::{
    dashboard::Dashboard,
    running::{approved, be_away, collide, get_stuck},
};
use crate::tree::{TestTree, eventually};

fn column(rows: &Value, key: &str) -> Vec<String> {
    let rows = rows.as_array().unwrap().iter();
    let mut cells: Vec<_> = rows.map(|row| row[key].to_string()).collect();
    cells.sort();
    cells
}

#[test]
fn after_each_change_to_mail_the_view_agrees_with_status() {
    let tree = TestTree::team();
    let dashboard = Dashboard::of(&tree);
    let agrees = |needs: usize, unread: usize| {
        let status = tree.json("status");
        assert_eq!(status["needs_you"].as_array().unwrap().len(), needs, "{status}");
        assert_eq!(status["agents"][2]["unread"], unread, "{status}");
        eventually("the view agrees", || {
            let team = dashboard.get("team");
            column(&team["needs"], "id") == column(&status["needs_you"], "id")
                && column(&team["agents"], "unread") == column(&status["agents"], "unread")
        });
    };
    let question = tree.field("--as eve inbox send --to user --title Which --needs-reply", "id");
    agrees(1, 0);
    let answer = tree.json(&format!("inbox reply {question} That"));
    agrees(0, 1);
    tree.ok(&format!("--as eve inbox done {}", answer["id"].as_str().unwrap()));
    agrees(0, 0);
    fs::remove_file(tree.path(answer["path"].as_str().unwrap())).unwrap();
    agrees(1, 0);
    for n in 0..250 {
        tree.write(&format!("inbox/eve/{n}.md"), "---\nfrom: carl\n---\n# Hi\n");
    }
    agrees(1, 250);
    fs::remove_dir_all(tree.path("inbox/eve")).unwrap();
    agrees(1, 0);
}

#[test]
fn a_warning_stays_for_as_long_as_its_file_is_broken() {
    let tree = TestTree::team();
    let dashboard = Dashboard::of(&tree);
    let warns_of = |path: &str| dashboard.get("team")["warnings"].to_string().contains(path);
    let paths = ["inbox/eve/a.md", "tasks/T-1.md"];
    for path in paths {
        tree.write(path, "---\nstatus: NONSENSE\n---\n# Hi\n");
        eventually("it is named", || warns_of(path));
    }
    tree.ok("--as eve inbox send --to carl --title Later");
    eventually("the mail shows", || dashboard.get("team").to_string().contains("Later"));
    assert!(paths.into_iter().all(warns_of));
    for path in paths {
        tree.write(path, "---\nfrom: carl\n---\n# Hi\n");
        eventually("it is no longer named", || !warns_of(path));
    }
}

#[test]
fn agents_that_are_stuck_show_as_such() {
    let tree = TestTree::team();
    let dashboard = Dashboard::of(&tree);
    get_stuck(&tree);
    let wanted =
        ["limited", "offline", "unseen", "unseen", "waiting"].map(|state| format!("{state:?}"));
    eventually("each shows", || column(&dashboard.get("team")["agents"], "state") == wanted);
}

#[test]
fn an_absence_ends_once_and_each_row_of_the_digest_leads_somewhere() {
    let tree = TestTree::team();
    be_away(&tree);
    let id = approved(&tree, "Login");
    tree.ok(&format!("--as rita task update {id} REWORK"));
    tree.ok("--as carl memory add decisions 'Prices are in cents'");
    let conflict = collide(&tree, "tabs", "spaces");
    tree.ok(&format!("--as chief conflict resolve {conflict} --take kept"));
    tree.ok("--as eve inbox send --to user --title Which --needs-reply");
    tree.ok("--as eve room post plan '@user look'");
    let dashboard = Dashboard::of(&tree);
    for was_away in [true, false] {
        assert_eq!(dashboard.call("POST", "visit", "{}"), json!({ "was_away": was_away }));
    }
    let digest = dashboard.get("digest");
    let rows = digest["sections"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|section| section["rows"].as_array().unwrap());
    let mut subjects = Vec::new();
    for row in rows {
        let subject = row["subject"].as_str().unwrap();
        let route = if subject == "mail" { "question" } else { subject };
        let page = dashboard.get(&format!("{route}?id={}", row["id"].as_str().unwrap()));
        assert!(page["error"].is_null(), "{row}: {page}");
        subjects.push(subject);
    }
    subjects.sort_unstable();
    assert_eq!(subjects, ["conflict", "document", "mail", "room", "task"]);
}

#[test]
fn a_pruned_task_leaves_the_board_and_still_opens_with_its_handoff_and_review() {
    let tree = TestTree::team();
    let id = tree.started_task("Walrus");
    tree.ok(&format!("handoff create --task {id} --to rita --done 'Fed it fish' --as eve"));
    tree.ok(&format!("review submit {id} --verdict approved --summary 'Well fed' --as rita"));
    tree.ok(&format!("task done {id}"));
    let dashboard = Dashboard::of(&tree);
    tree.ok("prune --older 0");
    eventually("it leaves", || !dashboard.get("board").to_string().contains("Walrus"));
    let papers = dashboard.get(&format!("task?id={id}"))["papers"].to_string();
    assert!(papers.contains("Fed it fish") && papers.contains("Well fed"), "{papers}");
}
