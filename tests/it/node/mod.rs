//! Real nodes on loopback.

mod claims;
mod files;
mod joining;
#[cfg(unix)]
#[path = "../land/mod.rs"]
pub mod land;
#[cfg(unix)]
mod landing;
pub mod machine;
mod members;
mod operating;
mod other_networks;
mod saves;

use machine::{Machine, converge};

use crate::tree::eventually;

/// Keeps a test's nodes on this machine, and away from those of other tests.
pub const PRIVATE: &str = "--bind 127.0.0.1 --no-discovery";
pub const NOTE: &str = "memory/plan.md";
pub const PLAN: &str = "# Plan\n\nday: Monday\n\nplace: Oslo\n\nfood: soup\n";

impl Machine {
    pub fn empty() -> Self {
        Self::under(Vec::new())
    }

    pub fn with_tree() -> Self {
        let machine = Self::empty();
        machine.run("init --project demo");
        machine.run("badge issue chief --role L4");
        machine.write(NOTE, PLAN);
        machine
    }

    /// A tree whose node is running.
    pub fn founder() -> Self {
        let mut machine = Self::with_tree();
        machine.start("");
        machine
    }

    #[track_caller]
    pub fn start(&mut self, flags: &str) {
        self.start_with(&format!("{PRIVATE} --port 0 {flags}"));
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.status()["port"])
    }

    pub fn invite(&self) -> String {
        self.json("node invite")["invite"].as_str().unwrap().to_owned()
    }

    pub fn token(&self) -> String {
        self.json("node invite")["token"].as_str().unwrap().to_owned()
    }

    /// A new machine that has joined this one and runs a node.
    pub fn admit(&self, name: &str) -> Self {
        self.admit_with(&format!("--name {name}"))
    }

    /// As [`Machine::admit`], with these flags for `node join`.
    pub fn admit_with(&self, flags: &str) -> Self {
        let mut machine = Self::empty();
        machine.run(&format!("node join {} {flags} {PRIVATE}", self.invite()));
        machine.start("");
        eventually("the newcomer is linked", || machine.online() > 0);
        machine
    }

    /// Waits until `other` has all that this machine has sent so far.
    #[track_caller]
    pub fn flush_to(&self, other: &Self) {
        let mark = format!("mark {}\n", fastrand::u64(..));
        self.write("memory/mark.md", &mark);
        other.awaits("memory/mark.md", &mark);
    }
}
