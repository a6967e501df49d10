//! Who may approve a task, who is asked to, and when the human has the last word.

use crate::{
    model::{AgentId, Error, Permission, Result, Status, Task},
    ops::{Actor, Context, handoff::Round, roster},
};

/// Whether `agent` would be judging its own work. The human may.
pub(crate) fn is_own_work(task: &Task, agent: &AgentId) -> bool {
    is_both_sides(task.assignee.as_ref(), agent)
}

fn is_both_sides(assignee: Option<&AgentId>, reviewer: &AgentId) -> bool {
    !reviewer.is_user() && assignee == Some(reviewer)
}

/// Refuses an agent that would review its own task.
pub(crate) fn check_not_own(task: &Task, agent: &AgentId) -> Result<()> {
    if !is_own_work(task, agent) {
        return Ok(());
    }
    Err(Error::denied(format!("{agent} cannot review its own task {}", task.id)).with_hint(
        "another agent or the human reviews it; to take it back, move it to IN_PROGRESS",
    ))
}

/// A task's reviewer is the human, or an agent who may review and is not the assignee.
pub(super) fn check_reviewer(
    context: &Context,
    reviewer: &AgentId,
    assignee: Option<&AgentId>,
) -> Result<AgentId> {
    if is_both_sides(assignee, reviewer) {
        return Err(Error::denied(format!("{reviewer} cannot be both assignee and reviewer"))
            .with_hint("name another reviewer with --reviewer"));
    }
    roster::able(context, reviewer, Permission::SubmitReview)
}

/// The human gate: whether only the human can make this task DONE.
pub(crate) fn needs_human(context: &Context, task: &Task) -> bool {
    task.reviewer.is_user() && context.manifest().human_gate
}

/// Who is asked to approve: the named reviewer, else the creator, the chief or anyone else who
/// may, else the human.
pub(crate) fn approver(context: &Context, task: &Task) -> AgentId {
    let can_approve = |agent: &AgentId| {
        !agent.is_user()
            && !is_own_work(task, agent)
            && roster::able(context, agent, Permission::ReviewTasks).is_ok()
    };
    let mut preferred = vec![task.reviewer.clone()];
    preferred.extend(task.created_by.clone());
    preferred.push(context.manifest().chief());
    if let Some(agent) = preferred.into_iter().find(can_approve) {
        return agent;
    }
    let team = roster::active(context).unwrap_or_default();
    team.into_iter().map(|badge| badge.agent_id).find(can_approve).unwrap_or_else(AgentId::user)
}

/// Whether `task` waits for a verdict from `actor`. `round` is its round of review, if it has one.
pub(crate) fn awaits(context: &Context, actor: &Actor, task: &Task, round: Option<&Round>) -> bool {
    if task.status != Status::Review || task.is_landed() || is_own_work(task, &actor.id) {
        return false;
    }
    if !task.approvals.is_empty() {
        // An agent has approved, so all that can be left is the last word.
        return if actor.is_human() {
            needs_human(context, task)
        } else {
            task.reviewer == actor.id
        };
    }
    let is_named = task.reviewer == actor.id;
    let was_handed_it = round.is_some_and(|round| round.awaits(&actor.id));
    let goes_before_human = task.reviewer.is_user() && actor.may(Permission::ReviewTasks);
    is_named || was_handed_it || goes_before_human
}
