//! Moving a room's old entries to the archive, and finding them there.

use std::{collections::HashSet, ops::RangeInclusive};

use super::Read;
use crate::{
    format::{
        document::{Document, decode},
        outline,
        room::{self as format, segment},
    },
    model::{AgentId, Entry, Result, stem},
    ops::Context,
    store::Tx,
};

fn put_segments(tx: &mut Tx, room: &str, segments: &[(String, String)]) -> Result<()> {
    for (path, entries) in segments {
        let mut document =
            tx.read(path)?.unwrap_or_else(|| Document::new(&format!("\n# {room}\n")));
        // A crash, or a stale copy that brought them back, can have left them in both places.
        if !document.body().contains(entries) {
            document.set_body(&outline::append(&format::seal(document.body()), entries));
            tx.put(path, &mut document)?;
        }
    }
    Ok(())
}

/// Writes a room's file, with its oldest entries moved to the archive if it has too many.
pub(super) fn put(tx: &mut Tx, path: &str, document: &mut Document) -> Result<()> {
    if let Some(rolled) = segment::roll(stem(path), document.body()) {
        put_segments(tx, stem(path), &rolled.segments)?;
        document.set_body(&rolled.kept);
    }
    tx.put(path, document)
}

/// Shortens a room that direct appends have made far too long. Nothing is lost, so it takes no role.
pub(super) fn catch_up(context: &Context, path: &str) -> Result<()> {
    let store = context.store();
    let room = stem(path);
    if store.stat(path).is_none_or(|stat| stat.size <= 4 * segment::MOST_BYTES as u64) {
        return Ok(());
    }
    store.shrink(path, |bytes| {
        let text = decode(bytes).map_err(|fault| fault.error(path))?;
        let Some(rolled) = segment::roll(room, &text) else { return Ok(None) };
        store.write(AgentId::system(), |tx| put_segments(tx, room, &rolled.segments))?;
        Ok(Some(rolled.kept))
    })?;
    store.write(AgentId::system(), |tx| {
        tx.read(path)?.map_or(Ok(()), |mut document| put(tx, path, &mut document))
    })
}

/// The file names in a room's archive, with the numbers that each holds.
fn segments(context: &Context, room: &str) -> Vec<(RangeInclusive<u64>, String)> {
    let names = context.store().names(&segment::folder_of(room)).into_iter();
    names.filter_map(|name| Some((segment::numbers(&name)?, name))).collect()
}

pub(super) fn last_number(context: &Context, room: &str) -> u64 {
    segments(context, room).iter().map(|(numbers, _)| *numbers.end()).max().unwrap_or(0)
}

/// The entries of one segment; `None`, with a warning, if it is broken.
pub(super) fn entries_at(context: &Context, room: &str, path: &str) -> Option<Vec<Entry>> {
    context.store().read_or_warn(path, |document| Ok(format::entries(room, path, document.body())))
}

/// Puts entries in order, each once: machines that were apart may both have archived one.
pub(super) fn sort_and_dedup(entries: &mut Vec<Entry>) {
    format::sort(entries, |entry| entry);
    let shared = entries.chunk_by(|a, b| a.n == b.n).filter(|run| run.len() > 1);
    let shared: HashSet<_> = shared.flatten().map(|entry| entry.n).collect();
    let mut seen = HashSet::new();
    entries.retain(|entry| !shared.contains(&entry.n) || seen.insert(entry.key()));
}

/// What `request` asks for, of the `entries` in a room's file and those in its archive, and how
/// many its limit left out. Only the segments that are needed are read.
pub(super) fn select(
    context: &Context,
    room: &str,
    mut entries: Vec<Entry>,
    request: &Read,
) -> (Vec<Entry>, u64) {
    let wanted = |n: u64| request.since.is_none_or(|since| n > since);
    let forward = request.since.is_some();
    let mut unread = segments(context, room);
    unread.retain(|(numbers, _)| wanted(*numbers.end()));
    // The next one to read comes last.
    unread.sort_by_key(|(numbers, _)| if forward { !*numbers.start() } else { *numbers.end() });
    entries.retain(|entry| wanted(entry.n));
    while let Some((numbers, name)) = unread.last() {
        if let Some(limit) = request.limit {
            sort_and_dedup(&mut entries);
            let nearer = |entry: &&Entry| {
                if forward { entry.n < *numbers.start() } else { entry.n > *numbers.end() }
            };
            if entries.iter().filter(nearer).count() >= limit {
                break;
            }
        }
        let found = entries_at(context, room, &format!("{}/{name}", segment::folder_of(room)));
        entries.extend(found.into_iter().flatten().filter(|entry| wanted(entry.n)));
        unread.pop();
    }
    sort_and_dedup(&mut entries);
    let extra = request.limit.map_or(0, |limit| entries.len().saturating_sub(limit));
    entries.drain(if forward { entries.len() - extra..entries.len() } else { 0..extra });
    let more = unread.iter().fold(extra as u64, |more, (numbers, _)| {
        more.saturating_add(numbers.end().saturating_sub(*numbers.start())).saturating_add(1)
    });
    (entries, more)
}
