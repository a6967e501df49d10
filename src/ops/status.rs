//! The human's overview of the team.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::PathBuf,
};

use serde::Serialize;

use super::{
    Actor, Context, batch, claim, conflict, handoff::Round, inbox, presence, room, roster, shard,
    task,
};
use crate::{
    format::{outline, shard::FOCUS, text},
    model::{
        Activity, AgentId, Batch, Claim, ConflictStatus, MailStatus, Presence, Progress, Result,
        Role, Status, Task, keywords,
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

keywords! {
    /// Why something waits for the human.
    pub enum NeedKind as "kind of need" {
        /// An agent has approved a task, and the human is to confirm it.
        Confirm = "confirm",
        /// A question has no answer.
        Question = "question",
        /// A conflict is the human's to rule on.
        Conflict = "conflict",
        /// A task that the human will confirm is in REVIEW, and no agent has approved it yet.
        Review = "review",
        /// The agent that holds a started task has gone silent.
        Stalled = "stalled",
        /// An agent that has gone quiet still holds files.
        Claim = "claim",
        /// A task is past its deadline.
        Overdue = "overdue",
    }
}

/// Something that waits for the human.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Need {
    /// Why.
    pub kind: NeedKind,
    /// The task, message or conflict.
    pub id: String,
    /// What it is about.
    pub title: String,
    /// The command that deals with it.
    pub command: String,
}

/// What to call the project that MANIFEST calls `name`, which may be nothing.
pub(super) fn project_name(context: &Context, name: &str) -> String {
    let folder = || Some(context.project_root().file_name()?.to_string_lossy().into_owned());
    let named = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
    named.or_else(folder).unwrap_or_else(|| "this project".to_owned())
}

/// What the `unfinished` tasks need of the human: a verdict, or a look at a missed deadline.
fn task_needs(context: &Context, unfinished: &[&Task]) -> Result<Vec<Need>> {
    let in_review: HashSet<_> = unfinished
        .iter()
        .filter(|task| task.status == Status::Review)
        .map(|task| &task.id)
        .collect();
    let rounds = if in_review.is_empty() {
        HashMap::new()
    } else {
        Round::all(context, |id| in_review.contains(id))?
    };
    let mut needs = Vec::new();
    for task in unfinished {
        let id = &task.id;
        let awaits_human = task::approval::awaits(context, &Actor::human(), task, rounds.get(id));
        let (kind, command) = if awaits_human && !task.reviewer.is_user() {
            (NeedKind::Review, format!("collab handoff show {id}"))
        } else if awaits_human && task.approvals.is_empty() {
            (NeedKind::Review, format!("collab task update {id} DONE"))
        } else if awaits_human {
            (NeedKind::Confirm, format!("collab task update {id} DONE"))
        } else if task.is_overdue(context.now()) {
            (NeedKind::Overdue, format!("collab task show {id}"))
        } else {
            continue;
        };
        needs.push(Need { kind, id: id.to_string(), title: task.title.clone(), command });
    }
    Ok(needs)
}

fn stalled((task, seconds): (&Task, u64)) -> Need {
    let holder = task.assignee.as_ref().map_or("", AgentId::as_str);
    Need {
        kind: NeedKind::Stalled,
        id: task.id.to_string(),
        title: format!("{holder} quiet for {}: {}", presence::age(seconds), task.title),
        command: format!("collab task assign {} AGENT", task.id),
    }
}

/// The need to clear `claim`, if its holder has gone quiet.
fn abandoned_claim(context: &Context, claim: &Claim) -> Option<Need> {
    let holder = presence::of(context, &claim.agent);
    if claim.agent.is_user() || holder.state != Activity::Quiet {
        return None;
    }
    let silence = presence::age(holder.age_seconds?);
    Some(Need {
        kind: NeedKind::Claim,
        id: claim.id.clone(),
        title: format!("{} quiet for {silence}, holding {}", claim.agent, claim.paths.join(" ")),
        command: format!("collab claim clear {}", claim.id),
    })
}

/// The state of the whole team, and what waits for the human.
pub fn overview(context: &Context) -> Result<Overview> {
    context.may_read()?;
    let tasks = task::all(context)?;
    overview_of(context, &tasks)
}

/// As [`overview`], for a caller that has listed the tasks already.
pub(crate) fn overview_of(context: &Context, tasks: &[Task]) -> Result<Overview> {
    let conflicts = conflict::list(context, Some(ConflictStatus::Open))?;
    let settings = context.manifest();
    let mail = inbox::everything(context)?;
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

    let mut needs = task_needs(context, &unfinished)?;
    needs.extend(presence::abandoned(context, tasks).into_iter().map(stalled));
    needs.extend(claims.iter().filter_map(|claim| abandoned_claim(context, claim)));
    for question in inbox::unanswered(&mail).into_iter().filter(|question| question.to.is_user()) {
        let title = format!("{}: {}", question.from, question.title);
        let command = format!("collab inbox reply {} TEXT", question.id);
        needs.push(Need { kind: NeedKind::Question, id: question.id, title, command });
    }
    for open in conflicts
        .iter()
        .filter(|open| settings.chief().is_user() || conflict::is_overdue(context, open))
    {
        let command = format!("collab conflict show {}", open.id);
        needs.push(Need {
            kind: NeedKind::Conflict,
            id: open.id.clone(),
            title: open.file.clone(),
            command,
        });
    }
    needs.sort_by_key(|need| need.kind);

    let shard = shard::glance(context);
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
        needs_you: needs,
    })
}
