//! A view that runs beside the test, and a situation for it to show.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    thread,
};

use crate::tree::{TestTree, eventually};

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
    std::fs::create_dir_all(tree.project.join("src")).unwrap();
    std::fs::write(tree.project.join("src/login.rs"), text).unwrap();
    tree.git("add src");
    tree.git("commit --message work");
    tree.ok(&format!("--as eve task update {id} IN_PROGRESS"));
    tree.field(&format!("--as eve handoff create --task {id} --to user"), "commit")
}
