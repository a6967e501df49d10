//! What `collab` adds to an agent's context, in bytes.

use crate::{Result, place::COLLAB, report, team::Team};

const LIST_TOOLS: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
"#;

pub fn run() -> Result {
    let (small, large) = (Team::new(10)?.place, Team::new(10_000)?.place);
    let replies = small.fed(COLLAB, "mcp", LIST_TOOLS)?;
    let tools = replies.lines().find(|line| line.contains("inputSchema")).ok_or("no tool list")?;
    report::head(&["In the context", "Bytes"]);
    for (name, text) in [
        ("Protocol block", small.collab("template CLAUDE_PROTOCOL.md")?),
        ("Briefing, 10 tasks", small.collab("handshake gemini-01")?),
        ("Briefing, 10,000 tasks", large.collab("handshake gemini-01")?),
        ("MCP tool list", tools.to_owned()),
    ] {
        println!("| {name} | {} |", text.len());
    }
    Ok(())
}
