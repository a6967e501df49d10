//! `log` and `restore`.

use collab::{Context, ops::shard};

use crate::tree::TestTree;

#[test]
fn the_log_says_who_changed_what_and_any_revision_comes_back() {
    let tree = TestTree::team();
    tree.ok("shard set focus First --as rita");
    let first = tree.read("SHARD.md");
    tree.edit("SHARD.md", "First", "Second");
    assert_eq!(tree.column("log .shared/SHARD.md", "by"), ["direct edit", "rita", "user"]);
    let log = tree.json("log SHARD.md");
    assert!(log[0]["diff"].as_str().unwrap().contains("-First\n+Second\n"));
    let rev = log[1]["rev"].as_str().unwrap();
    tree.refused(&format!("restore SHARD.md {rev} --as carl"), "takes L3");
    tree.refused("restore SHARD.md zzz", "no revision");
    tree.ok(&format!("restore SHARD.md {}", &rev[..8]));
    assert!(tree.ok("shard show").contains("First"));
    assert_eq!(tree.read("SHARD.md"), first);
    tree.refused("log ../secret", "not a document");
}

#[test]
fn a_deleted_file_that_was_only_ever_listed_can_be_restored() {
    let tree = TestTree::new();
    let text = "---\nstatus: DRAFT\n---\n# By hand\n";
    tree.write("tasks/T-1-hand.md", text);
    tree.ok("task list");
    std::fs::remove_file(tree.path("tasks/T-1-hand.md")).unwrap();
    assert_eq!(tree.json("log")[0]["event"], "deleted");
    tree.ok("restore T-1");
    assert_eq!(tree.read("tasks/T-1-hand.md"), text);
}

#[test]
fn history_is_bounded_however_often_a_file_is_written() {
    let tree = TestTree::new();
    let context = Context::open(tree.path("")).unwrap();
    for n in 0..700 {
        shard::set(&context, &shard::Set::new("focus", format!("{n} {}", "x".repeat(1500))))
            .unwrap();
    }
    let kept = collab::ops::history::log(&context, Some("SHARD.md"), None).unwrap().len();
    assert!((200..=420).contains(&kept), "{kept}");
}

#[test]
fn only_the_human_makes_or_unmakes_a_chief_by_restoring_a_badge() {
    let tree = TestTree::team();
    let issue = |flags: &str| {
        tree.ok(&format!("badge issue eve {flags}"));
        format!("restore BADGE-eve.md {}", tree.column("log BADGE-eve.md", "rev")[0])
    };
    let (to_l2, to_l4) = (issue("--role L2"), issue("--role L4"));
    tree.refused(&format!("{to_l2} --as chief"), "only the human");
    let to_l4_after_a_loan = issue("--role L1 --ttl 1h");
    issue("--role L3");
    for line in [&to_l4, &to_l4_after_a_loan] {
        tree.refused(&format!("{line} --as chief"), "only the human");
    }
    tree.ok(&format!("{to_l2} --as chief"));
    tree.ok(&to_l4);
}
