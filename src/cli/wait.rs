//! `collab wait` and `collab listen`

use std::time::Duration;

use super::room::{headline, whole};
use crate::{
    cli::{App, arguments::duration_or_zero, output::more},
    format::text::line,
    model::Result,
    ops::wait::{Event, Listener},
};

const TIMED_OUT: u8 = 3;
const LINE_BYTES: usize = 1000;

/// Wait for mail or a mention; exit 3 if none comes
#[derive(clap::Args)]
#[command(after_help = "Example: collab wait --timeout 120 --as codex-01")]
pub(in crate::cli) struct Wait {
    /// Wait instead for whatever others say in this room
    #[arg(long)]
    room: Option<String>,
    /// How long to wait; 0 only looks
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = duration_or_zero)]
    timeout: Duration,
}

/// Print a line for each message and mention, as it arrives
#[derive(clap::Args)]
#[command(after_help = "Example: collab listen --as codex-01")]
pub(in crate::cli) struct Listen {
    /// Print instead whatever others say in this room, until it is complete
    #[arg(long)]
    room: Option<String>,
}

fn one_line(event: &Event) -> String {
    let text = match event {
        Event::Mail(mail) => {
            let reply = if mail.requires_response { " (needs reply)" } else { "" };
            format!("{} {} from {}{reply}: {}", mail.id, mail.priority, mail.from, mail.title)
        }
        Event::Mention(entry) | Event::Entry(entry) => {
            format!("{} {}: {}", entry.room, headline(entry), entry.text)
        }
        Event::Closed(room) => format!("{} is complete.", room.name),
    };
    line(&text, LINE_BYTES)
}

impl Wait {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let mut listener = Listener::start(&app.context()?, self.room.as_deref())?;
        app.show_warnings();
        let events = listener.next(self.timeout)?;
        let shown = app.out.rows().and_then(|rows| events.get(..rows)).unwrap_or(&events);
        app.out.one(&shown, |shown| {
            let render = |event: &Event| match event.entry() {
                Some(entry) => format!("{} {}", entry.room, whole(entry)),
                None => one_line(event),
            };
            let last = match events.len() - shown.len() {
                _ if events.is_empty() => Some("Nothing arrived.".to_owned()),
                0 => None,
                left => Some(more(left)),
            };
            shown.iter().map(render).chain(last).collect::<Vec<_>>().join("\n")
        });
        if events.is_empty() {
            app.exit_with(TIMED_OUT);
        } else if !app.out.is_closed() {
            listener.acknowledge(shown);
        }
        Ok(())
    }
}

impl Listen {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let mut listener = Listener::start(&app.context()?, self.room.as_deref())?;
        loop {
            app.show_warnings();
            let mut events = listener.next(Duration::MAX)?;
            let printed = |event: &Event| {
                app.out.one(event, one_line);
                !app.out.is_closed()
            };
            events.retain(printed);
            listener.acknowledge(&events);
            if app.out.is_closed() || matches!(events.last(), Some(Event::Closed(_))) {
                return Ok(());
            }
        }
    }
}
