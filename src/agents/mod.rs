//! The agent tools that `collab` plugs into.

pub(crate) mod discover;
pub(crate) mod hook;
pub(crate) mod install;
pub(crate) mod launch;
pub(crate) mod mcp;
pub(crate) mod monitor;
mod observe;
pub(crate) mod run;
pub(crate) mod statusline;
pub(crate) mod template;
pub(crate) mod tools;
pub(crate) mod usage;
pub(crate) mod wake;

pub(crate) use hook::hook_report;
pub(crate) use tools::shell_session;
