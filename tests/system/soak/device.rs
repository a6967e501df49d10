//! One device of the soak: a project in git, and a node that is killed and started again.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    iter,
    net::TcpListener,
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use crate::tree::{Ran, TestTree, eventually};

const NETWORK: &str = "--bind 127.0.0.1 --no-discovery --token example-example-example-example";

pub struct Device {
    pub tree: TestTree,
    program: String,
    /// Whether it runs the last release, which is given only the work that it promised to survive.
    pub is_released: bool,
    pub port: u16,
    pub peers: Vec<u16>,
    node: Option<Child>,
}

impl Device {
    pub fn new(program: &str, is_released: bool) -> Self {
        // Below the ports that the system gives out, which a connection could take while the node
        // is down.
        let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
        let port = iter::repeat_with(|| fastrand::u16(10_000..30_000)).find(is_free).unwrap();
        let tree = TestTree::empty();
        tree.git("init -q");
        Self { tree, program: program.to_owned(), is_released, port, peers: Vec::new(), node: None }
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.tree.program(&self.program);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    /// Starts a command, and ends it as `kill -9` does.
    pub fn run_for(&self, line: &str, time: Duration) {
        let mut command = self.command(line);
        let mut running = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        sleep(time);
        running.kill().unwrap();
        running.wait().unwrap();
    }

    /// Runs git, which may well refuse: a node may have changed a file under it.
    pub fn try_git(&self, line: &str) -> bool {
        let mut git = self.tree.program("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
        Ran::of(git.args(shlex::split(line).unwrap())).code == 0
    }

    fn log_file(&self) -> PathBuf {
        self.tree.home().join("log")
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log_file()).unwrap_or_default()
    }

    /// Starts the node, unless it runs.
    pub fn start(&mut self) {
        if self.node.is_some() {
            return;
        }
        let log = File::options().create(true).append(true).open(self.log_file()).unwrap();
        let mut command = self.command(&format!("node start --port {} {NETWORK}", self.port));
        command.args(self.peers.iter().map(|port| format!("--peer=127.0.0.1:{port}")));
        self.node = Some(command.stdout(Stdio::null()).stderr(log).spawn().unwrap());
    }

    pub fn has_died(&mut self) -> bool {
        self.node.as_mut().is_some_and(|node| node.try_wait().unwrap().is_some())
    }

    /// Ends the node as `kill -9` does.
    pub fn kill(&mut self) {
        if let Some(mut node) = self.node.take() {
            node.kill().unwrap();
            node.wait().unwrap();
        }
    }

    /// Takes the team's text back for the files that git has moved.
    pub fn pull(&mut self) {
        self.kill();
        let pull = format!("node pull --port {} {NETWORK}", self.peers[0]);
        eventually("the pull succeeds", || self.run(&pull).code == 0);
        self.start();
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.tree.path(path)).ok()
    }

    /// The files that sync.
    pub fn documents(&self) -> BTreeMap<String, String> {
        let mut documents = BTreeMap::new();
        for (path, bytes) in self.tree.files() {
            let path = path.to_str().unwrap().to_owned();
            if path != "peers.yaml" && !path.split('/').any(|name| name.starts_with('.')) {
                documents.insert(path, String::from_utf8_lossy(&bytes).into_owned());
            }
        }
        documents
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.kill();
    }
}
