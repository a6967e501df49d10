//! Reviewing and landing between clones that share no remote.

use std::fs;

use super::*;
use crate::tree::Ran;

impl Machine {
    #[track_caller]
    fn git(&self, line: &str) -> String {
        let mut git = self.program("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
        Ran::of(git.args(shlex::split(line).unwrap())).ok().trim().to_owned()
    }

    fn commit(&self, file: &str) {
        fs::write(self.project().join(file), format!("the text of {file}\n")).unwrap();
        self.git(&format!("add {file}"));
        self.git("commit -qm change");
    }

    /// Has `eve` hand off a new file from a branch of its own, and gives the task.
    fn hand_off(&self, file: &str) -> String {
        let task = self.json("task create Work --as eve")["id"].as_str().unwrap().to_owned();
        self.git(&format!("switch -qc {file} main"));
        self.run(&format!("task claim {task} --as eve"));
        self.commit(file);
        self.run(&format!("handoff create --task {task} --to chief --as eve"));
        self.git("switch -q main");
        task
    }
}

/// Two linked machines, each with a clone of the same history.
fn clones() -> (Machine, Machine) {
    let a = Machine::founder();
    a.run("badge issue eve --role L1");
    a.run("config check 'test ! -e broken'");
    a.git("init -qb main");
    a.commit("first");
    let b = a.admit("b");
    b.git("init -qb main");
    b.git(&format!("pull -q '{}' main", a.project().display()));
    a.flush_to(&b);
    (a, b)
}

#[test]
fn a_reviewer_sees_the_changes_even_with_no_clone() {
    let (a, b) = clones();
    let bare = a.admit("bare");
    let task = b.hand_off("feature");
    for machine in [&a, &bare] {
        converge(&[&b, machine]);
        assert!(machine.run(&format!("diff {task}")).contains("+the text of feature"));
    }
    assert_eq!(a.json(&format!("verify {task}"))["passed"], true);
}

#[test]
fn another_device_lands_through_the_home_and_gets_the_team_branch() {
    let (a, b) = clones();
    a.run("land --here");
    let tasks = ["feature", "broken"].map(|file| b.hand_off(file));
    for task in &tasks {
        b.run(&format!("review submit {task} --verdict approved --as chief"));
    }
    converge(&[&a, &b]);

    let ran = Ran::of(&mut b.command("land --json --as eve"));
    let outcomes = crate::node::land::project::outcomes(&ran);
    // A very busy home may not begin within the time that the command waits for it.
    let is_right =
        |index: usize, answer: &str| outcomes[index] == answer || outcomes[index] == "requested";
    assert!(is_right(0, "landed") && is_right(1, "failed"), "{outcomes:?}: {}", a.log());
    let shown = |index: usize| b.json(&format!("task show {}", tasks[index]));
    eventually("the home has answered both", || {
        !shown(0)["landed"].is_null() && shown(1)["status"] == "REWORK"
    });
    let landed = a.git("rev-parse collab/team");
    eventually("the branch reaches the other clone", || {
        b.git("for-each-ref --format=%(objectname) refs/heads/collab/team") == landed
    });

    assert!(b.fail("accept").contains("the team branch is kept on"));
    a.run("accept");
    assert!(a.project().join("feature").exists());
}

#[test]
fn a_request_waits_for_a_home_that_is_offline() {
    let (mut a, b) = clones();
    a.run("land --here");
    converge(&[&a, &b]);
    let port = a.status()["port"].clone();
    a.kill();
    let task = b.hand_off("feature");
    b.run(&format!("review submit {task} --verdict approved --as chief"));
    let ran = Ran::of(&mut b.command("land --json --timeout 1"));
    assert_eq!(crate::node::land::project::outcomes(&ran), ["requested"]);

    a.start_with(&format!("{PRIVATE} --port {port}"));
    eventually("it lands", || b.json(&format!("task show {task}"))["landed"].is_string());
}

#[test]
fn work_is_obtained_although_it_is_here_before_the_team_branch() {
    let (a, mut b) = clones();
    a.run("land --here");
    let first = a.hand_off("first-feature");
    a.run(&format!("review submit {first} --verdict approved --as chief"));
    a.run("land");
    let second = a.json("task create More --as eve")["id"].as_str().unwrap().to_owned();
    a.git("switch -qc more collab/team");
    a.run(&format!("task claim {second} --as eve"));
    a.commit("more");
    a.run(&format!("handoff create --task {second} --to chief --as eve"));
    converge(&[&a, &b]);
    b.run("config check --trust");
    b.run(&format!("verify {second}"));
    eventually("the branch arrives", || !b.git("branch --list collab/team").is_empty());

    // A fresh clone has neither, while the tree still has both bundles.
    b.kill();
    fs::remove_dir_all(b.project().join(".git")).unwrap();
    fs::remove_file(b.project().join("first")).unwrap();
    b.git("init -qb main");
    b.git(&format!("pull -q '{}' main", a.project().display()));
    assert_eq!(b.json(&format!("verify {second}"))["passed"], true);
}
