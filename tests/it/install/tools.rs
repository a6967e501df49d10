//! The hooks of the tools that speak a dialect of their own, in the shapes of their documentation.

use serde_json::{Value, json};

use crate::{
    support::session::read,
    tree::{Ran, TestTree},
};

/// A team in which `peer` holds `held.txt` and `me` runs in `tool`.
fn team(tool: &str) -> TestTree {
    let tree = TestTree::empty();
    tree.ok(&format!("setup --agents peer:Other,me:{tool}"));
    tree.ok("claim add held.txt --as peer");
    tree
}

#[track_caller]
fn send(tree: &TestTree, tool: &str, event: &Value) -> Value {
    let out =
        Ran::fed(&mut tree.command(&format!("hook {tool}")), event.to_string().as_bytes()).ok();
    serde_json::from_str(&out).unwrap_or_default()
}

#[track_caller]
fn assert_has(text: &Value, words: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(words)), "{words:?} is not in {text}");
}

#[test]
fn antigravity_is_briefed_mailed_and_guarded_though_its_events_have_no_names() {
    let tree = team("agy");
    let settings: Value = read(&tree, ".agents/hooks.json").parse().unwrap();
    assert_has(&settings["collab"]["PreInvocation"][0]["command"], "hook antigravity");
    assert_has(&settings["collab"]["PreToolUse"][0]["matcher"], "write_to_file");
    let send = |mut event: Value| {
        event["conversationId"] = "c".into();
        event["workspacePaths"] = json!([tree.project]);
        send(&tree, "antigravity", &event)
    };
    assert_has(&send(json!({ "invocationNum": 0 }))["injectSteps"][0]["userMessage"], "You are me");
    tree.ok("inbox send --as peer --to me --title Green");
    assert_has(&send(json!({ "invocationNum": 1 }))["injectSteps"][0]["userMessage"], "Green");
    let write =
        |file| json!({ "toolCall": { "name": "write_to_file", "args": { "TargetFile": file } } });
    assert_eq!(send(write("held.txt"))["decision"], "deny");
    assert_eq!(send(write("free.txt")), Value::Null);
    tree.ok("inbox send --as peer --to me --title Blue");
    assert_eq!(send(json!({ "terminationReason": "error" })), Value::Null);
    send(json!({ "invocationNum": 0 }));
    tree.ok("inbox send --as peer --to me --title Red");
    assert_eq!(send(json!({ "terminationReason": "NO_TOOL_CALL" }))["decision"], "continue");
}

#[test]
fn cline_is_briefed_and_guarded_by_its_scripts() {
    let tree = team("cline");
    assert!(read(&tree, ".clinerules/hooks/PreToolUse").contains("hook cline"));
    let event = |name| json!({ "hookName": name, "taskId": "t", "workspaceRoots": [tree.project] });
    assert_has(&send(&tree, "cline", &event("TaskStart"))["contextModification"], "You are me");
    let mut edit = event("PreToolUse");
    edit["preToolUse"] =
        json!({ "toolName": "write_to_file", "parameters": { "path": "held.txt" } });
    assert_eq!(send(&tree, "cline", &edit)["cancel"], true);
}

#[test]
fn the_tools_that_use_claudes_event_names_each_get_their_own_kind_of_denial() {
    for (tool, file, editor, decision, word) in [
        ("copilot", ".github/hooks/collab.json", "Write", "/permissionDecision", "deny"),
        (
            "codebuddy",
            ".codebuddy/settings.json",
            "Edit",
            "/hookSpecificOutput/permissionDecision",
            "deny",
        ),
        ("devin", ".devin/hooks.v1.json", "edit", "/decision", "block"),
    ] {
        let tree = team(tool);
        assert!(read(&tree, file).contains("\"PreToolUse\""));
        let mut event =
            json!({ "hook_event_name": "SessionStart", "session_id": "s", "cwd": tree.project });
        assert_has(
            &send(&tree, tool, &event)["hookSpecificOutput"]["additionalContext"],
            "You are me",
        );
        event["hook_event_name"] = "PreToolUse".into();
        event["tool_name"] = editor.into();
        event["tool_input"] = json!({ "file_path": "held.txt" });
        assert_eq!(send(&tree, tool, &event).pointer(decision), Some(&json!(word)), "{tool}");
    }
}

#[test]
fn reasonix_cannot_move_a_file_onto_or_away_from_a_claim() {
    let tree = team("reasonix");
    for (from, to) in [("held.txt", "free.txt"), ("free.txt", "held.txt")] {
        let arguments = json!({ "source_path": from, "destination_path": to });
        let event =
            json!({ "event": "PreToolUse", "toolName": "move_file", "toolArgs": arguments });
        assert_eq!(
            Ran::fed(&mut tree.command("hook reasonix"), event.to_string().as_bytes()).code,
            2
        );
    }
}

#[test]
fn another_tool_that_runs_claudes_hooks_is_not_taken_for_claude_even_inside_it() {
    let tree = team("claude");
    let start = json!({ "hook_event_name": "SessionStart", "session_id": "own" });
    let grok = json!({ "hookEventName": "SessionStart", "sessionId": "own" });
    let answer = |event: &Value, marker: &str, claude_session: &str| {
        let mut hook = tree.command("hook claude");
        hook.env(marker, "1").env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", claude_session);
        Ran::fed(&mut hook, event.to_string().as_bytes()).ok()
    };
    for marker in ["COPILOT_CLI", "DEVIN_PROJECT_DIR", "CODEBUDDY_PROJECT_DIR"] {
        assert_eq!(answer(&start, marker, "outer"), "", "{marker}");
    }
    assert_eq!(answer(&grok, "UNRELATED", "outer"), "");
    assert!(answer(&start, "COPILOT_CLI", "own").contains("You are me"));
}

#[test]
fn no_tools_shell_is_taken_for_the_human() {
    let tree = TestTree::team();
    for marker in
        ["COPILOT_CLI", "CODEBUDDY_SESSION_ID", "CLINE_ACTIVE", "ANTIGRAVITY_CONVERSATION_ID"]
    {
        Ran::of(tree.command("task create X --as user").env(marker, "1"))
            .refused("cannot act as the human");
    }
}
