//! Sessions on machines that share a team.

use serde_json::json;

use crate::node::machine::Machine;
use crate::support::session::{Session, ToolProcess, agent_in, who};
use crate::tree::eventually;

fn two_machines() -> (Machine, Machine) {
    let founder = Machine::founder();
    founder.run("badge issue claude-01 --role L2");
    let joiner = founder.admit("laptop");
    founder.flush_to(&joiner);
    (founder, joiner)
}

#[track_caller]
fn assert_only_the_founder_hands_it_out(founder: &Machine, joiner: &Machine) {
    assert_eq!(Session::new(&founder.tree, "claude", "a").start("startup"), "claude-01");
    let briefing = Session::new(&joiner.tree, "claude", "b").context("SessionStart", json!({}));
    assert_ne!(agent_in(&briefing), "claude-01");
    assert!(briefing.contains("collab handshake claude-01"), "{briefing}");
}

#[test]
fn machines_that_are_apart_never_hand_out_one_agent() {
    let (mut founder, joiner) = two_machines();
    founder.kill();
    assert_only_the_founder_hands_it_out(&founder, &joiner);
}

#[test]
fn machines_that_were_given_no_names_are_told_apart_although_they_have_one_host_name() {
    let mut founder = Machine::founder();
    founder.run("badge issue claude-01 --role L2");
    let joiner = founder.admit_with("");
    let name = joiner.status()["name"].clone();
    assert_ne!(name, founder.status()["name"]);
    eventually("the founder knows its name", || founder.status()["peers"][0]["name"] == name);
    founder.kill();
    assert_only_the_founder_hands_it_out(&founder, &joiner);
}

#[test]
fn machines_that_share_only_a_git_remote_never_hand_out_one_agent() {
    let remote = crate::git::remote();
    let founder = Machine::with_tree();
    founder.run("badge issue claude-01 --role L2");
    let founder = founder.using(&remote);
    let joiner = Machine::empty();
    joiner.run(&format!("git init --remote '{}' --name laptop", remote.path().display()));
    joiner.run("git sync");
    assert_eq!(joiner.status()["name"], "laptop");
    assert_only_the_founder_hands_it_out(&founder, &joiner);
}

#[test]
fn an_agent_in_use_on_another_machine_moves_only_by_force() {
    let (founder, joiner) = two_machines();
    let there = Session::of(&founder.tree, "claude-01");
    eventually("its session is known", || who(&joiner.tree, "claude-01")["state"] == "idle");
    assert_eq!(joiner.json("wake show claude-01")[0]["elsewhere"], founder.status()["name"]);
    let here = Session::new(&joiner.tree, "claude", "b");
    here.start("startup");
    here.shell("handshake claude-01").refused("in use on");
    here.shell("handshake claude-01 --force").ok();
    eventually("the badge moves", || founder.json("badge show claude-01")["device"] == "laptop");
    assert_ne!(agent_in(&there.after_tool()), "claude-01");
    assert_eq!(here.start("compact"), "claude-01");
    assert_ne!(who(&joiner.tree, "claude-01")["state"], "offline");
}

#[test]
fn waiting_limited_and_offline_show_on_the_other_machine() {
    let (founder, joiner) = two_machines();
    let process = ToolProcess::start(&founder.tree);
    let session = process.session(&founder.tree, "a");
    session.start("startup");
    let shows =
        |state: &str| eventually(state, || who(&joiner.tree, "claude-01")["state"] == state);
    session.send("PermissionRequest", json!({ "tool_name": "Bash" }));
    shows("waiting");
    session.send("StopFailure", json!({ "error": "rate_limit" }));
    shows("limited");
    assert_eq!(who(&joiner.tree, "claude-01")["reason"], "rate_limit");
    drop(process);
    shows("offline");
}
