//! The human's overview of the team.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Serialize;

pub use super::needs::{Need, NeedKind};
use super::{
    Context, batch, claim, conflict, land,
    needs::{self, Lists},
    presence, room, roster, shard,
};
use crate::{
    format::{outline, shard::FOCUS, text},
    model::{
        AgentId, Batch, Claim, ConflictStatus, MailStatus, Presence, Progress, Result, Role,
        Status, Task,
    },
};

/// The team at a glance.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// The project's name.
    pub project: String,
    /// The `.shared/` folder.
    pub root: PathBuf,
    /// SHARD's current focus.
    pub focus: Option<String>,
    /// The agents with a valid badge.
    pub agents: Vec<Member>,
    /// How many tasks have each status.
    pub tasks: BTreeMap<Status, usize>,
    /// The open batch.
    pub batch: Option<Progress<Batch>>,
    /// The file claims in force.
    pub claims: Vec<Claim>,
    /// How many conflicts are open.
    pub conflicts: usize,
    /// How much unread mail the human has.
    pub unread: usize,
    /// How many unread entries in rooms mention the human.
    pub mentions: usize,
    /// The tasks that have landed, and wait to be accepted.
    pub landed: Vec<Task>,
    /// What waits for the human.
    pub needs_you: Vec<Need>,
}

/// One agent's load.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// Its id.
    pub agent_id: AgentId,
    /// Its role in force.
    pub role: Role,
    /// How much unread mail it has.
    pub unread: usize,
    /// How many unfinished tasks it has.
    pub tasks: usize,
    /// What it is doing.
    pub presence: Presence,
}

/// What to call the project that MANIFEST calls `name`, which may be nothing.
pub(super) fn project_name(context: &Context, name: &str) -> String {
    let folder = || Some(context.home_root().file_name()?.to_string_lossy().into_owned());
    let named = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
    named.or_else(folder).unwrap_or_else(|| "this project".to_owned())
}

/// The state of the whole team, and what waits for the human.
pub fn overview(context: &Context) -> Result<Overview> {
    context.may_read()?;
    if let Err(error) = land::refresh(context) {
        context.warn(format!("what has landed could not be compared with git: {error}"));
    }
    overview_of(context, &Lists::read(context)?)
}

/// As [`overview`], for a caller that keeps the long lists.
pub(crate) fn overview_of(context: &Context, lists: &Lists) -> Result<Overview> {
    let Lists { tasks, mail, .. } = lists;
    let conflicts = conflict::list(context, Some(ConflictStatus::Open))?;
    let settings = context.manifest();
    let claims = claim::in_force(context, Some(tasks))?;
    let unread = |agent: &AgentId| {
        mail.iter().filter(|m| m.status == MailStatus::Unread && m.to == *agent).count()
    };
    let mut counts: BTreeMap<_, _> = Status::ALL.iter().map(|status| (*status, 0)).collect();
    let mut unfinished = Vec::new();
    for task in tasks {
        *counts.entry(task.status).or_default() += 1;
        if !task.status.is_final() {
            unfinished.push(task);
        }
    }
    let member = |badge: crate::model::Badge| Member {
        unread: unread(&badge.agent_id),
        tasks: unfinished.iter().filter(|task| task.is_held_by(&badge.agent_id)).count(),
        presence: presence::of(context, &badge.agent_id),
        agent_id: badge.agent_id,
        role: badge.role,
    };

    let facts = needs::Facts { lists, claims: &claims, conflicts: &conflicts };
    let needs = needs::among(context, &facts)?;

    let shard = shard::read_if_intact(context);
    let focus = shard.as_ref().and_then(|shard| FOCUS.content(&shard.body));
    Ok(Overview {
        project: project_name(context, &settings.project),
        root: context.root().to_owned(),
        focus: focus
            .filter(|focus| !focus.is_empty() && !outline::is_placeholder(focus))
            .map(|focus| text::line(focus, 300)),
        agents: roster::active(context)?.into_iter().map(member).collect(),
        tasks: counts,
        batch: batch::current(context, tasks)?,
        claims,
        conflicts: conflicts.len(),
        unread: unread(&AgentId::user()),
        mentions: room::mentions(context, &AgentId::user())?.len(),
        landed: tasks.iter().filter(|task| task.is_landed()).cloned().collect(),
        needs_you: needs,
    })
}
