//! A view that runs beside the test, and a situation for it to show.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::json;

use crate::tree::{Ran, TestTree, eventually};

/// Ended when it is dropped.
pub struct Running {
    pub child: Child,
    lines: Arc<Mutex<Vec<String>>>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (output, lines) = (BufReader::new(child.stdout.take().unwrap()), Arc::default());
        let running = Self { child, lines: Arc::clone(&lines) };
        thread::spawn(move || {
            output.lines().map_while(Result::ok).for_each(|line| lines.lock().unwrap().push(line));
        });
        running
    }

    /// The lines so far that have `words`.
    pub fn lines(&self, words: &str) -> Vec<String> {
        self.lines.lock().unwrap().iter().filter(|line| line.contains(words)).cloned().collect()
    }

    /// Waits for a line that has `words`.
    #[track_caller]
    pub fn line(&self, words: &str) -> String {
        eventually(&format!("{words:?} is printed"), || !self.lines(words).is_empty());
        self.lines(words).remove(0)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A task of eve's that rita has approved, so that it waits for the human.
pub fn approved(tree: &TestTree, title: &str) -> String {
    let id = tree.task(&format!("{} --assignee eve", shlex::try_quote(title).unwrap()));
    for (agent, status) in [("eve", "IN_PROGRESS"), ("eve", "REVIEW"), ("rita", "DONE")] {
        tree.ok(&format!("--as {agent} task update {id} {status}"));
    }
    id
}

/// Makes two edits of SHARD's focus collide, and gives the conflict's id.
pub fn collide(tree: &TestTree, first: &str, second: &str) -> String {
    tree.ok("shard set 'Current focus' undecided");
    let copy = tree.read("SHARD.md");
    tree.ok(&format!("shard set 'Current focus' {}", shlex::try_quote(first).unwrap()));
    tree.write("SHARD.md", copy.replace("undecided", second));
    tree.ok("shard show");
    tree.column("conflict list", "id").remove(0)
}

/// Moves an agent's last sign of life into the past.
pub fn go_quiet(tree: &TestTree, agent: &str, seconds: i64) {
    let path = format!(".local/presence/{agent}.json");
    let mut record: serde_json::Value = serde_json::from_str(&tree.read(&path)).unwrap();
    for key in ["seen", "clock"] {
        record[key] = (record[key].as_i64().unwrap() - seconds * 1000).into();
    }
    tree.write(&path, record.to_string());
}

/// Has eve commit `text` as `src/login.rs` and hand the task to the human. Gives the commit.
pub fn hand_off(tree: &TestTree, id: &str, text: &str) -> String {
    if !tree.project.join(".git").exists() {
        tree.git("init --initial-branch main");
        tree.git("commit --allow-empty --message start");
        tree.git("checkout -b work");
    }
    tree.ok(&format!("--as eve task update {id} IN_PROGRESS"));
    fs::create_dir_all(tree.project.join("src")).unwrap();
    fs::write(tree.project.join("src/login.rs"), text).unwrap();
    tree.git("add src");
    tree.git("commit --message work");
    tree.field(&format!("--as eve handoff create --task {id} --to user"), "commit")
}

/// A team in a repository, with a check that fails on a file called `broken`, and that waits for as
/// long as there is a file `pause` in the home folder.
pub fn team_that_lands() -> TestTree {
    let tree = TestTree::team();
    tree.git("init --initial-branch main");
    fs::write(tree.project.join(".git/info/exclude"), ".shared\ntmux\nbefore\nafter\npid\n")
        .unwrap();
    fs::write(tree.project.join("notes"), "one\n").unwrap();
    tree.git("add notes");
    tree.git("commit --message start");
    let check = r#"while test -e "$HOME/pause"; do sleep 0.1; done; if test -e broken; then echo it is broken; exit 1; fi"#;
    Ran::of(tree.command("config check").arg(check)).ok();
    tree
}

/// A task of eve's whose commit adds `file`, and which rita has approved.
pub fn approved_commit(tree: &TestTree, title: &str, file: &str) -> String {
    let id = tree.task(&format!("{title} --assignee eve"));
    let folder = tree.field(&format!("worktree add {id}"), "path");
    let in_folder = |line: &str| Ran::of(tree.command(line).current_dir(&folder)).ok();
    in_folder(&format!("--as eve task update {id} IN_PROGRESS"));
    fs::write(std::path::Path::new(&folder).join(file), format!("the text of {file}\n")).unwrap();
    tree.git(&format!("-C '{folder}' add {file}"));
    tree.git(&format!("-C '{folder}' commit --message work"));
    in_folder(&format!("--as eve handoff create --task {id} --to rita"));
    tree.ok(&format!("--as rita review submit {id} --verdict approved"));
    id
}

/// Has carl and eve change the same line of `notes`, each in a worktree of its own.
pub fn overlap(tree: &TestTree) {
    for agent in ["carl", "eve"] {
        let folder = tree.field(&format!("worktree add {agent}"), "path");
        fs::write(std::path::Path::new(&folder).join("notes"), format!("{agent}\n")).unwrap();
    }
}

/// Starts a turn of carl's that prints `first step`, and `second step` once there is a file `go`
/// in the home folder.
pub fn start_turn(tree: &TestTree) -> Running {
    let script = r#"echo first step; until test -e "$HOME/go"; do test -d "$HOME" || exit 1; sleep 0.1; done; echo second step"#;
    Ran::of(tree.command("config agent.carl.command").arg(script)).ok();
    Running::start(&mut tree.command("run carl 'Do it'"))
}

/// Leaves chief at a permission prompt, rita at a usage limit and eve without a session.
pub fn get_stuck(tree: &TestTree) {
    let events = [
        ("chief", json!({ "hook_event_name": "PermissionRequest", "tool_name": "Bash" })),
        ("rita", json!({ "hook_event_name": "StopFailure", "error": "rate_limit" })),
        ("eve", json!({ "hook_event_name": "SessionEnd", "reason": "logout" })),
    ];
    for (agent, last) in events {
        for mut event in [json!({ "hook_event_name": "SessionStart", "source": "startup" }), last] {
            event["session_id"] = agent.into();
            event["cwd"] = json!(tree.project);
            let mut hook = tree.command("hook claude");
            Ran::fed(hook.env("COLLAB_AGENT", agent), event.to_string().as_bytes()).ok();
        }
    }
}

/// Makes it three hours since the human last looked at the team.
pub fn be_away(tree: &TestTree) {
    tree.ok("digest");
    let folders = fs::read_dir(tree.path(".local")).unwrap().flatten();
    let visits = folders.map(|folder| folder.path().join("visits.json")).find(|file| file.exists());
    let last = chrono::Utc::now().timestamp_millis() - 3 * 3_600_000;
    fs::write(visits.unwrap(), json!({ "last": last }).to_string()).unwrap();
}
