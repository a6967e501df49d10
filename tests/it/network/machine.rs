//! A pretend machine: a home, a project folder, and perhaps a running node.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Machine {
    folder: TempDir,
    /// The command that `collab` runs under, such as one that enters a network namespace.
    launcher: Vec<String>,
    node: Option<Child>,
}

/// Waits until `is_true` holds.
#[track_caller]
pub fn eventually(what: &str, mut is_true: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_true() {
        assert!(started.elapsed() < PATIENCE, "never happened: {what}");
        sleep(Duration::from_millis(20));
    }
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
        let folder = tempfile::tempdir().unwrap();
        for name in ["home", "project"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        Self { folder, launcher, node: None }
    }

    pub fn project(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.project().join(".shared").join(path)
    }

    pub fn command(&self, line: &str) -> Command {
        let mut words = self.launcher.clone();
        words.push(env!("CARGO_BIN_EXE_collab").to_owned());
        words.extend(shlex::split(line.trim_start_matches("collab ")).unwrap());
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(self.project()).stdin(Stdio::null()).env_clear();
        for name in ["PATH", "SYSTEMROOT"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        for name in ["HOME", "USERPROFILE", "LOCALAPPDATA"] {
            command.env(name, self.folder.path().join("home"));
        }
        command
    }

    /// Runs a command that must succeed, and gives its output.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// Runs a command that must fail, and gives its complaint.
    #[track_caller]
    pub fn fail(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}");
        String::from_utf8(output.stderr).unwrap()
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
        let log = File::create(self.folder.path().join("log")).unwrap();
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
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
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
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{from} is not in {text}");
        self.write(path, &text.replacen(from, to, 1));
    }

    #[track_caller]
    pub fn awaits(&self, path: &str, text: &str) {
        eventually(&format!("{path} holds {text}"), || self.read(path).contains(text));
    }

    pub fn documents(&self) -> BTreeMap<String, String> {
        let mut documents = BTreeMap::new();
        collect(&self.path(""), "", &mut documents);
        documents
    }

    pub fn conflicts(&self) -> Vec<String> {
        let records =
            self.documents().into_iter().filter(|(path, _)| path.starts_with("conflicts/"));
        records.map(|(_, text)| text).collect()
    }
}

fn collect(folder: &Path, prefix: &str, documents: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with('.') || name == "peers.yaml" {
            continue;
        }
        match fs::read_to_string(entry.path()) {
            Ok(text) => drop(documents.insert(format!("{prefix}{name}"), text)),
            Err(_) => collect(&entry.path(), &format!("{prefix}{name}/"), documents),
        }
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
