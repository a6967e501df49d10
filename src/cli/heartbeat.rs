//! `collab heartbeat`

use std::time::Duration;

use serde_json::json;

use super::{App, arguments::duration};
use crate::{
    model::{AgentId, Result},
    ops::{
        inbox,
        wait::{Event, Listener},
    },
};

/// Print a line for each unread message, as it arrives
#[derive(clap::Args)]
#[command(after_help = "Example: collab heartbeat claude-01 --once")]
pub(super) struct Args {
    /// Whose inbox [default: the actor's]
    id: Option<AgentId>,
    /// List what is unread and exit, with 2 if any of it is P0 or P1
    #[arg(long)]
    once: bool,
    /// The longest time between two looks, if the file system reports nothing
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = duration)]
    interval: Duration,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        if self.once {
            let unread = inbox::check(
                &context,
                &inbox::Check { agent: self.id, ..inbox::Check::default() },
            )?;
            if unread.iter().any(|message| message.priority.is_urgent()) {
                app.exit_with(2);
            }
            super::inbox::list(app, &unread, "No unread mail.");
            return Ok(());
        }
        let mut listener = Listener::for_inbox(&context, self.id.as_ref())?;
        while !app.out.is_closed() {
            for event in listener.next(self.interval)? {
                let Event::Mail(message) = event else { continue };
                // Scripts written for the Node `collab-cli` match this line.
                let event = json!({
                    "type": "new_message",
                    "agentId": listener.agent(),
                    "message": {
                        "id": message.id,
                        "from": message.from,
                        "priority": message.priority,
                        "type": message.kind,
                        "title": message.title,
                        "requiresResponse": message.requires_response,
                    },
                    "timestamp": context.timestamp(),
                });
                app.out.one(&event, |event| format!("[COLLAB_HEARTBEAT] {event}"));
            }
            app.show_warnings();
        }
        Ok(())
    }
}
