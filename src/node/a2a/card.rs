//! The agent card. Anyone who can connect may read it, so it says nothing of the team.

use serde_json::{Value, json};

pub(super) fn card(url: &str) -> Value {
    let skill = |id: &str, name: &str, description: &str| json!({ "id": id, "name": name, "description": description, "tags": [id] });
    json!({
        "name": "collab",
        "description": "The tasks and mail of a team of coding agents. Events for you stream from /events.",
        "version": env!("CARGO_PKG_VERSION"),
        "supportedInterfaces": [
            { "url": url, "protocolBinding": "JSONRPC", "protocolVersion": a2a::VERSION },
        ],
        "capabilities": { "streaming": true, "pushNotifications": false },
        "securitySchemes": { "bearer": { "httpAuthSecurityScheme": { "scheme": "Bearer" } } },
        "securityRequirements": [{ "schemes": { "bearer": { "list": [] } } }],
        "defaultInputModes": ["text/plain", "text/markdown", "application/json"],
        "defaultOutputModes": ["text/markdown"],
        "skills": [
            skill(
                "task",
                "Give the team a task",
                "A message becomes a task, titled by its first line. With taskId it is a comment.",
            ),
            skill(
                "work",
                "Work on a task",
                "With taskId, metadata.assignee takes the task and metadata.status moves it.",
            ),
            skill(
                "mail",
                "Write to a member",
                "With metadata.to, a message is mail to that agent or to `user`. metadata.replyTo answers one.",
            ),
        ],
    })
}
