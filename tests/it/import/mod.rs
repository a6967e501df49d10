//! `collab import`: what holds for every format.

mod formats;
mod plan;

use std::fs;

use serde_json::Value;

use crate::tree::{Ran, TestTree};

/// Writes a file of the project.
fn put(tree: &TestTree, path: &str, content: impl AsRef<[u8]>) {
    let place = tree.project.join(path);
    fs::create_dir_all(place.parent().unwrap()).unwrap();
    fs::write(place, content).unwrap();
}

fn imported(name: &str, content: impl AsRef<[u8]>) -> (TestTree, Value) {
    let tree = TestTree::new();
    put(&tree, name, content);
    let report = tree.json(&format!("import {name}"));
    (tree, report)
}

fn notes(report: &Value) -> String {
    let messages = report["notes"].as_array().unwrap().iter().map(|note| &note["message"]);
    messages.map(|message| format!("{}\n", message.as_str().unwrap())).collect()
}

/// The tasks on the board by title, as `Title STATUS P2 < awaited, awaited ^parent`. DRAFT and P2
/// are left out.
fn board(tree: &TestTree) -> Vec<String> {
    let tasks = tree.json("task list");
    let tasks = tasks.as_array().unwrap();
    let title = |id: &Value| {
        tasks.iter().find(|task| task["id"] == *id).unwrap()["title"].as_str().unwrap()
    };
    let row = |task: &Value| {
        let mut row = title(&task["id"]).to_owned();
        for word in [&task["status"], &task["priority"]].map(|word| word.as_str().unwrap()) {
            if !["DRAFT", "P2"].contains(&word) {
                row += &format!(" {word}");
            }
        }
        let mut awaited: Vec<_> =
            task["depends_on"].as_array().unwrap().iter().map(title).collect();
        awaited.sort_unstable();
        if !awaited.is_empty() {
            row += &format!(" < {}", awaited.join(", "));
        }
        if !task["parent"].is_null() {
            row += &format!(" ^{}", title(&task["parent"]));
        }
        row
    };
    let mut rows: Vec<_> = tasks.iter().map(row).collect();
    rows.sort();
    rows
}

fn shown(tree: &TestTree, title: &str) -> Value {
    let tasks = tree.json("task list");
    let task = tasks.as_array().unwrap().iter().find(|task| task["title"] == title).unwrap();
    tree.json(&format!("task show {}", task["id"].as_str().unwrap()))
}

#[track_caller]
fn assert_body(tree: &TestTree, title: &str, parts: &[&str]) {
    let task = shown(tree, title);
    let body = task["body"].as_str().unwrap();
    for part in parts {
        assert!(body.contains(part), "{part:?} is not in:\n{body}");
    }
}

#[test]
fn a_dry_run_shows_the_graph_and_writes_nothing() {
    let tree = TestTree::new();
    put(&tree, "plan.md", "1. Schema\n2. API (depends on 1)\n");
    let before = tree.files();
    let dry = tree.ok("import plan.md --dry-run");
    assert_eq!(tree.files(), before);
    tree.ok("import plan.md");
    let id = |title| shown(&tree, title)["id"].as_str().unwrap().to_owned();
    let (schema, api) = (id("Schema"), id("API"));
    let expected = format!(
        "round 1  {schema}  DRAFT  Schema\nround 2  {api}  DRAFT  API     after {schema}\n\
         Would import 2 tasks (Markdown plan).\n"
    );
    assert_eq!(dry, expected);
    assert_eq!(tree.ok("doctor"), "Nothing is amiss.\n");
}

#[test]
fn importing_again_adds_what_is_new_and_keeps_local_changes() {
    let (tree, _) =
        imported("plan.md", "1. Schema\n2. API (after 1)\n3. Docs (after 2)\n4. Logo\n");
    let docs = shown(&tree, "Docs");
    let docs = docs["id"].as_str().unwrap();
    tree.ok(&format!("task edit {docs} --title Manual --priority P0 --depends-on none"));
    let before = tree.files();
    assert_eq!(tree.json("import ./plan.md")["created"], 0);
    assert_eq!(tree.files(), before);

    put(&tree, "plan.md", "1. [x] Schema\n2. Auth\n3. API (after 1, 2)\n4. Docs (after 3)\n");
    let report = tree.json("import plan.md");
    assert_eq!(board(&tree), ["API < Auth, Schema", "Auth", "Logo", "Manual P0", "Schema"]);
    for words in ["'Schema' is DONE there", "'Logo' is no longer in the plan", "title 'Manual'"] {
        assert!(notes(&report).contains(words), "{report}");
    }
}

#[test]
fn a_plan_under_another_name_is_new_and_says_what_it_doubles() {
    let (tree, _) = imported("plan.md", "- [ ] Schema\n");
    put(&tree, "moved.md", "- [ ] Schema\n");
    assert!(notes(&tree.json("import moved.md --dry-run")).contains("has the same title"));
}

#[test]
fn an_import_that_was_cut_short_is_finished_by_the_next() {
    let (tree, _) = imported("plan.md", "1. A\n2. B (after 1)\n3. C (after 2)\n");
    let whole = board(&tree);
    fs::remove_file(tree.path(shown(&tree, "B")["path"].as_str().unwrap())).unwrap();
    assert_eq!(tree.json("import plan.md")["created"], 1);
    assert_eq!(board(&tree), whole);
}

#[test]
fn a_cycle_or_a_broken_file_imports_nothing() {
    let tree = TestTree::new();
    let chain: String =
        (1..=2000).map(|n| format!("{n}. N{n} (after {})\n", n % 2000 + 1)).collect();
    let good = r#"{"id":"a","title":"Fine"}"#;
    let own_parent =
        r#"{"id":"a","title":"A","dependencies":[{"depends_on_id":"a","type":"parent-child"}]}"#;
    for (name, content, words) in [
        (
            "cycle.md",
            "1. Free\n2. A (after 3)\n3. B (after 2)\n",
            "cycle.md:2: the dependencies form a cycle: 'A' → 'B' → 'A'",
        ),
        ("chain.md", &chain, "'N10' → … → 'N1'"),
        (
            "cut.jsonl",
            &format!("{good}\n{{\"id\":\"b\",\"tit"),
            "cut.jsonl:2: this is not valid JSON",
        ),
        (
            "untitled.jsonl",
            &format!("{good}\n{{\"id\":\"b\"}}\n"),
            "untitled.jsonl:2: this entry has no `title`",
        ),
        ("twice.jsonl", &format!("{good}\n{good}\n"), "twice.jsonl:2: a is there twice"),
        ("own.jsonl", own_parent, "a part of itself"),
        ("other.json", r#"{"name":"x"}"#, "is not from Beads, Task Master or GitHub"),
        ("prose.md", "# Plan\n\nNothing yet.\n", "there are no tasks"),
        ("fence.md", "- [ ] A\n```\n- [ ] B\n", "fence.md:2: this code fence"),
        ("merge.md", "<<<<<<< HEAD\n- [ ] A\n", "conflict marker"),
    ] {
        put(&tree, name, content);
        tree.refuses_all(&[(&format!("import {name}"), words)]);
    }
    put(&tree, "latin.md", b"- [ ] Caf\xe9\n");
    tree.refuses_all(&[
        ("import latin.md", "save it as UTF-8"),
        ("import no.md", "cannot read no.md"),
    ]);
}

#[test]
fn an_executor_imports_only_drafts_and_an_assignee_is_told_once() {
    let tree = TestTree::team();
    let import = |actor: &str, plan: &str| {
        Ran::fed(&mut tree.command(&format!("import - --as {actor}")), plan.as_bytes())
    };
    import("otto", "- [ ] A\n").refused("L1");
    import("eve", "- [x] A\n").refused("L3");
    import("eve", "- [ ] A\n").ok();
    import("chief", "# Two\n- [ ] B\n  - Assignee: @Eve\n- [ ] C\n  - Assignee: eve\n").ok();
    assert_eq!(board(&tree), ["A", "B ASSIGNED", "C ASSIGNED"]);
    assert_eq!(tree.column("inbox check eve", "title").len(), 1);
}
