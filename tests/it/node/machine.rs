//! A pretend machine: a home, a project folder, and perhaps a running node.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use serde_json::Value;

use crate::tree::{PROGRAM, Ran, TestTree, eventually};

pub struct Machine {
    pub tree: TestTree,
    /// The command that `collab` runs under, such as one that enters a network namespace.
    launcher: Vec<String>,
    node: Option<Child>,
}

/// Waits until all the trees hold the same documents.
#[track_caller]
pub fn converge(machines: &[&Machine]) {
    eventually("the trees are the same", || {
        let first = machines[0].documents();
        machines[1..].iter().all(|machine| machine.documents() == first)
    });
}

impl Machine {
    /// A machine with an empty project folder.
    pub fn under(launcher: Vec<String>) -> Self {
        Self { tree: TestTree::empty(), launcher, node: None }
    }

    pub fn project(&self) -> PathBuf {
        self.tree.project.clone()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.tree.path(path)
    }

    /// Any program, under the launcher.
    pub fn program(&self, program: &str) -> Command {
        let mut words = self.launcher.iter().map(String::as_str).chain([program]);
        let mut command = self.tree.program(words.next().unwrap());
        command.args(words);
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(PROGRAM);
        command.args(shlex::split(line.trim_start_matches("collab ")).unwrap());
        command
    }

    /// Runs a command that must succeed, and gives its output.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        Ran::of(&mut self.command(line)).ok()
    }

    /// Runs a command that must fail, and gives its complaint.
    #[track_caller]
    pub fn fail(&self, line: &str) -> String {
        Ran::of(&mut self.command(line)).refused("")
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    pub fn status(&self) -> Value {
        self.json("node status")
    }

    /// Runs `node start` with these flags, and waits until it is ready.
    #[track_caller]
    pub fn start_with(&mut self, flags: &str) {
        let log = File::create(self.tree.home().join("log")).unwrap();
        let mut command = self.command(&format!("node start {flags}"));
        self.node = Some(command.stdout(Stdio::null()).stderr(log).spawn().unwrap());
        eventually("the node is ready", || {
            assert!(!self.has_exited(), "{}", self.log());
            self.status()["ready"] == true
        });
    }

    pub fn has_exited(&mut self) -> bool {
        self.node.as_mut().is_none_or(|node| node.try_wait().unwrap().is_some())
    }

    /// Ends the node as `kill -9` does.
    pub fn kill(&mut self) {
        if let Some(mut node) = self.node.take() {
            let _ = node.kill();
            node.wait().unwrap();
        }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.tree.home().join("log")).unwrap_or_default()
    }

    /// How many peers are online.
    pub fn online(&self) -> usize {
        let status = self.status();
        status["peers"].as_array().unwrap().iter().filter(|peer| peer["online"] == true).count()
    }

    /// The text of a document, or nothing if it is not there.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub fn write(&self, path: &str, text: &str) {
        self.tree.write(path, text);
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        self.tree.edit(path, from, to);
    }

    #[track_caller]
    pub fn awaits(&self, path: &str, text: &str) {
        eventually(&format!("{path} holds {text}"), || self.read(path).contains(text));
    }

    /// The files that sync.
    pub fn documents(&self) -> BTreeMap<String, String> {
        let files = self.tree.files().into_iter().map(|(path, bytes)| {
            (
                path.to_str().unwrap().replace('\\', "/"),
                String::from_utf8_lossy(&bytes).into_owned(),
            )
        });
        let is_hidden = |path: &str| path.split('/').any(|name| name.starts_with('.'));
        files.filter(|(path, _)| path != "peers.yaml" && !is_hidden(path)).collect()
    }

    pub fn conflicts(&self) -> Vec<String> {
        let records =
            self.documents().into_iter().filter(|(path, _)| path.starts_with("conflicts/"));
        records.map(|(_, text)| text).collect()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- the log of a node\n{}", self.log());
            // It may have been detached.
            let _ = self.command("node stop").output();
        }
    }
}
