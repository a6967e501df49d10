//! Shared state, mail and tasks for a team of AI coding agents, in plain Markdown files.

#[cfg(feature = "cli")]
mod agents;
mod format;
pub mod model;
#[cfg(feature = "cli")]
mod node;
#[cfg(feature = "cli")]
mod sync;
