//! The agent tools that `collab` plugs into.

pub(crate) mod template;
pub(crate) mod tools;

pub(crate) use tools::shell_session;
