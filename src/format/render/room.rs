//! A room's entry as text.

use super::{QUOTE, quoted};
use crate::{
    format::text::printable,
    model::{Entry, EntryKind, Room, Time},
};

fn headline(entry: &Entry) -> String {
    let Entry { n, author, kind, .. } = entry;
    match kind {
        EntryKind::Note => format!("#{n} {author}"),
        _ => format!("#{n} {author} [{kind}]"),
    }
}

/// An entry after the name of its room. The caller makes one line of it.
pub(crate) fn short(entry: &Entry) -> String {
    format!("{} {}: {}", entry.room, headline(entry), entry.text)
}

/// An entry's number, author and time, and indented below them about `bytes` of its text.
pub(crate) fn long(entry: &Entry, bytes: usize) -> String {
    let mut text = headline(entry);
    if let Some(at) = entry.at.as_ref().and_then(Time::instant) {
        text += &at.format(" %Y-%m-%d %H:%MZ").to_string();
    }
    text + &quoted(&entry.text, "  ", bytes, &entry.path)
}

/// The long form after the name of the room, for an entry that is shown outside it.
pub(crate) fn long_with_room(entry: &Entry, bytes: usize) -> String {
    format!("{} {}", entry.room, long(entry, bytes))
}

/// An entry that is shown among mail, and so in the manner of a message.
pub(crate) fn mention(entry: &Entry, bytes: usize) -> String {
    let Entry { room, n, author, kind, .. } = entry;
    let headline = format!("{kind} #{n} from {author} in the room {room}");
    printable(&headline).into_owned() + &quoted(&entry.text, QUOTE, bytes, &entry.path)
}

/// Where a room stands, and indented below that about `bytes` of its `context`.
pub(crate) fn state(room: &Room, context: &str, bytes: usize) -> String {
    let mut text = format!("{} is {}", room.name, room.status);
    if let Some(task) = &room.task {
        text += &format!(", about {task}");
    }
    if let Some(turn) = &room.turn {
        text += &format!(", turn of {turn}");
    }
    text + "." + &quoted(context, "  ", bytes, &room.path)
}
