//! One line on where an agent stands, for a status bar.

use std::fmt;

use serde::Serialize;

use super::tools::TOOLS;
use crate::{
    format::text,
    model::{AgentId, Batch, Code, Progress, Result, Role, Status, Task},
    ops::{Caller, Context, ToolSession, batch, inbox, session, task},
};

#[derive(Default, Serialize)]
pub(crate) struct Standing {
    /// `None` in a session that is no agent yet.
    agent_id: Option<AgentId>,
    role: Option<Role>,
    unread: usize,
    urgent: usize,
    task: Option<Task>,
    batch: Option<Progress<Batch>>,
}

/// Where the agent of the session `id` stands, or else the actor.
pub(crate) fn status(context: &Context, id: Option<&str>) -> Result<Standing> {
    let mut sessions = id.into_iter().flat_map(|id| {
        TOOLS
            .iter()
            .map(move |tool| ToolSession { tool: tool.name.to_owned(), id: Some(id.to_owned()) })
    });
    let Caller { named, default_agent, .. } = &context.caller;
    let me = match sessions.find_map(|session| session::bound_agent(context, &session)) {
        Some(agent) => context.acting_as(agent).actor()?,
        None if id.is_some() && named.is_none() && default_agent.is_none() => {
            return Ok(Standing::default());
        }
        None => match context.actor() {
            Err(error) if error.code == Code::NoActor => return Ok(Standing::default()),
            actor => actor?,
        },
    };
    let unread = inbox::unread(context, &me.id)?;
    let order =
        [Status::InProgress, Status::Rework, Status::Assigned, Status::Blocked, Status::Review];
    let tasks = task::all(context)?;
    let batch = batch::current(context, &tasks)?;
    let mine =
        tasks.into_iter().filter(|task| task.is_held_by(&me.id) && order.contains(&task.status));
    Ok(Standing {
        role: (!me.is_human()).then_some(me.role),
        unread: unread.len(),
        urgent: unread.iter().filter(|message| message.priority.is_urgent()).count(),
        task: mine.min_by_key(|task| {
            (order.iter().position(|status| *status == task.status), task.priority)
        }),
        batch,
        agent_id: Some(me.id),
    })
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(agent) = &self.agent_id else { return f.write_str("collab: no agent yet") };
        write!(f, "{agent}")?;
        self.role.map_or(Ok(()), |role| write!(f, " {role}"))?;
        write!(f, " | {} unread", self.unread)?;
        if self.urgent > 0 {
            write!(f, " ({} urgent)", self.urgent)?;
        }
        if let Some(task) = &self.task {
            write!(
                f,
                " | {}",
                text::line(&format!("{} {} {}", task.id, task.status, task.title), 70)
            )?;
        }
        let Some(Progress { item, tally, .. }) = &self.batch else { return Ok(()) };
        write!(f, " | {} {}/{}", text::line(&item.title, 40), tally.done, tally.total)
    }
}
