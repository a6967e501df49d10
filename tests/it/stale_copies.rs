//! An agent reads a file, a command changes it, and the agent saves its old copy with an edit.

use std::{
    fs::File,
    time::{Duration, SystemTime},
};

use crate::tree::TestTree;

const FOCUS: &str = "_(what the team is working towards)_";

/// A tree in which two edits of the focus have collided, and the record's id.
fn collided() -> (TestTree, String) {
    let tree = TestTree::team();
    let old = tree.read("SHARD.md");
    tree.ok("shard set focus Apples");
    tree.write("SHARD.md", old.replace(FOCUS, "Pears"));
    tree.ok("shard show");
    let ids = tree.column("conflict list", "id");
    assert_eq!(ids.len(), 1);
    (tree, ids[0].clone())
}

fn focus(tree: &TestTree) -> String {
    tree.field("status", "focus")
}

#[test]
fn stale_direct_edit_is_merged_not_lost_by_whichever_command_reads_it() {
    for (line, version) in [
        ("shard show", "1"),
        ("status", "2"),
        ("handshake otto", "9"),
        ("shard set running Up", "1"),
        ("doctor", "2"),
    ] {
        let tree = TestTree::team();
        let old = tree.read("SHARD.md");
        tree.ok("shard set todo Command");
        tree.write(
            "SHARD.md",
            old.replace(FOCUS, "Direct").replace("version: 1", &format!("version: {version}")),
        );
        tree.ok(line);
        let merged = tree.read("SHARD.md");
        assert!(merged.contains("Command") && merged.contains("Direct"), "{line}: {merged}");
        assert!(
            tree.json("shard show")["version"].as_u64().unwrap()
                > version.parse::<u64>().unwrap().max(2)
        );
        assert!(tree.column("conflict list", "id").is_empty());
    }
}

#[test]
fn a_stale_task_keeps_its_new_status_and_log_even_when_only_listed() {
    let tree = TestTree::team();
    let path = tree.field("task create Login --assignee eve --acceptance one", "path");
    let old = tree.read(&path);
    tree.ok("task update T- IN_PROGRESS --as eve");
    tree.ok("task comment T- Halfway --as eve");
    // The agent's buffer stays stale, and it saves twice.
    for edited in [
        old.replace("[ ]", "[x]").replace("P2", "P0"),
        old.replace("[ ]", "[x]").replace("P2", "P1"),
    ] {
        tree.write(&path, edited);
        assert_eq!(tree.column("task list", "status"), ["IN_PROGRESS"]);
    }
    let merged = tree.read(&path);
    assert!(
        ["[x] one", "Halfway", "priority: P1"].iter().all(|words| merged.contains(words)),
        "{merged}"
    );
    assert!(tree.column("conflict list", "id").is_empty());
}

#[test]
fn a_copy_from_before_our_first_write_is_merged_too() {
    let tree = TestTree::new();
    let old = "# Notes\n\n- one\n- two\n";
    tree.write("memory/notes.md", old);
    tree.ok("memory add notes Command");
    tree.write("memory/notes.md", old.replace("- one", "- one\n- Direct"));
    let merged = tree.ok("memory show notes");
    assert!(merged.contains("Command") && merged.contains("Direct"), "{merged}");
}

#[test]
fn an_edit_of_the_current_text_stands_as_it_is_even_if_it_removes_things() {
    let tree = TestTree::new();
    tree.ok("shard set todo Gone");
    let edited = tree.read("SHARD.md").replace("Gone\n", "");
    tree.write("SHARD.md", &edited);
    assert_eq!(tree.run("shard show").err, "");
    assert_eq!(tree.read("SHARD.md"), edited);
}

#[test]
fn a_save_with_no_base_stands_with_a_warning_and_the_old_text_is_kept() {
    let tree = TestTree::new();
    tree.ok("shard set todo Precious");
    tree.write("SHARD.md", "# All new\n");
    assert!(tree.run("shard show").err.contains("dropped"));
    assert!(tree.ok("log SHARD.md").contains("-Precious"));
}

#[test]
fn a_stale_rewrite_that_leaves_rev_out_is_merged() {
    let tree = TestTree::team();
    let path = tree.field("task create Login --assignee eve --description Argon2", "path");
    let old = tree.read(&path);
    tree.ok("task comment T- Acknowledged --as eve");
    tree.ok("task update T- IN_PROGRESS --as eve");
    let kept = old.lines().filter(|line| !line.starts_with("rev:"));
    let rewritten: String = kept.map(|line| format!("{line}\n")).collect();
    tree.write(&path, rewritten.replace("Argon2", "scrypt"));
    tree.prints("task show T-", &["scrypt", "Acknowledged", "IN_PROGRESS"]);
    assert!(tree.column("conflict list", "id").is_empty());
}

#[test]
fn a_rewrite_without_rev_over_the_only_known_text_gives_a_record() {
    let tree = TestTree::new();
    for (rev, line) in [("rev: 1a2b3c\n", "Tokens expire"), ("", "Benchmarks are slow")] {
        tree.write("tasks/T-1.md", format!("---\nstatus: DRAFT\n{rev}---\n\n# Login\n\n{line}\n"));
        tree.prints("task show T-1", &[line]);
    }
    tree.prints("conflict show C-", &["Tokens expire"]);
}

#[test]
fn undoing_a_direct_edit_stands() {
    let tree = TestTree::team();
    let path = tree.field("task create Login --description Argon2", "path");
    let good = tree.read(&path);
    let body = good.rsplit("---\n\n").next().unwrap();
    for edited in [body, &good.replace("Argon2", "Argon2\n\nA note"), &good.replace("P2", "P0")] {
        for text in [edited, &good] {
            tree.write(&path, text);
            tree.run("task list");
            assert_eq!(tree.read(&path), text);
        }
    }
    assert!(tree.column("conflict list", "id").is_empty());
}

#[test]
fn undoing_a_command_stands_beside_a_record_but_an_old_backup_does_not() {
    for is_backup in [false, true] {
        let tree = TestTree::new();
        let old = tree.read("SHARD.md");
        tree.ok("shard set focus Apples");
        tree.write("SHARD.md", &old);
        if is_backup {
            let file = File::options().write(true).open(tree.path("SHARD.md")).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
        }
        assert_eq!(tree.ok("shard show").contains("Apples"), is_backup);
        assert_eq!(tree.column("conflict list", "id").is_empty(), is_backup);
    }
}

#[test]
fn a_direct_save_over_anothers_addition_is_recorded_but_a_rewording_is_not() {
    for (line, records) in [("- Benchmarks are slow", 1), ("- The tokens expire hourly", 0)] {
        let tree = TestTree::new();
        let old = "# Notes\n\n- one\n";
        for addition in ["", "- The token expires daily\n", &format!("{line}\n")] {
            tree.write("memory/notes.md", format!("{old}{addition}"));
            assert!(tree.ok("memory show notes").contains(addition));
        }
        assert_eq!(tree.column("conflict list", "id").len(), records, "{line}");
    }
}

#[test]
fn of_two_direct_saves_from_one_copy_the_first_is_kept_in_a_record() {
    let edits = [("P2", "P0"), ("[ ] one", "[x] one"), ("Argon2", "Argon2\n\nSee the old notes")];
    for (first, second) in [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)] {
        let tree = TestTree::new();
        let path = tree.field("task create Login --description Argon2 --acceptance one", "path");
        let copy = tree.read(&path);
        for (from, to) in [edits[first], edits[second]] {
            tree.write(&path, copy.replace(from, to));
            tree.ok("task list");
        }
        tree.ok("conflict resolve C- --take other");
        let text = tree.read(&path);
        assert!(text.contains(edits[first].1) && text.contains(edits[second].1), "{text}");
    }
}

#[test]
fn one_authors_direct_edits_in_a_row_give_no_record() {
    let tree = TestTree::new();
    let path = tree.field("task create Login --description Argon2 --acceptance one", "path");
    for (from, to) in [
        ("P2", "P0"),
        ("[ ] one", "[x] one"),
        ("P0", "P1"),
        ("Argon2", "scrypt"),
        ("P1", "P2"),
        ("[x] one", "[ ] one"),
        ("scrypt", "bcrypt"),
        ("bcrypt", "Argon2"),
        ("status: DRAFT", "status: BLOCKED"),
    ] {
        tree.edit(&path, from, to);
        assert_eq!(tree.run("task list").err, "", "{from} to {to}");
    }
}

#[test]
fn a_collision_gives_one_record_with_both_texts_and_mail_to_the_chief() {
    let (tree, id) = collided();
    let record = tree.field(&format!("conflict show {id}"), "body");
    assert!(record.contains("Apples") && record.contains("Pears"), "{record}");
    assert_eq!(tree.column("inbox check chief", "priority"), ["P1"]);
    assert!(!tree.read("SHARD.md").contains("<<<<"));
}

#[test]
fn a_ruling_takes_either_side_or_new_text_and_keeps_later_changes() {
    let outcomes = ["--take kept", "--take other", "--text Plums"].map(|choice| {
        let (tree, id) = collided();
        tree.ok("shard set todo Later");
        assert_eq!(
            tree.field(&format!("conflict resolve {id} {choice} --as chief"), "status"),
            "resolved"
        );
        assert!(tree.read("SHARD.md").contains("Later"));
        focus(&tree)
    });
    assert_eq!(outcomes, ["Pears", "Apples", "Plums"]);
}

#[test]
fn a_collision_of_statuses_can_be_settled_the_other_way() {
    let tree = TestTree::team();
    let path = tree.field("task create Login --assignee eve", "path");
    let old = tree.read(&path);
    tree.ok("task update T- IN_PROGRESS --as eve");
    tree.write(&path, old.replace("status: ASSIGNED", "status: BLOCKED"));
    assert_eq!(tree.field("task show T-", "status"), "BLOCKED");
    tree.refused("conflict resolve C- --text sideways", "does not fit");
    tree.ok("conflict resolve C- --take other");
    assert_eq!(tree.field("task show T-", "status"), "IN_PROGRESS");
}

#[test]
fn after_a_day_a_conflict_is_raised_to_the_human_once() {
    let (tree, id) = collided();
    assert!(tree.column("inbox check user", "id").is_empty());
    let record = tree.json(&format!("conflict show {id}"));
    tree.edit(
        record["path"].as_str().unwrap(),
        record["created_at"].as_str().unwrap(),
        "2020-01-01T00:00:00Z",
    );
    assert_eq!(tree.json("status")["needs_you"][0]["id"], id.as_str());
    tree.ok("handshake eve");
    assert_eq!(
        tree.column("inbox check user --all", "title"),
        [format!("Conflict {id} is overdue")]
    );
}
