//! Which process waits for an agent's mail. A newer one relieves the one before it.

use std::fs::File;

use crate::{model::AgentId, ops::Context};

/// Who is waiting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sentry {
    /// A hook that the tool keeps running.
    Hook,
    /// A process of our own, in the background.
    Waker,
}

pub(super) struct Post<'a> {
    context: &'a Context,
    name: String,
    token: [u8; 8],
    /// Locked, shared, for as long as this process waits: a lock cannot outlive it as a pid can.
    _presence: File,
}

fn name(agent: &AgentId, sentry: Sentry) -> String {
    format!("sentries/{}-{}", agent.as_str().to_lowercase(), sentry as u8)
}

impl<'a> Post<'a> {
    pub fn take(context: &'a Context, agent: &AgentId, sentry: Sentry) -> std::io::Result<Self> {
        let (here, name) = (context.store().here(), name(agent, sentry));
        let presence = here.open_to_append(&format!("{name}.lock"))?;
        presence.lock_shared()?;
        let token = getrandom::u64().unwrap_or(std::process::id().into()).to_le_bytes();
        here.write(&name, &token)?;
        Ok(Self { context, name, token, _presence: presence })
    }

    /// False too once the tree is gone.
    pub fn is_ours(&self) -> bool {
        self.context.store().here().read(&self.name).is_some_and(|token| token == self.token)
    }
}

pub(super) fn is_manned(context: &Context, agent: &AgentId, sentry: Sentry) -> bool {
    let presence = context.store().here().open(&format!("{}.lock", name(agent, sentry)));
    presence.is_ok_and(|file| file.try_lock().is_err())
}
