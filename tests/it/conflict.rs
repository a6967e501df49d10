//! Rulings on conflicts.

use crate::tree::TestTree;

const NOTES: &str = "memory/notes.md";

/// Writes the record `C-1` of a merge, with each place as its title, kept text and other text.
fn record(tree: &TestTree, file: &str, places: &[[&str; 3]]) {
    let mut text = format!("---\nid: C-1\nstatus: open\nfile: {file}\n---\n\n# Conflict\n");
    for [title, kept, other] in places {
        text += &format!(
            "\n## {title}\n\n### Kept\n\n```\n{kept}\n```\n\n### Other\n\n```\n{other}\n```\n"
        );
    }
    tree.write("conflicts/C-1.md", text);
}

fn body(tree: &TestTree, path: &str) -> String {
    tree.read(path).rsplit("---\n").next().unwrap().to_owned()
}

#[test]
fn a_ruling_is_refused_where_the_file_has_moved_on() {
    let task = "---\nstatus: BLOCKED\n---\n";
    for (path, now, place) in [
        (NOTES, "## A\n\nthird\n\n## B\n\nkept\n", ["Text under A", "kept", "other"]),
        (NOTES, "## A\n\nthird\n\n### Deeper\n\nkept\n", ["Text under A", "kept", "other"]),
        (NOTES, "## A\n\nkept\n\nkept\n", ["Text under A", "kept", "other"]),
        (NOTES, "kept\nand a later edit\n", ["Whole file", "kept", "other"]),
        ("tasks/T-1.md", task, ["Key status", "status: REVIEW", "status: DRAFT"]),
    ] {
        let tree = TestTree::new();
        tree.write(path, now);
        record(&tree, path, &[place]);
        for choice in ["--take kept", "--take other", "--text DRAFT"] {
            tree.refused(&format!("conflict resolve C-1 {choice}"), "has changed there");
        }
        assert_eq!(tree.column("conflict list", "status"), ["open"]);
        assert_eq!(tree.json("conflict resolve C-1")["winners"][0], "1: current");
        assert_eq!(tree.read(path), now);
    }
}

#[test]
fn the_other_text_goes_to_its_own_section_even_after_a_formatter() {
    let tree = TestTree::new();
    tree.write(NOTES, "## A\n\n| x | kept |\n\n## B\n\n| x   | kept   |\n");
    record(&tree, NOTES, &[["Text under B", "| x | kept |", "| x | other |"]]);
    let record = tree.json("conflict resolve C-1 --take other --resolution 'It is newer'");
    assert_eq!(body(&tree, NOTES), "## A\n\n| x | kept |\n\n## B\n\n| x | other |\n");
    let ruling = "Text under B: Took the other text.\n\nIt is newer";
    assert!(record["body"].as_str().unwrap().contains(ruling), "{record}");
}

#[test]
fn a_new_text_that_would_damage_the_file_is_refused() {
    let tree = TestTree::new();
    let path = "tasks/T-1.md";
    let text = "---\nstatus: REVIEW\n---\n## A\n\nkept\n";
    tree.write(path, text);
    let status = ["Key status", "status: REVIEW", "status: DRAFT"];
    record(&tree, path, &[status, ["Text under A", "kept", "other"]]);
    for (arguments, why) in [
        ("--text new", "several places"),
        ("--place status --text ' '", "empty"),
        ("--place status --text sideways", "does not fit"),
        ("--place A --text ''", "empty"),
        ("--place A --text 'one\n## Two'", "sections"),
        ("--place A --text '```sh\nls'", "sections"),
        ("--place 3 --take other", "1 (Key status), 2 (Text under A)"),
    ] {
        tree.refused(&format!("conflict resolve C-1 {arguments}"), why);
    }
    assert_eq!(tree.read(path), text);
}

#[test]
fn each_place_is_ruled_on_apart_and_a_status_brings_its_assignee() {
    let tree = TestTree::team();
    let path = "tasks/T-1.md";
    tree.write(path, "---\nstatus: REVIEW\nassignee: eve\n---\n## A\n\nkept\n\n## B\n\nkept\n");
    let places = [
        ["Key status", "status: REVIEW", "status: IN_PROGRESS"],
        ["Key assignee", "assignee: eve", "assignee: carl"],
        ["Text under A", "kept", "other"],
        ["Text under B", "kept", "other"],
    ];
    record(&tree, path, &places);
    assert_eq!(tree.field("conflict resolve C-1 --place 1 --take other", "status"), "open");
    assert_eq!(tree.field("task show T-1", "assignee"), "carl");
    tree.refused("conflict resolve C-1 --place 1 --take kept", "waits for a ruling");
    let shown = tree.ok("conflict resolve C-1 --place B --text new");
    assert!(shown.contains("place 2: Text under A (no ruling)"), "{shown}");

    let record = tree.json("conflict resolve C-1 --take kept");
    assert_eq!(record["status"], "resolved");
    assert_eq!(record["winners"], serde_json::json!(["1: other", "3: new", "2: kept"]));
    assert_eq!(body(&tree, path), "## A\n\nkept\n\n## B\n\nnew\n");
}
