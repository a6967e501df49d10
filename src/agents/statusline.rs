//! One line on where an agent stands, for a status bar.

use std::{env, fmt, path::PathBuf, time::Duration};

use serde::Serialize;
use serde_json::Value;

use super::{install::users_status_line, tools::TOOLS, usage};
use crate::{
    format::text,
    model::{AgentId, Batch, Code, Progress, Result, Role, Status, Task},
    ops::{
        Caller, Context, ToolSession, batch,
        delivery::{hook_log, news},
        session, task,
    },
    platform::{self, Job, Stream},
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

/// The session with this id, of whichever tool, and its agent.
fn session_with(context: &Context, id: &str) -> Option<(ToolSession, AgentId)> {
    TOOLS.iter().find_map(|tool| {
        let session = ToolSession { tool: tool.name.to_owned(), id: Some(id.to_owned()) };
        let agent = session::bound_agent(context, &session)?;
        Some((session, agent))
    })
}

/// Where the agent of the session that `input` tells of stands, or else the actor. The usage in
/// `input` is recorded.
pub(crate) fn status(context: &Context, input: &Value) -> Result<Standing> {
    let id = input["session_id"].as_str();
    let bound = id.and_then(|id| session_with(context, id));
    if let Some((session, agent)) = &bound
        && let Err(error) = usage::observe(context, agent, session, input)
    {
        hook_log::record(context, &session.tool, "statusline", Some(&error.message));
    }
    let Caller { named, default_agent, .. } = &context.caller;
    let me = match bound.map(|(_, agent)| agent) {
        Some(agent) => context.acting_as(agent).actor()?,
        None if id.is_some() && named.is_none() && default_agent.is_none() => {
            return Ok(Standing::default());
        }
        None => match context.actor() {
            Err(error) if error.code == Code::NoActor => return Ok(Standing::default()),
            actor => actor?,
        },
    };
    let unread = news::unread_mail(context, &me.id)?;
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

/// What the status line that the user has set in Claude Code prints for `input`. Ours takes its
/// place in the settings, so it runs theirs.
pub(crate) fn users_own(input: &Value) -> Option<String> {
    /// Set for the user's line, which may call ours in turn.
    const NESTED: &str = "COLLAB_IN_STATUS_LINE";
    if env::var_os(NESTED).is_some() {
        return None;
    }
    let project = input["workspace"]["project_dir"].as_str().map(PathBuf::from);
    let project = project.or_else(|| env::current_dir().ok()).map(|folder| folder.join(".claude"));
    let account = env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    let account = account.or_else(|| Some(env::home_dir()?.join(".claude")));
    let mut folders = project.into_iter().chain(account);
    let line = folders.find_map(|folder| users_status_line(&folder.join("settings.json")))?;

    let mut command = platform::posix_shell(&line);
    command.env(NESTED, "1");
    let job = Job::new(command).input(format!("{input}\n")).timeout(Duration::from_secs(10));
    let mut printed = String::new();
    let keep = |stream, line: &str| {
        if stream == Stream::Stdout {
            printed += line;
            printed += "\n";
        }
    };
    match job.start().and_then(|running| running.finish(keep)) {
        Ok(_) => Some(printed),
        Err(error) => Some(format!("your own status line cannot be run: {error}\n")),
    }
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
