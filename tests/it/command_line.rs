//! What holds for every command: errors, exit codes, lists and pipes.

#[path = "budget.rs"]
mod budget;
#[path = "digest.rs"]
mod digest;
#[path = "next.rs"]
mod next;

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

#[test]
fn every_command_is_in_a_group_of_the_help_and_everyday_ones_come_first() {
    let tree = TestTree::empty();
    let help = tree.ok("--help");
    assert!(!help.contains("Other commands"), "add them to GROUPS in src/cli/help.rs:\n{help}");
    let manual = tree.ok("manual");
    let commands: Vec<_> =
        manual.lines().filter_map(|line| line.strip_prefix("## collab ")).collect();
    assert!(commands.len() > 40);
    for command in commands {
        assert_eq!(help.matches(&format!("\n  {command} ")).count(), 1, "{command}");
    }
    let places = ["  status ", "  next ", "  setup ", "  hook "].map(|name| help.find(name));
    assert!(places.is_sorted(), "{help}");
}

#[test]
fn collab_alone_says_where_things_stand_and_what_to_do_next() {
    assert!(TestTree::empty().ok("").contains("collab setup"));
    let tree = TestTree::team();
    tree.prints("", &["Tasks: none", "Next: collab task add"]);
    let id = tree.started_task("Paint");
    tree.ok(&format!("task update {id} REVIEW --as eve"));
    tree.ok(&format!("task done {id} --as rita"));
    tree.prints("", &["1 REVIEW", "Next: collab task ", &id]);
    tree.prints("--as eve", &["Next: collab next"]);
}

#[test]
fn what_people_guess_works() {
    let tree = TestTree::team();
    let id = tree.field("task add Paint", "id");
    tree.ok(&format!("task start {id} --as eve"));
    tree.ok(&format!("task update {id} --status review --as eve"));
    assert_eq!(tree.column("tasks --status review", "id"), [id]);
    tree.ok("send user Hello --as eve");
    tree.ok("send --to user --title Again --as eve");
    assert_eq!(tree.column("inbox", "title"), ["Hello", "Again"]);
    assert_eq!(tree.ok("inbox list"), tree.ok("inbox"));
    tree.refused("send eve", "--title");
    assert_eq!(tree.field("send --to eve Third", "title"), "Third");
    tree.refused("send --to eve --title One two", "'two'");

    let cancelled = tree.task("Other");
    tree.ok(&format!("task cancel {cancelled}"));
    assert_eq!(tree.column("tasks --status open", "status"), ["REVIEW"]);
    assert_eq!(tree.column("tasks --status closed", "id"), [cancelled]);
}

#[test]
fn a_wrong_guess_is_told_what_to_type() {
    TestTree::team().refuses_all(&[
        ("task view T-1", "collab task show TASK"),
        ("agents", "collab who"),
        ("claims", "collab claim list"),
        ("task edit T-1 --assignee eve", "collab task assign TASK AGENT"),
        ("task update T-1 --priority P1", "collab task edit"),
        ("task add Two words", "in quotes"),
        ("send eve two words", "in quotes"),
        ("review T-1", "see `collab review --help`"),
        ("digest --since 2999-01-01", "in the future"),
        ("digest --since soon", "nor a date"),
    ]);
}

#[test]
fn a_hint_never_points_the_wrong_way() {
    let tree = TestTree::team();
    for (line, wrong) in [
        ("task add A --priority P5", "did you mean"),
        ("badge issue new --role L5", "did you mean"),
        ("task list --status unblocked", "did you mean"),
        ("review submit T-1 --verdict disapproved", "did you mean"),
        ("task unassign T-1", "'assign'"),
        ("done T-1", "discover"),
        ("task edit T-1 --status DONE", "as a value"),
    ] {
        let error = tree.refused(line, "hint");
        assert!(!error.contains(wrong), "{line}: {error}");
    }
}

#[test]
fn a_text_list_has_open_tasks_first_with_what_each_waits_for() {
    let tree = TestTree::team();
    let write = |id: &str, front: &str| {
        tree.write(&format!("tasks/{id}.md"), format!("---\n{front}\n---\n"))
    };
    for n in 0..92 {
        write(&format!("T-{n}"), "status: DONE\npriority: P0");
    }
    write("T-95", "status: DRAFT\ndepends_on: [T-1, T-97]");
    write("T-96", "status: DRAFT");
    write("T-97", "status: REVIEW\nassignee: eve\napprovals: [rita]");
    let list = tree.ok("task list");
    let rows: Vec<_> = list.lines().collect();
    assert!(rows[0].ends_with("T-97 (approved by rita)") && rows[1].starts_with("T-96"), "{list}");
    assert!(rows[2].ends_with("T-95 (waits for T-97)") && rows[3].contains("DONE"), "{list}");
    assert_eq!(tree.column("task list --open", "id").len(), 3);
    tree.prints("task show T-97", &["blocks: T-95"]);
    assert_eq!(tree.json("task show T-97")["blocks"], serde_json::json!(["T-95"]));
    tree.prints("badge revoke eve", &["T-97", "collab task assign"]);
}

#[test]
fn done_takes_several_tasks_and_reopen_undoes_one() {
    let tree = TestTree::team();
    let [first, unfinished, last] = ["A", "B", "C"].map(|title| tree.started_task(title));
    for id in [&first, &last] {
        tree.ok(&format!("task update {id} REVIEW --as eve"));
        tree.ok(&format!("task done {id} --as rita"));
    }
    let ran = tree.run(&format!("task done {first} {unfinished} {last}"));
    assert!(ran.code == 1 && ran.err.contains(&unfinished), "{}", ran.err);
    assert_eq!(tree.column("task list --status DONE", "id").len(), 2);

    tree.refuses_all(&[
        (&format!("task reopen {first} --as chief"), "only the human"),
        (&format!("task reopen {unfinished}"), "not closed"),
        (&format!("task update {first} REWORK"), "collab task reopen"),
    ]);
    tree.prints(&format!("task reopen {first}"), &["REVIEW (eve; approved by rita)"]);
    tree.ok(&format!("task cancel {unfinished} --as rita"));
    tree.refused(&format!("task reopen {unfinished} --as eve"), "takes L3");
    assert_eq!(
        tree.field(&format!("task reopen {unfinished} --as chief"), "status"),
        "IN_PROGRESS"
    );
    tree.prints("inbox check eve", &[&format!("Reopened {unfinished}")]);
    assert!(!tree.ok("inbox check eve").contains("Cancelled"));
    tree.ok("doctor");
}
