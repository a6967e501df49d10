//! The tools for dividing the work: claims, handoffs, reviews and presence.

use super::{Arguments, catalog::rows, tasks};
use crate::{
    model::{Claim, Presence, Result},
    ops::{Context, claim, handoff, presence, review, task},
};

fn claim_line(claim: &Claim) -> String {
    format!("{} {}: {}", claim.id, claim.agent, claim.paths.join(", "))
}

pub(super) fn claim(context: &Context, arguments: &Arguments) -> Result<String> {
    let paths = arguments.list("paths")?;
    if arguments.flag("release")? {
        let released = claim::release(context, &arguments.folder, &paths)?;
        return Ok(rows(&released, "You held nothing.", |c| format!("Released {}", claim_line(c))));
    } else if paths.is_empty() {
        return Ok(rows(&claim::list(context)?, "No claims.", claim_line));
    }
    let request = claim::Add {
        folder: Some(arguments.folder.clone()),
        task: arguments.optional("task_id")?,
        reason: arguments.optional("reason")?,
        ..claim::Add::new(paths)
    };
    claim::add(context, &request).map(|claim| claim_line(&claim))
}

pub(super) fn take_task(context: &Context, arguments: &Arguments) -> Result<String> {
    let id = arguments.optional("task_id")?;
    let task = task::claim(context, id.as_deref(), Some(&arguments.folder))?;
    Ok(format!("{}\n{}", tasks::line(&task), task.body.trim()))
}

pub(super) fn handoff(context: &Context, arguments: &Arguments) -> Result<String> {
    let task = arguments.text("task_id")?;
    let Some(to) = arguments.parsed("to")? else {
        let handoff::Details { handoff, missing_commit, .. } =
            handoff::show(context, &arguments.folder, &task)?;
        return Ok(format!(
            "{} to {}, commit {}\n{}\n{}",
            handoff.id,
            handoff.to,
            handoff.commit.as_deref().unwrap_or("-"),
            handoff.body.trim(),
            missing_commit.unwrap_or_default(),
        ));
    };
    let request = handoff::Create {
        folder: Some(arguments.folder.clone()),
        commit: arguments.optional("commit")?,
        done: arguments.text("summary")?,
        ..handoff::Create::new(task, to)
    };
    let made = handoff::create(context, &request)?;
    Ok(format!("{}: {} is in REVIEW with {}.", made.id, made.task, made.to))
}

pub(super) fn review(context: &Context, arguments: &Arguments) -> Result<String> {
    let request = review::Submit {
        summary: arguments.text("summary")?,
        blocking: arguments.list("blocking")?,
        nits: arguments.list("nits")?,
        folder: Some(arguments.folder.clone()),
        ..review::Submit::new(arguments.text("task_id")?, arguments.required("verdict")?)
    };
    let review::Details { review, task_status, .. } = review::submit(context, &request)?;
    let status = task_status.map(|status| format!(" {} is {status}.", review.task));
    Ok(format!("Recorded {}: {}.{}", review.id, review.verdict, status.unwrap_or_default()))
}

fn presence_line(agent: &Presence) -> String {
    let objective = agent.objective.as_ref().map(|objective| format!(": {objective}"));
    format!(
        "{} {}{} {}",
        agent.agent_id,
        agent.state,
        objective.unwrap_or_default(),
        agent.files.join(", ")
    )
}

pub(super) fn who(context: &Context, arguments: &Arguments) -> Result<String> {
    if let Some(text) = arguments.optional("working")? {
        presence::working(context, &arguments.folder, &text, &[])?;
    }
    Ok(rows(&presence::who(context)?, "No agents.", presence_line))
}
