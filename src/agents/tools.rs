//! One row for each agent tool: where its files are and which dialect it speaks.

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

/// Claude Code's first events, whose names other tools have taken over.
const COMMON_EVENTS: &[(&str, Moment)] = &[
    ("SessionStart", Moment::Start),
    ("UserPromptSubmit", Moment::Prompt),
    ("PreToolUse", Moment::BeforeTool),
    ("PostToolUse", Moment::AfterTool),
    ("Stop", Moment::Stop),
    ("SessionEnd", Moment::End),
];

const CLAUDE_APPROVALS: &[(&[&str], &str)] = &[
    (&["enabledMcpjsonServers"], "collab"),
    (&["permissions", "allow"], "mcp__collab"),
    (&["permissions", "allow"], "Bash(collab COMMAND:*)"),
    // This takes an agent away from another session.
    (&["permissions", "ask"], "Bash(collab handshake*--force*)"),
];

/// Any agent that has no row of its own.
pub(crate) const GENERIC: Tool = Tool {
    name: "generic",
    title: "Any other agent",
    programs: &[],
    markers: &[],
    template: Template::Agent,
    instructions: &["AGENT_PROTOCOL.md"],
    imports: false,
    falls_back_to_agents_md: false,
    skills: None,
    mcp: &[],
    hooks: None,
    extra_folders: None,
    approvals: &[],
    local_settings: None,
    command_rules: None,
    shell_marker: None,
    shell_id: None,
    headless: &[],
    wake: None,
    refresh: None,
    trust: None,
};

pub(crate) const TOOLS: &[Tool] = &[
    Tool {
        name: "claude",
        title: "Claude Code",
        programs: &["claude"],
        markers: &[".claude", "CLAUDE.md"],
        template: Template::Claude,
        instructions: &[".claude/CLAUDE.md", "CLAUDE.md"],
        imports: true,
        falls_back_to_agents_md: true,
        skills: Some(".claude/skills"),
        mcp: &[(".mcp.json", McpShape::Json("mcpServers"))],
        hooks: Some(Hooks {
            file: ".claude/settings.json",
            dialect: Dialect::Claude,
            events: &[
                ("SessionStart", Moment::Start),
                ("UserPromptSubmit", Moment::Prompt),
                ("PreToolUse", Moment::BeforeTool),
                ("PostToolUse", Moment::AfterTool),
                ("PostToolUseFailure", Moment::AfterTool),
                ("PermissionRequest", Moment::Asking),
                ("Notification", Moment::Notice),
                ("StopFailure", Moment::Failed),
                ("Stop", Moment::Stop),
                ("SessionEnd", Moment::End),
            ],
            edit_tools: "Write|Edit|MultiEdit|NotebookEdit",
        }),
        local_settings: Some(".claude/settings.local.json"),
        extra_folders: Some(ExtraFolders {
            file: ".claude/settings.json",
            keys: &["permissions", "additionalDirectories"],
            may_be_relative: true,
        }),
        approvals: CLAUDE_APPROVALS,
        shell_marker: Some("CLAUDECODE"),
        shell_id: Some("CLAUDE_CODE_SESSION_ID"),
        headless: &["claude", "-p"],
        wake: Some(NativeWake::WaitingHook),
        refresh: Some(RefreshCommands { compact: "/compact", new: "/clear" }),
        trust: Some("start `claude` here and trust the folder when it asks"),
        ..GENERIC
    },
    Tool {
        name: "codex",
        title: "Codex",
        programs: &["codex"],
        markers: &[".codex"],
        template: Template::Codex,
        instructions: &["AGENTS.md"],
        skills: Some(".agents/skills"),
        mcp: &[(".codex/config.toml", McpShape::Codex)],
        hooks: Some(Hooks {
            file: ".codex/hooks.json",
            dialect: Dialect::Codex,
            events: &[
                ("SessionStart", Moment::Start),
                ("UserPromptSubmit", Moment::Prompt),
                ("PreToolUse", Moment::BeforeTool),
                ("PostToolUse", Moment::AfterTool),
                ("PermissionRequest", Moment::Asking),
                ("Interrupt", Moment::Interrupted),
                ("Stop", Moment::Stop),
                ("SessionEnd", Moment::End),
            ],
            edit_tools: "apply_patch|Edit|Write",
        }),
        extra_folders: Some(ExtraFolders {
            file: ".codex/config.toml",
            keys: &["sandbox_workspace_write", "writable_roots"],
            may_be_relative: false,
        }),
        command_rules: Some(".codex/rules/collab.rules"),
        shell_marker: Some("CODEX_THREAD_ID"),
        shell_id: Some("CODEX_THREAD_ID"),
        headless: &["codex", "exec"],
        wake: Some(NativeWake::Queue(&["codex", "queue", "--thread", "{session}", "--message"])),
        // Its `/new` first asks which checkout to use.
        refresh: Some(RefreshCommands { compact: "/compact", new: "/clear" }),
        trust: Some(
            "start `codex` here, trust the project, then approve each hook in /hooks (it skips unapproved hooks silently)",
        ),
        ..GENERIC
    },
    Tool {
        name: "gemini",
        title: "Gemini CLI",
        programs: &["gemini"],
        markers: &[".gemini", "GEMINI.md"],
        template: Template::Gemini,
        instructions: &["GEMINI.md"],
        imports: true,
        skills: Some(".agents/skills"),
        mcp: &[(".gemini/settings.json", McpShape::Gemini)],
        hooks: Some(Hooks {
            file: ".gemini/settings.json",
            dialect: Dialect::Gemini,
            events: &[
                ("SessionStart", Moment::Start),
                ("BeforeAgent", Moment::Prompt),
                ("BeforeTool", Moment::BeforeTool),
                ("AfterTool", Moment::AfterTool),
                ("Notification", Moment::Notice),
                ("PreCompress", Moment::Compacting),
                ("AfterAgent", Moment::Stop),
                ("SessionEnd", Moment::End),
            ],
            edit_tools: "write_file|replace",
        }),
        extra_folders: Some(ExtraFolders {
            file: ".gemini/settings.json",
            keys: &["context", "includeDirectories"],
            may_be_relative: true,
        }),
        // No approvals: one shell command in `tools.allowed` makes it deny all others, in any mode.
        shell_marker: Some("GEMINI_CLI"),
        shell_id: Some("GEMINI_SESSION_ID"),
        headless: &["gemini", "-p"],
        refresh: Some(RefreshCommands { compact: "/compress", new: "/clear" }),
        trust: Some(
            "start `gemini` here and trust the folder (it has no hooks with --skip-trust, or in a subfolder before `collab install --here`)",
        ),
        ..GENERIC
    },
    Tool {
        name: "cursor",
        title: "Cursor",
        programs: &["cursor", "cursor-agent"],
        markers: &[".cursor"],
        template: Template::Cursor,
        instructions: &[".cursor/rules", ".cursor/rules/collab.mdc"],
        skills: Some(".agents/skills"),
        mcp: &[(".cursor/mcp.json", McpShape::Json("mcpServers"))],
        hooks: Some(Hooks {
            file: ".cursor/hooks.json",
            dialect: Dialect::Cursor,
            events: &[
                ("sessionStart", Moment::Start),
                ("beforeSubmitPrompt", Moment::Prompt),
                ("preToolUse", Moment::BeforeTool),
                ("postToolUse", Moment::AfterTool),
                ("stop", Moment::Stop),
                ("sessionEnd", Moment::End),
            ],
            edit_tools: "Write|Edit|Delete",
        }),
        shell_marker: Some("CURSOR_AGENT"),
        shell_id: Some("CURSOR_CONVERSATION_ID"),
        headless: &["cursor-agent", "-p"],
        trust: Some("trust the workspace, and switch the collab server on in its MCP settings"),
        ..GENERIC
    },
    Tool {
        name: "opencode",
        title: "OpenCode",
        programs: &["opencode"],
        markers: &[".opencode", "opencode.json", "opencode.jsonc", ".config/opencode"],
        // One file has one block, whichever of its readers was installed last.
        template: Template::Codex,
        instructions: &["AGENTS.md"],
        skills: Some(".agents/skills"),
        mcp: &[("opencode.json", McpShape::OpenCode)],
        hooks: Some(Hooks {
            file: ".opencode/plugins/collab.js",
            dialect: Dialect::OpenCode,
            events: &[
                ("SessionStart", Moment::Start),
                ("UserPromptSubmit", Moment::Prompt),
                ("PreToolUse", Moment::BeforeTool),
                ("PostToolUse", Moment::AfterTool),
                ("PermissionRequest", Moment::Asking),
                ("PermissionAnswer", Moment::Answered),
                ("Usage", Moment::Used),
                ("StopFailure", Moment::Failed),
                ("Stop", Moment::Stop),
                ("SessionEnd", Moment::End),
            ],
            edit_tools: "write|edit|multiedit|apply_patch|patch",
        }),
        shell_marker: Some("OPENCODE"),
        shell_id: Some("COLLAB_OPENCODE_SESSION"),
        headless: &["opencode", "run"],
        wake: Some(NativeWake::WaitingHook),
        refresh: Some(RefreshCommands { compact: "/compact", new: "/new" }),
        ..GENERIC
    },
    Tool {
        name: "reasonix",
        title: "Reasonix",
        programs: &["reasonix"],
        markers: &[".reasonix", "reasonix.toml", "REASONIX.md"],
        template: Template::Reasonix,
        instructions: &[".reasonix/system.md", "REASONIX.md"],
        skills: Some(".reasonix/skills"),
        mcp: &[("reasonix.toml", McpShape::Reasonix)],
        hooks: Some(Hooks {
            file: ".reasonix/settings.json",
            dialect: Dialect::Reasonix,
            events: &[
                ("SessionStart", Moment::Start),
                ("UserPromptSubmit", Moment::Prompt),
                ("PreToolUse", Moment::BeforeTool),
                ("Stop", Moment::Stop),
                ("SessionEnd", Moment::End),
            ],
            edit_tools: "write_file|edit_file|multi_edit|move_file|notebook_edit|delete_range|delete_symbol",
        }),
        trust: Some("trust this project's hooks in its settings"),
        ..GENERIC
    },
    Tool {
        name: "workbuddy",
        title: "WorkBuddy",
        programs: &["workbuddy"],
        markers: &[".workbuddy"],
        instructions: &[".workbuddy/memory/MEMORY.md"],
        trust: Some("for MCP, add the command `collab mcp` to ~/.workbuddy/mcp.json"),
        ..GENERIC
    },
    Tool {
        name: "codebuddy",
        title: "CodeBuddy",
        programs: &["codebuddy"],
        markers: &[".codebuddy", "CODEBUDDY.md"],
        instructions: &["CODEBUDDY.md"],
        skills: Some(".codebuddy/skills"),
        mcp: &[(".mcp.json", McpShape::Json("mcpServers"))],
        hooks: Some(Hooks {
            file: ".codebuddy/settings.json",
            dialect: Dialect::CodeBuddy,
            events: COMMON_EVENTS,
            edit_tools: "Write|Edit|MultiEdit|NotebookEdit",
        }),
        approvals: CLAUDE_APPROVALS,
        shell_marker: Some("CODEBUDDY_SESSION_ID"),
        shell_id: Some("CODEBUDDY_SESSION_ID"),
        trust: Some("start `codebuddy` here, and review the hooks in /hooks"),
        ..GENERIC
    },
    Tool {
        name: "copilot",
        title: "GitHub Copilot",
        programs: &["copilot"],
        markers: &[".github/copilot-instructions.md", ".copilot"],
        instructions: &[".github/copilot-instructions.md"],
        skills: Some(".github/skills"),
        // The first is for Copilot CLI, and the second for VS Code.
        mcp: &[
            (".mcp.json", McpShape::Json("mcpServers")),
            (".vscode/mcp.json", McpShape::Json("servers")),
        ],
        hooks: Some(Hooks {
            file: ".github/hooks/collab.json",
            dialect: Dialect::Copilot,
            events: COMMON_EVENTS,
            edit_tools: "Write|Edit|create|edit|apply_patch|create_file|replace_string_in_file",
        }),
        shell_marker: Some("COPILOT_CLI"),
        shell_id: Some("COPILOT_AGENT_SESSION_ID"),
        refresh: Some(RefreshCommands { compact: "/compact", new: "/clear" }),
        trust: Some(
            "start `copilot` here and trust the folder; in VS Code, start the collab MCP server",
        ),
        ..GENERIC
    },
    Tool {
        name: "windsurf",
        title: "Devin",
        programs: &["windsurf", "devin"],
        markers: &[".windsurf", ".devin"],
        template: Template::Codex,
        instructions: &["AGENTS.md"],
        skills: Some(".devin/skills"),
        mcp: &[(".devin/mcp_config.json", McpShape::Json("mcpServers"))],
        hooks: Some(Hooks {
            file: ".devin/hooks.v1.json",
            dialect: Dialect::Devin,
            events: COMMON_EVENTS,
            edit_tools: "write|edit|apply_patch|notebook_edit",
        }),
        shell_marker: Some("DEVIN_PROJECT_DIR"),
        ..GENERIC
    },
    Tool {
        name: "cline",
        title: "Cline",
        programs: &["cline"],
        markers: &[".cline", ".clinerules"],
        instructions: &[".clinerules", ".clinerules/collab.md"],
        skills: Some(".cline/skills"),
        hooks: Some(Hooks {
            // Each event has a script of its name, beside this one.
            file: ".clinerules/hooks/TaskStart",
            dialect: Dialect::Cline,
            events: &[
                ("TaskStart", Moment::Start),
                ("TaskResume", Moment::Start),
                ("UserPromptSubmit", Moment::Prompt),
                ("PreToolUse", Moment::BeforeTool),
                ("PostToolUse", Moment::AfterTool),
                ("TaskComplete", Moment::Stop),
                ("TaskCancel", Moment::End),
            ],
            edit_tools: "write_to_file|replace_in_file|apply_patch|editor",
        }),
        shell_marker: Some("CLINE_ACTIVE"),
        trust: Some(
            "switch hooks on in its settings; for MCP, add `collab mcp` to its global server list",
        ),
        ..GENERIC
    },
    Tool {
        name: "antigravity",
        title: "Antigravity CLI",
        programs: &["agy"],
        markers: &[".gemini/antigravity-cli", ".agents/hooks.json"],
        template: Template::Codex,
        instructions: &["AGENTS.md"],
        skills: Some(".agents/skills"),
        mcp: &[(".agents/mcp_config.json", McpShape::Json("mcpServers"))],
        hooks: Some(Hooks {
            file: ".agents/hooks.json",
            dialect: Dialect::Antigravity,
            // It hears only before each call of the model, and its first call brings the briefing.
            events: &[
                ("PreInvocation", Moment::Prompt),
                ("PreToolUse", Moment::BeforeTool),
                ("Stop", Moment::Stop),
            ],
            edit_tools: "write_to_file|replace_file_content|multi_replace_file_content",
        }),
        shell_marker: Some("ANTIGRAVITY_CONVERSATION_ID"),
        shell_id: Some("ANTIGRAVITY_CONVERSATION_ID"),
        trust: Some("start `agy` here and trust the folder"),
        ..GENERIC
    },
    GENERIC,
];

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
