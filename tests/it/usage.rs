//! What agents have used, from what their tools report.

use std::{fs, io::Write, path::PathBuf};

use serde_json::{Value, json};

use crate::{
    support::session::{Session, write},
    tree::{Ran, TestTree},
};

/// A session of the agent `me`, with its transcript.
struct Reporting<'a> {
    session: Session<'a>,
    transcript: PathBuf,
}

fn team(tool: &str) -> TestTree {
    let tree = TestTree::empty();
    tree.ok(&format!("setup --agents me:{tool}"));
    tree
}

impl<'a> Reporting<'a> {
    fn new(tree: &'a TestTree, tool: &'static str, id: &'static str) -> Self {
        let transcript = tree.home().join(format!("{id}.jsonl"));
        Self { session: Session::new(tree, tool, id), transcript }
    }

    fn started(tree: &'a TestTree, tool: &'static str) -> Self {
        let reporting = Self::new(tree, tool, "first");
        reporting.send("SessionStart", json!({ "source": "startup" }));
        reporting
    }

    fn send(&self, event: &str, mut fields: Value) {
        fields["transcript_path"] = json!(self.transcript);
        self.session.send(event, fields);
    }

    fn append(&self, text: &str) {
        let mut file =
            fs::File::options().create(true).append(true).open(&self.transcript).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    fn status_line(&self, arguments: &str, mut input: Value) -> String {
        input["session_id"] = self.session.id.into();
        input["transcript_path"] = json!(self.transcript);
        let mut command = self.session.tree.command(&format!("statusline {arguments}"));
        Ran::fed(&mut command, input.to_string().as_bytes()).ok()
    }
}

fn claude_message(id: &str, cached: u64, output: u64) -> String {
    let usage =
        json!({ "input_tokens": 10, "cache_read_input_tokens": cached, "output_tokens": output });
    let message = json!({ "id": id, "model": "opus", "usage": usage });
    format!("{}\n", json!({ "type": "assistant", "isSidechain": false, "message": message }))
}

fn usage_in_who(tree: &TestTree) -> Value {
    tree.json("who")[0]["usage"].clone()
}

#[test]
fn what_no_tool_has_reported_is_unknown_and_not_zero() {
    let tree = team("claude");
    Reporting::started(&tree, "claude").send("Stop", json!({}));
    let unknown = json!({ "model": null, "context_percent": null, "cost_usd": null, "tokens": null, "limits": null });
    assert_eq!(usage_in_who(&tree), unknown);
    assert_eq!(tree.json("usage")["total"], json!({ "tokens": null, "cost_usd": null }));
    assert_eq!(tree.ok("usage").matches('?').count(), 5);
}

#[test]
fn claudes_transcript_and_status_line_are_each_counted_once() {
    let tree = team("claude");
    let claude = Reporting::started(&tree, "claude");
    claude
        .append(&(claude_message("a", 0, 1) + &claude_message("a", 0, 5) + "not json tokens\"\n"));
    let second = claude_message("b", 490, 5);
    let (half, rest) = second.split_at(40);
    claude.append(half);
    let stop = json!({ "context_window": { "context_window_size": 1000 } });
    claude.send("Stop", stop.clone());
    assert_eq!(usage_in_who(&tree)["tokens"], 15);
    claude.append(rest);
    write(&tree, "../home/first/subagents/agent-1.jsonl", &claude_message("c", 70, 0));
    claude.send("Stop", stop.clone());
    claude.send("Stop", stop);
    let limits = json!({
        "five_hour": { "used_percentage": 80.4, "resets_at": 4_000_000_000_u64 },
        "seven_day": { "used_percentage": 99, "resets_at": 1 },
    });
    for cost in [0.5, 1.25, 1.25] {
        claude
            .status_line("", json!({ "cost": { "total_cost_usd": cost }, "rate_limits": limits }));
    }
    let quota =
        json!({ "window": "5h", "used_percent": 80, "resets_at": "2096-10-02T07:06:40.000Z" });
    let expected = json!({ "model": "opus", "context_percent": 50, "cost_usd": 1.25, "tokens": 600, "limits": [quota] });
    assert_eq!(usage_in_who(&tree), expected);
    assert_eq!(tree.json("usage --since 1h")["total"], json!({ "tokens": 600, "cost_usd": 1.25 }));
    tree.prints("who", &["opus, context 50%, $1.25, 5h 80%"]);
}

#[test]
fn each_task_of_one_turn_is_charged_its_own_part() {
    let tree = team("claude");
    let claude = Reporting::started(&tree, "claude");
    let mut expected = Vec::new();
    for (title, output) in [("Large", 190), ("Small", 90)] {
        let id = tree.task(title);
        for line in [format!("task claim {id}"), format!("task update {id} REVIEW")] {
            claude.session.shell(&line).ok();
            let input = json!({ "command": format!("collab {line}") });
            claude.send("PostToolUse", json!({ "tool_name": "Bash", "tool_input": input }));
            if line.contains("claim") {
                claude.append(&claude_message(title, 0, output));
            }
        }
        expected
            .push(json!({ "task": id, "title": title, "tokens": output + 10, "cost_usd": null }));
    }
    assert_eq!(tree.json("usage")["tasks"], json!(expected));
}

#[test]
fn a_fork_is_not_charged_its_history_and_what_is_written_at_exit_still_counts() {
    let tree = team("claude");
    let first = Reporting::started(&tree, "claude");
    first.append(&claude_message("a", 0, 90));
    first.send("SessionEnd", json!({ "reason": "exit" }));
    first.append("{\"type\":\"cost-state\",\"totalCostUSD\":0.25}\n");
    let fork = Reporting::new(&tree, "claude", "fork");
    fs::copy(&first.transcript, &fork.transcript).unwrap();
    fork.send("SessionStart", json!({ "source": "resume" }));
    fork.append(&claude_message("b", 0, 10));
    fork.send("Stop", json!({}));
    for _ in 0..2 {
        assert_eq!(tree.json("usage")["total"], json!({ "tokens": 120, "cost_usd": 0.25 }));
    }
}

#[test]
fn codex_gives_running_totals_and_quota_windows_but_no_cost() {
    let tree = team("codex");
    let codex = Reporting::started(&tree, "codex");
    for total in [100, 300, 300] {
        let info = json!({
            "total_token_usage": { "total_tokens": total }, "last_token_usage": { "total_tokens": 200 },
            "model_context_window": 800,
        });
        let limits = json!({ "primary": { "used_percent": 12.0, "window_minutes": 300 }, "secondary": null });
        let payload = json!({ "type": "token_count", "info": info, "rate_limits": limits });
        codex.append(&format!("{}\n", json!({ "type": "event_msg", "payload": payload })));
    }
    codex.send("SessionEnd", json!({ "model": "gpt" }));
    let quota = json!({ "window": "5h", "used_percent": 12, "resets_at": null });
    let expected = json!({ "model": "gpt", "context_percent": 25, "cost_usd": null, "tokens": 300, "limits": [quota] });
    assert_eq!(usage_in_who(&tree), expected);
}

#[test]
fn a_step_of_opencode_that_is_reported_again_counts_once() {
    let tree = team("opencode");
    let opencode = Reporting::started(&tree, "opencode");
    for id in ["a", "b", "a"] {
        let step = json!({ "step_id": id, "input_tokens": 7, "output_tokens": 3, "cost": 0.1 });
        opencode.session.send("Usage", step);
    }
    assert_eq!(tree.json("usage")["total"], json!({ "tokens": 20, "cost_usd": 0.2 }));
}

#[cfg(unix)]
#[test]
fn the_users_own_status_line_gets_the_input_and_keeps_its_colours() {
    let tree = team("claude");
    let claude = Reporting::started(&tree, "claude");
    let set = |file: &str, command: &str| {
        write(&tree, file, &json!({ "statusLine": { "command": command } }).to_string());
    };
    set("../home/.claude/settings.json", r"printf '\033[1m'; grep -o first | head -1");
    assert!(claude.status_line("--after-own", json!({})).starts_with("\x1b[1mfirst\nme L4"));

    set(
        ".claude/settings.json",
        &format!("echo mine; {} statusline --after-own", crate::tree::PROGRAM),
    );
    assert_eq!(claude.status_line("--after-own", json!({})), "mine\nme L4 | 0 unread\n");
}
