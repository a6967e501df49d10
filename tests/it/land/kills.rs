//! A kill at each step of a command. The steps are its runs of git.

use std::fs;

use super::project::{Project, TEAM};
use crate::{support::git_runs::after_git_run, tree::Ran};

/// Runs `line` again and again, and kills it one step later each time, until it gets to its end.
/// `holds` is asserted after each kill.
fn kill_at_each_step(project: &Project, line: &str, holds: impl Fn() -> bool) -> Ran {
    let mut step = 0;
    loop {
        step += 1;
        let ran =
            Ran::of(&mut after_git_run(project, project.command(line), step, "kill -KILL $PPID"));
        if ran.code != -1 {
            assert!(step > 5, "`{line}` at step {step}: {ran:#?}");
            return ran;
        }
        assert!(holds(), "`{line}` after step {step}");
    }
}

#[test]
fn land_and_accept_can_be_killed_at_any_step() {
    let project = Project::new();
    let task = project.approved(&[("a", "a")]);
    let is_on_team = || project.git("log --branches --format=%s").contains("Land ");
    kill_at_each_step(&project, "land", || {
        project.status_of(&task) == "REVIEW" && (project.landed_as(&task).is_none() || is_on_team())
    })
    .ok();
    assert_eq!(project.landed_as(&task), Some(project.tip(TEAM)));
    assert_eq!(project.git("log --branches --format=%s").matches("Land ").count(), 1);

    project.commit_in("", &[("moved", "")]);
    fs::write(project.project.join("notes"), "not committed").unwrap();
    kill_at_each_step(&project, "accept", || {
        project.status_of(&task) == "REVIEW" || project.has("main", "a")
    })
    .ok();
    assert_eq!(project.status_of(&task), "DONE");
    assert!(project.project.join("a").exists() && project.has("main", "moved"));
    assert_eq!(project.git("status --porcelain -uno"), " M notes\n");
}

#[test]
fn making_and_removing_a_worktree_can_be_killed_at_any_step() {
    let project = Project::new();
    project.ok("config worktree.setup 'echo made > built'");
    fs::write(project.project.join(".git/info/exclude"), ".shared\nbuilt\n").unwrap();
    kill_at_each_step(&project, "worktree add eve", || true).ok();
    let folder = project.folder("eve");
    assert!(folder.join("built").exists());
    assert_eq!(project.git_in("eve", "status --porcelain"), "");

    fs::write(folder.join("draft"), "precious").unwrap();
    let is_saved = || project.git("log --all -m -p").contains("precious");
    kill_at_each_step(&project, "worktree remove eve", || folder.exists() || is_saved());
    assert!(!folder.exists() && is_saved());
}
