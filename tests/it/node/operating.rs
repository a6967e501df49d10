//! Starting, stopping and looking at a node.

use super::*;

#[test]
fn a_detached_node_runs_until_it_is_stopped() {
    let a = Machine::with_tree();
    assert_eq!(a.status()["running"], false);
    a.run(&format!("node start --detach --port 0 {PRIVATE}"));
    assert_eq!(a.status()["running"], true);
    assert!(a.fail(&format!("node start --port 0 {PRIVATE}")).contains("already running"));
    let b = a.admit("b");
    eventually("nothing is outstanding", || a.status()["peers"][0]["lag"] == 0);
    assert!(a.run("node status").contains("online"));
    a.run("node stop");
    assert_eq!(a.status()["running"], false);
    eventually("the peer notices", || b.online() == 0);
    assert!(a.run("node stop").contains("not running"));
}

#[test]
fn a_port_in_use_is_said_plainly_even_when_detaching() {
    let (a, b) = (Machine::founder(), Machine::with_tree());
    for detach in ["", "--detach"] {
        let said = b.fail(&format!("node start {detach} --port {} {PRIVATE}", a.status()["port"]));
        assert!(said.contains("already in use") && said.contains("--port"), "{said}");
    }
}

#[test]
fn a_killed_node_is_not_running_and_keeps_its_identity() {
    let mut a = Machine::founder();
    let id = a.status()["id"].clone();
    a.kill();
    assert_eq!(a.status()["running"], false);
    a.start("");
    assert_eq!(a.status()["id"], id);
}

#[test]
fn an_unreachable_peer_is_the_last_error() {
    let mut gone = Machine::founder();
    let address = gone.address();
    gone.kill();
    let mut a = Machine::with_tree();
    a.start(&format!("--peer {address}"));
    eventually("it is shown", || a.status()["last_error"].to_string().contains(&address));
}

#[test]
fn bad_arguments_are_named() {
    let a = Machine::with_tree();
    assert!(a.fail(&format!("node start --peer http://box {PRIVATE}")).contains("http://box"));
    assert!(a.fail(&format!("node start --token '' {PRIVATE}")).contains("token"));
    assert!(a.fail("node remove nobody").contains("unknown device 'nobody'"));
    assert!(Machine::empty().fail(&format!("node start {PRIVATE}")).contains(".shared"));
}

#[test]
fn an_empty_peers_yaml_is_said_plainly() {
    let (a, mut b) = (Machine::founder(), Machine::with_tree());
    b.write("peers.yaml", "");
    let mut pull = b.command(&format!("node pull --port {} {PRIVATE}", a.status()["port"]));
    crate::tree::Ran::of(&mut pull).refused("there is no token in peers.yaml");
    b.start("");
    assert!(b.log().contains("peers.yaml had no token, so a new one was made"), "{}", b.log());
}

#[test]
fn a_broken_peers_yaml_is_named_and_left_alone_and_members_stay_linked() {
    let a = Machine::founder();
    let mut b = a.admit("b");
    let broken = "token: abcdefghijklmnop\nport: many\n";
    b.write("peers.yaml", broken);
    eventually("the running node says so", || {
        b.status()["last_error"].to_string().contains("peers.yaml:2: port")
    });
    a.flush_to(&b);
    b.kill();
    for command in [&format!("node start --port 0 {PRIVATE}"), "node invite", "node status"] {
        b.tree.refused(command, "peers.yaml:2: port");
    }
    assert_eq!(b.read("peers.yaml"), broken);
}

#[test]
fn an_agent_may_start_the_node_but_not_choose_its_token() {
    let mut a = Machine::with_tree();
    a.run("badge issue eve --role L1");
    a.tree.refused(&format!("node start --token chosen --port 0 {PRIVATE} --as eve"), "takes L4");
    a.start("--as eve");
}
