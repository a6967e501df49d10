//! Telling agents of many new tasks at once, without a letter for each.

use std::collections::HashSet;

use super::{
    notice,
    offer::{self, IdleAgents},
};
use crate::{
    model::{AgentId, Result, Task},
    ops::Context,
};

/// Tells each assignee of its most urgent task among those that are `ready`, and offers one of the
/// others to each idle agent. `collab next` leads them on from there.
pub(crate) fn announce(context: &Context, by: &AgentId, mut ready: Vec<&Task>) -> Result<()> {
    if ready.is_empty() {
        return Ok(());
    }
    ready.sort_by_key(|task| task.priority);
    context.store().write(by, |tx| {
        let mut idle = IdleAgents::find(context, by)?;
        let mut told = HashSet::new();
        for task in &ready {
            if offer::is_unclaimed(task) {
                idle.offer(context, tx, task)?;
            } else if told.insert(&task.assignee) {
                notice::assigned(context, tx, by, task)?;
            }
        }
        Ok(())
    })
}
