//! Proof that this machine's user armed a route: a waker runs outside the agents' sandboxes.

use crate::{
    model::{AgentId, Result},
    ops::{Context, delivery::wake::Route, trust},
};

fn subject(agent: &AgentId) -> String {
    agent.as_str().to_lowercase()
}

fn text(route: &Route) -> String {
    serde_json::json!(route).to_string()
}

/// Records `route` as the one that is armed for `agent`.
pub(crate) fn arm(context: &Context, agent: &AgentId, route: Option<&Route>) -> Result<()> {
    match route {
        Some(route) => trust::approve(context, &subject(agent), &text(route)),
        None => trust::withdraw(context, &subject(agent)),
    }
}

pub(super) fn is_armed(context: &Context, agent: &AgentId, route: &Route) -> bool {
    trust::is_approved(context, &subject(agent), &text(route))
}
