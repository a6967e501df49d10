//! File claims.

mod across_machines;

use crate::{
    support::team::minutes_from_now,
    tree::{Ran, TestTree},
};
use serde_json::json;
use std::fs;

#[test]
fn an_overlap_is_refused_whole_with_the_holder_and_the_reason() {
    let tree = TestTree::team();
    tree.ok("claim add 'src/**/*.rs' --intent delete --reason 'moving to lib' --as eve");
    let refusal = tree.refused("claim add docs/a.md '**/auth/*' --as carl", "claimed by eve");
    assert!(refusal.contains("moving to lib") && refusal.contains("delete"), "{refusal}");
    assert_eq!(tree.column("claim list", "agent"), ["eve"]);
    tree.ok("claim add 'src/**/*.md' --as carl");
    tree.ok("claim check src/a.rs --as eve");
    assert_eq!(tree.run("claim check SRC/a.rs --as carl").code, 1);
    tree.prints("handshake carl", &["My claims", "src/**/*.md", "eve: src/**/*.rs"]);
    tree.prints("status", &["Claims", "moving to lib"]);
}

#[test]
fn of_eight_simultaneous_claims_of_one_path_one_stands() {
    let tree = TestTree::crowd();
    assert_eq!(tree.race("claim add src/a.rs").iter().filter(|ran| ran.code == 0).count(), 1);
    assert_eq!(tree.column("claim list", "agent").len(), 1);
}

#[test]
fn a_path_is_the_same_from_every_folder_and_worktree() {
    let tree = TestTree::team();
    tree.git("init -q");
    tree.commit_file("src/a.rs");
    tree.git("worktree add -q -b side ../side");
    let elsewhere = tree.project.with_file_name("side").join("src");
    let claim = Ran::of(tree.command("claim add a.rs --as eve --json").current_dir(&elsewhere));
    assert_eq!(claim.json()["paths"], json!(["src/a.rs"]));
    tree.refused("claim add ./docs/../src --as carl", "claimed by eve");
    tree.prints("who", &["side"]);
}

#[test]
fn bad_claims_change_nothing() {
    let tree = TestTree::team();
    tree.ok("badge issue doc --role L1 --scope 'docs/**'");
    let id = tree.started_task("Login");
    tree.ok("claim add held.rs --as eve");
    tree.refuses_all(&[
        ("claim add ../outside --as eve", "outside the project"),
        ("claim add '' --as eve", "empty"),
        ("claim add 'src/[a' --as eve", "not closed"),
        ("claim add .shared/SHARD.md --as eve", "part of the tree"),
        ("claim add a.rs --ttl soon --as eve", "--ttl"),
        ("claim add a.rs --intent burn --as eve", "modify"),
        ("claim add a.rs --as otto", "takes L1"),
        ("claim add docs/a.md src/a.rs --as doc", "outside the scope"),
        (&format!("claim add a.rs --task {id} --as carl"), "held by eve"),
        ("claim release held.rs --as chief", "claimed by eve"),
        ("claim release other.rs --as eve", "no claim"),
        ("claim clear --as chief", "only the human"),
        ("claim check --staged", "git checkout"),
    ]);
}

#[test]
fn claims_end_with_their_task_by_release_or_by_the_human() {
    let tree = TestTree::team();
    let id = tree.started_task("Login");
    tree.ok(&format!("claim add login.rs --task {id} --as eve"));
    tree.ok(&format!("task update {id} REVIEW --as eve"));
    tree.refused("claim add login.rs --as carl", "Login");
    tree.ok(&format!("task update {id} DONE"));
    assert_eq!(fs::read_dir(tree.path("claims")).unwrap().count(), 0);

    tree.ok("claim add a.rs b.rs --as eve");
    tree.ok("claim release a.rs --as eve");
    assert_eq!(tree.json("claim list")[0]["paths"], json!(["b.rs"]));
    tree.ok("claim add a.rs --as carl");
    tree.ok("claim clear --holder eve");
    assert_eq!(tree.column("claim list", "agent"), ["carl"]);
    tree.prints("inbox check eve", &["was cleared"]);
}

#[test]
fn activity_renews_a_claim_but_does_not_revive_one_that_ran_out() {
    for (minutes_left, renewed) in [(10, true), (-10, false)] {
        let tree = TestTree::team();
        let claim = tree.json("claim add a.rs --as eve");
        let [path, expiry] = ["path", "expires_at"].map(|key| claim[key].as_str().unwrap());
        tree.edit(path, expiry, &minutes_from_now(minutes_left));
        tree.ok("inbox check --as eve");
        let expiries = tree.column("claim list", "expires_at");
        assert_eq!(expiries.iter().any(|at| *at > minutes_from_now(50)), renewed, "{expiries:?}");
        assert_eq!(tree.run("claim add a.rs --as carl").code, i32::from(renewed));
    }
}

#[test]
fn a_claim_runs_out_by_its_holders_clock() {
    let tree = TestTree::team();
    tree.ok("working x --as eve");
    let expiry = minutes_from_now(-90);
    tree.write("claims/a.md", format!("---\nagent: eve\npaths: a.rs\nexpires_at: {expiry}\n---\n"));
    tree.ok("claim check a.rs");
    tree.shift_presence("eve", "clock", -120);
    tree.prints("claim check a.rs", &["claimed by eve", "m left"]);
}

#[test]
fn a_claim_written_directly_holds_and_one_that_breaks_a_rule_is_reported() {
    let tree = TestTree::team();
    tree.write("claims/mine.md", "---\nagent: @eve\npaths: src/, docs/a.md\n---\n# Refactor\n");
    tree.refused("claim add src/a.rs --as carl", "Refactor");
    tree.ok("claim add lib.rs --as carl");
    tree.write("claims/late.md", "---\nagent: eve\npaths: [lib.rs]\n---\n");
    tree.write("claims/observer.md", "---\nagent: otto\npaths: [free.rs]\n---\n");
    tree.write("claims/vague.md", "---\nagent: eve\n---\n");
    tree.ok("claim check lib.rs free.rs --as carl");
    tree.prints("doctor", &["late.md: lib.rs overlaps", "otto is L0", "paths: missing"]);
    tree.edit("claims/mine.md", "paths:", "status: released\npaths:");
    tree.ok("claim add src/a.rs --as carl");
}

#[test]
fn the_staged_check_sees_both_names_of_a_renamed_file() {
    let tree = TestTree::team();
    tree.git("init -q");
    tree.commit_file("src/ä [1].rs");
    tree.ok("claim add src --as eve");
    tree.ok("claim check --staged --as carl");
    tree.git("mv 'src/ä [1].rs' moved.rs");
    let ran = tree.run("claim check --staged --as carl");
    assert!(ran.code == 1 && ran.out.contains("src/ä [1].rs is claimed by eve"), "{ran:?}");
    tree.ok("claim check --staged --as eve");

    let unknown = || Ran::of(tree.command("claim check --staged").env("CLAUDECODE", "1")).code;
    assert_eq!(unknown(), 1);
    tree.ok("claim clear");
    assert_eq!(unknown(), 0);
}

#[cfg(unix)]
#[test]
fn as_a_git_hook_the_staged_check_stops_a_commit_of_all_changes() {
    use std::os::unix::fs::PermissionsExt;
    let tree = TestTree::team();
    tree.git("init -q");
    tree.commit_file("a.rs");
    let hook = tree.project.join(".git/hooks/pre-commit");
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    let program = crate::tree::PROGRAM;
    fs::write(&hook, format!("#!/bin/sh\nexec '{program}' claim check --staged\n")).unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    tree.ok("claim add a.rs --as eve");
    fs::write(tree.project.join("a.rs"), "changed").unwrap();
    let commit = "-c user.name=t -c user.email=t@example.invalid commit -am x".split(' ');
    Ran::of(tree.program("git").args(commit)).refused("claimed by eve");
}
