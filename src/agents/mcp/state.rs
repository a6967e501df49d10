//! The tools for the team and what it knows: badges, SHARD, memory and conflicts.

use super::{Arguments, catalog::rows};
use crate::{
    model::{AgentId, Result},
    ops::{Context, badge, briefing, conflict, memory, peers, shard, status},
};

pub(super) fn status(context: &Context, _: &Arguments) -> Result<String> {
    let overview = status::overview(context)?;
    let tasks: Vec<_> = overview
        .tasks
        .iter()
        .filter(|(_, n)| **n > 0)
        .map(|(status, n)| format!("{n} {status}"))
        .collect();
    Ok(format!(
        "{}\nFocus: {}\nTasks: {}\nOpen conflicts: {}\n{}",
        overview.project,
        overview.focus.as_deref().unwrap_or("-"),
        if tasks.is_empty() { "none".to_owned() } else { tasks.join(", ") },
        overview.conflicts,
        rows(&overview.agents, "No agents.", |a| format!(
            "{} {}: {} tasks, {} unread",
            a.agent_id, a.role, a.tasks, a.unread
        )),
    ))
}

pub(super) fn handshake(context: &Context, _: &Arguments) -> Result<String> {
    briefing::handshake(context, context.caller.named.as_ref()).map(|briefing| briefing.text)
}

pub(super) fn issue_badge(context: &Context, arguments: &Arguments) -> Result<String> {
    let mut request =
        badge::Issue::new(arguments.required("agent_id")?, arguments.required("role")?);
    request.scope = Some(arguments.list("scope")?).filter(|scope| !scope.is_empty());
    badge::issue(context, &request).map(|badge| format!("{} is {}.", badge.agent_id, badge.role))
}

fn size(note: &memory::Note) -> String {
    format!(
        "{}: {} lines{}",
        note.path,
        note.lines,
        note.limit.map(|limit| format!(" of {limit}")).unwrap_or_default()
    )
}

pub(super) fn memory_stats(context: &Context, _: &Arguments) -> Result<String> {
    let stats = memory::stats(context)?;
    let notes: Vec<_> = stats.shard.into_iter().chain(stats.memory).collect();
    Ok(format!("{}\narchive/: {} files", rows(&notes, "No memory.", size), stats.archive.len()))
}

pub(super) fn compact(context: &Context, _: &Arguments) -> Result<String> {
    let done = memory::compact(context)?;
    Ok(rows(&done, "Nothing to archive.", |file| {
        format!("{}: {} moved to {}", file.path, file.moved, file.archive)
    }))
}

pub(super) fn remember(context: &Context, arguments: &Arguments) -> Result<String> {
    memory::add(context, &arguments.text("filename")?, &arguments.text("content")?)
        .map(|note| size(&note))
}

pub(super) fn set_section(context: &Context, arguments: &Arguments) -> Result<String> {
    let mut request = shard::Set::new(arguments.text("section")?, arguments.text("content")?);
    request.if_version = arguments.number("if_version")?;
    shard::set(context, &request).map(|shard| format!("SHARD is at version {}.", shard.version))
}

pub(super) fn conflicts(context: &Context, arguments: &Arguments) -> Result<String> {
    let conflicts = conflict::list(context, arguments.parsed("status")?)?;
    Ok(rows(&conflicts, "No conflicts.", |conflict| {
        format!("{} {} {}", conflict.id, conflict.status, conflict.file)
    }))
}

pub(super) fn report_conflict(context: &Context, arguments: &Arguments) -> Result<String> {
    let mut request = conflict::Create::new(arguments.text("file")?, arguments.text("reason")?);
    (request.agent1, request.agent2) = (arguments.parsed("agent1")?, arguments.parsed("agent2")?);
    conflict::create(context, &request).map(|conflict| format!("Recorded {}.", conflict.id))
}

pub(super) fn devices(context: &Context, _: &Arguments) -> Result<String> {
    context.may_read()?;
    Ok(rows(&peers::read(context)?.nodes, "There are no other devices.", |node| {
        format!(
            "{}: {}",
            node.name,
            node.agents.iter().map(AgentId::as_str).collect::<Vec<_>>().join(", ")
        )
    }))
}
