//! Which session of which agent tool a call comes from.

use std::time::Duration;

use super::Server;
use crate::{
    agents::tools::{TOOLS, Tool},
    ops::{Context, ToolSession, session},
};

/// The tool's name in the session of a client that is none of the known tools.
const UNKNOWN_TOOL: &str = "mcp";

/// What a request tells of the client.
pub(super) struct Client {
    pub name: String,
    pub thread: Option<String>,
}

/// How long a call of this tool may wait. A client that gives up first shows the model an error:
/// OpenCode and most others do after a minute, and Codex after five.
pub(super) fn longest_wait(session: &ToolSession) -> Duration {
    Duration::from_secs(match session.tool.as_str() {
        "claude" => 3600,
        "codex" => 290,
        _ => 50,
    })
}

impl Server {
    /// The session that this connection is by itself.
    fn own_session(&self, tool: &str) -> ToolSession {
        ToolSession { tool: tool.to_owned(), id: Some(self.own_id.clone()) }
    }

    fn tool_of(&self, client: &Client) -> Option<&'static Tool> {
        if let Some(tool) = Tool::guess(&client.name) {
            return Some(tool);
        }
        // Only Codex sends the id of a thread.
        if client.thread.is_some() {
            return Tool::named("codex").ok();
        }
        let shell = self.origin.caller.session.as_ref()?;
        Tool::named(&shell.tool).ok()
    }

    pub(super) fn session(&self, context: &Context, client: Client) -> ToolSession {
        let Some(tool) = self.tool_of(&client) else {
            return self.own_session(UNKNOWN_TOOL);
        };
        let own = self.own_session(tool.name);
        let told_id = client.thread.or_else(|| (self.origin.env)(tool.shell_id?));
        if told_id.is_some() {
            return ToolSession { id: told_id, ..own };
        }
        // Hooks know the session by an id that we are not told. A second id would make it a second
        // session, so the call goes without one.
        if session::bound_agent(context, &own).is_none() && session::is_hooked(context, tool.name) {
            return ToolSession { id: None, ..own };
        }
        own
    }

    /// Frees the agent of a session that was only this connection.
    pub(super) fn end_own_session(&self) {
        let Ok(context) = self.open() else { return };
        for tool in TOOLS.iter().map(|tool| tool.name).chain([UNKNOWN_TOOL]) {
            let own = self.own_session(tool);
            if session::bound_agent(&context, &own).is_some() {
                // The client has gone, so there is nobody to tell of a failure.
                let _ = session::end(&context, &own, false);
            }
        }
    }
}
