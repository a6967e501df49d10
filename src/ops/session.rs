//! Which agent a session of an agent tool is. Bindings are this machine's own.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{Context, ToolSession, badge};
use crate::model::{AgentId, Result};

const FOLDER: &str = "sessions";
/// A session that has been silent for this long is taken to have ended.
const SILENCE: TimeDelta = TimeDelta::minutes(30);

#[derive(Serialize, Deserialize)]
struct Binding {
    agent: String,
    /// `None` for an ordinary shell.
    tool: Option<String>,
    id: Option<String>,
    /// Seconds since 1970.
    seen: i64,
}

impl Binding {
    fn is_live(&self, context: &Context) -> bool {
        context.now().timestamp() - self.seen < SILENCE.num_seconds()
    }

    fn is_of(&self, session: &ToolSession) -> bool {
        self.tool.as_ref() == Some(&session.tool) && self.id.is_some() && self.id == session.id
    }
}

fn file_of(agent: &str) -> String {
    format!("{FOLDER}/{agent}")
}

fn bindings(context: &Context) -> Vec<Binding> {
    let here = context.store().here();
    here.names(FOLDER).iter().filter_map(|agent| here.read_json(&file_of(agent))).collect()
}

pub(crate) fn bound_agent(context: &Context, session: &ToolSession) -> Option<AgentId> {
    bindings(context)
        .iter()
        .find(|binding| binding.is_of(session))
        .map(|binding| AgentId::written(&binding.agent))
}

pub(crate) fn only_live_agent(context: &Context, tool: &str) -> Option<AgentId> {
    let mut live = bindings(context);
    live.retain(|binding| binding.tool.as_deref() == Some(tool) && binding.is_live(context));
    let [only] = live.as_slice() else { return None };
    Some(AgentId::written(&only.agent))
}

/// Keeps the agent's session from counting as silent.
pub(crate) fn note_activity(context: &Context, agent: &AgentId) {
    let (here, file, seen) =
        (context.store().here(), file_of(agent.as_str()), context.now().timestamp());
    if let Some(binding) =
        here.read_json::<Binding>(&file).filter(|binding| seen - binding.seen > 60)
    {
        let _ = here.write_json(&file, &Binding { seen, ..binding });
    }
}

/// Makes the caller's session the one of `agent`. An earlier one ends, and its lent role with it.
pub(crate) fn bind(context: &Context, agent: &AgentId) -> Result<()> {
    // On a read-only tree nothing can be bound, and the briefing is still worth having.
    let Ok(_lock) = context.store().lock() else { return Ok(()) };
    let (here, session) = (context.store().here(), context.caller.session.as_ref());
    for binding in bindings(context) {
        let (holder, ours) =
            (AgentId::written(&binding.agent), session.is_some_and(|s| binding.is_of(s)));
        let named_apart =
            binding.id.is_some() && session.is_some_and(|session| session.id.is_some());
        if holder != *agent && ours {
            let _ = here.remove(&file_of(&binding.agent));
            badge::end_session_loan(context, &holder)?;
        } else if holder == *agent && !ours && (named_apart || !binding.is_live(context)) {
            badge::end_session_loan(context, &holder)?;
        } else if holder == *agent && session.is_none() {
            return Ok(());
        }
    }
    let binding = Binding {
        agent: agent.to_string(),
        tool: session.map(|session| session.tool.clone()),
        id: session.and_then(|session| session.id.clone()),
        seen: context.now().timestamp(),
    };
    let _ = here.write_json(&file_of(agent.as_str()), &binding);
    Ok(())
}
