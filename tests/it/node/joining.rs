//! Each way in which a device joins.

use std::{fs, path::Path};

use super::*;

#[test]
fn the_printed_invite_joins_an_empty_folder() {
    let (a, b) = (Machine::founder(), Machine::empty());
    let printed = a.run("node invite");
    let line = printed.lines().map(str::trim).find(|line| line.starts_with("collab ")).unwrap();
    let said = b.run(&format!("{line} {PRIVATE}"));
    assert!(said.contains("collab install") && said.contains("collab node start"), "{said}");
    assert_eq!(b.documents(), a.documents());
    assert_eq!(b.token(), a.token());
}

#[test]
fn the_line_that_setup_prints_joins_the_planned_device() {
    let (mut a, mut b) = (Machine::empty(), Machine::empty());
    let printed =
        a.run("setup --devices 2 --device-1 A:codex-01@Codex --device-2 B:claude-01@Claude");
    let line = printed.lines().find_map(|line| line.get(line.find("collab node join")?..));
    a.start("");
    b.run(&format!("{} --peer {} {PRIVATE}", line.unwrap(), a.address()));
    b.start("");
    assert_eq!(b.documents(), a.documents());
    eventually("each knows the other's agents", || {
        [&a, &b].map(|machine| machine.status()["peers"][0]["agents"].to_string())
            == [r#"["claude-01"]"#, r#"["codex-01"]"#]
    });
}

#[test]
fn pull_takes_a_host_a_port_and_a_token() {
    let (a, b) = (Machine::founder(), Machine::empty());
    let port = &a.status()["port"];
    b.run(&format!("node pull --host 127.0.0.1 --port {port} --token {}", a.token()));
    assert_eq!(b.documents(), a.documents());
}

#[test]
fn two_trees_begun_apart_join_by_token_and_the_template_yields() {
    let (mut a, mut b) = (Machine::with_tree(), Machine::empty());
    a.run("shard set focus 'Ship the parser'");
    let ours = a.documents();
    b.run("init --project other");
    b.write("memory/theirs.md", "from b\n");
    a.start("--token a-shared-secret-phrase");
    b.start(&format!("--token a-shared-secret-phrase --peer {}", a.address()));
    a.awaits("memory/theirs.md", "from b");
    converge(&[&a, &b]);
    let mut merged = b.documents();
    merged.remove("memory/theirs.md");
    assert_eq!(merged, ours);
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().flatten() {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            // The running node replaces its status file now and then.
            let _ = fs::copy(entry.path(), to.join(entry.file_name()));
        }
    }
}

#[test]
fn a_copied_tree_becomes_a_new_device() {
    let (a, mut b) = (Machine::founder(), Machine::empty());
    copy(&a.path(""), &b.path(""));
    assert_eq!(b.status()["running"], false);
    a.edit(NOTE, "Monday", "Tuesday");
    b.edit(NOTE, "soup", "bread");
    b.start(&format!("--peer {}", a.address()));
    a.awaits(NOTE, "bread");
    b.awaits(NOTE, "Tuesday");
    assert_ne!(a.status()["id"], b.status()["id"]);
    assert_eq!(a.conflicts(), [""; 0]);
}

#[test]
fn an_unpaired_node_prints_a_line_that_pairs_the_two_while_both_run() {
    let (a, mut b) = (Machine::founder(), Machine::with_tree());
    b.write("memory/theirs.md", "from b\n");
    b.start(&format!("--peer {}", a.address()));
    eventually("the line is printed", || a.log().contains("collab node join"));
    assert!(!a.path("memory/theirs.md").exists());
    let log = a.log();
    let line = log[log.find("collab node join").unwrap()..].lines().next().unwrap();
    b.run(&format!("{line} {PRIVATE}"));
    a.awaits("memory/theirs.md", "from b");
}

#[test]
fn a_host_in_peers_yaml_is_dialled() {
    let (a, mut b) = (Machine::founder(), Machine::empty());
    b.run("init");
    let peers = format!("token: '{}'\nnodes:\n  - name: a\n    host: {}\n", a.token(), a.address());
    b.write("peers.yaml", &peers);
    b.start("");
    b.awaits(NOTE, "Monday");
}

#[cfg(target_os = "linux")]
#[test]
fn a_bare_token_finds_its_team_by_discovery_and_no_other() {
    let (mut ours, mut theirs, mut b) =
        (Machine::with_tree(), Machine::with_tree(), Machine::empty());
    theirs.write("memory/secret.md", "theirs\n");
    for machine in [&mut ours, &mut theirs] {
        machine.start_with("--bind 127.0.0.1 --port 0");
    }
    b.run(&format!("node join {} --bind 127.0.0.1", ours.token()));
    b.start_with("--bind 127.0.0.1 --port 0");
    eventually("the other team is seen", || !b.status()["unpaired"][0].is_null());
    b.flush_to(&ours);
    assert_eq!(b.documents(), ours.documents());
    assert!(!b.path("memory/secret.md").exists() && !theirs.path("memory/mark.md").exists());
}

#[test]
fn an_unpaired_node_stays_listed_when_a_member_of_the_same_name_links() {
    let (mut ours, mut theirs) = (Machine::with_tree(), Machine::with_tree());
    theirs.start("--name box");
    ours.start(&format!("--peer {}", theirs.address()));
    eventually("the other team is seen", || !ours.status()["unpaired"][0].is_null());
    let _member = ours.admit("box");
    eventually("the member is linked", || ours.online() == 1);
    assert_eq!(ours.status()["unpaired"][0]["address"], theirs.address());
}
