//! The program and the library as users meet them. Nothing here needs root or a network.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod a2a;
mod conversation;
mod direct_edits;
mod integration;
mod network;
mod teamwork;
mod tree;
mod views;
