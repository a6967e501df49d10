//! `collab watch` in tmux, and `collab dashboard` in Chromium.

pub mod browser;
#[path = "../../it/views/running.rs"]
mod running;
#[cfg(unix)]
mod terminal;
