//! `collab statusline`

use std::{
    io::{self, IsTerminal, Read, Write},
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
/// Claude Code's status-line input on stdin tells which session is meant, and what it has used.
#[derive(clap::Args)]
#[command(after_help = "Example: collab statusline --as codex-01")]
pub(crate) struct Args {
    /// First run the status line that you have set in Claude Code's own settings
    #[arg(long)]
    after_own: bool,
}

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
        let input = piped().unwrap_or_default();
        let mut own = String::new();
        if self.after_own && !app.out.json {
            own = statusline::users_own(&input).unwrap_or_default();
            // The user's line keeps its colours, and is shown whatever becomes of ours.
            let _ = io::stdout().write_all(own.as_bytes());
        }
        let context = match app.context() {
            // A status line is often set for all projects, and most have no tree.
            Err(error) if error.code == Code::NoTree && !app.out.json => return Ok(()),
            context => context?,
        };
        let status = statusline::status(&context, &input);
        context.take_warnings();
        match status {
            Ok(status) if own.contains(&status.to_string()) => {}
            Ok(status) => app.out.one(&status, ToString::to_string),
            // Claude Code shows nothing of a command that fails.
            Err(error) if self.after_own => app.out.text(&format!("collab: {error}")),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
