//! Which commit of a task a reviewer last looked at, so that an approval by the task's id alone
//! cannot pass to a newer one.

use super::Round;
use crate::{
    format::text,
    model::{AgentId, Handoff, Result, TaskId},
    ops::Context,
};

fn name_of(reader: &AgentId, task: &TaskId) -> String {
    format!("looks/{}", text::serial_of(&[reader.as_str(), task.as_str()]))
}

/// Notes that the caller has been shown `handoff`. Looking must work in a tree that is read-only.
pub(crate) fn note(context: &Context, handoff: &Handoff) {
    if let (Ok(reader), Some(commit)) = (context.actor(), &handoff.commit) {
        let _ = context.store().local().write_json(&name_of(&reader.id, &handoff.task), commit);
    }
}

/// Refuses an approval if the commit in review is not the one that `reader` last looked at.
pub(crate) fn check(context: &Context, reader: &AgentId, task: &TaskId) -> Result<()> {
    let seen: Option<String> = context.store().local().read_json(&name_of(reader, task));
    let Some(seen) = seen else { return Ok(()) };
    let round = Round::of(context, task)?;
    if round.commit().is_some() { round.check_seen(task, &seen) } else { Ok(()) }
}

/// After a verdict, what its giver saw before says nothing of the next one.
pub(crate) fn forget(context: &Context, reader: &AgentId, task: &TaskId) {
    let _ = context.store().local().remove(&name_of(reader, task));
}
