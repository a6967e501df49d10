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
