//! Other tools' backlogs.

use serde_json::json;

use super::{assert_body, board, imported, notes, put, shown};
use crate::tree::TestTree;

#[track_caller]
fn assert_noted(report: &serde_json::Value, parts: &[&str]) {
    let notes = notes(report);
    for part in parts {
        assert!(notes.contains(part), "{part:?} is not in:\n{notes}");
    }
}

#[test]
fn beads() {
    let link = |id: &str, kind: &str| json!({"depends_on_id": id, "type": kind});
    let lines = [
        json!({"id": "b-1", "title": "Epic", "status": "open", "priority": 0, "issue_type": "epic"}),
        json!({"id": "b-2", "title": "Part", "status": "in_progress", "priority": 4.0, "assignee": "kim",
            "description": "# Progress log\n```\nopen", "acceptance_criteria": "Needed:\n1. Fast\n2. Safe",
            "due_at": "2027-01-05T10:00:00+01:00", "comments": [{"author": "kim", "text": "Soon"}],
            "dependencies": [link("b-1", "parent-child"), link("b-3", "blocks"), link("b-4", "related")]}),
        json!({"id": "b-3", "title": "Old", "status": "closed", "dependencies": [link("b-4", "blocks")]}),
        json!({"id": "b-4", "title": "Gone", "status": "tombstone"}),
        json!({"_type": "memory", "key": "k", "value": "v"}),
        json!({"id": "b-5", "title": "Odd", "status": "simmering"}),
    ];
    let (tree, report) = imported("issues.jsonl", lines.map(|line| format!("{line}\n")).concat());
    let expected = ["Epic P0 < Part", "Odd BLOCKED", "Old DONE", "Part IN_PROGRESS P3 < Old ^Epic"];
    assert_eq!(board(&tree), expected);
    assert_body(&tree, "Part", &["### Progress log", "- [ ] Fast\n- [ ] Safe\n", "Soon", "to kim"]);
    let part = shown(&tree, "Part");
    assert_eq!((&part["source"], &part["assignee"]), (&json!("beads:b-2"), &json!(null)));
    assert_eq!(part["deadline"], "2027-01-05T10:00:00+01:00");
    assert_noted(
        &report,
        &["b-4 is skipped", "'memory'", "'related'", "'simmering'", "kim is no agent"],
    );
}

#[test]
fn task_master() {
    let file = json!({
        "master": {"tasks": [
            {"id": 1, "title": "Base", "status": "pending", "priority": "high", "testStrategy": "Run it"},
            {"id": "2", "title": "Whole", "status": "pending", "dependencies": [1], "subtasks": [
                {"id": 1, "title": "First", "status": "pending", "details": "Like so"},
                {"id": 2, "title": "Second", "status": "pending", "dependencies": [1]},
                {"id": 3, "title": "Third", "status": "cancelled", "dependencies": ["2.2"]},
            ]},
        ]},
        "later": {"tasks": [{"id": 1, "title": "Other", "status": "deferred"}]},
    });
    let tree = TestTree::new();
    put(&tree, ".taskmaster/tasks/tasks.json", format!("{file:#}"));
    tree.ok("import .");
    let expected = [
        "Base P1",
        "First < Base ^Whole",
        "Other BLOCKED",
        "Second < First ^Whole",
        "Third CANCELLED < Second ^Whole",
        "Whole < Base, First, Second, Third",
    ];
    assert_eq!(board(&tree), expected);
    assert_body(&tree, "Base", &["- [ ] Run it"]);
    assert_eq!(shown(&tree, "Other")["labels"], json!(["later"]));
}

#[test]
fn github_from_gh_and_from_rest_are_the_same_issues() {
    let url = |number: u32| format!("https://example.com/o/r/issues/{number}");
    let gh = json!([
        {"number": 1, "title": "One", "state": "CLOSED", "stateReason": "NOT_PLANNED", "url": url(1)},
        {"number": 2, "title": "Two", "state": "OPEN", "url": url(2), "labels": [{"name": "priority: high"}],
            "body": "Why\r\n\r\n## Acceptance criteria\r\n- [x] Half", "blockedBy": {"nodes": [{"number": 1}]}},
        {"number": 3, "title": "Three", "state": "OPEN", "url": url(3), "body": "Blocked by #2."},
        {"number": 4, "title": "Four", "state": "OPEN", "url": url(4), "subIssues": {"nodes": [{"number": 3}]}},
    ]);
    let (tree, _) = imported("issues.json", gh.to_string());
    assert_eq!(
        board(&tree),
        ["Four < Three", "One CANCELLED", "Three < Two ^Four", "Two P1 < One"]
    );
    assert_body(&tree, "Two", &["Why\n", "## Acceptance criteria\n\n- [x] Half\n"]);

    let first = json!([{"number": 2, "title": "Two", "state": "open", "html_url": url(2)}]);
    let second = json!([{"number": 5, "title": "Fix", "state": "open", "pull_request": {}}]);
    put(&tree, "pages.json", format!("{first}{second}"));
    let report = tree.json("import pages.json");
    assert_eq!((&report["created"], &report["existing"]), (&json!(0), &json!(1)));
    assert_noted(&report, &["#5 is skipped: it is a pull request"]);
}

#[test]
fn backlog_md() {
    let tree = TestTree::new();
    let task = |path: &str, front: &str, body: &str| {
        put(&tree, &format!("backlog/{path}.md"), format!("---\n{front}\n---\n\n{body}"));
    };
    put(&tree, "backlog/config.yml", "statuses: [\"Icebox\", \"Cooking\", \"Live\"]\n");
    put(&tree, "backlog/tasks/readme.md", "# Tasks\n");
    task("completed/x-1", "id: X-1\ntitle: Shipped\nstatus: Live", "");
    task(
        "tasks/x-2",
        "id: X-2\ntitle: 'Fix: it'\nstatus: Icebox\npriority: high\nlabels:\n  - cli\n\
         dependencies: [task-1]\ncreated_date: '2026-08-23 19:13'\nonStatusChange: touch ran",
        "## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\nWhy\n<!-- SECTION:DESCRIPTION:END -->\n\n\
         ## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 One\n- [ ] #2 Two\n<!-- AC:END -->\n\n\
         ## Implementation Notes\n\nHow\n",
    );
    task("tasks/x-2.1", "id: X-2.1\ntitle: Sub\nstatus: Won't Do\nparent_task_id: X-2", "");
    task("archive/tasks/x-2", "id: X-2\ntitle: Earlier\nstatus: To Do", "");
    task("drafts/draft-1", "id: DRAFT-1\ntitle: Idea\nstatus: Draft", "");
    let report = tree.json("import backlog");
    let expected = [
        "Earlier CANCELLED",
        "Fix: it P1 < Shipped, Sub",
        "Idea BLOCKED",
        "Shipped DONE",
        "Sub CANCELLED < Shipped ^Fix: it",
    ];
    assert_eq!(board(&tree), expected);
    assert_body(
        &tree,
        "Fix: it",
        &["it\n\nWhy\n\n### Implementation Notes", "- [x] One\n- [ ] Two\n"],
    );
    assert_eq!(shown(&tree, "Fix: it")["created_at"], "2026-08-23T19:13:00Z");
    assert_noted(&report, &["onStatusChange", "also the id of another file", "is a draft"]);
    assert!(!tree.project.join("ran").exists());
    assert_eq!(tree.json("import backlog/tasks/x-2.md")["created"], 0);
}

#[test]
fn pipelines_as_stored_and_as_defined() {
    let stored = "---\nid: P-1\nsteps_count: 2\n---\n\n# 流水线定义\n\n\
        ### Step 1: 审查\n- **Agent**: eve\n\n```\nLook\n```\n\n\
        ### Step 2: fix\n- **Agent**: nobody-01\n- **依赖**: 审查\n\n```\nMend\n{{审查}} {{file}}\n```\n\n\
        ---\n\n## 审批\n";
    let defined = "id: P-1\nsteps:\n  - id: 审查\n    agent: eve\n    prompt: Look\n\
        \x20 - id: fix\n    prompt: |\n      Mend\n      {{审查}} {{file}}\n";
    for content in [stored, defined] {
        let tree = TestTree::team();
        put(&tree, "pipelines/P-1.yaml", content);
        let report = tree.json("import pipelines");
        assert_eq!(board(&tree), ["fix: Mend < 审查: Look", "审查: Look ASSIGNED"]);
        assert_body(&tree, "fix: Mend", &["(the result of the step '审查', in its handoff)"]);
        assert_noted(&report, &["{{placeholder}}"]);
    }
}
