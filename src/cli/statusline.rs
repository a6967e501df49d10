//! `collab statusline`

use std::{
    io::{self, IsTerminal, Read},
    sync::mpsc,
    thread,
    time::Duration,
};

use serde_json::Value;

use super::App;
use crate::{
    agents::statusline,
    model::{Code, Result},
};

/// Print who I am, my unread mail, my task and the open batch on one line
///
/// Claude Code's status-line input on stdin tells which session is meant.
#[derive(clap::Args)]
#[command(after_help = "Example: collab statusline --as codex-01")]
pub(crate) struct Args {}

/// What a tool has piped in. A status bar may leave stdin open and send nothing.
fn piped() -> Option<Value> {
    if io::stdin().is_terminal() {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    let read = move || {
        sender.send(
            serde_json::Deserializer::from_reader(io::stdin().take(1 << 20)).into_iter().next(),
        )
    };
    thread::Builder::new().spawn(read).ok()?;
    receiver.recv_timeout(Duration::from_millis(200)).ok()??.ok()
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = match app.context() {
            // A status line is often set for all projects, and most have no tree.
            Err(error) if error.code == Code::NoTree && !app.out.json => return Ok(()),
            context => context?,
        };
        let input = piped().unwrap_or_default();
        let status = statusline::status(&context, input["session_id"].as_str())?;
        context.take_warnings();
        app.out.one(&status, ToString::to_string);
        Ok(())
    }
}
