//! A scratch project and home, in namespaces that have no network but loopback.

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;

use super::PATIENCE;

const INSIDE: &str = "COLLAB_TEST_ISOLATED";

/// Runs the test called `name` again in new namespaces, where it calls `test`. Every process
/// that the test starts ends with them.
pub fn isolated(name: &str, test: impl FnOnce(&Scratch)) {
    if let Some(tools) = env::var_os(INSIDE) {
        return test(&Scratch::new(Path::new(&tools)));
    }
    // The CLIs are heavy enough to time each other out on a small machine.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let default = || env::home_dir().unwrap().join(".cache/collab-test-tools");
    let tools = env::var_os("COLLAB_TEST_TOOLS").map_or_else(default, PathBuf::from);
    let tools = tools.join("agents/bin");
    assert!(tools.is_dir(), "run .ci/install/agents.sh first");
    let temp = tempfile::tempdir().unwrap();
    let output = Command::new("unshare")
        .args(["--net", "--pid", "--fork", "--kill-child", "--mount-proc"])
        .args(["sh", "-c", r#"ip link set lo up && "$@""#, "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", name, "--ignored", "--nocapture"])
        .env_clear()
        .env("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin")
        .env("TMPDIR", temp.path())
        .env(INSIDE, tools)
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
}

/// Within the namespaces, the folder that has all the test tools.
pub fn tools() -> PathBuf {
    Path::new(&env::var_os(INSIDE).unwrap()).join("../..")
}

pub struct Scratch {
    pub dir: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    path: String,
}

impl Scratch {
    fn new(tools: &Path) -> Self {
        let dir = env::temp_dir();
        // Codex's sandbox may write to TMPDIR, so the project must lie outside that.
        for folder in ["bin", "home", "project", "tmp"] {
            fs::create_dir(dir.join(folder)).unwrap();
        }
        symlink(env!("CARGO_BIN_EXE_collab"), dir.join("bin/collab")).unwrap();
        let path = format!("{}/bin:{}:/usr/bin:/bin", dir.display(), tools.display());
        let scratch = Self { home: dir.join("home"), project: dir.join("project"), dir, path };
        // Codex runs commands in a login shell, which resets the PATH.
        scratch.write(".profile", format!("PATH='{}'\n", scratch.path));
        scratch.write(".gitconfig", "[user]\nname = test\nemail = test@example.com\n");
        scratch.run("git", &["init", "-q"]);
        scratch.run("git", &["commit", "-q", "--allow-empty", "-m", "Start"]);
        scratch
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.project).stdin(Stdio::null());
        command.env("PATH", &self.path).env("HOME", &self.home).env("TMPDIR", self.dir.join("tmp"));
        command.env("TMUX_TMPDIR", &self.dir).env("SHELL", "/bin/bash").env("LANG", "C.UTF-8");
        command
    }

    #[track_caller]
    pub fn run(&self, program: &str, args: &[&str]) -> String {
        let output = self.command(program).args(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn collab(&self, line: &str) -> String {
        let words = shlex::split(line).unwrap();
        self.run("collab", &words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.collab(&format!("{line} --json"))).unwrap()
    }

    /// Writes a file in the home folder.
    pub fn write(&self, name: &str, text: impl ToString) {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.to_string()).unwrap();
    }

    #[track_caller]
    pub fn until(&self, what: &str, mut done: impl FnMut() -> bool) {
        let end = Instant::now() + PATIENCE;
        while !done() {
            assert!(Instant::now() < end, "gave up waiting until {what}");
            thread::sleep(Duration::from_millis(200));
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if thread::panicking() {
            println!("{}", fs::read_to_string(self.dir.join("cli.log")).unwrap_or_default());
            for line in ["tmux capture-pane -p", "collab doctor", "collab wake show"] {
                let output = self.command("sh").args(["-c", line]).output().unwrap();
                println!("$ {line}\n{}", String::from_utf8_lossy(&output.stdout).trim_end());
            }
        }
    }
}
