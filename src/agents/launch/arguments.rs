//! What each tool is told on its command line: how to report, and what it may do.

use std::{collections::BTreeMap, env, fs, path::PathBuf, process::Command};

use serde_json::{Map, Value, json};

use crate::{
    agents::{
        tools::{AGENT_COMMANDS, Dialect},
        wake,
    },
    git::checkout_around,
    model::{AgentId, Error, Result},
    ops::{
        Context,
        config::{self, setting},
    },
};

/// What every agent may run, besides its `collab` commands and the team's check.
const READING_COMMANDS: [&str; 7] =
    ["git status", "git diff", "git log", "git show", "git blame", "git ls-files", "git rev-parse"];

/// What an agent may do, from `agent.ID.permissions`.
#[derive(Clone)]
pub(super) enum Permissions {
    /// Edit its folder, and run commands that begin with one of these.
    Commands(Vec<String>),
    /// The tool's safety is off.
    Full,
    /// The human's own flags, which stand in for ours.
    Flags(Vec<String>),
}

impl Permissions {
    pub fn of(context: &Context, agent: &AgentId) -> Result<Self> {
        let key = setting::AGENT_PERMISSIONS.of(agent);
        let granted = config::text(context, key.clone())?.unwrap_or_default();
        if granted.eq_ignore_ascii_case("full") {
            return Ok(Self::Full);
        }
        if granted.starts_with('-') {
            let flags = wake::words(&granted).map(Self::Flags);
            return flags.ok_or_else(|| Error::invalid(format!("{key} has an unclosed quote")));
        }
        // A check that is not trusted here is not granted. Whoever runs it reports that.
        let check = config::text(context, setting::CHECK).ok().flatten().unwrap_or_default();
        // The tools judge each command of a line by itself, and their rules cannot hold brackets.
        let steps =
            check.split(['&', '|', ';', '\n']).filter(|step| !step.contains(['(', ')', ',']));
        let commands = READING_COMMANDS.into_iter().chain(steps).chain(granted.split([',', '\n']));
        let commands =
            commands.map(str::trim).filter(|command| command.contains(char::is_alphabetic));
        let ours = AGENT_COMMANDS.iter().map(|name| format!("collab {name}"));
        Ok(Self::Commands(ours.chain(commands.map(str::to_owned)).collect()))
    }

    pub fn in_words(&self, dialect: Option<Dialect>) -> String {
        match (self, dialect) {
            (Self::Flags(flags), _) => format!("what these flags allow: {}", flags.join(" ")),
            (_, None | Some(Dialect::Cursor | Dialect::Reasonix)) => {
                "the tool's own defaults".into()
            }
            (Self::Full, _) => "anything, with the tool's safety off".into(),
            (Self::Commands(_), Some(Dialect::Codex)) => {
                "any command, in a sandbox that writes to its folder and .shared".into()
            }
            (Self::Commands(commands), _) => {
                let others = commands.get(AGENT_COMMANDS.len()..).unwrap_or_default().join(", ");
                format!("edit its folder; run an agent's collab commands, {others}")
            }
        }
    }
}

pub(super) struct Turn<'a> {
    pub context: &'a Context,
    pub permissions: &'a Permissions,
    pub model: Option<&'a str>,
    pub allowance: Option<f64>,
}

impl Turn<'_> {
    /// Every tool is then ready to read its prompt from stdin.
    pub fn configure(&self, dialect: Option<Dialect>, command: &mut Command) {
        match dialect {
            Some(Dialect::Claude) => self.claude(command),
            Some(Dialect::Codex) => self.codex(command),
            Some(Dialect::Gemini) => self.gemini(command),
            Some(Dialect::OpenCode) => self.opencode(command),
            _ => {}
        }
        if let Some(model) = self.model {
            command.args(["--model", model]);
        }
        if let Permissions::Flags(flags) = self.permissions {
            command.args(flags);
        }
    }

    fn claude(&self, command: &mut Command) {
        command.args(["--output-format", "stream-json", "--verbose"]);
        command.arg("--add-dir").arg(self.context.root());
        if let Some(allowance) = self.allowance {
            command.arg("--max-budget-usd").arg(format!("{allowance:.6}"));
        }
        match self.permissions {
            Permissions::Commands(commands) => {
                command.args(["--permission-mode", "acceptEdits", "--allowedTools", "mcp__collab"]);
                command.args(commands.iter().map(|start| format!("Bash({start}:*)")));
            }
            Permissions::Full => drop(command.args(["--permission-mode", "bypassPermissions"])),
            Permissions::Flags(_) => {}
        }
    }

    fn codex(&self, command: &mut Command) {
        command.args(["--json", "--add-dir"]).arg(self.context.root());
        if checkout_around(&self.context.project_root()).is_none() {
            command.arg("--skip-git-repo-check");
        }
        match self.permissions {
            Permissions::Commands(_) => drop(command.args(["--sandbox", "workspace-write"])),
            Permissions::Full => drop(command.args(["--sandbox", "danger-full-access"])),
            Permissions::Flags(_) => {}
        }
    }

    fn gemini(&self, command: &mut Command) {
        // Its `-p` takes words, which it appends to what it reads.
        command.args(["Begin.", "--output-format", "stream-json", "--include-directories"]);
        command.arg(self.context.root());
        extend_gemini_trust(self.context, command);
        match self.permissions {
            Permissions::Commands(commands) => {
                command.args(["--approval-mode", "auto_edit"]);
                // Each needs the flag anew, or it would be taken for the prompt.
                let allow = |start| format!("--allowed-tools=run_shell_command({start})");
                command.args(commands.iter().map(allow));
            }
            Permissions::Full => drop(command.args(["--approval-mode", "yolo"])),
            Permissions::Flags(_) => {}
        }
    }

    fn opencode(&self, command: &mut Command) {
        // Only its log tells that it is waiting to try a request again.
        command.args(["--format", "json", "--print-logs", "--log-level", "ERROR"]);
        match self.permissions {
            // By itself it lets every command run. Of its rules, the last that matches decides.
            Permissions::Commands(commands) => {
                let mut shell = Map::from_iter([("*".to_owned(), Value::from("deny"))]);
                shell.extend(commands.iter().map(|start| (format!("{start} *"), "allow".into())));
                let tree = format!("{}/*", self.context.root().display());
                let rules =
                    json!({ "bash": shell, "external_directory": { "*": "deny", tree: "allow" } });
                command.env("OPENCODE_PERMISSION", rules.to_string());
            }
            Permissions::Full => drop(command.arg("--auto")),
            Permissions::Flags(_) => {}
        }
    }
}

/// Claude Code and Codex trust a worktree if they trust its main checkout. Gemini CLI goes by the
/// folder alone, so the trust that its user gave the project is passed on. None is made up.
pub(super) fn extend_gemini_trust(context: &Context, command: &mut Command) {
    let file = env::home_dir().map(|home| home.join(".gemini/trustedFolders.json"));
    let text = file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
    let rules: BTreeMap<PathBuf, String> = serde_json::from_str(&text).unwrap_or_default();
    let project = context.project_root();
    let applies = |(folder, rule): &(&PathBuf, &String)| match rule.as_str() {
        "TRUST_PARENT" => folder.parent().is_some_and(|parent| project.starts_with(parent)),
        _ => project.starts_with(folder),
    };
    let nearest = rules.iter().filter(applies).max_by_key(|(folder, _)| folder.as_os_str().len());
    if nearest.is_some_and(|(_, rule)| rule.starts_with("TRUST_")) {
        command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    }
}
