//! The operations, one module per noun. Every rule is checked here; front ends only translate.

#[cfg(feature = "cli")]
pub(crate) mod a2a;
mod actor;
mod archive;
pub mod badge;
pub mod batch;
pub(crate) mod blob;
pub(crate) mod branch;
pub mod briefing;
pub mod claim;
pub(crate) mod config;
pub mod conflict;
mod context;
pub(crate) mod delivery;
pub(crate) mod device;
pub mod doctor;
pub(crate) mod document;
pub mod file;
pub mod handoff;
pub mod history;
pub mod inbox;
pub mod memory;
pub(crate) mod monitor;
mod named;
pub(crate) mod needs;
pub(crate) mod notify;
pub(crate) mod peers;
pub mod presence;
pub mod project;
pub mod review;
pub mod room;
pub(crate) mod roster;
mod rules;
pub mod search;
pub(crate) mod session;
pub mod shard;
pub mod status;
pub mod task;
pub(crate) mod team;
pub mod tree;
pub(crate) mod trust;
pub mod wait;
pub(crate) mod watch;
pub(crate) mod worktree;

pub(crate) use actor::{Actor, Caller, ToolSession};
pub use context::Context;
