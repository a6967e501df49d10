//! From a branch to the main line.

mod accept;
mod handoff;
mod kills;
mod mishaps;
pub mod project;
mod verify;

use project::{Project, TEAM};
use serde_json::json;

#[test]
fn a_pair_that_passes_alone_and_fails_together_is_caught() {
    let project = Project::new();
    let removal = project.approved(&[("names/old", "-")]);
    let usage = project.approved(&[("uses/old", "")]);
    for task in [&removal, &usage] {
        assert_eq!(project.json(&format!("verify {task}"))["passed"], true);
    }
    let main = project.tip("main");

    assert_eq!(project.land(""), ["landed", "failed"]);
    assert_eq!(project.landed_as(&removal), Some(project.tip(TEAM)));
    assert_eq!(project.status_of(&removal), "REVIEW");
    assert_eq!(project.status_of(&usage), "REWORK");
    assert!(project.mail_of("eve").contains("undefined: uses/old"));
    assert!(!project.has(TEAM, "uses/old"));
    assert_eq!(project.tip("main"), main);
}

#[test]
fn a_conflict_goes_back_with_its_files_and_the_rest_go_on() {
    let project = Project::new();
    project.approved(&[("notes", "two\n")]);
    let second = project.approved(&[("notes", "three\n")]);
    project.approved(&[("other", "")]);
    assert_eq!(project.land(""), ["landed", "conflict", "landed"]);
    assert_eq!(project.status_of(&second), "REWORK");
    assert!(project.mail_of("eve").contains("conflicts with collab/team in notes"));

    project.git_in(&second, &format!("merge -q -X ours {TEAM}"));
    assert_eq!(project.hand_off(&second, &second)["files"], json!(["notes"]));
    assert_eq!(project.land(&second), ["waiting"], "the old approval was for another commit");
    project.approve(&second);
    assert_eq!(project.land(""), ["landed"]);
    assert_eq!(project.git_in("", &format!("show {TEAM}:notes")), "three");
}

#[test]
fn nothing_lands_without_an_approval_of_the_very_commit() {
    let project = Project::new();
    let task = project.start("Work");
    assert_eq!(project.land(&task), ["waiting"]);
    let seen = project.commit_in(&task, &[("a", "")]);
    let handoff = project.hand_off(&task, &task);
    assert!(project.land("").is_empty());
    assert_eq!(
        project.run(&format!("land {task}")).code,
        1,
        "running it is not the human's approval"
    );

    project.ok(&format!("task update {task} DONE --as rita"));
    project.approve(&task);
    let unseen = project.commit_in(&task, &[("b", "")]);
    let path = handoff["path"].as_str().unwrap();
    project.edit(path, &seen, &unseen);
    assert_eq!(project.land(&task), ["waiting"]);

    project.edit(path, &unseen, &seen);
    for (status, by) in [("REWORK", "rita"), ("IN_PROGRESS", "eve"), ("REVIEW", "eve")] {
        project.ok(&format!("task update {task} {status} --as {by}"));
    }
    assert_eq!(project.land(&task), ["waiting"], "that commit was sent back");
}

#[test]
fn landing_frees_dependants_and_brings_their_worktrees_the_code() {
    let project = Project::new();
    let first = project.approved(&[("names/new", "")]);
    let second = project.task(&format!("Second --depends-on {first} --assignee eve"));
    project.add_worktree(&second);
    project.refused(&format!("task claim {second} --as eve"), "waits for");

    assert_eq!(project.land(""), ["landed"]);
    assert!(project.mail_of("eve").contains(&format!("{first} has landed")));
    assert!(project.folder(&second).join("names/new").exists());
    project.ok(&format!("task claim {second} --as eve"));
    project.commit_in(&second, &[("uses/new", "")]);
    assert_eq!(project.hand_off(&second, &second)["files"], json!(["uses/new"]));
}

#[test]
fn tasks_land_in_the_order_of_their_dependencies() {
    let project = Project::new();
    let user = project.approved(&[("uses/new", "")]);
    let definer = project.start("Define");
    project.ok(&format!("task edit {user} --depends-on {definer}"));
    assert_eq!(project.land(""), ["waiting"]);
    assert_eq!(project.status_of(&user), "REVIEW");
    project.deliver(&definer, &[("names/new", "")]);
    assert_eq!(project.column("land", "task"), [definer, user]);
}

#[test]
fn a_task_cannot_carry_anothers_unreviewed_commits_in() {
    let project = Project::new();
    let lower = project.start("Lower");
    project.commit_in(&lower, &[("lower", "")]);
    project.hand_off(&lower, &lower);
    let upper = project.started_task("Upper");
    project.commit_in(&lower, &[("upper", "")]);
    assert_eq!(project.hand_off(&lower, &upper)["files"], json!(["upper"]));
    project.approve(&upper);
    assert_eq!(project.land(""), ["waiting"]);

    // The mend lies on top of the other task, so each now holds commits of the other.
    project.commit_in(&lower, &[("mend", "")]);
    assert_eq!(project.hand_off(&lower, &lower)["files"], json!(["lower", "mend"]));
    project.approve(&lower);
    assert_eq!(project.land(""), ["landed", "landed"]);
    assert_eq!(project.landed_as(&upper), project.landed_as(&lower));
}

#[test]
fn a_commit_that_the_reviewer_was_not_shown_does_not_land() {
    let project = Project::new();
    let task = project.start("Work");
    project.commit_in(&task, &[("unseen", "")]);
    project.git_in(&task, "commit -q --amend --no-edit --author 'rita <rita@example.invalid>'");
    project.deliver(&task, &[("seen", "")]);
    assert_eq!(project.land(""), ["waiting"]);

    let handoff = format!("handoff create --task {task} --to carl --base main --as eve --json");
    assert_eq!(project.run_in(&task, &handoff).json()["files"], json!(["seen", "unseen"]));
    project.approve(&task);
    assert_eq!(project.land(""), ["landed"]);
}

#[test]
fn a_reverted_task_goes_back_and_lands_whole_once_mended() {
    let project = Project::new();
    let task = project.landed(&[("feature", "")]);
    project.landed(&[("other", "")]);
    assert_eq!(project.land(&format!("--revert {task}")), ["reverted"]);
    assert!(!project.has(TEAM, "feature") && project.has(TEAM, "other"));
    assert_eq!((project.status_of(&task).as_str(), project.landed_as(&task)), ("REWORK", None));
    project.refused(&format!("land --revert {task}"), "is not on");

    project.deliver(&task, &[("mend", "")]);
    assert_eq!(project.land(""), ["landed"]);
    assert!(project.has(TEAM, "feature") && project.has(TEAM, "mend"));
}

#[test]
fn a_revert_that_would_break_the_branch_changes_nothing() {
    let project = Project::new();
    let definer = project.landed(&[("names/new", "")]);
    project.landed(&[("uses/new", "")]);
    let before = project.tip(TEAM);
    assert_eq!(project.land(&format!("--revert {definer}")), ["failed"]);
    assert_eq!(project.tip(TEAM), before);
    assert!(project.landed_as(&definer).is_some());
}

#[test]
fn with_the_gate_off_landing_takes_an_l3_and_accepts_too() {
    let project = Project::new();
    project.ok("config human_gate false");
    let good = project.approved(&[("feature", "")]);
    let bad = project.approved(&[("broken", "")]);
    assert_eq!(project.land(&good), ["waiting"]);
    for task in [&good, &bad] {
        project.ok(&format!("review submit {task} --verdict approved --as rita"));
    }
    assert_eq!(project.land(""), ["landed", "failed"]);
    assert!(project.project.join("feature").exists());
    assert_eq!([project.status_of(&good), project.status_of(&bad)], ["DONE", "REWORK"]);
}

#[test]
fn an_agent_can_see_check_and_land_over_mcp() {
    let project = Project::new();
    let task = project.approved(&[("notes", "two\n")]);
    let mut client = crate::mcp::Client::start(&project, "test");
    let diff = client.call("diff", json!({"task_id": task, "agent_id": "eve"})).unwrap();
    assert!(diff.contains("-one\n+two"), "{diff}");
    let checked = client.call("land", json!({"task_id": task, "verify": true, "agent_id": "eve"}));
    assert!(checked.unwrap().contains("passed"));
    assert_eq!(project.landed_as(&task), None);
    assert!(client.call("land", json!({"agent_id": "eve"})).unwrap().contains("landed"));
    assert_eq!(project.landed_as(&task), Some(project.tip(TEAM)));
}
