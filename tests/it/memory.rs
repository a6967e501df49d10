//! SHARD, topics and the archive.

use crate::tree::TestTree;

fn archives(tree: &TestTree) -> String {
    let stats = tree.json("memory stats");
    stats["archive"]
        .as_array()
        .unwrap()
        .iter()
        .map(|path| tree.read(path.as_str().unwrap()))
        .collect()
}

fn items(count: usize) -> String {
    (1..=count).map(|n| format!("- item {n}.\n")).collect()
}

fn assert_each_item_once(text: &str, count: usize) {
    for n in 1..=count {
        assert_eq!(text.matches(&format!("item {n}.")).count(), 1, "item {n} in {text}");
    }
}

#[test]
fn a_write_that_overfills_shard_archives_the_oldest_entries_and_keeps_the_focus() {
    let tree = TestTree::new();
    tree.ok("shard set 当前焦点 'Ship it'");
    tree.ok(&format!("shard set todo '{}'", items(100)));
    let shard = tree.field("shard show", "body");
    assert_eq!(tree.json("memory stats")["shard"]["lines"], 80);
    assert!(
        shard.contains("## Current focus\n\nShip it\n")
            && shard.contains("item 100.")
            && !shard.contains("item 1.")
    );
    assert_each_item_once(&(shard + &archives(&tree)), 100);
    tree.refused(&format!("shard set focus '{}'", items(100)), "never archived");
}

#[test]
fn a_topic_stays_within_fifty_lines() {
    let tree = TestTree::new();
    for n in 1..=30 {
        assert!(
            tree.json(&format!("memory add 决策 '- item {n}.'"))["lines"].as_u64().unwrap() <= 50
        );
    }
    let topic = tree.ok("memory show 决策");
    assert!(topic.contains("item 30.") && !topic.contains("item 1."));
    assert_each_item_once(&(topic + &archives(&tree)), 30);
}

#[test]
fn a_handshake_archives_what_direct_edits_overfilled() {
    let tree = TestTree::team();
    tree.edit("SHARD.md", "_(what comes next)_", &items(120));
    tree.write("memory/notes.md", items(70).replace("item", "note"));
    tree.ok("handshake otto");
    let stats = tree.json("memory stats");
    assert_eq!((&stats["shard"]["lines"], &stats["memory"][0]["lines"]), (&80.into(), &50.into()));
    assert_each_item_once(&(tree.read("SHARD.md") + &archives(&tree)), 120);
}

#[test]
fn compact_archives_work_completed_over_three_days_ago_as_a_valid_table() {
    let tree = TestTree::new();
    tree.write(
        "SHARD.md",
        tree.read("SHARD.md") + "| 2020-01-02 | old | a |\n| 2099-01-02 | new | a |\n",
    );
    assert_eq!(tree.json("memory compact")[0]["moved"], 1);
    assert!(
        tree.read("SHARD.md")
            .ends_with("| Date | Task | By |\n|---|---|---|\n| 2099-01-02 | new | a |\n")
    );
    assert!(
        archives(&tree).contains("| Date | Task | By |\n|---|---|---|\n| 2020-01-02 | old | a |\n")
    );
    assert_eq!(tree.json("memory compact"), serde_json::json!([]));
}

#[test]
fn a_stale_writer_is_refused_and_shown_what_changed() {
    let tree = TestTree::team();
    tree.ok("shard set focus First --if-version 1 --as rita");
    let refusal =
        tree.refused("shard set todo Second --if-version 1", "version 2 (by rita), not 1");
    assert!(refusal.contains("+First") && !tree.read("SHARD.md").contains("Second"));
}

#[test]
fn a_heading_in_a_fence_or_in_given_text_is_no_section() {
    let tree = TestTree::new();
    tree.ok("shard set focus 'Like this:\n\n```\n## To do\n```\n## Running state\nx'");
    tree.ok("shard set todo Real");
    tree.ok("shard set todo More --append");
    tree.ok("shard set focus Plain");
    let shard = tree.read("SHARD.md");
    assert!(shard.contains("## To do\n\nReal\nMore\n") && !shard.contains("\nx\n"), "{shard}");
}

#[test]
fn init_harms_nothing_and_migrates_old_notes_once() {
    let tree = TestTree::empty();
    std::fs::write(tree.project.join("DECISIONS.md"), "Use cents\n").unwrap();
    tree.ok("init --project '\"Shop\": 店' --lang zh --migrate");
    tree.ok("shard set focus Go");
    let before = tree.files();
    tree.ok("init --project Other --migrate");
    assert_eq!(tree.files(), before);
    assert_eq!(tree.field("status", "project"), "\"Shop\": 店");
    assert!(tree.read("SHARD.md").contains("## 当前焦点\n\nGo\n"));
    assert_eq!(tree.ok("memory show decisions"), "Use cents\n");
}

#[test]
fn a_topic_is_found_whether_its_name_is_composed_or_not() {
    let tree = TestTree::new();
    tree.write("memory/cafe\u{301}.md", "- first\n");
    tree.ok("memory add Caf\u{e9} second");
    let topic = tree.ok("memory show caf\u{e9}");
    assert!(topic.contains("first") && topic.contains("second"), "{topic}");
}
