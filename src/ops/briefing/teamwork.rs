//! What a briefing says of reviews, claims, silent agents, the batch and projects.

use std::collections::{HashMap, HashSet};

use super::Part;
use crate::{
    format::text,
    model::{Activity, AgentId, Claim, Permission, ProjectStatus, Result, Status, Task, TaskId},
    ops::{Actor, Context, batch, claim, handoff::Round, presence, project, roster},
};

/// The rounds of review that may concern `me`.
pub(super) fn rounds(
    context: &Context,
    me: &Actor,
    tasks: &[Task],
) -> Result<HashMap<TaskId, Round>> {
    let concerns = |task: &&Task| match task.status {
        Status::Review => me.may(Permission::SubmitReview) || task.is_held_by(&me.id),
        status => status == Status::Rework && task.is_held_by(&me.id),
    };
    // Gathered only if there is a handoff or review to match.
    let ids = std::cell::LazyCell::new(|| -> HashSet<_> {
        tasks.iter().filter(concerns).map(|task| &task.id).collect()
    });
    if !tasks.iter().any(|task| concerns(&task)) {
        return Ok(HashMap::new());
    }
    Round::all(context, |id| ids.contains(id))
}

/// The last step of a round, to go in its task's line.
pub(super) fn last_step(round: &Round) -> Option<String> {
    match round.reviews.first() {
        Some(review) => Some(format!("{} {} by {}", review.id, review.verdict, review.reviewer)),
        None => round.handoff().map(|handoff| format!("{} to {}", handoff.id, handoff.to)),
    }
}

/// A line on the open batch, if it has any tasks.
pub(super) fn batch_line(context: &Context, tasks: &[Task]) -> Result<String> {
    let batch = batch::current(context, tasks)?.filter(|batch| !batch.tally.is_empty());
    Ok(batch.map_or(String::new(), |batch| {
        format!("Batch {}: {}\n", text::line(&batch.item.title, 80), batch.tally)
    }))
}

pub(super) fn parts(context: &Context, me: &Actor, tasks: &[Task]) -> Result<Vec<Part>> {
    let (mine, others): (Vec<_>, Vec<_>) =
        claim::in_force(context, Some(tasks))?.into_iter().partition(|claim| claim.agent == me.id);
    let own = |claim: &Claim| format!("- {}", claim.paths.join(", "));
    let held = |claim: &Claim| format!("- {}: {}", claim.agent, claim.paths.join(", "));

    let assigns = me.may(Permission::AssignTasks);
    let mut stalled = if assigns { presence::abandoned(context, tasks) } else { Vec::new() };
    stalled.retain(|(task, _)| !task.is_held_by(&me.id));
    let quiet = |(task, seconds): &(&Task, u64)| {
        let holder = task.assignee.as_ref().map_or("", AgentId::as_str);
        format!("- {} {holder}, quiet for {}: {}", task.id, presence::age(*seconds), task.title)
    };

    let peers = roster::active(context)?.into_iter().filter(|badge| badge.agent_id != me.id);
    let working: Vec<_> = peers
        .map(|badge| presence::of(context, &badge.agent_id))
        .filter(|peer| peer.state == Activity::Working)
        .filter_map(|peer| Some(format!("- {}: {}", peer.agent_id, peer.objective?)))
        .collect();
    let projects = project::counted(context, tasks, |project| {
        project.owner == me.id && project.status == ProjectStatus::Active
    })?;
    let projects: Vec<_> = projects
        .iter()
        .map(|p| format!("- {} {} {}", p.item.id, p.item.title, p.tally).trim_end().to_owned())
        .collect();
    let more = |command: &str| format!("collab {command}");
    Ok(vec![
        Part::new("Stalled work to reassign", &stalled, quiet, more("status")),
        Part::new("My claims", &mine, own, more("claim list")),
        Part::new("Claimed by others, do not edit", &others, held, more("claim list")),
        Part::new("Others at work", &working, String::clone, more("who")),
        Part::new("My projects", &projects, String::clone, more("project list")),
    ])
}
