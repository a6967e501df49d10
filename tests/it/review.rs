//! Handoffs and reviews.

use crate::tree::{Ran, TestTree};
use serde_json::Value;
use serde_json::json;
use std::fs;

impl TestTree {
    /// Hands `eve`'s task to `to`, and gives the handoff's id.
    fn hand_off(&self, task: &str, to: &str) -> String {
        self.field(&format!("handoff create --task {task} --to {to} --as eve"), "id")
    }

    fn verdict(&self, id: &str, by: &str, verdict: &str) -> String {
        self.field(&format!("review submit {id} --as {by} --verdict {verdict}"), "task_status")
    }
}

#[test]
fn a_handoff_records_the_branchs_commit_and_files_and_reaches_only_its_reviewer() {
    let tree = TestTree::team();
    tree.git("init -q");
    let base = tree.commit_file("old.rs");
    let id = tree.started_task("Login");
    tree.git("switch -qc login");
    tree.commit_file("src/登录 a.rs");
    let commit = tree.commit_file("b.rs");
    fs::write(tree.project.join("b.rs"), "more").unwrap();
    let notes = "--done 'the form\n## What is next' --review lockout --next logout";
    let ran = tree.run(&format!("handoff create --task {id} --to carl {notes} --as eve --json"));
    assert!(ran.err.contains("uncommitted"), "{ran:?}");
    let handoff = ran.json();
    let facts = ["commit", "base", "branch", "files"].map(|key| &handoff[key]);
    assert_eq!(json!(facts), json!([commit, base, "login", ["b.rs", "src/登录 a.rs"]]));
    assert!(handoff["uncommitted"].as_array().unwrap().contains(&json!("b.rs")));
    assert_eq!(handoff["body"].as_str().unwrap().matches("\n## What is next").count(), 1);
    assert_eq!(tree.field(&format!("task show {id}"), "status"), "REVIEW");
    assert_eq!(tree.column("inbox check carl", "type"), ["review_request"]);
    assert_eq!(tree.json("inbox check chief"), json!([]));
    tree.prints("handshake carl", &["Waiting for my review", handoff["id"].as_str().unwrap()]);
    tree.prints(&format!("handoff show {id}"), &[&commit, "the form", "lockout", "logout"]);
    assert_eq!(tree.json(&format!("handoff show {id}"))["missing_commit"], Value::Null);
}

#[test]
fn on_the_main_branch_a_handoff_covers_the_commits_since_the_task_began() {
    let tree = TestTree::team();
    tree.git("init -q");
    let mut old = tree.program("git");
    old.args("-c user.name=t -c user.email=t@example.invalid commit --allow-empty -m x".split(' '));
    Ran::of(old.env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")).ok();
    let log = "## Progress log\n\n| Time | By | Event |\n|---|---|---|\n\
               | 2002-01-01T00:00:00Z | eve | ASSIGNED → IN_PROGRESS |\n";
    tree.write("tasks/T-1.md", format!("---\nstatus: IN_PROGRESS\nassignee: eve\n---\n{log}"));
    let first = tree.commit_file("a.rs");
    tree.commit_file("b.rs");
    let files = |flags: &str| {
        tree.json(&format!("handoff create --task T-1 --to rita --as eve {flags}"))["files"].clone()
    };
    assert_eq!(files(""), json!(["a.rs", "b.rs"]));
    assert_eq!(files(&format!("--base {first}")), json!(["b.rs"]));
    assert_eq!(files("--commit HEAD~1"), json!(["a.rs"]));
}

#[test]
fn a_handoff_of_very_many_files_lists_the_first_and_counts_all() {
    let tree = TestTree::team();
    tree.git("init -q");
    let task = tree.started_task("A");
    fs::create_dir(tree.project.join("many")).unwrap();
    for n in 0..700 {
        fs::write(tree.project.join(format!("many/{n:0100}")), "").unwrap();
    }
    tree.git("add many");
    tree.git("commit -qm many");
    let shown = tree.json(&format!("handoff show {}", tree.hand_off(&task, "rita")));
    assert_eq!(shown["files_total"], 700);
    assert!((1..700).contains(&shown["files"].as_array().unwrap().len()));
}

#[test]
fn requested_changes_mean_rework_and_approval_leads_to_the_humans_confirmation() {
    let tree = TestTree::team();
    let id = tree.started_task("Login");
    let first = tree.hand_off(&id, "rita");
    let findings = "--blocking 'src/a.rs:12 leaks' --nit naming --strength tests";
    assert_eq!(tree.verdict(&first, "rita", &format!("changes-requested {findings}")), "REWORK");
    let review = tree.json(&format!("review show {id}"));
    assert_eq!(review["blocking"], json!([{"file": "src/a.rs", "line": 12, "text": "leaks"}]));
    assert_eq!(
        (&review["nits"][0]["text"], &review["strengths"][0]),
        (&json!("naming"), &json!("tests"))
    );
    assert!(tree.read(&tree.column("inbox check eve", "path")[0]).contains("src/a.rs:12 leaks"));
    tree.prints("handshake eve", &["REWORK", "changes-requested by rita"]);

    let second = tree.hand_off(&id, "rita");
    assert_eq!(tree.column("handoff list", "id"), [&*second, &first]);
    tree.refused(&format!("review submit {first} --verdict approved --as rita"), "has changed");
    assert_eq!(tree.verdict(&id, "rita", "approved"), "REVIEW");
    tree.prints("status", &["confirm", &format!("collab task update {id} DONE")]);
    assert_eq!(tree.json("handshake rita")["reviews"], 0);
    assert_eq!(tree.verdict(&id, "user", "approved"), "DONE");
    tree.ok("doctor");
}

#[test]
fn newer_work_clears_approvals() {
    let tree = TestTree::team();
    let id = tree.started_task("Login");
    tree.verdict(&tree.hand_off(&id, "rita"), "rita", "approved");
    tree.hand_off(&id, "rita");
    assert_eq!(tree.json(&format!("task show {id}"))["approvals"], json!([]));
}

#[test]
fn an_l2s_approval_is_advice_and_a_question_waits_for_an_answer() {
    let tree = TestTree::team();
    let id = tree.started_task("Login --reviewer rita");
    tree.hand_off(&id, "carl");
    assert_eq!(tree.verdict(&id, "carl", "needs-discussion --summary 'why a cookie?'"), "REVIEW");
    assert_eq!(tree.column("inbox pending --as eve", "from"), ["carl"]);
    assert_eq!(tree.verdict(&id, "carl", "approved"), "REVIEW");
    assert_eq!(tree.json(&format!("task show {id}"))["approvals"], json!([]));
    assert_eq!(tree.column("inbox check rita", "from"), ["carl"]);
    assert_eq!(tree.verdict(&id, "rita", "approved"), "DONE");
}

#[test]
fn work_handed_to_the_human_is_in_status_whoever_has_the_last_word() {
    let tree = TestTree::team();
    let id = tree.started_task("Login --reviewer rita");
    tree.hand_off(&id, "user");
    assert_eq!(tree.json("status")["needs_you"][0]["id"], id);
}

#[test]
fn bad_handoffs_and_reviews_change_nothing() {
    let tree = TestTree::team();
    let (open, waiting) = (tree.started_task("Open"), tree.task("Waiting --assignee carl"));
    let own = tree.field(&format!("task claim {} --as rita", tree.task("Own")), "id");
    tree.ok(&format!("task update {own} REVIEW --as rita"));
    let handoff = |task: &str, flags: &str| format!("handoff create --task {task} {flags}");
    let review = |task: &str, flags: &str| format!("review submit {task} --verdict {flags}");
    tree.refuses_all(&[
        (&handoff(&open, "--to rita --as carl"), "only its assignee"),
        (&handoff(&open, "--to ritta --as eve"), "rita"),
        (&handoff(&open, "--to otto --as eve"), "takes L2"),
        (&handoff(&open, "--to rita --commit=--all --as eve"), "not in a git repository"),
        (&handoff(&waiting, "--to rita --as carl"), "IN_PROGRESS"),
        (&handoff(&own, "--to rita --as rita"), "its own task"),
        (&review(&open, "approved --as rita"), "not in REVIEW"),
        (&review(&own, "approved --as rita"), "its own task"),
        (&review(&own, "approved --as eve"), "takes L2"),
        (&review(&own, "fine --as chief"), "changes-requested"),
        (&review(&own, "approved --blocking x --as chief"), "cannot have blocking"),
        (&review(&own, "approved --nit ' ' --as chief"), "empty"),
        (&format!("handoff show {open}"), "has no handoff"),
    ]);
}

#[test]
fn handoffs_and_reviews_written_directly_count_and_a_missing_commit_is_said() {
    let tree = TestTree::team();
    tree.git("init -q");
    tree.write("tasks/T-1.md", "---\nstatus: REVIEW\nassignee: eve\n---\n# Login\n");
    let keys = "task: T-1\nfrom: eve\nto: carl\ncommit: 1234e56\nbranch: login";
    tree.write("handoffs/login.md", format!("---\n{keys}\n---\n"));
    tree.prints("handshake carl", &["Waiting for my review", "login to carl"]);
    tree.prints("handoff show T-1", &["1234e56 is not in this clone", "git fetch origin login"]);
    let ran = tree.run("review submit T-1 --verdict needs-discussion --as carl");
    assert!(ran.code == 0 && ran.err.contains("not in this clone"), "{ran:?}");
    tree.edit("handoffs/login.md", "branch: login", "branch: a;touch b");
    assert!(!tree.field("handoff show T-1", "missing_commit").contains("touch"));

    let body = "## 必须修改\n\n1. `a.rs:3` 越界\n";
    tree.write(
        "reviews/r.md",
        format!("---\ntask: T-1\nreviewer: eve\nverdict: LGTM\n---\n{body}"),
    );
    assert_eq!(tree.json("review show r.md")["blocking"][0]["line"], 3);
    tree.write("reviews/lost.md", "---\ntask: T-2\nreviewer: rita\nverdict: approved\n---\n");
    tree.prints("doctor", &["eve cannot review its own task", "T-2, which does not exist"]);
}

#[test]
fn a_verdict_closes_the_request_for_it_and_a_question_does_not() {
    let tree = TestTree::team();
    for verdict in ["changes-requested", "approved"] {
        let id = tree.started_task("Login");
        tree.hand_off(&id, "carl");
        tree.verdict(&id, "carl", "needs-discussion");
        assert_eq!(tree.column("inbox check carl", "type"), ["review_request"]);
        tree.verdict(&id, "carl", verdict);
        assert_eq!(tree.json("inbox check carl"), json!([]), "{verdict}");
    }
}
