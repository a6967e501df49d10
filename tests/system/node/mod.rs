//! Nodes with their default settings, on bridged network namespaces with real broadcasts and faults.

pub mod lan;
#[allow(dead_code)]
#[path = "../../it/node/machine.rs"]
pub mod machine;
mod other_networks;
mod spelling;

use std::{thread::sleep, time::Duration};

use lan::{Lan, Namespace};
use machine::{Machine, converge};

use crate::tree::eventually;

fn founder(host: &Namespace) -> Machine {
    let mut machine = host.machine();
    machine.run("init --project demo");
    machine.run("badge issue chief --role L4");
    machine.run("badge issue worker --role L2");
    machine.start_with("");
    machine
}

/// Joins by the bare token, so only discovery can find the team.
fn newcomer(host: &Namespace, member: &Machine) -> Machine {
    let mut machine = host.machine();
    machine.run(&format!("node join {}", member.json("node invite")["token"].as_str().unwrap()));
    machine.start_with("");
    machine
}

fn team(hosts: &[Namespace]) -> Vec<Machine> {
    let mut team = vec![founder(&hosts[0])];
    for host in &hosts[1..] {
        team.push(newcomer(host, &team[0]));
    }
    for machine in &team {
        eventually("all are linked", || machine.online() == hosts.len() - 1);
    }
    team
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn a_partition_heals_with_rework_kept_edits_merged_and_one_record() {
    let lan = Lan::new(1);
    let hosts = [1, 2, 3].map(|number| lan.host(number));
    let team = team(&hosts);
    let [a, b, c] = [&team[0], &team[1], &team[2]];
    let task = a.json("task create Parse --assignee worker");
    let (id, path) = (task["id"].as_str().unwrap(), task["path"].as_str().unwrap());
    for status in ["IN_PROGRESS", "REVIEW"] {
        a.run(&format!("task update {id} {status} --as worker"));
    }
    a.run("shard set focus 'Goal: one\n\nRisk: two\n\nNext: three'");
    converge(&[a, b, c]);

    hosts[0].drop_packets("iifname eth1");
    eventually("the split is noticed", || a.online() == 0 && b.online() == 1);
    a.run(&format!("task update {id} REWORK --as chief --note Again"));
    b.run(&format!("task comment {id} 'Still in review here' --as worker"));
    a.edit("SHARD.md", "Goal: one", "Goal: from a");
    b.edit("SHARD.md", "Risk: two", "Risk: from b");
    a.edit("SHARD.md", "Next: three", "Next: north");
    c.awaits("SHARD.md", "Risk: from b");
    c.edit("SHARD.md", "Next: three", "Next: south");
    b.awaits("SHARD.md", "Next: south");
    assert!(b.read(path).contains("status: REVIEW"));

    hosts[0].heal();
    converge(&[a, b, c]);
    assert!(c.read(path).contains("status: REWORK") && c.read(path).contains("Still in review"));
    let shard = c.read("SHARD.md");
    assert!(shard.contains("Goal: from a") && shard.contains("Risk: from b"), "{shard}");
    let records = c.conflicts();
    assert_eq!(records.len(), 1, "{records:?}");
    assert!(records[0].contains("north") && records[0].contains("south"));
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn nothing_is_lost_to_packet_loss_and_killed_nodes() {
    let lan = Lan::new(1);
    let hosts = [1, 2, 3].map(|number| lan.host(number));
    let mut team = team(&hosts);
    let task = team[0].json("task create Busy");
    let (id, path) = (task["id"].as_str().unwrap(), task["path"].as_str().unwrap());
    converge(&[&team[0], &team[1], &team[2]]);
    for host in &hosts {
        host.drop_packets("numgen random mod 100 lt 20");
    }
    let mut rng = fastrand::Rng::with_seed(9);
    for n in 0..90 {
        team[n % 3].run(&format!("task comment {id} 'remark {n};'"));
        team[n % 3].write(&format!("notes/{n}.md"), "note\n");
        sleep(Duration::from_millis(rng.u64(..60)));
        if n % 7 == 0 {
            let victim = &mut team[rng.usize(..3)];
            victim.kill();
            victim.start_with("");
        }
    }
    converge(&[&team[0], &team[1], &team[2]]);
    let (documents, log) = (team[0].documents(), team[0].read(path));
    for n in 0..90 {
        assert_eq!(log.matches(&format!("remark {n};")).count(), 1, "remark {n} in {log}");
        assert!(documents.contains_key(&format!("notes/{n}.md")));
    }
    assert_eq!(team[0].conflicts(), [""; 0]);
}

#[test]
#[ignore = "needs root and iproute2"]
fn a_node_on_two_networks_is_found_on_both_and_relays_across_an_address_change() {
    let (left, right) = (Lan::new(1), Lan::new(2));
    let hosts = [left.host(1), left.host(2), right.host(2)];
    right.plug(&hosts[0], 1);
    let middle = founder(&hosts[0]);
    let (a, b) = (newcomer(&hosts[1], &middle), newcomer(&hosts[2], &middle));
    a.write("notes/first.md", "before\n");
    b.awaits("notes/first.md", "before");

    for (host, number) in [(&hosts[0], 101), (&hosts[1], 102)] {
        host.run(&format!("ip address flush dev eth1; ip address add 10.1.0.{number}/24 dev eth1"));
    }
    a.write("notes/second.md", "after\n");
    b.awaits("notes/second.md", "after");
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn two_teams_share_a_network_without_mixing_though_one_host_cannot_be_dialled() {
    let lan = Lan::new(1);
    let hosts = [1, 2, 3].map(|number| lan.host(number));
    hosts[2].drop_packets("tcp dport 9527");
    let (ours, theirs) = (founder(&hosts[0]), founder(&hosts[1]));
    let walled = newcomer(&hosts[2], &ours);
    theirs.write("notes/theirs.md", "theirs\n");
    ours.write("notes/in.md", "in\n");
    walled.write("notes/out.md", "out\n");
    converge(&[&ours, &walled]);
    eventually("the pairing line is printed", || ours.log().contains("collab node join"));
    assert!(!ours.path("notes/theirs.md").exists() && !theirs.path("notes/in.md").exists());
    assert_eq!(theirs.online(), 0);
}

#[test]
#[ignore = "needs root and iproute2"]
fn twenty_nodes_that_all_write_at_once_converge() {
    let lan = Lan::new(1);
    let hosts: Vec<_> = (1..=20).map(|number| lan.host(number)).collect();
    let team = team(&hosts);
    let task = team[0].json("task create Busy");
    let (id, path) = (task["id"].as_str().unwrap(), task["path"].as_str().unwrap());
    let all: Vec<_> = team.iter().collect();
    converge(&all);
    std::thread::scope(|scope| {
        for (n, machine) in team.iter().enumerate() {
            scope.spawn(move || machine.run(&format!("task comment {id} 'remark {n};'")));
        }
    });
    converge(&all);
    let log = team[19].read(path);
    assert!((0..20).all(|n| log.matches(&format!("remark {n};")).count() == 1), "{log}");
    assert_eq!(team[0].conflicts(), [""; 0]);
}
