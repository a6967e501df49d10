//! What is known of an agent tool: where its files are and which dialect it speaks.

mod table;

pub(crate) use table::{GENERIC, TOOLS};

use super::template::Template;
use crate::{
    model::{Badge, Error, Result, same_word},
    ops::delivery::refresh::Control,
};

/// An agent tool. Paths are relative to a checkout.
#[derive(Debug)]
pub(crate) struct Tool {
    /// The name on the command line, and the type of its agents.
    pub name: &'static str,
    pub title: &'static str,
    /// Programs on the `PATH` that show it is installed.
    pub programs: &'static [&'static str],
    /// Files in a project or home folder that show it is in use.
    pub markers: &'static [&'static str],
    pub template: Template,
    /// The protocol block goes into the first of these that is a file, or else the last.
    pub instructions: &'static [&'static str],
    /// Whether a word such as `@AGENTS.md` in its instructions brings that file in.
    pub imports: bool,
    /// Whether it reads AGENTS.md, but only while it has no instruction file of its own.
    pub falls_back_to_agents_md: bool,
    pub skills: Option<&'static str>,
    pub mcp: &'static [(&'static str, McpShape)],
    pub hooks: Option<Hooks>,
    /// A settings file that is not committed, and that the tool reads from the main checkout even
    /// when it is started in a subfolder or a worktree. It gets the hooks too, and a status line.
    pub local_settings: Option<&'static str>,
    pub extra_folders: Option<ExtraFolders>,
    /// Lists in the hooks' file, as keys and item, that say what the tool need not ask about. An item
    /// with `COMMAND` in it stands for one for each of [`AGENT_COMMANDS`].
    pub approvals: &'static [(&'static [&'static str], &'static str)],
    /// A file of Codex's rules, which says the same.
    pub command_rules: Option<&'static str>,
    /// A variable that is set in the shells it runs.
    pub shell_marker: Option<&'static str>,
    /// The variable that holds the session id there.
    pub shell_id: Option<&'static str>,
    /// The command that runs one turn; the prompt is its last argument.
    pub headless: &'static [&'static str],
    /// How it is woken without any setting.
    pub wake: Option<NativeWake>,
    /// What is typed in its window to compact or restart a session.
    pub refresh: Option<RefreshCommands>,
    /// What is left for the user to do after `collab install`.
    pub trust: Option<&'static str>,
}

/// A tool's spelling of `collab compact` and `collab new`.
#[derive(Debug)]
pub(crate) struct RefreshCommands {
    pub compact: &'static str,
    pub new: &'static str,
}

/// The commands that an agent's daily work takes, which need no permission prompt. None of them
/// changes a setting, starts a program that the human has not approved, or speaks for the human.
pub(crate) const AGENT_COMMANDS: &[&str] = &[
    "claim",
    "compact",
    "diff",
    "handoff",
    "handshake",
    "heartbeat",
    "idle",
    "inbox",
    "memory",
    "new",
    "next",
    "overlap",
    "review",
    "room",
    "search",
    "shard",
    "status",
    "task",
    "usage",
    "wait",
    "who",
    "working",
];

/// The setting that lets a tool write to a folder outside the one it was started in.
#[derive(Debug)]
pub(crate) struct ExtraFolders {
    pub file: &'static str,
    pub keys: &'static [&'static str],
    /// Whether a relative path does no harm where it leads nowhere. Codex's sandbox then fails to
    /// run any command at all.
    pub may_be_relative: bool,
}

/// How a settings file describes an MCP server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum McpShape {
    /// `{KEY: {NAME: {command, args}}}`.
    Json(&'static str),
    /// The same under `mcpServers`, with `trust`.
    Gemini,
    /// `{mcp: {NAME: {type, command: [..]}}}`.
    OpenCode,
    /// `[mcp_servers.NAME]`.
    Codex,
    /// `[[plugins]]`.
    Reasonix,
}

/// Where a tool's hooks are set, and what it calls each moment.
#[derive(Debug)]
pub(crate) struct Hooks {
    pub file: &'static str,
    pub dialect: Dialect,
    pub events: &'static [(&'static str, Moment)],
    /// The names of the tools that write files, separated by `|`.
    pub edit_tools: &'static str,
}

/// The shape of a tool's hook settings, input and output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Claude,
    Codex,
    Gemini,
    Cursor,
    /// Our plugin, which speaks Claude's dialect.
    OpenCode,
    Reasonix,
    Copilot,
    CodeBuddy,
    Devin,
    Cline,
    Antigravity,
}

/// A point in a session at which a hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Start,
    Prompt,
    BeforeTool,
    AfterTool,
    /// The session asks the human for a permission or an answer.
    Asking,
    Answered,
    /// The tool calls for the human's attention, and the event says why.
    Notice,
    /// The conversation is about to be summarised.
    Compacting,
    Interrupted,
    /// An error has stopped the turn.
    Failed,
    /// A step of the model has ended, and the event has its tokens and cost.
    Used,
    Stop,
    End,
}

/// A tool's own way to start a turn in an idle session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NativeWake {
    /// The tool keeps `collab hook TOOL --wait` running, and starts a turn when that exits 2.
    WaitingHook,
    /// This command queues a turn; `{session}` is replaced, and the prompt is its last argument.
    Queue(&'static [&'static str]),
}

impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Tool {
    /// A file or folder for each kind of settings that we write for this tool.
    pub fn settings_files(&self) -> impl Iterator<Item = &'static str> {
        let servers = self.mcp.iter().map(|(file, _)| *file);
        let hooks = self.hooks.as_ref().map(|hooks| hooks.file);
        self.instructions.iter().copied().chain(self.skills).chain(servers).chain(hooks)
    }

    /// How it can be told to compact or restart a session.
    pub fn control(&self) -> Option<Control> {
        self.refresh.as_ref()?;
        let has_plugin = self.hooks.as_ref()?.dialect == Dialect::OpenCode;
        Some(if has_plugin { Control::KeysOrHook } else { Control::Keys })
    }

    /// The tool with this name or title, in any spelling.
    pub fn named(name: &str) -> Result<&'static Self> {
        let names = || TOOLS.iter().map(|tool| tool.name);
        let exact = TOOLS.iter().find(|tool| tool.name == name);
        let loose = || TOOLS.iter().find(|t| same_word(t.name, name) || same_word(t.title, name));
        exact.or_else(loose).ok_or_else(|| {
            let choices = format!("use one of {}", names().collect::<Vec<_>>().join(", "));
            Error::unknown("tool", name, names(), &choices)
        })
    }

    /// The tool that an agent runs in, by its type or else its id.
    pub fn of(badge: &Badge) -> Option<&'static Self> {
        Self::guess(badge.kind.as_deref().unwrap_or(badge.agent_id.as_str()))
    }

    /// The tool that an agent's type or id, or an MCP client's name, begins with.
    pub fn guess(text: &str) -> Option<&'static Self> {
        let lower = text.trim().to_lowercase();
        let first_word = lower.split(['-', '_', ' ']).next().unwrap_or_default();
        let fits =
            |tool: &&Self| lower.starts_with(tool.name) || tool.programs.contains(&first_word);
        Self::named(text).ok().or_else(|| TOOLS.iter().find(fits))
    }
}

/// The agent tool, and its session if it tells, that marked this shell as its own.
pub(crate) fn shell_session(
    env: &dyn Fn(&str) -> Option<String>,
) -> Option<(&'static str, Option<String>)> {
    let set = |name: Option<&str>| env(name?).filter(|value| !value.is_empty());
    // A tool started by another inherits its marks. Claude Code is the usual outer one, so it is
    // asked last.
    let tool = TOOLS.iter().rev().find(|tool| set(tool.shell_marker).is_some())?;
    Some((tool.name, set(tool.shell_id)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn session(vars: &[(&str, &str)]) -> Option<(&'static str, Option<String>)> {
        shell_session(&|name| vars.iter().find(|v| v.0 == name).map(|v| v.1.to_owned()))
    }

    #[test]
    fn a_shell_belongs_to_the_tool_that_marked_it() {
        assert_eq!(session(&[("TERM", "xterm"), ("CLAUDECODE", "")]), None);
        assert_eq!(session(&[("GEMINI_CLI", "1")]), Some(("gemini", None)));
        let claude = [("CLAUDECODE", "1"), ("CLAUDE_CODE_SESSION_ID", "a")];
        assert_eq!(session(&claude), Some(("claude", Some("a".into()))));
        let nested = [claude[0], claude[1], ("CODEX_THREAD_ID", "b")];
        assert_eq!(session(&nested), Some(("codex", Some("b".into()))));
    }

    #[test]
    fn a_tool_is_guessed_from_a_type_or_id() {
        for text in ["Claude Code", "claude-01", "ClaudeCode", "claude-code"] {
            assert_eq!(Tool::guess(text).unwrap().name, "claude");
        }
        assert!(Tool::guess("alice").is_none());
    }
}
