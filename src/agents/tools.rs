//! One row for each agent tool: where its files are and which dialect it speaks.

use super::template::Template;
use crate::model::{Badge, Error, Result, same_word};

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
    /// A file that the tool reads only while it has no instruction file of its own.
    pub fallback_instructions: Option<&'static str>,
    pub skills: Option<&'static str>,
    pub mcp: Option<(&'static str, McpShape)>,
    pub hooks: Option<Hooks>,
    /// The setting, as file and keys, that lets the tool write to a folder outside its checkout.
    pub extra_folders: Option<(&'static str, &'static [&'static str])>,
    /// Lists, as file, keys and item, that let the tool use our MCP server without asking each time.
    pub approvals: &'static [(&'static str, &'static [&'static str], &'static str)],
    /// The settings file that takes a `statusLine`.
    pub status_line: Option<&'static str>,
    /// A variable that is set in the shells it runs.
    pub shell_marker: Option<&'static str>,
    /// The variable that holds the session id there.
    pub shell_id: Option<&'static str>,
    /// The command that runs one turn; the prompt is its last argument.
    pub headless: &'static [&'static str],
    /// How it is woken without any setting.
    pub wake: Option<NativeWake>,
    /// What is left for the user to do after `collab install`.
    pub trust: Option<&'static str>,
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

/// Any agent that has no row of its own.
pub(crate) const GENERIC: Tool = Tool {
    name: "generic",
    title: "Any other agent",
    programs: &[],
    markers: &[],
    template: Template::Agent,
    instructions: &["AGENT_PROTOCOL.md"],
    fallback_instructions: None,
    skills: None,
    mcp: None,
    hooks: None,
    extra_folders: None,
    approvals: &[],
    status_line: None,
    shell_marker: None,
    shell_id: None,
    headless: &[],
    wake: None,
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
        fallback_instructions: Some("AGENTS.md"),
        skills: Some(".claude/skills"),
        mcp: Some((".mcp.json", McpShape::Json("mcpServers"))),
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
        extra_folders: Some((".claude/settings.json", &["permissions", "additionalDirectories"])),
        approvals: &[
            (".claude/settings.json", &["enabledMcpjsonServers"], "collab"),
            (".claude/settings.json", &["permissions", "allow"], "mcp__collab"),
        ],
        status_line: Some(".claude/settings.json"),
        shell_marker: Some("CLAUDECODE"),
        shell_id: Some("CLAUDE_CODE_SESSION_ID"),
        headless: &["claude", "-p"],
        wake: Some(NativeWake::WaitingHook),
        trust: Some("start `claude` here and trust the folder when it asks"),
    },
    Tool {
        name: "codex",
        title: "Codex",
        programs: &["codex"],
        markers: &[".codex"],
        template: Template::Codex,
        instructions: &["AGENTS.md"],
        skills: Some(".agents/skills"),
        mcp: Some((".codex/config.toml", McpShape::Codex)),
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
        extra_folders: Some((".codex/config.toml", &["sandbox_workspace_write", "writable_roots"])),
        shell_marker: Some("CODEX_THREAD_ID"),
        shell_id: Some("CODEX_THREAD_ID"),
        headless: &["codex", "exec"],
        wake: Some(NativeWake::Queue(&["codex", "queue", "--thread", "{session}", "--message"])),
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
        skills: Some(".agents/skills"),
        mcp: Some((".gemini/settings.json", McpShape::Gemini)),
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
        extra_folders: Some((".gemini/settings.json", &["context", "includeDirectories"])),
        shell_marker: Some("GEMINI_CLI"),
        shell_id: Some("GEMINI_SESSION_ID"),
        headless: &["gemini", "-p"],
        trust: Some("start `gemini` here and trust the folder (--skip-trust loads no hooks)"),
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
        mcp: Some((".cursor/mcp.json", McpShape::Json("mcpServers"))),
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
        mcp: Some(("opencode.json", McpShape::OpenCode)),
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
        mcp: Some(("reasonix.toml", McpShape::Reasonix)),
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
            edit_tools: "write_file|edit_file|multi_edit",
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
        mcp: Some((".mcp.json", McpShape::Json("mcpServers"))),
        ..GENERIC
    },
    Tool {
        name: "copilot",
        title: "GitHub Copilot",
        programs: &["copilot"],
        markers: &[".github/copilot-instructions.md", ".copilot"],
        instructions: &[".github/copilot-instructions.md"],
        skills: Some(".github/skills"),
        mcp: Some((".vscode/mcp.json", McpShape::Json("servers"))),
        trust: Some("start the collab server in VS Code's list of MCP servers"),
        ..GENERIC
    },
    Tool {
        name: "windsurf",
        title: "Windsurf",
        programs: &["windsurf", "devin"],
        markers: &[".windsurf", ".devin"],
        template: Template::Codex,
        instructions: &["AGENTS.md"],
        skills: Some(".devin/skills"),
        mcp: Some((".devin/mcp_config.json", McpShape::Json("mcpServers"))),
        ..GENERIC
    },
    Tool {
        name: "cline",
        title: "Cline",
        programs: &["cline"],
        markers: &[".cline", ".clinerules"],
        instructions: &[".clinerules", ".clinerules/collab.md"],
        skills: Some(".cline/skills"),
        trust: Some("for MCP, add the command `collab mcp` to its global server list"),
        ..GENERIC
    },
    GENERIC,
];

impl Tool {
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
        Self::named(text).ok().or_else(|| TOOLS.iter().find(|tool| lower.starts_with(tool.name)))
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
