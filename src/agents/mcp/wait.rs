//! `collab_wait`

use std::time::{Duration, Instant};

use super::{
    arguments::arguments,
    call::{Call, ITEMS_BYTES, Run, fitting},
};
use crate::{
    format::{render, text},
    model::Result,
    ops::wait::{Event, Listener},
};

/// Within the minute after which most clients give up on a call.
const USUAL_SECONDS: u64 = 50;
/// How often a wait asks whether its call was cancelled.
const TICK: Duration = Duration::from_secs(1);
const LINE_BYTES: usize = 1000;

/// How a wait ended.
pub(super) enum Waited<T> {
    Got(T),
    /// Nothing came, and this is the answer that says so.
    Nothing(String),
}

/// Calls `look`, which may block for the time that it is given, until it has something. Gives up
/// after `seconds`, before the client would, or when the client cancels.
pub(super) fn wait_for<T>(
    call: &Call,
    seconds: Option<u64>,
    mut look: impl FnMut(Duration) -> Result<Option<T>>,
) -> Result<Waited<T>> {
    let patience = Duration::from_secs(seconds.unwrap_or(USUAL_SECONDS)).min(call.longest_wait);
    let deadline = Instant::now() + patience;
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        let found = look(left.min(TICK))?;
        if (call.is_cancelled)() {
            return Ok(Waited::Nothing("Cancelled.".to_owned()));
        }
        if let Some(found) = found {
            return Ok(Waited::Got(found));
        }
        if left <= TICK {
            return Ok(Waited::Nothing(format!("Nothing came in {}s.", patience.as_secs())));
        }
    }
}

fn describe(event: &Event) -> String {
    match event {
        Event::Mail(message) => text::line(&render::inbox::short(message), LINE_BYTES),
        Event::Mention(entry) | Event::Entry(entry) => {
            render::room::long_with_room(entry, ITEMS_BYTES)
        }
        Event::Closed(room) => format!("{} is {}.", room.name, room.status),
    }
}

arguments! {
    struct Wait {
        room: Option<String>,
        seconds: Option<u64>,
    }
}

impl Run for Wait {
    fn run(self, call: &Call) -> Result<String> {
        let mut listener = Listener::start(&call.context, self.room.as_deref())?;
        let waited = wait_for(call, self.seconds, |patience| {
            let events = listener.next(patience)?;
            Ok(if events.is_empty() { None } else { Some(events) })
        })?;
        let mut events = match waited {
            Waited::Got(events) => events,
            Waited::Nothing(answer) => return Ok(answer),
        };
        // An entry counts as read once it is given, so only those that fit are.
        let mut lines = fitting(events.iter().map(describe), ITEMS_BYTES);
        let rest = events.split_off(lines.len());
        listener.acknowledge(&events);
        if !rest.is_empty() {
            lines.push(format!("… {} more, still unread", rest.len()));
        }
        Ok(lines.join("\n"))
    }
}
