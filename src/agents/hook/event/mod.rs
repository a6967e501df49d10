//! What a tool sends its hook, in any dialect.

mod shallow;

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use shallow::Shallow;

use crate::agents::tools::{Dialect, Hooks, Moment};

/// The fields that we use. The rest, such as a tool's long response, is skipped unread.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Fields {
    hook_event_name: Option<String>,
    #[serde(alias = "hookName")]
    event: Option<String>,
    session_id: Option<String>,
    #[serde(rename = "sessionId")]
    session_id_camel: Option<String>,
    #[serde(alias = "conversationId", alias = "taskId")]
    conversation_id: Option<String>,
    cwd: Option<PathBuf>,
    #[serde(alias = "workspaceRoots", alias = "workspacePaths")]
    workspace_roots: Option<Vec<PathBuf>>,
    source: Option<String>,
    reason: Option<String>,
    prompt: Shallow,
    #[serde(alias = "toolName")]
    tool_name: Option<String>,
    #[serde(alias = "toolArgs")]
    tool_input: Shallow,
    agent_id: Option<String>,
    stop_hook_active: Option<bool>,
    loop_count: Option<u64>,
    status: Shallow,
    cursor_version: Shallow,
    timestamp: Shallow,
    transcript_path: Shallow,
    notification_type: Shallow,
    message: Shallow,
    trigger: Shallow,
    error: Shallow,
    /// These two come only from our OpenCode plugin.
    resets_at: Shallow,
    pid: Shallow,
    /// Only Grok CLI spells it so.
    #[serde(rename = "hookEventName")]
    grok_event: Option<String>,
    /// Cline and Antigravity CLI keep a tool call in an object of its own.
    #[serde(alias = "preToolUse", alias = "postToolUse", alias = "toolCall")]
    nested_call: Option<NestedCall>,
    /// Antigravity CLI: which call of the model within the turn this is, from 0.
    #[serde(rename = "invocationNum")]
    invocation: Option<u64>,
    /// Antigravity CLI: why the turn ends.
    #[serde(rename = "terminationReason")]
    termination: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct NestedCall {
    #[serde(alias = "toolName")]
    name: Option<String>,
    #[serde(alias = "parameters")]
    args: Shallow,
}

impl Fields {
    /// Brings what a dialect says in its own way into the usual fields.
    fn flatten(&mut self, dialect: Dialect) {
        // Antigravity CLI does not name its events, and leaves out a number that is 0.
        if dialect == Dialect::Antigravity {
            let name = match (&self.nested_call, &self.termination) {
                (Some(_), _) => "PreToolUse",
                (None, Some(_)) => "Stop",
                (None, None) => "PreInvocation",
            };
            self.event = Some(name.to_owned());
            let is_own_wish = |why: &str| matches!(why, "" | "NO_TOOL_CALL" | "model_stop");
            self.stop_hook_active = self.termination.as_deref().map(|why| !is_own_wish(why));
        }
        if let Some(call) = self.nested_call.take() {
            self.tool_name = call.name;
            self.tool_input = call.args;
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Event {
    /// The tool's own word for it.
    pub name: String,
    /// `None` for an event that we have no use for.
    pub moment: Option<Moment>,
    pub session: Option<String>,
    pub cwd: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    /// The tool's process, if the event names it.
    pub process_id: Option<u32>,
    /// Why the session starts, ends, is compacted or calls for attention, such as `clear`.
    pub cause: String,
    /// What the session asks the human for, or which error stopped it.
    pub detail: Option<String>,
    /// When a limit ends, in milliseconds since 1970.
    pub resets_at: Option<i64>,
    pub prompt: String,
    /// The files that the tool call writes, as it spells them.
    pub edits: Vec<PathBuf>,
    /// Whether it changes them in place, rather than writing them whole.
    pub is_patch: bool,
    /// The file that the tool call shows whole.
    pub reads: Vec<PathBuf>,
    /// The files of the tree that its shell command names, and so may have written.
    pub named_in_tree: Vec<PathBuf>,
    /// The id of the subagent that it comes from.
    pub subagent: Option<String>,
    /// Whether this stop must be let through: a hook already held it back, or a person asked for it.
    pub must_stop: bool,
    /// Whether the tool call is one of ours, which may have changed the agent's task.
    pub calls_us: bool,
    pub from_cursor: bool,
    pub from_grok: bool,
    pub has_timestamp: bool,
}

impl Event {
    pub fn parse(text: &str, hooks: &Hooks) -> Result<Self, String> {
        let text = text.trim_start_matches(|c: char| c == '\u{feff}' || c.is_whitespace());
        if !text.starts_with('{') {
            return Err("the input is not a JSON object".to_owned());
        }
        let mut fields: Fields = serde_json::from_str(text)
            .map_err(|error| format!("the input is not a hook event: {error}"))?;
        fields.flatten(hooks.dialect);
        let from_grok = fields.grok_event.is_some();
        let name = fields.hook_event_name.or(fields.event).or(fields.grok_event);
        let name = name.ok_or("the input names no event")?;
        let known = hooks.events.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name));
        let writes = |tool: &String| hooks.edit_tools.split('|').any(|edit| edit == tool);
        let session = fields.conversation_id.or(fields.session_id).or(fields.session_id_camel);
        let cwd = fields.cwd.filter(|cwd| !cwd.as_os_str().is_empty());
        let text =
            |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let mut moment = known.map(|(_, moment)| *moment);
        if moment == Some(Moment::Prompt) && fields.invocation > Some(0) {
            moment = Some(Moment::AfterTool);
        }
        let command = fields.tool_input["command"].as_str().unwrap_or_default();
        let calls_us = command.contains("collab ")
            || fields.tool_name.as_ref().is_some_and(|tool| tool.contains("collab_"));
        let detail = match moment {
            Some(Moment::Asking) => {
                fields.tool_name.as_ref().map(|tool| format!("asks about {tool}"))
            }
            Some(Moment::Notice) => text(&fields.message),
            Some(Moment::Failed) => text(&fields.error),
            _ => None,
        };
        let cause = fields.source.or(fields.reason);
        let cause =
            cause.or_else(|| text(&fields.notification_type)).or_else(|| text(&fields.trigger));
        Ok(Self {
            moment,
            name,
            session: session.filter(|id| !id.is_empty()),
            cwd: cwd.or_else(|| fields.workspace_roots?.into_iter().next()),
            transcript: text(&fields.transcript_path).map(PathBuf::from),
            process_id: fields.pid.as_u64().and_then(|id| id.try_into().ok()),
            cause: cause.unwrap_or_default(),
            detail,
            resets_at: fields.resets_at.as_i64(),
            prompt: fields.prompt.as_str().unwrap_or_default().to_owned(),
            reads: read_files(fields.tool_name.as_deref(), &fields.tool_input),
            edits: (fields.tool_name.filter(writes).map(|_| named_files(&fields.tool_input)))
                .unwrap_or_default(),
            is_patch: is_patch(&fields.tool_input),
            named_in_tree: tree_files(command),
            subagent: fields.agent_id.filter(|id| !id.is_empty()),
            must_stop: fields.stop_hook_active == Some(true)
                || fields.loop_count.is_some_and(|count| count > 0)
                || *fields.status == "aborted",
            calls_us,
            from_grok,
            from_cursor: !fields.cursor_version.is_null(),
            has_timestamp: !fields.timestamp.is_null(),
        })
    }
}

/// The arguments in which tools take a patch.
const PATCHES: &[&str] = &["command", "patchText", "patch", "input"];

fn named_files(input: &Value) -> Vec<PathBuf> {
    const PATHS: &[&str] = &[
        "file_path",
        "notebook_path",
        "filePath",
        "path",
        "TargetFile",
        "source_path",
        "destination_path",
    ];
    const HEADERS: [&str; 4] =
        ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    let texts = |keys: &'static [&str]| keys.iter().filter_map(|key| input[key].as_str());
    let patched = texts(PATCHES).chain(input.as_str()).flat_map(str::lines).filter_map(|line| {
        HEADERS.iter().find_map(|header| line.strip_prefix(header)).map(str::trim)
    });
    texts(PATHS).chain(patched).filter(|path| !path.is_empty()).map(PathBuf::from).collect()
}

/// What a call of a tool for reading shows, unless it asks for a part of the file.
fn read_files(tool: Option<&str>, input: &Value) -> Vec<PathBuf> {
    const READERS: [&str; 3] = ["Read", "read", "read_file"];
    const RANGES: [&str; 4] = ["offset", "limit", "start_line", "end_line"];
    let is_reader = tool.is_some_and(|tool| READERS.contains(&tool));
    let is_whole = RANGES.iter().all(|key| input[key].is_null());
    if is_reader && is_whole { named_files(input) } else { Vec::new() }
}

fn is_patch(input: &Value) -> bool {
    let replaces = ["old_string", "oldString", "edits"].iter().any(|key| !input[key].is_null());
    // A patch that adds a file writes it whole.
    let updates = |text: &str| text.contains("*** Update File:") && !text.contains("*** Add File:");
    let mut texts = PATCHES.iter().filter_map(|key| input[key].as_str()).chain(input.as_str());
    replaces || texts.any(updates)
}

fn tree_files(command: &str) -> Vec<PathBuf> {
    let words = command.split(|c: char| c.is_whitespace() || "'\"<>|;&()".contains(c));
    words
        .filter(|word| {
            (word.contains(".shared/") || word.contains(r".shared\")) && word.ends_with(".md")
        })
        .map(PathBuf::from)
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agents::tools::Tool;

    fn parse(tool: &str, text: &str) -> Result<Event, String> {
        Event::parse(text, Tool::named(tool).unwrap().hooks.as_ref().unwrap())
    }

    #[test]
    fn a_patch_gives_every_file_it_touches() {
        let patch = "*** Begin Patch\n*** Add File: a b.rs\n+*** Add File: text\n\
                     *** Update File: c.rs\r\n*** Move to: d.rs\n*** Delete File: e.rs\n*** End Patch";
        let event = json!({
            "hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": { "command": patch },
        });
        let edits = parse("codex", &event.to_string()).unwrap().edits;
        assert_eq!(edits, ["a b.rs", "c.rs", "d.rs", "e.rs"].map(PathBuf::from));
    }

    #[test]
    fn a_shell_command_names_a_file_of_the_tree_with_either_slash() {
        let named = tree_files(r"cat README.md >> .shared/SHARD.md; type '.shared\tasks\T-1.md'");
        assert_eq!(named, [".shared/SHARD.md", r".shared\tasks\T-1.md"].map(PathBuf::from));
    }

    #[test]
    fn a_list_in_the_arguments_is_noticed_but_not_kept() {
        let event = json!({
            "hook_event_name": "PreToolUse", "tool_name": "Edit",
            "tool_input": { "edits": [{ "old_string": "x" }], "deep": { "a": 1 }, "file_path": "a.rs" },
        });
        let fields: Fields = serde_json::from_str(&event.to_string()).unwrap();
        assert_eq!(*fields.tool_input, json!({ "edits": [], "deep": {}, "file_path": "a.rs" }));
        let event = parse("claude", &event.to_string()).unwrap();
        assert!(event.is_patch && event.edits == [PathBuf::from("a.rs")]);
    }

    #[test]
    fn reading_a_file_is_no_edit() {
        let event =
            r#"{"hook_event_name":"PreToolUse","tool_name":"Read","tool_input":{"file_path":"a"}}"#;
        assert!(parse("claude", event).unwrap().edits.is_empty());
    }

    #[test]
    fn any_number_of_byte_order_marks_is_skipped() {
        let event = "\u{feff}\u{feff}{\"hook_event_name\":\"stop\",\"conversation_id\":\"c\",\"loop_count\":1}";
        let event = parse("cursor", event).unwrap();
        assert_eq!((event.moment, event.session.as_deref()), (Some(Moment::Stop), Some("c")));
        assert!(event.must_stop);
    }
}
