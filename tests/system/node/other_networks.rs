//! Two networks that cannot reach each other, and a relay with a real sshd that both can reach.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use super::{
    lan::{Lan, Namespace},
    machine::{Machine, converge},
};
use crate::tree::{Ran, eventually};

/// The relay's address on the first network, and on the second.
const RELAY: [&str; 2] = ["10.1.0.1", "10.2.0.1"];

struct Relay {
    folder: TempDir,
    host: Namespace,
    sshd: Option<Child>,
}

impl Relay {
    fn between(first: &Lan, second: &Lan) -> Self {
        let host = first.host(1);
        second.plug(&host, 1);
        let folder = tempfile::tempdir().unwrap();
        for key in ["host", "user"] {
            let mut keygen = Command::new("ssh-keygen");
            keygen.args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(folder.path().join(key));
            Ran::of(&mut keygen).ok();
        }
        let place = folder.path().display();
        let host_key = fs::read_to_string(folder.path().join("host.pub")).unwrap();
        fs::write(folder.path().join("known"), format!("* {host_key}")).unwrap();
        let server = format!(
            "HostKey {place}/host\nAuthorizedKeysFile {place}/user.pub\nPidFile none\n\
             StrictModes no\nUsePAM no\nPasswordAuthentication no\nPermitUserRC no\n\
             KbdInteractiveAuthentication no\nGatewayPorts yes\nSetEnv HOME={place}\n"
        );
        fs::write(folder.path().join("sshd_config"), server).unwrap();
        let client = format!(
            "IdentityFile {place}/user\nIdentitiesOnly yes\nUserKnownHostsFile {place}/known\n\
             BatchMode yes\nExitOnForwardFailure yes\nServerAliveInterval 5\n"
        );
        fs::write(folder.path().join("ssh_config"), client).unwrap();
        let mut relay = Self { folder, host, sshd: None };
        relay.start();
        relay
    }

    /// In a namespace of processes, so that its sessions end with it, and with a `/run` of its own.
    fn start(&mut self) {
        let log = self.folder.path().join("log");
        fs::write(&log, "").unwrap();
        let script = "mount -t tmpfs none /run; mkdir /run/sshd
            exec /usr/sbin/sshd -D -f \"$0/sshd_config\" -E \"$0/log\"";
        let mut command = self.host.program("unshare");
        command.args(["--mount", "--pid", "--kill-child", "sh", "-ec", script]);
        self.sshd = Some(command.arg(self.folder.path()).stdin(Stdio::null()).spawn().unwrap());
        eventually("sshd listens", || fs::read_to_string(&log).unwrap().contains("listening"));
    }

    fn stop(&mut self) {
        if let Some(mut sshd) = self.sshd.take() {
            let _ = sshd.kill();
            let _ = sshd.wait();
        }
    }

    fn ssh(&self) -> String {
        format!("ssh -F {}/ssh_config", self.folder.path().display())
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.stop();
        if std::thread::panicking() {
            let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
            eprintln!("--- the log of sshd\n{log}");
        }
    }
}

fn with_tree(host: &Namespace) -> Machine {
    let machine = host.machine();
    machine.run("init --project demo");
    machine
}

#[test]
#[ignore = "needs root, iproute2 and OpenSSH"]
fn a_device_joins_through_an_ssh_tunnel_which_outlasts_the_relay_and_a_killed_node() {
    let lans = [Lan::new(1), Lan::new(2)];
    let mut relay = Relay::between(&lans[0], &lans[1]);
    let hosts = [lans[0].host(2), lans[1].host(2)];
    let mut a = with_tree(&hosts[0]);
    let tunnel = format!("{} -N -R 7000:localhost:$COLLAB_PORT {}", relay.ssh(), RELAY[0]);
    let flags = format!("--port 0 --tunnel '{tunnel}' --tunnel-address {}:7000", RELAY[1]);
    a.start_with(&flags);

    let mut b = hosts[1].machine();
    let join = a.json("node invite")["command"].as_str().unwrap().to_owned();
    eventually("the tunnel admits a device", || Ran::of(&mut b.command(&join)).code == 0);
    b.start_with("");
    b.write("notes/first.md", "through the tunnel\n");
    a.awaits("notes/first.md", "through the tunnel");

    relay.stop();
    eventually("the break is noticed", || a.status()["tunnel"]["restarts"] != 0 && b.online() == 0);
    a.write("notes/second.md", "while it was down\n");
    relay.start();
    b.awaits("notes/second.md", "while it was down");

    // The killed node's ssh would keep the relay's port, and forward it to a port that has gone.
    a.kill();
    a.start_with(&flags);
    b.write("notes/third.md", "after a crash\n");
    a.awaits("notes/third.md", "after a crash");
    a.run("node stop");
}

#[test]
#[ignore = "needs root, iproute2 and OpenSSH"]
fn a_device_that_joined_on_the_lan_finds_the_tunnel_when_it_has_left() {
    let lans = [Lan::new(1), Lan::new(2)];
    let mut relay = Relay::between(&lans[0], &lans[1]);
    let hosts = [lans[0].host(2), lans[0].host(3)];
    let mut a = with_tree(&hosts[0]);
    let tunnel = format!("{} -N -R 7000:localhost:$COLLAB_PORT {}", relay.ssh(), RELAY[0]);
    a.start_with(&format!("--tunnel '{tunnel}' --tunnel-address {}:7000", RELAY[1]));
    let mut b = hosts[1].machine();
    b.run(a.json("node invite")["command"].as_str().unwrap());

    hosts[1].run("ip link delete eth1");
    lans[1].plug(&hosts[1], 3);
    b.start_with("");
    a.write("notes/away.md", "from the office\n");
    b.awaits("notes/away.md", "from the office");
    a.run("node stop");
    relay.stop();
}

#[test]
#[ignore = "needs root, iproute2 and OpenSSH"]
fn nodes_sync_through_a_git_remote_over_ssh_across_an_outage() {
    let lans = [Lan::new(1), Lan::new(2)];
    let mut relay = Relay::between(&lans[0], &lans[1]);
    let hosts = [lans[0].host(2), lans[1].host(2)];
    let remote = relay.folder.path().join("team.git");
    let mut team = [with_tree(&hosts[0]), hosts[1].machine()];
    team[0].tree.git(&format!("init --quiet --bare {}", remote.display()));
    for (machine, address) in team.iter_mut().zip(RELAY) {
        machine.tree.git(&format!("config --global core.sshCommand '{}'", relay.ssh()));
        machine.run(&format!("git init --remote {address}:{}", remote.display()));
        machine.run("git sync");
        machine.start_with("--git-every 1s");
    }
    let [a, b] = &team;
    a.write("notes/first.md", "by git\n");
    b.awaits("notes/first.md", "by git");

    relay.stop();
    eventually("the outage shows", || a.run("node status").contains("Git remote: failed"));
    a.write("notes/a.md", "a\n");
    b.write("notes/b.md", "b\n");
    relay.start();
    converge(&[a, b]);
    assert_eq!([a.read("notes/b.md"), b.read("notes/a.md")], ["b\n", "a\n"]);
}
