//! The tools for rooms, waiting and search.

use std::time::{Duration, Instant};

use super::{Arguments, RESULT_BYTES, catalog::rows, mail};
use crate::{
    format::text::printable,
    model::{Entry, Error, Result},
    ops::{
        Context, room, search,
        wait::{Event, Listener},
    },
};

/// Clients commonly give up on a call after a minute.
const WAIT_SECONDS: u64 = 50;
const LONGEST_WAIT_SECONDS: u64 = 3600;
/// How often a wait asks whether its call was cancelled.
const TICK: Duration = Duration::from_secs(1);
/// Leaves room for the line that counts the rest.
const WAIT_BYTES: usize = RESULT_BYTES - 100;
const ENTRIES: usize = 20;
const HITS: usize = 10;

/// The text is quoted, so that it cannot pass for another entry.
fn entry(entry: &Entry) -> String {
    let text: String = entry.text.lines().flat_map(|line| ["\n> ", line]).collect();
    format!("{} #{} {} [{}]{text}", entry.room, entry.n, entry.author, entry.kind)
}

pub(super) fn room(context: &Context, arguments: &Arguments) -> Result<String> {
    match (arguments.optional("room")?, arguments.optional("text")?) {
        (None, None) => Ok(rows(&room::list(context)?, "No rooms.", |room| {
            format!("{} {}, {} entries: {}", room.name, room.status, room.entries, room.title)
        })),
        (None, Some(_)) => Err(Error::invalid("the argument room is missing")),
        (Some(name), Some(text)) => {
            let mut post = room::Post::new(name, text);
            post.kind = arguments.parsed("kind")?.unwrap_or(post.kind);
            room::post(context, &post)
                .map(|entry| format!("Posted #{} in {}.", entry.n, entry.room))
        }
        (Some(name), None) => {
            let request = room::Read { since: arguments.number("since")?, limit: Some(ENTRIES) };
            let read = room::read(context, &name, &request)?;
            let mut lines = vec![format!("{} ({})", read.room.title, read.room.status)];
            lines.extend(
                Some(read.context).filter(|text| !text.is_empty() && request.since.is_none()),
            );
            lines.extend(read.entries.iter().map(entry));
            lines.extend((read.more > 0).then(|| format!("… {} more: use since", read.more)));
            Ok(lines.join("\n"))
        }
    }
}

/// An entry counts as read once it is given, so only those that the client will see are.
pub(super) fn wait(context: &Context, arguments: &Arguments) -> Result<String> {
    let seconds = arguments.number("seconds")?.unwrap_or(WAIT_SECONDS).min(LONGEST_WAIT_SECONDS);
    let room = arguments.optional("room")?;
    let mut listener = Listener::start(context, room.as_deref())?;
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let mut events = loop {
        let left = deadline.saturating_duration_since(Instant::now());
        let events = listener.next(left.min(TICK))?;
        if (arguments.is_cancelled)() {
            return Ok("Cancelled.".to_owned());
        } else if !events.is_empty() {
            break events;
        } else if left <= TICK {
            return Ok(format!("Nothing came in {seconds}s."));
        }
    };
    let line = |event: &Event| match event {
        Event::Mail(message) => mail::line(message),
        Event::Mention(said) | Event::Entry(said) => entry(said),
        Event::Closed(room) => format!("{} is {}.", room.name, room.status),
    };
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for line in events.iter().map(line) {
        bytes += printable(&line).len() + 1;
        if bytes > WAIT_BYTES && !lines.is_empty() {
            break;
        }
        lines.push(line);
    }
    let rest = events.split_off(lines.len());
    listener.acknowledge(&events);
    lines.extend((!rest.is_empty()).then(|| format!("… {} more, still unread", rest.len())));
    Ok(lines.join("\n"))
}

pub(super) fn search(context: &Context, arguments: &Arguments) -> Result<String> {
    let hits = search::search(context, &arguments.text("query")?, Some(HITS))?;
    Ok(rows(&hits, "Nothing matches.", |hit| format!("{}:{}: {}", hit.path, hit.line, hit.snippet)))
}
