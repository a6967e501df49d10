//! What `doctor` finds and mends.

use crate::tree::TestTree;

/// Each finding as `kind path`.
fn findings(tree: &TestTree) -> Vec<String> {
    let ran = tree.run("doctor --json");
    let findings: Vec<serde_json::Value> = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(ran.code, i32::from(!findings.is_empty()));
    findings
        .iter()
        .map(|f| format!("{} {}", f["kind"].as_str().unwrap(), f["path"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_setting_that_falls_back_to_its_default_is_named() {
    let tree = TestTree::team();
    tree.edit("MANIFEST.md", "human_gate: true", "human_gate: flase");
    assert_eq!(findings(&tree), ["broken MANIFEST.md"]);
    let ran = tree.run("handshake carl");
    assert_eq!(ran.code, 0);
    assert!(ran.err.contains("human_gate: 'flase' is neither true nor false"), "{ran:?}");
}

#[test]
fn doctor_finds_each_kind_of_fault() {
    let tree = TestTree::team();
    tree.write("tasks/T-1.md", "---\nid: T-1\ndepends_on: [T-404]\nassignee: evee\n---\n");
    tree.write("tasks/T-2.md", "---\nid: T-1\n---\n");
    tree.write("tasks/T-3.md", "---\nstatus: DRAFT\nstatus: DONE\n---\n");
    tree.write("tasks/T-4.md", "---\ntitle: a: b\ndepends_on: [T-4]\n---\n");
    tree.write("inbox/nobody-here/a.md", "# Hello\n");
    tree.write("memory/long.md", "- line\n".repeat(60));
    tree.write("peers.yaml", "port: high\n");
    let expected = [
        "broken peers.yaml",
        "broken tasks/T-3.md",
        "duplicate_id tasks/T-2.md",
        "dangling_reference tasks/T-1.md",
        "dangling_reference tasks/T-4.md",
        "unknown_agent inbox/nobody-here",
        "unknown_agent tasks/T-1.md",
        "overlong memory/long.md",
        "loose_yaml tasks/T-4.md",
    ];
    assert_eq!(findings(&tree), expected);
}

#[test]
fn a_direct_edit_that_breaks_a_rule_is_reported_and_one_that_keeps_them_is_not() {
    let tree = TestTree::team();
    let task = |title: &str, status: &str, row: &str| {
        let path = tree.field(&format!("task create {title} --assignee eve"), "path");
        tree.edit(&path, "status: ASSIGNED", &format!("status: {status}"));
        tree.edit(&path, "|---|---|---|\n", &format!("|---|---|---|\n{row}"));
        format!("broken_rule {path}")
    };
    let mut expected = vec![
        task("skipped", "DONE", ""),
        task("own", "DONE", "| now | eve | REVIEW → DONE |\n"),
        task("ungated", "DONE", "| now | rita | REVIEW → DONE |\n"),
        "broken_rule BADGE-carl.md".to_owned(),
        "broken_rule BADGE-intruder.md".to_owned(),
    ];
    task("moved", "REVIEW", "| now | eve | IN_PROGRESS → REVIEW |\n");
    task("confirmed", "DONE", "| now | user | REVIEW → DONE |\n");
    tree.edit("BADGE-carl.md", "role: L2", "role: L4");
    tree.write("BADGE-intruder.md", "---\nrole: L3\n---\n");
    expected.sort();
    assert_eq!(findings(&tree), expected);
}

#[test]
fn fix_makes_the_unambiguous_repairs_and_restore_undoes_them() {
    let tree = TestTree::new();
    let loose = "---\nid: T-1\ntitle: Fix: #12\n---\n";
    tree.write("tasks/T-1.md", loose);
    tree.write("tasks/T-2-copy.md", "---\nid: T-1\n---\n");
    tree.write("memory/long.md", "- line\n".repeat(60));
    tree.ok("doctor --fix");
    assert!(findings(&tree).is_empty());
    assert_eq!(tree.column("task list", "title"), ["Fix: #12", "T-2"]);
    tree.ok(&format!("restore tasks/T-1.md {}", tree.column("log T-1", "rev").last().unwrap()));
    assert_eq!(tree.read("tasks/T-1.md"), loose);
}

#[test]
fn a_hook_that_has_never_run_is_named_but_is_no_finding() {
    let tree = TestTree::team();
    tree.ok("install --tool claude");
    assert!(tree.ok("doctor").contains("hook claude: installed, but has never run"));
    assert_eq!(tree.ok("doctor --json").trim(), "[]");
}

#[test]
fn an_attachments_broken_record_is_found() {
    let tree = TestTree::new();
    tree.write("files/F-1.md", "---\nname: a.txt\nsha256: short\n---\n");
    tree.write("files/notes.md", "# Content, not a record\n");
    assert_eq!(findings(&tree), ["broken files/F-1.md"]);
}

#[test]
fn a_bad_port_is_reported_at_its_own_line() {
    let tree = TestTree::new();
    let text = "# Ask support how high\nport: 9527\nnodes:\n  - name: b\n    port: high\n";
    tree.write("peers.yaml", text);
    assert!(tree.run("doctor").out.contains("peers.yaml:5"));
}
