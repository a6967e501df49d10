//! Runners on two machines, which share one board and no remote.

use std::{fs, process::Stdio};

use super::team::AGENT;
use crate::{
    node::machine::{Machine, converge},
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

#[test]
fn two_runners_review_each_other_and_build_on_what_the_other_has_landed() {
    let [desk, laptop] = desk_and_laptop(
        r#""work second 1") test -f first.txt || exit 1;;
"work third 1") test -f second.txt || exit 1;;"#,
    );
    let first = desk.tree.task("first --assignee carl");
    let second = desk.tree.task(&format!("second --assignee rita --depends-on {first}"));
    desk.tree.task(&format!("third --assignee carl --depends-on {second}"));
    for title in ["any", "other"] {
        desk.tree.task(title);
    }
    converge(&[&desk, &laptop]);

    let mut runners = [&desk, &laptop].map(|machine| {
        let mut run = machine.command("run --max-time 5m");
        run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    eventually("a run ends", || runners.iter_mut().any(|run| run.try_wait().unwrap().is_some()));
    let results = runners.map(|runner| Ran::from(runner.wait_with_output().unwrap()));
    assert!(results.iter().all(|ran| ran.code == 0 && !ran.err.contains("failed")), "{results:#?}");
    assert_eq!(
        desk.tree.git("ls-tree --name-only collab/team"),
        "any.txt\nfirst.txt\nother.txt\nsecond.txt\nthird.txt\n"
    );
    let turns = fs::read_to_string(laptop.tree.home().join("turns")).unwrap();
    assert!(turns.contains("review first rita") && turns.contains("work second rita"), "{turns}");
}
