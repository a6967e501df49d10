//! Races, kills and git by hand: each ends with the tasks in agreement with git.

use std::{fs, os::unix::fs::PermissionsExt};

use super::project::{Project, TEAM, outcomes};
use crate::tree::{Ran, TestTree, eventually};

fn landings_on_team(project: &Project) -> usize {
    project.git(&format!("log --format=%s --first-parent {TEAM}")).matches("Land ").count()
}

#[test]
fn several_lands_at_once_land_each_task_once() {
    let project = Project::new();
    let tasks = ["a", "b", "c"].map(|file| project.approved(&[(file, "")]));
    let lines =
        ["land --json".to_owned(), "land --json".to_owned(), format!("land --json {}", tasks[2])];
    for child in lines.map(|line| project.spawn(&line)) {
        let ran: Ran = child.wait_with_output().unwrap().into();
        assert!(outcomes(&ran).iter().all(|outcome| outcome == "landed"));
    }
    assert_eq!(landings_on_team(&project), 3);
    assert!(tasks.iter().all(|task| project.landed_as(task).is_some()));
}

#[test]
fn a_land_that_is_interrupted_or_killed_in_its_check_blames_nobody() {
    for signal in ["-INT", "-KILL"] {
        let project = Project::new();
        let task = project.approved(&[("a", "")]);
        let mut landing = project.spawn_paused("land");
        let check = fs::read_to_string(project.home().join("begun")).unwrap();
        eventually("the check's process is on record", || {
            let files = walkdir::WalkDir::new(project.path(".local")).into_iter();
            files.flatten().any(|file| file.file_name() == "check-process")
        });
        project.program("kill").args([signal, &landing.id().to_string()]).status().unwrap();
        assert!(!landing.wait().unwrap().success());
        assert_eq!((project.status_of(&task).as_str(), project.landed_as(&task)), ("REVIEW", None));

        fs::write(project.project.join(".git/worktrees/_check/index.lock"), "").unwrap();
        project.set_check("true");
        assert_eq!(project.land(""), ["landed"]);
        eventually("the first check has ended", || {
            let state =
                Ran::of(project.program("ps").args(["-o", "stat=", "-p", check.trim()])).out;
            state.trim().is_empty() || state.trim().starts_with('Z')
        });
    }
}

/// Runs `line`, and kills it just after `branch` has moved, before it can tell the tasks.
fn kill_after_moving(project: &Project, branch: &str, line: &str) {
    let hook = project.project.join(".git/hooks/reference-transaction");
    let script = format!(
        "#!/bin/sh\ntest $1 = committed && grep -q ' refs/heads/{branch}$' || exit 0\n\
         until test -s \"$HOME/id\"; do sleep 0.05; done\nkill -KILL $(cat \"$HOME/id\")\n"
    );
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    fs::write(&hook, script).unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    let mut child = project.spawn(line);
    fs::write(project.home().join("id"), child.id().to_string()).unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    fs::remove_file(hook).unwrap();
    fs::remove_file(project.home().join("id")).unwrap();
}

#[test]
fn after_a_kill_between_git_and_the_tasks_they_are_brought_to_agree() {
    let project = Project::new();
    let kept = project.approved(&[("a", "")]);
    kill_after_moving(&project, TEAM, "land");
    assert_eq!(project.landed_as(&kept), None);
    project.prints("status", &["collab accept"]);
    assert_eq!(project.landed_as(&kept), Some(project.tip(TEAM)));
    assert!(project.land("").is_empty());
    assert_eq!(landings_on_team(&project), 1);

    let reverted = project.landed(&[("b", "")]);
    kill_after_moving(&project, TEAM, &format!("land --revert {reverted}"));
    kill_after_moving(&project, "main", "accept");
    assert_eq!([project.status_of(&kept), project.status_of(&reverted)], ["REVIEW", "REWORK"]);
    project.ok("accept");
    assert_eq!([project.status_of(&kept), project.status_of(&reverted)], ["DONE", "REWORK"]);
    assert!(project.has("main", "a") && !project.has("main", "b"));
}

#[test]
fn work_that_was_merged_squashed_or_rebased_by_hand_is_noticed() {
    let project = Project::new();
    let tasks = ["a", "b", "c"].map(|file| project.approved(&[(file, file)]));
    let [merged, squashed, rebased] = tasks.each_ref().map(|task| format!("collab/work/{task}"));
    project.git(&format!("merge -q {merged}"));
    project.git(&format!("merge -q --squash {squashed}"));
    project.git("commit -qm squashed");
    project.git(&format!("cherry-pick {rebased}"));
    let main = project.commit_in("", &[("c", "changed since")]);

    assert!(project.land("").is_empty());
    project.ok("accept");
    assert_eq!(project.tip("main"), main);
    assert!(tasks.iter().all(|task| project.status_of(task) == "DONE"));
}

#[test]
fn work_on_top_of_a_task_that_was_squashed_by_hand_still_lands() {
    let project = Project::new();
    let lower = project.approved(&[("lower", "1")]);
    project.git(&format!("merge -q --squash collab/work/{lower}"));
    project.git("commit -qm squashed");
    let upper = project.started_task("Upper");
    project.commit_in(&lower, &[("upper", "")]);
    assert_eq!(project.hand_off(&lower, &upper)["files"], serde_json::json!(["upper"]));
    project.approve(&upper);
    assert_eq!(project.land(""), ["landed"]);
}

#[test]
fn unreviewed_work_that_was_merged_by_hand_is_named_as_such() {
    let project = Project::new();
    project.landed(&[("a", "")]);
    let task = project.start("Sneak");
    project.commit_in(&task, &[("b", "")]);
    project.hand_off(&task, &task);
    project.git(&format!("branch -f {TEAM} collab/work/{task}"));
    project.prints("accept --dry-run", &[&task, "NOT REVIEWED"]);
    assert_eq!(project.land(&format!("--revert {task}")), ["reverted"]);
    assert!(project.has(TEAM, "a") && !project.has(TEAM, "b"));
}

#[test]
fn a_team_branch_that_was_rebased_or_deleted_by_hand_is_followed() {
    let project = Project::new();
    let task = project.landed(&[("a", "")]);
    project.git(&format!("branch -qD {TEAM}"));
    project.ok("status");
    assert_eq!(project.landed_as(&task), None);
    assert_eq!(project.land(""), ["landed"]);

    project.commit_in("", &[("moved", "")]);
    project.git(&format!("rebase -q main {TEAM}"));
    project.git("switch -q main");
    project.ok("accept");
    assert_eq!(project.landed_as(&task), Some(project.tip("main")));
    assert_eq!(project.status_of(&task), "DONE");
}

#[test]
fn what_changes_during_the_check_is_not_overrun() {
    let project = Project::new();
    project.landed(&[("a", "")]);
    project.approved(&[("b", "")]);
    let by_hand = project.start("Manual");
    let commit = project.commit_in(&by_hand, &[("c", "")]);
    let landing = project.spawn_paused("land --json");
    project.git(&format!("branch -f {TEAM} {commit}"));
    assert_eq!(outcomes(&project.resume(landing)), ["landed"]);
    assert!(project.has(TEAM, "b") && project.has(TEAM, "c"));

    ["go", "begun"].iter().for_each(|name| fs::remove_file(project.home().join(name)).unwrap());
    let task = project.approved(&[("d", "")]);
    let landing = project.spawn_paused("land --json");
    project.ok(&format!("task cancel {task}"));
    assert_eq!(outcomes(&project.resume(landing)), ["waiting"]);
    assert!(!project.has(TEAM, "d"));
}

#[test]
fn outside_git_each_command_says_so_and_tasks_close_as_before() {
    let tree = TestTree::team();
    let task = tree.started_task("Work");
    tree.ok(&format!("handoff create --task {task} --to carl --as eve"));
    tree.refuses_all(&[
        ("land", "not in a git repository"),
        ("accept", "not in a git repository"),
        (&format!("verify {task}"), "not in a git repository"),
        (&format!("diff {task}"), "names no commit"),
    ]);
    assert_eq!(tree.run(&format!("task update {task} DONE")).err, "");
}
