//! Three agents on two nodes: `lead` on one, `ann` and `bob` on the other.

use crate::tree::Ran;
use crate::{
    node::machine::{Machine, converge},
    tree::eventually,
};
use serde_json::Value;
use serde_json::json;

fn id(machine: &Machine, line: &str) -> String {
    machine.tree.field(line, "id")
}

/// How many unread P1 messages of `agent` have `words` in their title.
fn warnings(machine: &Machine, agent: &str, words: &str) -> usize {
    let mail = machine.json(&format!("inbox check {agent} --priority P1"));
    mail.as_array().unwrap().iter().filter(|m| m["title"].as_str().unwrap().contains(words)).count()
}

fn team() -> (Machine, Machine) {
    let home = Machine::founder();
    for (agent, role) in [("lead", 3), ("ann", 1), ("bob", 2)] {
        home.run(&format!("badge issue {agent} --role L{role}"));
    }
    let away = home.admit("away");
    (home, away)
}

#[test]
fn three_agents_on_two_nodes_claim_collide_hand_off_review_rework_and_finish_a_batch() {
    let (home, away) = team();
    home.run("batch start Release --as lead");
    let login = id(&home, "task create Login --priority P1 --as lead");
    let docs =
        id(&home, &format!("task create Docs --depends-on {login} --assignee bob --as lead"));
    converge(&[&home, &away]);

    assert_eq!(id(&away, "task claim --next --as ann"), login);
    away.run(&format!("claim add 'src/auth/**' --task {login} --as ann"));
    assert!(away.fail(&format!("task claim {login} --as bob")).contains("held by ann"));
    assert!(away.fail("task claim --next --as bob").contains("no task is ready"));
    converge(&[&home, &away]);
    assert!(home.fail("claim add 'src/**/*.rs' --as lead").contains("claimed by ann"));
    eventually("ann's presence arrives", || {
        let ann = &home.json("who")[0];
        ann["state"] == "working" && ann["objective"] == "Login" && ann["machine"] == "away"
    });

    away.tree.git("init -q -b login");
    away.tree.commit_file("login.rs");
    away.run(&format!("handoff create --task {login} --to lead --done 'the form' --as ann"));
    converge(&[&home, &away]);
    let shown = home.run(&format!("handoff show {login}"));
    assert!(shown.contains("login.rs") && shown.contains("git fetch origin login"), "{shown}");
    let changes = "--verdict changes-requested --blocking 'login.rs:1 no lockout'";
    home.run(&format!("review submit {login} {changes} --as lead"));
    converge(&[&home, &away]);

    assert_eq!(warnings(&away, "ann", "Rework"), 1);
    assert_eq!(id(&away, "task claim --next --as ann"), login);
    for (task, author) in [(&login, "ann"), (&docs, "bob")] {
        away.run(&format!("handoff create --task {task} --to lead --as {author}"));
        converge(&[&home, &away]);
        home.run(&format!("review submit {task} --verdict approved --as lead"));
        assert_eq!(home.json("status")["needs_you"][0]["kind"], "confirm");
        home.run(&format!("task update {task} DONE"));
        converge(&[&home, &away]);
        if author == "ann" {
            assert!(away.run("inbox check bob").contains("Unblocked"));
            assert!(away.run("batch status").contains("1/2 (50%)"));
            assert_eq!(id(&away, "task claim --next --as bob"), docs);
        }
    }
    home.run("batch close --as lead");
    converge(&[&home, &away]);
    for machine in [&home, &away] {
        assert!(machine.run("batch status").contains("closed  2/2 (100%)"));
        assert_eq!(machine.json("claim list"), json!([]));
        assert_eq!(machine.json("doctor"), json!([]));
        assert_eq!(machine.conflicts(), [""; 0]);
    }
}

#[test]
fn a_task_and_a_path_claimed_while_apart_settle_on_one_holder_and_the_other_is_told_once() {
    let (home, mut away) = team();
    let task = id(&home, "task create Login");
    converge(&[&home, &away]);
    away.kill();
    for (machine, agent, path) in [(&home, "lead", "src/"), (&away, "ann", "'**/*.rs'")] {
        machine.run(&format!("task claim {task} --as {agent}"));
        machine.run(&format!("claim add {path} {agent}.md --task none --as {agent}"));
    }
    away.start("");
    let told = |words| ["lead", "ann"].map(|agent| warnings(&away, agent, words));
    eventually("the losers are told", || told("went to") != [0, 0] && told("lost to") != [0, 0]);
    home.flush_to(&away);
    away.flush_to(&home);
    converge(&[&home, &away]);

    let holder = home.json(&format!("task show {task}"))["assignee"].clone();
    assert_eq!(told("went to"), ["lead", "ann"].map(|agent| usize::from(holder != agent)));
    for machine in [&home, &away] {
        let holder = |path: &str| {
            let ran = Ran::of(&mut machine.command(&format!("claim check {path} --json")));
            serde_json::from_str::<Value>(&ran.out).unwrap()[0]["claim"]["agent"].clone()
        };
        let winner = holder("src/a.rs");
        assert_eq!(told("lost to"), ["lead", "ann"].map(|agent| usize::from(winner != agent)));
        assert_eq!([holder("lead.md"), holder("ann.md")], ["lead", "ann"]);
    }
}
