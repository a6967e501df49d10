//! What needs the human: the one list behind `status`, the views and `notify`.

mod agents;
mod lists;
mod words;

pub(crate) use lists::Lists;
use serde::Serialize;

use super::{Actor, Context, claim, conflict, handoff::Round, presence, run, task};
use crate::model::{
    AgentId, Claim, Conflict, ConflictStatus, Result, Task, TaskId, Time, keywords, limits::SILENCE,
};

keywords! {
    /// Why something waits for the human.
    pub enum NeedKind as "kind of need" {
        /// An agent has approved a task, and the human is to confirm it.
        Confirm = "confirm",
        /// A question has no answer.
        Question = "question",
        /// A conflict is the human's to rule on.
        Conflict = "conflict",
        /// A task in REVIEW was handed to the human, or there is no agent to review it first.
        Review = "review",
        /// The agent that holds a started task has gone silent.
        Stalled = "stalled",
        /// An agent that has gone quiet still holds files.
        Claim = "claim",
        /// A task is past its deadline.
        Overdue = "overdue",
        /// An agent sits at a permission prompt, or has asked a question in its own window.
        Waiting = "waiting",
        /// An agent that has work or mail was stopped by a usage limit or an API error.
        Limited = "limited",
        /// An agent that has work or mail has no session.
        Offline = "offline",
        /// An idle agent has mail, and there is no way to wake it.
        Unreachable = "unreachable",
        /// Work has landed on the team branch. The need's id is that of one such task.
        Accept = "accept",
        /// A task is BLOCKED, and not on another agent or task.
        Blocked = "blocked",
        /// P0 or P1 mail to the human is unread.
        Urgent = "urgent",
        /// An unread entry in a room has `@user`.
        Mention = "mention",
    }
}

/// Something that waits for the human.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Need {
    /// Why.
    pub kind: NeedKind,
    /// The task, message, conflict, claim or agent.
    pub id: String,
    /// What it is about.
    pub title: String,
    /// The command that deals with it.
    pub command: String,
    /// The agent that it concerns.
    pub agent: Option<AgentId>,
    /// The task that it concerns.
    pub task: Option<TaskId>,
}

impl NeedKind {
    /// Whether the need's id is an agent's.
    pub(crate) fn is_about_agent(self) -> bool {
        matches!(self, Self::Waiting | Self::Limited | Self::Offline | Self::Unreachable)
    }
}

impl Need {
    pub(crate) fn new(kind: NeedKind, id: impl ToString, title: String, command: String) -> Self {
        Self { kind, id: id.to_string(), title, command, agent: None, task: None }
    }

    fn of_task(kind: NeedKind, task: &Task, command: String) -> Self {
        let need = Self::new(kind, &task.id, task.title.clone(), command);
        Self { agent: task.assignee.clone(), task: Some(task.id.clone()), ..need }
    }

    fn about_agent(self, agent: &AgentId) -> Self {
        Self { agent: Some(agent.clone()), ..self }
    }

    /// The need in words that make sense with nothing beside them.
    pub(crate) fn sentence(&self) -> String {
        let Self { kind, id, title, .. } = self;
        match kind {
            NeedKind::Confirm => format!("{id} is approved, and waits for your word: {title}"),
            NeedKind::Review => format!("{id} waits for your review: {title}"),
            NeedKind::Overdue => format!("{id} is overdue: {title}"),
            NeedKind::Question => format!("A question from {title}"),
            NeedKind::Conflict => format!("A conflict in {title} waits for your ruling"),
            NeedKind::Blocked => format!("{id} is blocked: {title}"),
            NeedKind::Urgent => format!("Urgent mail from {title}"),
            _ => title.clone(),
        }
    }
}

/// What the needs are worked out from, for a caller that has read it already.
pub(super) struct Facts<'a> {
    pub lists: &'a Lists,
    /// The claims in force.
    pub claims: &'a [Claim],
    /// The open conflicts.
    pub conflicts: &'a [Conflict],
}

/// All that waits for the human, by kind.
pub(crate) fn list(context: &Context) -> Result<Vec<Need>> {
    let lists = Lists::read(context)?;
    let facts = Facts {
        lists: &lists,
        claims: &claim::in_force(context, Some(&lists.tasks))?,
        conflicts: &conflict::list(context, Some(ConflictStatus::Open))?,
    };
    among(context, &facts)
}

pub(super) fn among(context: &Context, facts: &Facts) -> Result<Vec<Need>> {
    let settings = context.manifest();
    let Lists { tasks, mail, .. } = facts.lists;
    let mut needs = task_needs(context, facts.lists);
    needs.extend(presence::abandoned(context, tasks).into_iter().map(stalled));
    needs.extend(facts.claims.iter().filter_map(|claim| abandoned_claim(context, claim)));
    needs.extend(agents::list(context, tasks, mail)?);
    needs.extend(words::list(context, tasks, mail)?);
    for open in facts.conflicts {
        if settings.chief().is_user() || conflict::is_overdue(context, open) {
            let command = format!("collab conflict show {}", open.id);
            needs.push(Need::new(NeedKind::Conflict, &open.id, open.file.clone(), command));
        }
    }
    needs.sort_by_key(|need| need.kind);
    Ok(needs)
}

/// What the unfinished tasks need of the human: a verdict, or a look at a missed deadline.
fn task_needs(context: &Context, lists: &Lists) -> Vec<Need> {
    let unfinished: Vec<_> = lists.tasks.iter().filter(|task| !task.status.is_final()).collect();
    let mut needs = Vec::new();
    for task in &unfinished {
        let id = &task.id;
        let round = lists.rounds.get(id);
        let awaits_human = task::approval::awaits(context, &Actor::human(), task, round)
            && !is_with_an_agent(context, task, round);
        let (kind, command) = if task.is_landed() {
            continue;
        } else if lists.is_ready_to_land(context, task) {
            if run::is_in_a_run(context, task) {
                continue;
            }
            (NeedKind::Confirm, format!("collab land {id}"))
        } else if awaits_human && !task.reviewer.is_user() {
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
        needs.push(Need::of_task(kind, task, command));
    }
    let landed: Vec<_> = unfinished.iter().filter(|task| task.is_landed()).collect();
    let updated = |task: &Task| task.last_updated_at.as_ref().and_then(Time::instant);
    if let Some(newest) = landed.iter().max_by_key(|task| updated(task)) {
        let title = match landed.len() {
            1 => format!("Landed: {}", newest.title),
            count => format!("{count} tasks have landed"),
        };
        needs.push(Need {
            title,
            ..Need::of_task(NeedKind::Accept, newest, "collab accept".to_owned())
        });
    }
    needs
}

fn stalled((task, seconds): (&Task, u64)) -> Need {
    let holder = task.assignee.as_ref().map_or("", AgentId::as_str);
    let title = format!("{holder} quiet for {}: {}", presence::age(seconds), task.title);
    let command = format!("collab task assign {} AGENT", task.id);
    Need { title, ..Need::of_task(NeedKind::Stalled, task, command) }
}

/// The need to clear `claim`, if its holder has gone quiet.
fn abandoned_claim(context: &Context, claim: &Claim) -> Option<Need> {
    let seconds = presence::of(context, &claim.agent).age_seconds?;
    if claim.agent.is_user() || seconds < SILENCE.num_seconds().unsigned_abs() {
        return None;
    }
    let silence = presence::age(seconds);
    let title = format!("{} quiet for {silence}, holding {}", claim.agent, claim.paths.join(" "));
    let command = format!("collab claim clear {}", claim.id);
    let need = Need::new(NeedKind::Claim, &claim.id, title, command).about_agent(&claim.agent);
    Some(Need { task: claim.task.clone(), ..need })
}

/// Whether an agent has still to give its verdict on `task`, before the human gives theirs.
fn is_with_an_agent(context: &Context, task: &Task, round: Option<&Round>) -> bool {
    if !task.approvals.is_empty() {
        return false;
    }
    match round.and_then(|round| round.handoff().filter(|handoff| round.awaits(&handoff.to))) {
        Some(handoff) => !handoff.to.is_user(),
        None => !task::approval::approver(context, task).is_user(),
    }
}
