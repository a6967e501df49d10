//! What collab puts in every agent's context before any work is done.

use serde_json::json;

use crate::{mcp::Client, support::session::Session, tree::TestTree};

const BUDGET: usize = 12_000;

/// The longest protocol block that is installed for any tool, in either language, with its markers.
fn longest_protocol_block() -> usize {
    let tree = TestTree::empty();
    tree.ok("setup --agents claude-01");
    let installed = std::fs::read_to_string(tree.project.join("CLAUDE.md")).unwrap();
    let markers = installed.len() - tree.ok("template claude").len();
    let mut longest = 0;
    for tool in ["claude", "codex", "gemini", "cursor", "reasonix", "agent"] {
        for lang in ["en", "zh"] {
            longest = longest.max(tree.ok(&format!("template {tool} --lang {lang}")).len());
        }
    }
    longest + markers
}

/// The briefing of an agent that has more of everything than fits, in lines so short that they
/// leave next to nothing of the limit unused.
fn fullest_briefing() -> String {
    let tree = TestTree::team();
    for n in 0..100 {
        let status = if n % 2 == 0 { "ASSIGNED\nassignee: chief" } else { "REVIEW\nassignee: eve" };
        tree.write(&format!("tasks/T-{n}.md"), format!("---\nstatus: {status}\n---\n# Task\n"));
        let mail = format!("---\nfrom: eve\npriority: P{}\n---\n# Mail\n", n % 4);
        tree.write(&format!("inbox/chief/{n}.md"), mail);
    }
    tree.ok(&format!("shard set focus '{}'", "- x\n".repeat(60)));
    Session::of(&tree, "chief").context("SessionStart", json!({ "source": "compact" }))
}

#[test]
fn protocol_block_tool_list_and_largest_briefing_stay_within_12_kb() {
    let tree = TestTree::empty();
    let tools = Client::start(&tree, "test").ask("tools/list", json!({}))["result"].to_string();
    let block = longest_protocol_block();
    let briefing = fullest_briefing();
    assert!(briefing.matches(" more: ").count() >= 4, "it should be full: {briefing}");
    let sizes = [block, tools.len(), briefing.len()];
    println!("protocol block, tool list, briefing: {sizes:?}");
    assert!(sizes.iter().sum::<usize>() <= BUDGET, "{sizes:?}");
}
