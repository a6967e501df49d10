//! The human's word over what has landed.

use std::fs;

use super::project::{Project, TEAM};

#[test]
fn accepting_shows_the_changes_moves_the_main_line_and_closes_the_tasks() {
    let project = Project::new();
    let first = project.landed(&[("first", "1\n")]);
    let second = project.landed(&[("second", "2\n")]);
    project.prints("status", &[&first, &second, "collab accept"]);
    project.refuses_all(&[("accept --as chief", "only the human")]);
    let before = project.tip("main");
    project.prints("accept --dry-run", &[&first, "approved by carl", "2 files changed"]);
    assert_eq!(project.tip("main"), before);

    project.ok(&format!("accept {first}"));
    assert_eq!([project.status_of(&first), project.status_of(&second)], ["DONE", "REVIEW"]);
    assert!(project.project.join("first").exists() && !project.project.join("second").exists());
    project.ok("accept");
    assert_eq!(project.tip("main"), project.tip(TEAM));
    assert_eq!(project.status_of(&second), "DONE");
    project.prints("accept", &["Nothing is ready"]);
    project.ok("doctor");
}

#[test]
fn accepting_stops_before_a_task_that_was_sent_back() {
    for remedy in ["mend", "revert"] {
        let project = Project::new();
        let [first, returned, last] = ["a", "b", "c"].map(|file| project.landed(&[(file, "")]));
        project.ok(&format!("task update {returned} REWORK"));
        project.refused(&format!("accept {last}"), "is now REWORK");
        project.prints(
            "accept",
            &[&first, &format!("Held back {returned}"), &format!("Held back {last}")],
        );
        assert!(project.has("main", "a") && !project.has("main", "b") && !project.has("main", "c"));

        if remedy == "mend" {
            project.deliver(&returned, &[("b", "mended")]);
            assert_eq!(project.run("accept").code, 1, "the fix has not landed yet");
            assert_eq!(project.land(""), ["landed"]);
        } else {
            assert_eq!(project.land(&format!("--revert {returned}")), ["reverted"]);
        }
        project.ok("accept");
        assert_eq!(project.status_of(&last), "DONE");
        assert_eq!(project.has("main", "b"), remedy == "mend");
        assert_eq!(project.status_of(&returned), if remedy == "mend" { "DONE" } else { "REWORK" });
    }
}

#[test]
fn a_target_that_has_moved_is_merged_and_checked_first() {
    let project = Project::new();
    let task = project.landed(&[("uses/old", ""), ("notes", "two\n")]);
    for (files, refusal) in
        [([("names/old", "-")], "undefined: uses/old"), ([("notes", "three\n")], "conflicts")]
    {
        let moved = project.commit_in("", &files);
        let ran = project.run("accept");
        assert!(ran.code == 1 && ran.err.contains(refusal), "{ran:#?}");
        assert_eq!((project.tip("main"), project.status_of(&task)), (moved, "REVIEW".to_owned()));
        project.git("reset -q --hard HEAD^");
    }
    project.commit_in("", &[("harmless", "")]);
    project.ok("accept");
    assert!(project.has("main", "harmless") && project.has("main", "uses/old"));
    assert_eq!(project.status_of(&task), "DONE");
}

#[test]
fn uncommitted_work_in_the_checkout_is_never_touched() {
    let project = Project::new();
    let task = project.landed(&[("notes", "two\n"), ("secret", "theirs")]);
    project.git("config merge.autostash true");
    let place = |name: &str| project.project.join(name);
    fs::write(place(".git/info/exclude"), ".shared\nsecret\n").unwrap();
    for name in ["notes", "secret"] {
        fs::write(place(name), "mine").unwrap();
        let ran = project.run("accept");
        assert!(ran.code == 1 && ran.err.contains(name), "{ran:#?}");
        assert_eq!(fs::read_to_string(place(name)).unwrap(), "mine");
        assert_eq!(project.status_of(&task), "REVIEW");
        fs::remove_file(place(name)).unwrap();
        project.git("checkout -q notes");
    }
    fs::write(place("names/old"), "mine").unwrap();
    project.ok("accept");
    assert_eq!(fs::read_to_string(place("names/old")).unwrap(), "mine");
}

#[test]
fn the_target_moves_even_while_another_branch_is_checked_out() {
    let project = Project::new();
    project.landed(&[("a", "")]);
    project.git("switch -qc elsewhere");
    project.ok("accept");
    assert!(project.has("main", "a") && !project.project.join("a").exists());
}

#[test]
fn a_task_that_is_sent_back_during_the_check_is_not_accepted() {
    let project = Project::new();
    let task = project.landed(&[("a", "")]);
    let accepting = project.spawn_paused("accept");
    project.ok(&format!("task update {task} REWORK --as rita"));
    let ran = project.resume(accepting);
    assert!(ran.code == 1 && ran.err.contains("has changed since"), "{ran:#?}");
    assert!(!project.has("main", "a"));
}

#[test]
fn closing_a_task_by_hand_warns_only_if_it_is_not_merged() {
    let project = Project::new();
    let unmerged = project.approved(&[("a", "")]);
    let merged = project.approved(&[("b", "")]);
    project.git(&format!("merge -q collab/work/{merged}"));
    assert_eq!(project.run(&format!("task update {merged} DONE")).err, "");
    assert!(
        project.run(&format!("task update {unmerged} DONE")).err.contains("not merged into main")
    );
    assert_eq!(project.status_of(&unmerged), "DONE");
    project.land(&unmerged);
    project.ok("accept");
    assert!(project.has("main", "a"));
}
