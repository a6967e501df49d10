//! `collab watch` in tmux, and `collab dashboard` in Chromium.

mod browser;
#[path = "../../it/views/running.rs"]
mod running;
#[cfg(unix)]
mod terminal;
