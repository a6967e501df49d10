//! `collab_room`

use super::{
    arguments::arguments,
    call::{Call, ITEMS_BYTES, Run, fitting, rows},
};
use crate::{
    format::render,
    model::{Entry, EntryKind, Error, Result},
    ops::{
        Context,
        room::{self, Transcript},
    },
};

const ENTRIES: usize = 20;
const CONTEXT_BYTES: usize = 3000;

arguments! {
    struct Room {
        room: Option<String>,
        text: Option<String>,
        kind: Option<EntryKind>,
        since: Option<u64>,
    }
}

impl Run for Room {
    fn run(self, call: &Call) -> Result<String> {
        let context = &call.context;
        match (self.room, self.text) {
            (None, None) => Ok(rows(&room::list(context)?, "No rooms.", |room| {
                format!("{} {}, {} entries: {}", room.name, room.status, room.entries, room.title)
            })),
            (None, Some(_)) => Err(Error::invalid("the argument room is missing")),
            (Some(name), None) => read(context, &name, self.since),
            (Some(name), Some(text)) => {
                let mut post = room::Post::new(name, text);
                post.kind = self.kind.unwrap_or(post.kind);
                let entry = room::post(context, &post)?;
                let reach = room::reach(context, &entry)?;
                Ok(format!("Posted #{} in {}. {reach}", entry.n, entry.room))
            }
        }
    }
}

/// The entries after `since`, or else the latest. Only those that fit in the result count as read.
fn read(context: &Context, name: &str, since: Option<u64>) -> Result<String> {
    let request = room::Read { since, limit: Some(ENTRIES) };
    let Transcript { room, context: about, mut entries, more } =
        room::peek(context, name, &request)?;
    let is_latest = since.is_none();
    let head = render::room::state(&room, if is_latest { &about } else { "" }, CONTEXT_BYTES);
    let bytes = ITEMS_BYTES.saturating_sub(head.len());

    // Of the latest entries, it is the oldest that give way.
    if is_latest {
        entries.reverse();
    }
    let long = |entry: &Entry| render::room::long(entry, bytes);
    let mut texts = fitting(entries.iter().map(long), bytes);
    let left_out = more + (entries.len() - texts.len()) as u64;
    entries.truncate(texts.len());
    if is_latest {
        texts.reverse();
    }
    room::acknowledge(context, &entries);

    let mut lines = vec![head];
    lines.append(&mut texts);
    if left_out > 0 {
        let side = if is_latest { "before" } else { "after" };
        lines.push(format!("… {left_out} more {side} these: use since"));
    }
    Ok(lines.join("\n"))
}
