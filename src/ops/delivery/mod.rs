//! Reaching an agent while it works or idles. Hooks, MCP and wakers only translate these rules.

pub(crate) mod guard;
pub(crate) mod news;
pub(crate) mod pass;
pub(crate) mod remind;
pub(crate) mod wake;
