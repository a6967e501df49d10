//! Which machine hands an agent out.
//!
//! Machines may be apart when their sessions start, so they cannot ask each other. Instead each
//! agent has one machine that gives it to new sessions: the device that its badge names or, if it
//! names none, the machine on which the tree was made.

use super::Binding;
use crate::{
    model::{AgentId, Badge, Result, same_id},
    ops::{Context, badge, device, peers, roster},
};

fn is_this_device(context: &Context, name: &str) -> bool {
    peers::device_name(context).is_some_and(|own| same_id(&own, name))
}

/// Whether the agent lives on this device, or on none in particular.
pub(crate) fn is_at_home(context: &Context, badge: &Badge) -> bool {
    badge.device.as_ref().is_none_or(|home| is_this_device(context, home))
}

/// Whether a session here may get the agent without asking for it by name.
pub(crate) fn is_handed_out_here(context: &Context, badge: &Badge) -> bool {
    match &badge.device {
        Some(home) => is_this_device(context, home),
        // A machine with no name could never make an agent its own.
        None => !device::has_joined(context) || peers::device_name(context).is_none(),
    }
}

/// Makes this the machine that hands the agent out, if it has a name to put in the badge. Gives the
/// device that the badge then names.
pub(super) fn bring_here(context: &Context, agent: &AgentId) -> Result<Option<String>> {
    let badge = roster::badge(context, agent)?;
    match peers::device_name(context) {
        Some(own) if !is_handed_out_here(context, &badge) => {
            badge::move_to(context, agent, &own)?;
            Ok(Some(own))
        }
        _ => Ok(badge.device),
    }
}

/// Whether the session may go on as its agent: the badge is valid, and no other machine has taken
/// the agent over since the session began.
pub(super) fn may_keep(context: &Context, binding: &Binding) -> bool {
    let Ok(badge) = roster::badge(context, &binding.agent()) else { return false };
    badge.device == binding.home || is_at_home(context, &badge)
}

impl Binding {
    /// Whether the agent's badge has moved to another machine during the session.
    pub fn was_moved_away(&self, context: &Context) -> bool {
        roster::badge(context, &self.agent()).is_ok() && !may_keep(context, self)
    }
}
