//! What sync does beyond files: it passes presence on, and settles claims made apart.

use super::*;

impl Machine {
    fn objective_of(&self, agent: &str) -> serde_json::Value {
        let all = self.json("who");
        let found = all.as_array().unwrap().iter().find(|one| one["agent_id"] == agent);
        found
            .map(|one| [one["objective"].clone(), one["machine"].clone()].into())
            .unwrap_or_default()
    }

    /// Who has P1 mail from the system that starts with `title`, once for each letter.
    fn warned(&self, title: &str) -> Vec<String> {
        let letters = ["ann", "bob"].map(|agent| self.json(&format!("inbox check {agent} --all")));
        let letters = letters.iter().flat_map(|letters| letters.as_array().unwrap());
        let warnings = letters.filter(|m| {
            m["from"] == "system"
                && m["priority"] == "P1"
                && m["title"].as_str().unwrap().starts_with(title)
        });
        warnings.map(|letter| letter["to"].as_str().unwrap().to_owned()).collect()
    }
}

fn with_two_agents() -> (Machine, String) {
    let a = Machine::with_tree();
    a.run("badge issue ann --role L1");
    a.run("badge issue bob --role L1");
    let task = a.tree.task("Parse");
    (a, task)
}

fn claim_apart(a: &Machine, b: &Machine, task: &str) {
    for (machine, agent) in [(a, "ann"), (b, "bob")] {
        // The path comes first. Claimed after the task, it would be that task's, and go with it.
        machine.run(&format!("claim add src/parser.rs --as {agent}"));
        machine.run(&format!("task claim {task} --as {agent}"));
    }
}

#[track_caller]
fn assert_settled(machine: &Machine, task: &str) {
    let other = |agent: &str| [if agent == "ann" { "bob" } else { "ann" }];
    let assignee = machine.tree.field(&format!("task show {task}"), "assignee");
    assert_eq!(machine.warned(task), other(&assignee));
    let holders = machine.tree.column("claim list", "agent");
    assert_eq!(holders.len(), 1);
    assert_eq!(machine.warned("Claim"), other(&holders[0]));
}

#[test]
fn presence_reaches_a_device_through_another_and_stays_out_of_the_tree() {
    let (mut a, _) = with_two_agents();
    a.run("working 'From before' --as ann");
    a.start("--name desk");
    let (b, c) = (a.admit("b"), a.admit("c"));
    eventually("what was said earlier arrives", || {
        c.objective_of("ann") == serde_json::json!(["From before", "desk"])
    });
    let before = b.documents();
    b.run("working 'The parser' --as bob");
    eventually("it is relayed", || c.objective_of("bob") == serde_json::json!(["The parser", "b"]));
    assert_eq!(c.documents(), before);
}

#[test]
fn nodes_settle_claims_made_apart_and_tell_each_loser_once() {
    let (mut a, task) = with_two_agents();
    a.start("");
    let mut b = a.admit("b");
    b.kill();
    claim_apart(&a, &b, &task);
    b.start("");
    eventually("both losers are told", || b.warned("").len() >= 2);
    b.flush_to(&a);
    converge(&[&a, &b]);
    assert_settled(&a, &task);
}

#[test]
fn one_git_sync_settles_claims_made_apart_and_pushes_the_outcome() {
    let ((a, task), b) = (with_two_agents(), Machine::empty());
    let remote = a.tree.home().join("remote.git").display().to_string();
    let remote = shlex::try_quote(&remote).unwrap();
    a.tree.git(&format!("init --quiet --bare {remote}"));
    for machine in [&a, &b] {
        machine.run(&format!("git init --remote {remote}"));
        machine.run("git sync");
    }
    claim_apart(&a, &b, &task);
    a.run("git sync");
    b.run("git sync");
    assert_settled(&b, &task);
    assert_eq!(b.json("git status")["outgoing"], 0);
    a.run("git sync");
    assert_eq!(a.documents(), b.documents());
}
