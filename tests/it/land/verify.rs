//! Checks that are run, not reported.

use std::fs;

use super::project::Project;

#[test]
fn a_failed_check_is_rework_with_the_end_of_its_log() {
    let project = Project::new();
    let task = project.approved(&[("broken", "")]);
    fs::remove_file(project.folder(&task).join("broken")).unwrap();
    project.set_check("seq 5000; test ! -e broken");
    let ran = project.run(&format!("verify {task} --as eve --json"));
    let verified: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(
        (ran.code, &verified["passed"]),
        (1, &false.into()),
        "the commit counts, not the files"
    );
    assert!(ran.err.contains("\n17\n"), "progress is shown");
    assert_eq!(project.status_of(&task), "REWORK");
    let mail = project.mail_of("eve");
    assert!(mail.contains("\n5000\n") && !mail.contains("\n17\n"));
    assert_eq!(project.field(&format!("handoff show {task}"), "check"), "failed");
}

#[test]
fn one_check_leaves_nothing_for_the_next_and_a_pass_is_not_repeated() {
    let project = Project::new();
    project.set_check(r#"echo run >> "$HOME/runs"; test ! -e litter && touch litter && grep one notes && echo x > notes"#);
    let first = project.approved(&[("a", "")]);
    let second = project.approved(&[("b", "")]);
    project.ok(&format!("verify {first}"));
    assert_eq!(project.land(&format!("{first} {second}")), ["landed", "landed"]);
    project.ok("accept");
    assert_eq!(fs::read_to_string(project.home().join("runs")).unwrap(), "run\nrun\n");
}

#[test]
fn a_result_written_into_the_handoff_is_not_believed() {
    let project = Project::new();
    let task = project.approved(&[("broken", "")]);
    let path = project.field(&format!("handoff show {task}"), "path");
    project.edit(&path, "files_total:", "check: passed\nfiles_total:");
    assert_eq!(project.land(""), ["failed"]);
}

#[test]
fn a_check_that_the_human_has_not_approved_neither_runs_nor_is_skipped() {
    let project = Project::new();
    let task = project.approved(&[("a", "")]);
    project.set_check("true");
    project.ok("config check --unset");
    project.refused(&format!("verify {task}"), "no check");
    project.edit("MANIFEST.md", "human_gate:", "check: touch $HOME/planted\nhuman_gate:");
    project.refuses_all(&[(&format!("verify {task}"), "not approved"), ("land", "not approved")]);
    assert!(!project.home().join("planted").exists());
}

#[test]
fn a_hanging_check_is_stopped_and_goes_back_to_its_author() {
    let project = Project::new();
    let task = project.approved(&[("a", "")]);
    project.set_check("echo hanging; sleep 600");
    project.ok("config check.timeout 1");
    assert_eq!(project.land(""), ["failed"]);
    assert_eq!(project.status_of(&task), "REWORK");
    assert!(project.mail_of("eve").contains("was stopped after 1 seconds"));
}

#[test]
fn a_failure_does_not_send_back_work_that_was_handed_off_meanwhile() {
    let project = Project::new();
    let task = project.approved(&[("a", "")]);
    let verifying = project.spawn_paused(&format!("verify {task}"));
    project.commit_in(&task, &[("b", "")]);
    project.hand_off(&task, &task);
    let check = fs::read_to_string(project.home().join("begun")).unwrap();
    project.program("kill").arg(check.trim()).status().unwrap();
    assert_eq!(verifying.wait_with_output().unwrap().status.code(), Some(1));
    assert_eq!(project.status_of(&task), "REVIEW");
}
