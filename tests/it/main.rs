//! The program and the library as users meet them. Nothing here needs root or a network.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod a2a;
mod badges;
mod briefing;
mod command_line;
mod conversation;
mod direct_edits;
mod doctor;
mod faults;
mod frozen;
mod history;
mod index;
mod integration;
mod limits;
mod mail;
mod manual;
mod memory;
mod network;
mod original;
mod roots;
mod stale_copies;
mod structure;
mod tasks;
mod teamwork;
#[cfg(unix)]
mod transcripts;
mod tree;
mod views;
