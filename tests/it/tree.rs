//! A project in a scratch folder, and the real program run in it with a clean environment.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_collab");

pub struct TestTree {
    scratch: tempfile::TempDir,
    /// The project's folder, which holds `.shared/`.
    pub project: PathBuf,
}

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// Runs `command` with `input` on its stdin.
    pub fn fed(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command may refuse before it has read everything.
        let _ = child.stdin.take().unwrap().write_all(input);
        child.wait_with_output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.out
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Asserts exit 1 with `words` on stderr.
    #[track_caller]
    pub fn refused(self, words: &str) -> String {
        assert!(
            self.code == 1 && self.err.contains(words),
            "expected a refusal with {words:?}: {self:#?}"
        );
        self.err
    }
}

impl TestTree {
    /// An empty folder, with no tree yet.
    pub fn empty() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = if cfg!(windows) {
            scratch.path().to_owned()
        } else {
            scratch.path().canonicalize().unwrap()
        };
        let project = base.join("project");
        fs::create_dir(&project).unwrap();
        fs::create_dir(base.join("home")).unwrap();
        Self { scratch, project }
    }

    /// A tree with no agents.
    pub fn new() -> Self {
        let tree = Self::empty();
        tree.ok("init");
        tree
    }

    /// A tree with one agent of each role: `chief` L4, `rita` L3, `carl` L2, `eve` L1 and `otto` L0.
    pub fn team() -> Self {
        let tree = Self::new();
        for (id, role) in [("chief", 4), ("rita", 3), ("carl", 2), ("eve", 1), ("otto", 0)] {
            tree.ok(&format!("badge issue {id} --role L{role}"));
        }
        tree
    }

    pub fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    /// A path within `.shared/`.
    pub fn path(&self, path: &str) -> PathBuf {
        self.project.join(".shared").join(path)
    }

    /// Any program, in the project, with a scratch home and none of this shell's variables.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.project).stdin(Stdio::null());
        command.envs(
            ["PATH", "SYSTEMROOT", "TEMP"]
                .into_iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command.envs(["HOME", "USERPROFILE", "LOCALAPPDATA"].map(|name| (name, self.home())));
        command
    }

    /// `collab` with the words of `line`, split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(PROGRAM);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).ok()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("--json {line}")).json()
    }

    #[track_caller]
    pub fn refused(&self, line: &str, words: &str) -> String {
        self.run(line).refused(words)
    }

    /// One text field of what a command prints as JSON.
    #[track_caller]
    pub fn field(&self, line: &str, key: &str) -> String {
        self.json(line)[key].as_str().unwrap().to_owned()
    }

    /// One text field of each item of a list.
    #[track_caller]
    pub fn column(&self, line: &str, key: &str) -> Vec<String> {
        self.json(line)
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item[key].as_str().unwrap().to_owned())
            .collect()
    }

    /// Creates a task as the human, and gives its id.
    #[track_caller]
    pub fn task(&self, arguments: &str) -> String {
        self.field(&format!("task create {arguments}"), "id")
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "init.defaultBranch=main",
        ];
        Ran::of(self.program("git").args(identity).args(shlex::split(line).unwrap())).ok()
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// A direct edit, as a file tool makes it.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// A direct edit that replaces `old`, which must be there.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{old:?} is not in {text}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Every file of the tree outside `.local/`, with its bytes.
    pub fn files(&self) -> std::collections::BTreeMap<PathBuf, Vec<u8>> {
        let root = self.path("");
        let walk = walkdir::WalkDir::new(&root)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".local");
        let files = walk.flatten().filter(|entry| entry.file_type().is_file());
        files
            .filter_map(|file| {
                Some((
                    file.path().strip_prefix(&root).unwrap().to_owned(),
                    fs::read(file.path()).ok()?,
                ))
            })
            .collect()
    }
}

/// Copies a folder with all that it holds.
pub fn copy_folder(from: &Path, to: &Path) {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry.unwrap();
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(target).unwrap();
        } else {
            fs::write(target, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

/// Waits until `check` holds. The limit only keeps a failure from hanging; it measures nothing.
#[track_caller]
pub fn eventually(what: &str, mut check: impl FnMut() -> bool) {
    let started = Instant::now();
    while !check() {
        // On a slow machine, a view rests for up to a minute between looks.
        assert!(started.elapsed() < Duration::from_secs(90), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
