//! Tests that need root, network namespaces or other programs: `cargo test --test system -- --ignored`.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod a2a;
mod agents;
mod node;
mod soak;
#[allow(dead_code)]
#[path = "../it/tree.rs"]
mod tree;
mod unwritable;
mod views;
