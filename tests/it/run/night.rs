//! What goes wrong while nobody watches.

use std::{fs, path::PathBuf};

use super::team::{Team, why_left};
use crate::{
    support::{git_runs::after_git_run, session::who},
    tree::{Ran, eventually},
};

#[test]
fn a_crash_a_hang_an_empty_turn_and_endless_rework_block_only_their_task() {
    let team = Team::new(
        r#"
"work crash "*) echo half > half.txt; echo boom >&2; exit 3;;
"work empty "*|"review mute "*) exit;;
"review picky "*) collab review submit $COLLAB_TASK --verdict changes-requested --blocking no; exit;;
"work hang "*) sleep 600;;
"#,
    );
    let [crash, empty, mute, picky, _] =
        ["crash", "empty", "mute", "picky", "good"].map(|title| team.task(title));
    let after = team.task(&format!("after --depends-on {crash}"));
    let summary = team.summary("", 1);
    assert_eq!(summary["landed"][0]["title"], "good");
    for (task, words) in
        [(&crash, "boom"), (&empty, "changed nothing"), (&mute, "no verdict"), (&picky, "5 times")]
    {
        assert!(why_left(&summary, task).contains(words), "{summary}");
        assert_eq!(team.status(task), "BLOCKED");
    }
    assert_eq!(why_left(&summary, &after), format!("waits for {crash}"));
    let tried = team.turns("work crash");
    assert!(tried.len() == 3 && tried[0] == tried[1] && tried[1] != tried[2], "{tried:?}");
    assert_eq!(team.git(&format!("show collab/work/{crash}:half.txt")), "half\n");
    let log = PathBuf::from(why_left(&summary, &crash).rsplit_once("the log is ").unwrap().1);
    assert!(fs::read_to_string(log).unwrap().contains("boom"));

    let hang = team.task("hang");
    assert!(why_left(&team.summary("--timeout 1s", 1), &hang).contains("stopped after 1 seconds"));
    assert_eq!(team.turns("work crash").len(), 3, "a blocked task stays so");
}

#[test]
fn at_a_limit_the_task_moves_with_its_work_and_no_attempt_is_counted() {
    let team =
        Team::new(r#""work big 1") echo half > half.txt; echo 'The rest is easy'; exit 75;;"#);
    let task = team.task("big --assignee carl");
    team.summary("", 0);
    assert_eq!(team.turns("work big"), ["carl", "rita"]);
    assert_eq!(team.turns("review big"), ["carl"], "it is used again after its rest");
    assert_eq!(team.landed("half.txt"), "half\n");
    assert!(team.note("work-big-2").contains("The rest is easy"));
    assert!(!team.ok(&format!("task show {task}")).contains("failed"));
}

#[test]
fn a_question_parks_its_task_until_the_human_answers() {
    let team = Team::new(
        r#""work paint 1") collab inbox send --to user --type question --title 'Which colour?'; exit;;"#,
    );
    let task = team.task("paint");
    team.task("other");
    team.ok("config notify 'cat >> ~/notified'");
    let runner = team.start();
    eventually("the rest has landed", || {
        team.json("task list").as_array().unwrap().iter().any(|task| task["landed"].is_string())
    });
    eventually("it is parked", || team.status(&task) == "BLOCKED");
    eventually("the human is told", || team.note("notified").contains("Which colour?"));
    team.refused("run", "running here already");
    team.ok(&format!("inbox reply {} Teal", team.column("inbox pending", "id")[0]));
    Ran::from(runner.wait_with_output().unwrap()).ok();
    let prompt = team.note("work-paint-2");
    assert!(prompt.contains("Which colour?") && prompt.contains("Teal"), "{prompt}");
}

#[test]
fn an_interrupt_or_a_kill_keeps_the_work_and_the_next_run_goes_on() {
    let team = Team::new(
        r#""work long 1"|"work long 2") echo kept > part$N.txt; sleep 600 & echo $! > ~/sleeper$N; wait;;"#,
    );
    let task = team.task("long");
    let runner = team.start();
    eventually("the first turn runs", || team.note("sleeper1").ends_with('\n'));
    assert!(team.signal("INT", &runner.id().to_string()));
    let ran = Ran::from(runner.wait_with_output().unwrap());
    assert!(ran.code == 1 && ran.out.contains("interrupted"), "{ran:?}");
    eventually("its child has ended", || team.has_ended("sleeper1"));
    assert_eq!(team.git(&format!("show collab/work/{task}:part1.txt")), "kept\n");

    let mut runner = team.start();
    eventually("the second turn runs", || team.note("sleeper2").ends_with('\n'));
    runner.kill().unwrap();
    runner.wait().unwrap();
    assert!(!team.has_ended("sleeper2"));
    assert_eq!(who(&team, "rita")["state"], "offline", "no run is there to give it a turn");
    team.summary("", 0);
    assert!(team.has_ended("sleeper2"));
    assert_eq!(team.landed("part2.txt"), "kept\n");
}

#[test]
fn an_interrupt_that_reaches_git_first_is_no_failed_attempt() {
    let team = Team::new("");
    let task = team.task("a");
    // Only the runner's own git is hit, and not that of an agent's commands.
    let interrupt = r#"test -n "$COLLAB_JOB" || { kill -INT $PPID; exit 130; }"#;
    for step in 1..40 {
        let ran = Ran::of(&mut after_git_run(&team, team.command("run"), step, interrupt));
        assert!(!ran.err.contains("failed: it"), "at step {step}: {ran:#?}");
    }
    team.summary("", 0);
    assert!(!team.ok(&format!("task show {task}")).contains("failed"));
}
