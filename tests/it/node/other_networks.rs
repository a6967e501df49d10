//! `node start --git-every` and `--tunnel`.

use std::fs;

use super::{Machine, NOTE, PRIVATE};
use crate::{git::remote, tree::eventually};

#[test]
fn two_nodes_sync_through_git_by_themselves_and_say_when_they_cannot() {
    let remote = remote();
    let mut a = Machine::with_tree().using(&remote);
    let mut b = Machine::empty().using(&remote);
    a.start("--git-every 1s");
    b.start("--git-every 1s");
    a.edit(NOTE, "Monday", "Friday");
    b.edit(NOTE, "soup", "fish");
    a.awaits(NOTE, "fish");
    b.awaits(NOTE, "Friday");
    assert_eq!(a.online(), 0);
    b.run("node stop");

    let away = a.tree.home().join("away");
    // Windows refuses while git has the folder open.
    eventually("the remote is gone", || fs::rename(remote.path(), &away).is_ok());
    eventually("it backs off", || a.status()["git"]["wait_seconds"].as_u64() >= Some(2));
    assert!(a.run("node status").contains("Git remote: failed"));
    a.edit(NOTE, "Oslo", "Bergen");
    fs::rename(&away, remote.path()).unwrap();
    eventually("the edit has left", || {
        b.run("git sync");
        b.read(NOTE).contains("Bergen")
    });
    eventually("it says that it has recovered", || a.status()["git"]["failures"] == 0);
}

#[test]
fn bad_flags_are_refused_and_start_no_node() {
    let a = Machine::with_tree();
    a.run("badge issue eve --role L2");
    for (flags, words) in [
        ("--git-every 1m", "collab git init"),
        ("--git-every 1m --detach", "collab git init"),
        ("--git-every 5ms", "less than a second"),
        ("--git-every soon", "length of time"),
        ("--tunnel ' '", "empty"),
        ("--tunnel-address 127.0.0.1:1", "--tunnel"),
        ("--tunnel true --tunnel-address 'a b'", "not the address"),
        ("--tunnel true --as eve", "L4"),
    ] {
        let ran = a.tree.run(&format!("node start {PRIVATE} --port 0 {flags}"));
        assert!(ran.code != 0 && ran.err.contains(words), "{flags}: {ran:?}");
    }
    assert_eq!(a.status()["running"], false);
}

#[cfg(unix)]
mod with_a_shell {
    use super::*;

    /// Writes a program that notes its process id in `runs`, prints an address, and never ends.
    fn write_stuck_program(machine: &Machine) {
        let script = "echo $COLLAB_PORT > port; echo $$ >> runs
            echo url=tcp://relay.invalid:$(grep -c . runs); exec sleep 600";
        fs::write(machine.project().join("stuck.sh"), script).unwrap();
    }

    fn runs(machine: &Machine) -> Vec<String> {
        let text = fs::read_to_string(machine.project().join("runs")).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    /// A process that has ended is still listed, in state Z, until it is waited for.
    fn is_running(machine: &Machine, id: &str) -> bool {
        let listed = machine.program("ps").args(["-o", "stat=", "-p", id]).output().unwrap();
        listed.status.success() && !listed.stdout.trim_ascii().starts_with(b"Z")
    }

    #[test]
    fn a_tunnel_gives_the_invite_its_address_is_restarted_and_ends_with_the_node() {
        let a = &mut Machine::with_tree();
        write_stuck_program(a);
        a.start("--tunnel 'exec sh stuck.sh'");
        let address = |a: &Machine| a.status()["tunnel"]["address"].clone();
        eventually("it has an address", || address(a) == "relay.invalid:1");
        assert!(a.invite().ends_with("@relay.invalid:1"));
        let port = fs::read_to_string(a.project().join("port")).unwrap();
        assert_eq!(port.trim(), a.status()["port"].to_string());

        assert!(a.program("kill").arg(&runs(a)[0]).status().unwrap().success());
        eventually("it runs again", || address(a) == "relay.invalid:2");
        assert!(a.invite().ends_with("@relay.invalid:2"));
        a.run("node stop");
        assert!(!is_running(a, &runs(a)[1]));
    }

    #[test]
    fn the_tunnel_of_a_killed_node_is_ended_by_the_next_start_or_stop() {
        let a = &mut Machine::with_tree();
        write_stuck_program(a);
        for run in 1..=2 {
            a.start("--tunnel 'exec sh stuck.sh'");
            let address = format!("relay.invalid:{run}");
            eventually("it runs", || a.status()["tunnel"]["address"] == address);
            a.kill();
        }
        assert!(!is_running(a, &runs(a)[0]) && is_running(a, &runs(a)[1]));
        a.run("node stop");
        assert!(!is_running(a, &runs(a)[1]));
    }

    #[test]
    fn an_invite_says_when_the_tunnel_has_failed() {
        let mut a = Machine::with_tree();
        a.start("--tunnel 'echo no such account >&2; exit 3'");
        eventually("it has failed", || a.run("node status").contains("no such account"));
        let ran = a.tree.run("node invite");
        assert!(ran.code == 0 && ran.err.contains("no such account"), "{ran:?}");
    }

    #[test]
    fn a_remote_that_hangs_does_not_keep_the_node_from_stopping() {
        let remote = remote();
        let mut a = Machine::with_tree();
        a.tree.git("init --quiet");
        // In place of ssh, the command that git asks for runs here.
        let shim = a.project().join("ssh.sh");
        fs::write(&shim, "for last; do :; done; exec sh -c \"$last\"").unwrap();
        a.tree.git(&format!("config core.sshCommand 'sh {}'", shim.display()));
        a.tree.git("config ssh.variant simple");
        a.run(&format!("git init --remote 'relay.invalid:{}'", remote.path().display()));
        let noted = a.project().join("runs");
        fs::write(&shim, format!("echo $$ >> '{}'; exec sleep 600", noted.display())).unwrap();
        a.start("--git-every 1s");
        eventually("git waits for the remote", || !runs(&a).is_empty());
        a.run("node stop");
        eventually("git has ended", || !is_running(&a, &runs(&a)[0]));
        assert_eq!(runs(&a).len(), 1);
    }
}
