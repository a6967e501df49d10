//! What holds for every command: errors, exit codes, lists and pipes.

use std::process::Stdio;

use serde_json::Value;

use crate::tree::{Ran, TestTree};

#[test]
fn misuse_exits_1_and_suggests_the_nearest_word() {
    let tree = TestTree::new();
    tree.refused("task lst", "'list'");
    tree.refused("task create A --priorty P1", "'--priority'");
    tree.refused("task list --status REVEIW", "did you mean REVIEW?");
    tree.refused("task", "Usage");
    TestTree::empty().refused("status", "collab setup");
}

#[test]
fn with_json_an_error_is_json_on_stderr() {
    let tree = TestTree::new();
    for (line, code) in [
        ("task show T-1", "not_found"),
        ("task create", "usage"),
        ("task list --status x", "invalid_input"),
    ] {
        let error: Value =
            serde_json::from_str(&tree.refused(&format!("{line} --json"), "")).unwrap();
        assert_eq!(error["error"]["code"], code);
        assert!(
            error["error"]["message"].is_string() && error["error"]["hint"].is_string(),
            "{error}"
        );
    }
}

#[test]
fn text_lists_stop_at_fifty_rows_and_json_lists_are_whole() {
    let tree = TestTree::new();
    (0..60).for_each(|n| {
        tree.write(&format!("tasks/T-{n}.md"), "---\nstatus: DRAFT\nlabels: [a]\n---\n")
    });
    assert!(tree.ok("task list").ends_with("… 10 more (--limit 0 shows all)\n"));
    assert_eq!(tree.ok("task list --limit 0").lines().count(), 60);
    assert_eq!(
        (tree.column("task list", "id").len(), tree.column("task list --limit 7", "id").len()),
        (60, 7)
    );
    let task = &tree.json("task list")[0];
    assert_eq!(
        (&task["labels"], task.get("assignee")),
        (&serde_json::json!(["a"]), Some(&Value::Null))
    );
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let tree = TestTree::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Ran::of(tree.command("shard show").stdout(Stdio::from(writer)));
    assert_eq!((ran.code, ran.err.as_str()), (0, ""));
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let tree = TestTree::new();
    tree.edit("MANIFEST.md", "format: 1", "format: 7");
    tree.refused("task create A", "format 7");
}

#[test]
fn the_program_describes_itself() {
    let tree = TestTree::empty();
    for line in ["--version", "-v", "version"] {
        assert_eq!(tree.ok(line), concat!("collab ", env!("CARGO_PKG_VERSION"), "\n"));
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(tree.ok(&format!("completions {shell}")).contains("handshake"));
    }
    tree.ok("manual --man man");
    assert!(
        std::fs::read_to_string(tree.project.join("man/collab-task-create.1"))
            .unwrap()
            .contains(".SH SYNOPSIS")
    );
}
