//! Runners on two machines, which share one board and no remote.

use std::{
    fs::{self, File},
    path::PathBuf,
    process::{Child, Stdio},
};

use serde_json::Value;

use super::team::AGENT;
use crate::{
    node::{
        PRIVATE,
        machine::{Machine, converge},
    },
    support::session::who,
    tree::{Ran, eventually},
};

/// A desk and a laptop with the same history, and one agent on each.
fn desk_and_laptop(lines: &str) -> [Machine; 2] {
    let mut desk = Machine::with_tree();
    desk.run("config check true");
    desk.tree.git("init -q");
    desk.tree.git("commit -qm start --allow-empty");
    desk.start("--name desk");
    let laptop = desk.admit("laptop");
    laptop.tree.git("init -q");
    laptop.tree.git(&format!("pull -q '{}' main", desk.project().display()));
    desk.run("badge issue carl --role L2 --device desk");
    desk.run("badge issue rita --role L2 --device laptop");
    desk.run("land --here");
    desk.flush_to(&laptop);
    laptop.run("config --trust");
    for (machine, agent) in [(&desk, "carl"), (&laptop, "rita")] {
        fs::write(machine.tree.home().join("agent.sh"), AGENT.replace("LINES", lines)).unwrap();
        machine.run(&format!("config agent.{agent}.command 'sh ~/agent.sh'"));
    }
    [desk, laptop]
}

fn turns(machine: &Machine) -> String {
    fs::read_to_string(machine.tree.home().join("turns")).unwrap_or_default()
}

/// What the machine's run has shown so far.
fn live(machine: &Machine) -> String {
    fs::read_to_string(machine.tree.home().join("live")).unwrap()
}

fn start(machine: &Machine) -> (Child, PathBuf) {
    let live = machine.tree.home().join("live");
    let mut run = machine.command("run --max-time 4m");
    (run.stdout(Stdio::piped()).stderr(File::create(&live).unwrap()).spawn().unwrap(), live)
}

/// The runs must end with nothing left.
#[track_caller]
fn finish<const N: usize>(runners: [(Child, PathBuf); N]) {
    let results = runners.map(|(runner, live)| {
        let ran = Ran::from(runner.wait_with_output().unwrap());
        Ran { err: fs::read_to_string(live).unwrap(), ..ran }
    });
    assert!(results.iter().all(|ran| ran.code == 0 && !ran.err.contains("failed")), "{results:#?}");
}

#[test]
fn two_runners_review_each_other_and_build_on_what_the_other_has_landed() {
    let [desk, laptop] = desk_and_laptop(
        r#""work second 1") test -f first.txt || exit 1;;
"work third 1") test -f second.txt || exit 1;;"#,
    );
    let first = desk.tree.task("first --assignee carl");
    let second = desk.tree.task(&format!("second --assignee rita --depends-on {first}"));
    desk.tree.task(&format!("third --assignee carl --depends-on {second}"));
    converge(&[&desk, &laptop]);

    finish([&desk, &laptop].map(start));
    assert_eq!(
        desk.tree.git("ls-tree --name-only collab/team"),
        "first.txt\nsecond.txt\nthird.txt\n"
    );
    assert_eq!(turns(&laptop), "review first rita\nwork second rita\nreview third rita\n");
    for machine in [&desk, &laptop] {
        assert_eq!(machine.tree.git("for-each-ref refs/collab/saved"), "");
    }
}

#[test]
fn a_run_does_not_stay_for_a_reviewer_whose_own_run_is_over() {
    let [desk, laptop] = desk_and_laptop("");
    laptop.run("run");
    eventually("the desk has heard", || who(&desk.tree, "rita")["state"] == "offline");
    desk.tree.task("alone --assignee carl --reviewer rita");
    let ran = Ran::of(&mut desk.command("run --json --max-time 4m"));
    let summary: Value = serde_json::from_str(&ran.out).unwrap();
    assert!(summary["stopped"].is_null() && ran.out.contains("review by rita"), "{ran:#?}");
}

#[test]
fn work_that_cannot_be_fetched_yet_is_no_failed_review() {
    let [mut desk, mut laptop] = desk_and_laptop("");
    let task = desk.tree.task("far --assignee carl --reviewer rita");
    Ran::of(&mut desk.command("run --max-turns 1"));
    converge(&[&desk, &laptop]);
    let port = desk.status()["port"].clone();
    desk.kill();
    laptop.kill();
    // The laptop's node may have been quick enough to fetch the work.
    let _ = fs::remove_dir_all(laptop.path(".local/blobs"));
    laptop.start("");

    let runners = [start(&laptop)];
    eventually("it waits", || {
        live(&laptop).contains("waits for the work to arrive") || live(&laptop).contains("failed")
    });
    desk.start_with(&format!("{PRIVATE} --port {port}"));
    finish(runners);
    assert_eq!(laptop.tree.field(&format!("task show {task}"), "landed").len(), 40);
}

#[test]
fn an_agent_with_no_device_is_started_unasked_only_where_the_team_began() {
    let [desk, laptop] = desk_and_laptop("");
    for machine in [&desk, &laptop] {
        machine.run("config agent.chief.command true");
    }
    let starts = |machine: &Machine, flags: &str| machine.run(&format!("run --dry-run {flags}"));
    assert!(starts(&desk, "").contains("chief (L4"));
    assert!(!starts(&laptop, "").contains("chief (L4"));
    assert!(starts(&laptop, "--agents chief").contains("chief (L4"));
    assert_eq!(laptop.tree.column("agent list", "agent_id"), ["rita"]);
    laptop.run("badge revoke rita");
    laptop.tree.refused("run --dry-run", "collab run --agents");
}

#[test]
fn a_task_that_both_started_while_they_were_apart_is_finished_by_one() {
    let [desk, mut laptop] =
        desk_and_laptop(r#""work both 1") until [ -f ~/go -o ! -d ~ ]; do sleep 0.1; done;;"#);
    desk.tree.task("both");
    converge(&[&desk, &laptop]);
    laptop.kill();
    let runners = [&desk, &laptop].map(start);
    eventually("both work", || [&desk, &laptop].iter().all(|machine| !turns(machine).is_empty()));
    laptop.start("");
    eventually("one has stopped", || {
        [&desk, &laptop].iter().any(|machine| live(machine).contains("no longer its own"))
    });
    for machine in [&desk, &laptop] {
        fs::write(machine.tree.home().join("go"), "").unwrap();
    }
    finish(runners);
    assert_eq!(desk.tree.git("show collab/team:both.txt"), "1\n");
}
