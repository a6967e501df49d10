//! What a handoff lists, and what a reviewer sees of it.

use serde_json::json;

use super::project::{Project, TEAM};

#[test]
fn a_handoff_lists_neither_landed_work_nor_the_humans_commits() {
    let project = Project::new();
    let task = project.start("Mine");
    project.commit_in(&task, &[("mine", "a line\n")]);
    project.landed(&[("peers", "")]);
    project.commit_in("", &[("humans", "")]);
    project.git_in(&task, &format!("merge -q {TEAM}"));
    project.git_in(&task, "merge -q main");
    assert_eq!(project.hand_off(&task, &task)["files"], json!(["mine"]));
    let patch = project.ok(&format!("diff {task}"));
    assert!(
        patch.contains("+a line") && !patch.contains("peers") && !patch.contains("humans"),
        "{patch}"
    );
}

#[test]
fn a_task_with_no_commit_lists_no_changes() {
    let project = Project::new();
    project.commit_in("", &[("humans", "")]);
    let in_checkout = project.started_task("Here");
    let handed =
        project.run(&format!("handoff create --task {in_checkout} --to carl --as eve --json"));
    assert!(handed.err.contains("no commit is this task's own"), "{handed:?}");
    assert_eq!(handed.json()["files"], json!([]));

    let in_worktree = project.started_task("There");
    project.commit_in("", &[("later", "")]);
    project.add_worktree(&in_worktree);
    assert_eq!(project.hand_off(&in_worktree, &in_worktree)["files"], json!([]));
    project.prints(&format!("diff {in_worktree}"), &["no committed changes"]);
}

#[test]
fn in_a_shared_checkout_a_peers_commits_are_left_out() {
    let project = Project::new();
    let mine = project.started_task("Mine");
    project.commit_in("", &[("first", "")]);
    let theirs = project.field(&format!("task claim {} --as carl", project.task("Theirs")), "id");
    project.commit_in("", &[("handed", "")]);
    let handed = project.json(&format!("handoff create --task {theirs} --to rita --as carl"));
    assert_eq!(handed["files"], json!(["handed"]));
    project.ok("claim add claimed --as rita");
    project.commit_in("", &[("claimed", "")]);
    project.commit_in("", &[("named", "")]);
    project.git(&format!("commit -q --amend -m '{theirs}: more'"));
    project.commit_in("", &[("last", "")]);

    assert_eq!(project.hand_off("", &mine)["files"], json!(["first", "last"]));
    assert_eq!(project.ok(&format!("diff {mine}")).matches("diff --git").count(), 2);
}

#[test]
fn an_approval_does_not_pass_to_a_commit_that_was_not_seen() {
    let project = Project::new();
    let task = project.start("Work");
    let seen = project.commit_in(&task, &[("a", "")]);
    project.hand_off(&task, &task);
    project.ok(&format!("diff {task} --as carl"));
    project.ok(&format!("handoff show {task}"));
    project.commit_in(&task, &[("b", "")]);
    project.hand_off(&task, &task);

    let stale = "is not the commit";
    project.refuses_all(&[
        (&format!("review submit {task} --verdict approved --as carl"), stale),
        (&format!("review submit {task} --verdict approved --commit {seen} --as rita"), stale),
        (&format!("task update {task} DONE"), stale),
        (&format!("task update {task} DONE --commit {seen} --as rita"), stale),
    ]);
    project.ok(&format!("diff {task} --as carl"));
    project.approve(&task);
}

#[test]
fn dropped_criteria_are_shown_to_the_reviewer_and_the_human() {
    let project = Project::new();
    let task = project.start("Work --acceptance 'it is fast|it is tested|it is small'");
    let path = project.field(&format!("task show {task}"), "path");
    project.edit(&path, "- [ ] it is tested\n", "");
    project.edit(&path, "- [ ] it is fast", "- [x] It is fast");
    project.commit_in(&task, &[("a", "")]);
    assert_eq!(project.hand_off(&task, &task)["dropped_criteria"], json!(["it is tested"]));
    assert!(project.mail_of("carl").contains("it is tested"));

    project.approve(&task);
    project.edit(&path, "- [ ] it is small\n", "");
    project.land("");
    project.prints("accept --dry-run", &["it is tested; it is small"]);
}
