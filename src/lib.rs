//! Shared state, mail and tasks for a team of AI coding agents, in plain Markdown files.
//!
//! A [`Context`] is a tree and whoever is acting in it. Each function in [`ops`] takes one, checks
//! the rules, and reads or writes the files. Any number of processes may do so at once.
//!
//! ```
//! use collab::model::{Role, Status};
//! use collab::ops::{badge, inbox, task, tree};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let project = tempfile::tempdir()?;
//! let human = tree::init(&project.path().join(".shared"), &tree::Init::default())?.context;
//! badge::issue(&human, &badge::Issue::new("codex-01".parse()?, Role::L1))?;
//!
//! let mut new = task::Create::new("Add login");
//! new.assignee = Some("codex-01".parse()?);
//! let id = task::create(&human, &new)?.item.id;
//!
//! let codex = human.acting_as("codex-01".parse()?);
//! assert_eq!(inbox::check(&codex, &inbox::Check::default())?.len(), 1);
//! let started = task::update(&codex, id.as_str(), Status::InProgress, None)?;
//! assert_eq!(started.status, Status::InProgress);
//! # Ok(())
//! # }
//! ```
//!
//! With `default-features = false` the crate is this synchronous library alone.

// Without the program, what only it uses is left over; the full build still reports dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod agents;
#[cfg(feature = "cli")]
mod cli;
mod format;
mod git;
pub mod model;
#[cfg(feature = "cli")]
mod node;
pub mod ops;
mod platform;
mod store;
#[cfg(feature = "cli")]
mod sync;
#[cfg(feature = "cli")]
mod ui;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main;
pub use model::{Error, Result};
pub use ops::Context;
