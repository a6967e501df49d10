//! A private Ethernet: one network namespace for each host, joined by a bridge in another.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use super::machine::Machine;
use crate::tree::eventually;

/// A network namespace, which lasts as long as the process that holds it.
pub struct Namespace(Child);

impl Namespace {
    /// It has only a loopback interface.
    pub fn new() -> Self {
        let holder = Command::new("unshare").args(["--net", "cat"]).stdin(Stdio::piped()).spawn();
        let namespace = Self(holder.unwrap());
        let name = format!("/proc/{}/comm", namespace.0.id());
        eventually("the namespace exists", || fs::read_to_string(&name).unwrap() == "cat\n");
        namespace.run("ip link set lo up");
        namespace
    }

    fn launcher(&self) -> Vec<String> {
        vec!["nsenter".to_owned(), format!("--net=/proc/{}/ns/net", self.0.id())]
    }

    /// Any program, in this namespace.
    pub fn program(&self, program: &str) -> Command {
        let launcher = self.launcher();
        let mut command = Command::new(&launcher[0]);
        command.args(&launcher[1..]).arg(program);
        command
    }

    #[track_caller]
    pub fn run(&self, script: &str) {
        let output = self.program("sh").args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Drops the incoming packets that `condition` matches, in the words of nftables.
    pub fn drop_packets(&self, condition: &str) {
        self.run(&format!(
            "nft add table inet faults
             nft add chain inet faults input '{{ type filter hook input priority 0; }}'
             nft add rule inet faults input {condition} drop"
        ));
    }

    pub fn heal(&self) {
        self.run("nft flush ruleset");
    }

    pub fn machine(&self) -> Machine {
        Machine::under(self.launcher())
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Lan {
    switch: Namespace,
    subnet: u8,
}

impl Lan {
    /// The network `10.SUBNET.0.0/24`.
    pub fn new(subnet: u8) -> Self {
        let switch = Namespace::new();
        switch.run("ip link add name bridge0 type bridge; ip link set bridge0 up");
        Self { switch, subnet }
    }

    pub fn host(&self, number: u8) -> Namespace {
        let host = Namespace::new();
        self.plug(&host, number);
        host
    }

    /// Gives `host` the interface `ethSUBNET`, with the address that ends in `number`.
    pub fn plug(&self, host: &Namespace, number: u8) {
        let (subnet, pid) = (self.subnet, host.0.id());
        self.switch.run(&format!(
            "ip link add name port{number} type veth peer name eth{subnet} netns {pid}
             ip link set port{number} master bridge0 up"
        ));
        host.run(&format!(
            "ip address add 10.{subnet}.0.{number}/24 broadcast + dev eth{subnet}
             ip link set eth{subnet} up"
        ));
    }
}
