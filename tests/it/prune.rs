//! `collab prune`: what goes, what still finds it, and the way back.

use std::{fs, process::Stdio};

use crate::{
    git::remote,
    node::machine::Machine,
    tree::{TestTree, eventually},
};

const LONG_AGO: &str = "2020-01-05T09:30:00Z";

fn old_task(id: &str, more: &str) -> String {
    format!(
        "---\nid: {id}\ntitle: Work {id}\nstatus: DONE\ncreated_at: \"{LONG_AGO}\"\n{more}---\n\nOn walruses.\n"
    )
}

fn old_mail(id: &str, more: &str) -> String {
    format!(
        "---\nid: {id}\ncreated_at: \"{LONG_AGO}\"\n{more}\n---\n\n# About {id}\n\nOn narwhals.\n"
    )
}

/// A team whose task has gone through a handoff and a review to DONE.
fn reviewed() -> (TestTree, String) {
    let tree = TestTree::team();
    let id = tree.started_task("'Feed the walrus'");
    tree.ok(&format!("handoff create --task {id} --to rita --done Fed --as eve"));
    tree.ok(&format!("review submit {id} --verdict approved --as rita"));
    tree.ok(&format!("task done {id}"));
    (tree, id)
}

fn is_there(tree: &TestTree, path: &str) -> bool {
    tree.path(path).exists()
}

#[test]
fn what_is_pruned_is_still_shown_found_and_met() {
    let (tree, id) = reviewed();
    let views = ["task show ID", "handoff show ID", "review show ID", "review list --task ID"];
    let look = || views.map(|line| tree.json(&line.replace("ID", &id)));
    let before = look();
    assert_eq!(tree.json("prune")["tasks"], 0);
    let files = tree.files();
    assert_eq!(tree.json("prune --older 0 --dry-run")["tasks"], 1);
    assert_eq!(tree.files(), files);
    tree.refused("prune --older 0 --as rita", "L4");

    let moved = tree.json("prune --older 0");
    assert_eq!([&moved["tasks"], &moved["handoffs"], &moved["reviews"]], [1, 1, 1]);
    assert_eq!(tree.column("task list", "id"), [""; 0]);
    assert_eq!(look(), before);
    let hits = tree.json("search feed walrus");
    let hit = hits
        .as_array()
        .unwrap()
        .iter()
        .find(|hit| hit["title"] == format!("{id}: Feed the walrus"));
    let hit = hit.unwrap();
    let holder = tree.read(hit["path"].as_str().unwrap());
    assert_eq!(
        holder.lines().nth(hit["line"].as_u64().unwrap() as usize - 1),
        hit["snippet"].as_str()
    );
    tree.prints("digest --since 1h", &[&id]);

    let next = tree.task(&format!("Next --depends-on {id}"));
    assert_eq!(tree.column("task list --ready", "id"), [next.as_str()]);
    assert_eq!(tree.field("task claim --next --as eve", "id"), next);
    assert_eq!(tree.ok("doctor"), "Nothing is amiss.\n");
}

#[test]
fn reopening_a_pruned_task_brings_back_its_handoff_and_review() {
    let (tree, id) = reviewed();
    tree.ok("prune --older 0");
    assert_eq!(tree.field(&format!("task reopen {id}"), "status"), "REVIEW");
    assert_eq!(tree.column("handoff list", "task"), [id.as_str()]);
    assert_eq!(tree.column("review list", "task"), [id.as_str()]);
    tree.ok(&format!("task update {id} CANCELLED"));
    tree.ok("prune --older 0");
    assert_eq!(tree.field(&format!("task show {id}"), "status"), "CANCELLED");
    assert!(tree.run("prune --undo").err.contains("was pruned twice"));
    assert_eq!(tree.column("task list", "status"), ["CANCELLED"]);
}

#[test]
fn what_somebody_may_still_need_stays() {
    let tree = TestTree::team();
    tree.write("tasks/T-1.md", old_task("T-1", ""));
    tree.write("tasks/T-2.md", old_task("T-2", ""));
    tree.write("tasks/T-10.md", old_task("T-10", "depends_on: [T-2]\n").replace("DONE", "DRAFT"));
    let asks = "from: carl\nstatus: read\nrequires_response: true";
    for (path, keys) in [
        ("eve/read", "from: carl\nstatus: read"),
        ("eve/unread", "from: carl\nstatus: unread"),
        ("eve/open", asks),
        ("eve/answered", asks),
        ("carl/answer", "from: eve\nstatus: done\nreply_to: answered"),
        ("eve/current", &format!("{asks}\nrelated_task: T-10")),
        ("carl/kept", "from: eve\nstatus: done\nreply_to: current"),
    ] {
        tree.write(&format!("inbox/{path}.md"), old_mail(path.split_once('/').unwrap().1, keys));
    }
    let thread = tree.json("inbox thread answer");
    tree.ok("prune");
    assert_eq!(tree.column("task list", "id"), ["T-10", "T-2"]);
    assert_eq!(tree.field("task show T-1", "id"), "T-1");
    assert_eq!(tree.column("inbox check eve --all", "id"), ["current", "open", "unread"]);
    assert_eq!(tree.column("inbox check carl --all", "id"), ["kept"]);
    assert_eq!(tree.column("inbox pending", "id"), ["open"]);
    assert_eq!(tree.json("inbox thread answer"), thread);
    assert_eq!(tree.field("inbox read read --as eve", "id"), "read");
    assert!(!is_there(&tree, "inbox/eve/read.md"));
    assert_eq!(tree.column("search narwhals --as carl", "title").len(), 2);
}

#[test]
fn an_undo_gives_back_every_byte() {
    let tree = TestTree::new();
    tree.write("tasks/T-1.md", old_task("T-1", "") + "````\n## tasks/T-9.md\n```");
    tree.write("tasks/T-2.md", format!("\u{feff}{}", old_task("T-2", "").replace('\n', "\r\n")));
    tree.write("tasks/T-3.md", old_task("T-3", "") + "mixed\r\n");
    let before = tree.files();
    assert!(tree.run("prune").err.contains("tasks/T-3.md stays"));
    assert_eq!(tree.column("task list", "id"), ["T-3"]);
    fs::remove_dir_all(tree.path(".local")).unwrap();
    assert_eq!(tree.json("prune --undo")["tasks"], 2);
    assert_eq!(tree.files(), before);
}

#[test]
fn a_damaged_archive_is_named_and_never_removed() {
    let tree = TestTree::new();
    tree.write("tasks/T-1.md", old_task("T-1", ""));
    let moved = tree.json("prune");
    let holder = moved["archives"][0].as_str().unwrap();
    tree.edit(holder, "walruses.\n```\n", "walruses.\n");
    tree.prints("doctor", &[holder, "cut short"]);
    tree.refuses_all(&[("prune --undo", "cut short"), ("task show T-1", "cut short")]);
}

#[test]
fn doctor_suggests_it_and_a_kill_in_either_direction_loses_nothing() {
    let tree = TestTree::new();
    for n in 0..1000 {
        tree.write(&format!("tasks/T-{n}.md"), old_task(&format!("T-{n}"), ""));
    }
    let before = tree.files();
    assert!(tree.ok("doctor").contains("`collab prune`"));
    let on_board = || fs::read_dir(tree.path("tasks")).unwrap().count();
    for line in ["prune", "prune --undo"] {
        let at_first = on_board();
        let mut child = tree.command(line).stdout(Stdio::null()).spawn().unwrap();
        eventually("files begin to move", || on_board() != at_first);
        child.kill().unwrap();
        child.wait().unwrap();
        for n in (0..1000).step_by(250) {
            assert_eq!(tree.field(&format!("task show T-{n}"), "status"), "DONE");
        }
        tree.ok(line);
        assert_eq!(on_board(), 1000 - at_first);
        assert!(fs::read_dir(tree.path("archive/tasks")).unwrap().count() <= 1);
    }
    assert!(tree.files() == before);
}

#[test]
fn a_pruned_task_is_not_imported_again_and_still_counts_for_its_batch() {
    let tree = TestTree::new();
    tree.ok("batch start");
    fs::write(tree.project.join("plan.md"), "- [x] Done\n- [ ] Open\n").unwrap();
    tree.ok("import plan.md");
    let batch = tree.json("batch status");
    assert_eq!(tree.json("prune --older 0")["tasks"], 1);
    assert_eq!(tree.json("import plan.md")["created"], 0);
    assert_eq!(tree.json("batch status"), batch);
}

#[test]
fn a_prune_syncs_beside_a_peers_edit_and_a_peers_own_prune() {
    let remote = remote();
    let a = Machine::with_tree();
    for id in ["T-1", "T-2", "T-3"] {
        a.write(&format!("tasks/{id}.md"), &old_task(id, ""));
    }
    let a = a.using(&remote);
    let b = Machine::empty().using(&remote);
    let settle = || {
        for machine in [&a, &b, &a] {
            machine.run("git sync");
        }
        assert_eq!(a.documents(), b.documents());
        assert_eq!(a.conflicts(), [""; 0]);
    };
    a.run("prune");
    b.run("task comment T-1 'It broke again'");
    b.run("prune");
    settle();
    assert!(a.read("tasks/T-1.md").contains("It broke again"));
    assert_eq!(a.json("task list").as_array().unwrap().len(), 1);
    assert_eq!(b.json("task show T-2")["status"], "DONE");
    assert_eq!(a.json("search walruses").as_array().unwrap().len(), 3);

    a.run("prune --undo");
    b.run("task comment T-2 'So did this'");
    settle();
    assert!(a.read("tasks/T-1.md").contains("It broke again"));
    assert!(a.read("tasks/T-2.md").contains("So did this"));
    assert_eq!(b.read("tasks/T-3.md"), old_task("T-3", ""));
    assert!(b.documents().keys().all(|path| !path.starts_with("archive/")));
}
