//! What each reader has yet to see in rooms.
//!
//! A position would not do, since sync inserts entries anywhere. So `.local/` keeps, per reader and
//! room, the set of what has been read, and of the parts of the archive that hold no unread mention.

use std::{cell::OnceCell, time::SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use super::{
    archive,
    file::{self, File},
    reach,
};
use crate::{
    format::room::{self as format, segment},
    model::{AgentId, Badge, Entry, Error, Result, Room, Time, is_markdown},
    ops::{Context, roster},
    store::Stat,
};

/// A set of keys, kept sorted so that looking one up needs no parsing.
struct Marks(Vec<u8>);

impl Marks {
    fn file(agent: &AgentId, room: &str) -> String {
        let name = format!("{agent}/{room}").to_lowercase();
        format!("cursors/{:016x}", xxh3_64(name.as_bytes()))
    }

    fn load(context: &Context, agent: &AgentId, room: &str) -> Self {
        Self(context.store().local().read(&Self::file(agent, room)).unwrap_or_default())
    }

    fn has(&self, key: u64) -> bool {
        self.0.as_chunks().0.binary_search(&key.to_be_bytes()).is_ok()
    }

    /// If they cannot be saved, the reader is told again, and a warning says why.
    fn add(context: &Context, agent: &AgentId, room: &str, keys: &[u64]) {
        if keys.is_empty() {
            return;
        }
        let save = || {
            let _lock = context.store().lock()?;
            let mut all = Self::load(context, agent, room).0.as_chunks::<8>().0.to_vec();
            all.extend(keys.iter().map(|key| key.to_be_bytes()));
            all.sort_by_key(|key| u64::from_be_bytes(*key));
            all.dedup();
            let written =
                context.store().local().write(&Self::file(agent, room), all.as_flattened());
            written.map_err(|error| Error::io(format!("note what was read in {room}"), &error))
        };
        if let Err(error) = save() {
            context.warn(error.message);
        }
    }
}

struct Reader<'a> {
    context: &'a Context,
    agent: &'a AgentId,
    team: Vec<AgentId>,
    /// The valid badges, which are read only once an entry of the human's is met.
    badges: OnceCell<Vec<Badge>>,
}

impl<'a> Reader<'a> {
    fn new(context: &'a Context, agent: &'a AgentId) -> Result<Self> {
        let ambiguous = agent.as_str().ends_with(format::is_cjk);
        let team = if ambiguous { roster::all(context)? } else { Vec::new() };
        Ok(Self {
            context,
            agent,
            team: team.into_iter().map(|badge| badge.agent_id).collect(),
            badges: OnceCell::new(),
        })
    }

    fn is_called(&self, entry: &Entry) -> bool {
        if format::mentions(&entry.text, self.agent, &self.team) {
            return true;
        }
        // In the archive, only what has an `@` is marked read.
        if !entry.author.is_user() || !entry.path.starts_with(Room::FOLDER) {
            return false;
        }
        let badges = self.badges.get_or_init(|| roster::active(self.context).unwrap_or_default());
        let team: Vec<_> = badges.iter().map(|badge| badge.agent_id.clone()).collect();
        badges
            .iter()
            .any(|badge| badge.agent_id == *self.agent && reach::is_to_team(entry, badge, &team))
    }

    fn is_new(&self, entry: &Entry, marks: &Marks) -> bool {
        entry.author != *self.agent && !marks.has(entry.key())
    }

    /// The unread mentions in a room's archive. Once there are none, that costs one stat.
    fn archived(&self, room: &str, marks: &Marks) -> Vec<Entry> {
        let store = self.context.store();
        let folder = segment::folder_of(room);
        let now = SystemTime::now();
        // A file or the folder is marked by its size and times, so any change unmarks it.
        let key = |stat: &Stat| xxh3_64(&stat.to_bytes());
        let Some(whole) = store.stat(&folder).filter(|stat| !marks.has(key(stat))) else {
            return Vec::new();
        };
        let Ok(files) = store.walk_folder(&folder) else { return Vec::new() };
        let mut found = Vec::new();
        let mut cleared = Vec::new();
        let mut all_clear = whole.is_settled(now);
        for (path, stat) in files {
            if !is_markdown(&path) || marks.has(key(&stat)) {
                continue;
            }
            let mut entries = archive::entries_at(self.context, room, &path);
            if let Some(entries) = &mut entries {
                entries.retain(|entry| self.is_called(entry) && self.is_new(entry, marks));
            }
            if entries.as_ref().is_some_and(Vec::is_empty) && stat.is_settled(now) {
                cleared.push(key(&stat));
            } else {
                all_clear = false;
            }
            found.extend(entries.into_iter().flatten());
        }
        if all_clear {
            cleared.push(key(&whole));
        }
        Marks::add(self.context, self.agent, room, &cleared);
        found
    }

    /// The unread mentions in a room, and with `all` the other unread entries of its own file too.
    fn unread(&self, room: &str, mut entries: Vec<Entry>, all: bool) -> Vec<Entry> {
        let marks = Marks::load(self.context, self.agent, room);
        entries.retain(|entry| self.is_new(entry, &marks) && (all || self.is_called(entry)));
        entries.extend(self.archived(room, &marks));
        archive::sort_and_dedup(&mut entries);
        entries
    }
}

/// The unread entries that mention `agent`, room by room, the longest waiting first. Marks nothing.
pub(crate) fn mentions(context: &Context, agent: &AgentId) -> Result<Vec<Entry>> {
    let reader = Reader::new(context, agent)?;
    let unread = |file: File| reader.unread(&file.room.name, file.entries, false);
    let mut rooms: Vec<_> = File::all(context).map(unread).collect();
    rooms.sort_by_cached_key(|entries| entries.first()?.at.as_ref().and_then(Time::instant));
    Ok(rooms.into_iter().flatten().collect())
}

/// An unread entry, after whether it mentions the reader.
type Unread = (bool, Entry);

/// A room, if it exists, with what `agent` has not read there.
pub(crate) fn news(
    context: &Context,
    agent: &AgentId,
    name: &str,
) -> Result<Option<(Room, Vec<Unread>)>> {
    let Some(file) = File::at(context, &file::path_for(context, name)?)? else { return Ok(None) };
    let reader = Reader::new(context, agent)?;
    let entries = reader.unread(&file.room.name, file.entries, true).into_iter();
    Ok(Some((file.room, entries.map(|entry| (reader.is_called(&entry), entry)).collect())))
}

/// Notes that `agent` has seen these entries, so that they do not reach it again.
pub(crate) fn mark_read(context: &Context, agent: &AgentId, entries: &[Entry]) {
    for entries in entries.chunk_by(|a, b| a.room == b.room) {
        let Some(Entry { room, .. }) = entries.first() else { continue };
        let marks = Marks::load(context, agent, room);
        // Of the archive, only mentions are ever looked up.
        let matters = |entry: &&Entry| {
            entry.author != *agent
                && (entry.path.starts_with(Room::FOLDER) || entry.text.contains(['@', '＠']))
        };
        let keys = entries.iter().filter(matters).map(Entry::key).filter(|key| !marks.has(*key));
        Marks::add(context, agent, room, &keys.collect::<Vec<_>>());
    }
}

/// The actor's unread mentions, which then count as read, and how many more `limit` left unread.
pub fn take_mentions(context: &Context, limit: Option<usize>) -> Result<(Vec<Entry>, usize)> {
    let agent = context.actor()?.id;
    let mut entries = mentions(context, &agent)?;
    let more = limit.map_or(0, |limit| entries.len().saturating_sub(limit));
    entries.truncate(entries.len() - more);
    mark_read(context, &agent, &entries);
    Ok((entries, more))
}
