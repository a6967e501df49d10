//! `collab wait` and `collab listen`

use std::time::Duration;

use super::{App, arguments::duration_or_zero, output::more};
use crate::{
    format::{render, text::line},
    model::Result,
    ops::wait::{Event, Listener},
};

pub(super) const TIMED_OUT: u8 = 3;
const LINE_BYTES: usize = 1000;

/// Wait for mail or a mention; exit 3 if none comes
#[derive(clap::Args)]
#[command(after_help = "Example: collab wait --timeout 120 --as codex-01")]
pub(super) struct Wait {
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
pub(super) struct Listen {
    /// Print instead whatever others say in this room, until it is complete
    #[arg(long)]
    room: Option<String>,
}

fn one_line(event: &Event) -> String {
    let text = match event {
        Event::Mail(message) => render::inbox::short(message),
        Event::Mention(entry) | Event::Entry(entry) => render::room::short(entry),
        Event::Closed(room) => format!("{} is complete.", room.name),
    };
    line(&text, LINE_BYTES)
}

/// An entry counts as read once it is shown, so it is shown whole. Mail stays unread.
fn in_full(event: &Event) -> String {
    match event.entry() {
        Some(entry) => render::room::long_with_room(entry, render::WHOLE),
        None => one_line(event),
    }
}

impl Wait {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let mut listener = Listener::start(&app.context()?, self.room.as_deref())?;
        app.show_warnings();
        let events = listener.next(self.timeout)?;
        let shown = app.out.first_rows(&events);
        app.out.one(&shown, |shown| {
            let mut lines: Vec<_> = shown.iter().map(in_full).collect();
            if events.is_empty() {
                lines.push("Nothing arrived.".to_owned());
            } else if events.len() > shown.len() {
                lines.push(more(events.len() - shown.len()));
            }
            lines.join("\n")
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
            let events = listener.next(Duration::MAX)?;
            for event in &events {
                app.out.one(event, one_line);
                if !app.out.is_closed() {
                    listener.acknowledge(std::slice::from_ref(event));
                }
            }
            if app.out.is_closed() || matches!(events.last(), Some(Event::Closed(_))) {
                return Ok(());
            }
        }
    }
}
