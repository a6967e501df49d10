//! The program and the library as users meet them. Nothing here needs root or a network.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod a2a;
mod announced_saves;
mod badge;
mod batch;
mod briefing;
mod claim;
mod command_line;
mod config;
mod conflict;
mod direct_edits;
mod doctor;
mod encoding;
mod faults;
mod file;
mod frozen;
mod git;
mod guard;
mod history;
mod hook;
mod import;
mod inbox;
mod index;
mod install;
mod limits;
mod manual;
mod mcp;
mod memory;
mod node;
mod original;
mod overlap;
mod pair;
mod personal;
mod presence;
mod prune;
mod repository;
mod review;
mod room;
mod roots;
#[cfg(unix)]
mod run;
mod search;
mod session;
mod setup;
#[cfg(any(target_os = "linux", windows))]
mod slow_writers;
mod stale_copies;
mod structure;
mod support;
mod task;
mod tracked;
#[cfg(unix)]
mod transcripts;
mod tree;
mod twins;
mod usage;
mod views;
mod wait;
#[cfg(unix)]
mod wake;
mod worktree;
#[cfg(unix)]
mod worktree_races;
