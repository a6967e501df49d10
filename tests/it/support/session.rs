//! An agent tool's session, played by sending its hook events.

use std::{
    fs,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::tree::{Ran, TestTree};

/// One session of an agent tool, as its hooks see it.
pub struct Session<'a> {
    pub tree: &'a TestTree,
    pub tool: &'static str,
    pub id: &'static str,
    /// The process that Claude Code says it is.
    process: Option<u32>,
}

/// Stands for a tool's process. It lives until it is dropped.
pub struct ToolProcess(Child);

impl ToolProcess {
    pub fn start(tree: &TestTree) -> Self {
        // The server does nothing until its input ends.
        let mut command = tree.command("mcp");
        Self(command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap())
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// A Claude Code session in this process.
    pub fn session<'a>(&self, tree: &'a TestTree, id: &'static str) -> Session<'a> {
        Session { process: Some(self.id()), ..Session::new(tree, "claude", id) }
    }
}

impl Drop for ToolProcess {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// The agent's row in `who`.
pub fn who(tree: &TestTree, agent: &str) -> Value {
    let all = tree.json("who");
    let row = all.as_array().unwrap().iter().find(|row| row["agent_id"] == agent);
    row.cloned().unwrap_or_default()
}

impl<'a> Session<'a> {
    pub fn new(tree: &'a TestTree, tool: &'static str, id: &'static str) -> Self {
        Self { tree, tool, id, process: None }
    }

    /// A Claude Code session that has started as `agent`.
    pub fn of(tree: &'a TestTree, agent: &'static str) -> Self {
        let session = Self::new(tree, "claude", agent);
        session.start_as(agent);
        session
    }

    /// Starts the session with `COLLAB_AGENT` set, and gives what the hook prints.
    pub fn start_as(&self, agent: &str) -> String {
        let input = self.event("SessionStart", json!({ "source": "startup" }));
        Ran::fed(self.command().env("COLLAB_AGENT", agent), input.as_bytes()).ok()
    }

    pub fn command(&self) -> Command {
        let mut command = self.tree.command(&format!("hook {}", self.tool));
        command.envs(self.process.map(|id| ("CLAUDE_PID", id.to_string())));
        command
    }

    pub fn event(&self, name: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = name.into();
        fields["session_id"] = self.id.into();
        if fields.get("cwd").is_none() {
            fields["cwd"] = json!(self.tree.project);
        }
        fields.to_string()
    }

    /// What the hook answers; null for no output at all.
    #[track_caller]
    pub fn send(&self, name: &str, fields: Value) -> Value {
        let ran = Ran::fed(&mut self.command(), self.event(name, fields).as_bytes());
        assert_eq!(ran.err, "");
        if ran.out.is_empty() && ran.code == 0 { Value::Null } else { ran.json() }
    }

    #[track_caller]
    pub fn context(&self, name: &str, fields: Value) -> String {
        let answer = self.send(name, fields);
        assert!(
            answer.is_null() || answer["hookSpecificOutput"]["hookEventName"] == name,
            "{answer}"
        );
        answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    /// Starts the session, and gives the agent that its briefing names.
    #[track_caller]
    pub fn start(&self, source: &str) -> String {
        agent_in(&self.context("SessionStart", json!({ "source": source })))
    }

    pub fn end(&self, reason: &str) {
        assert_eq!(self.send("SessionEnd", json!({ "reason": reason })), Value::Null);
    }

    #[track_caller]
    pub fn after_tool(&self) -> String {
        self.context(
            "PostToolUse",
            json!({ "tool_name": "Bash", "tool_input": { "command": "ls" } }),
        )
    }

    /// Brings the hook to where it answers from stats alone.
    #[track_caller]
    pub fn go_quiet(&self) {
        thread::sleep(Duration::from_millis(50));
        assert_eq!((self.after_tool(), self.after_tool()), Default::default());
    }

    /// A command in the session's own shell.
    pub fn shell(&self, line: &str) -> Ran {
        Ran::of(
            self.tree.command(line).env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", self.id),
        )
    }
}

#[track_caller]
pub fn agent_in(briefing: &str) -> String {
    let (_, rest) =
        briefing.split_once("You are ").unwrap_or_else(|| panic!("no briefing: {briefing:?}"));
    rest.split([',', '.']).next().unwrap().to_owned()
}

#[track_caller]
pub fn read(tree: &TestTree, path: &str) -> String {
    fs::read_to_string(tree.project.join(path)).unwrap()
}

pub fn write(tree: &TestTree, path: &str, text: &str) {
    let path = tree.project.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// A file of this machine's own state, such as `sessions/eve.json`.
pub fn local_file(tree: &TestTree, name: &str) -> std::path::PathBuf {
    let folders = fs::read_dir(tree.path(".local")).unwrap().flatten();
    folders.map(|folder| folder.path().join(name)).find(|file| file.exists()).unwrap()
}
