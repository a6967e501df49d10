//! Waiting for mail, for what is said in rooms, and for any change of the tree.

mod changes;

use std::{
    collections::HashSet,
    thread,
    time::{Duration, Instant},
};

pub use changes::Changes;
use serde::Serialize;

use super::{Context, inbox, room};
use crate::{
    format::inbox as inbox_format,
    model::{AgentId, Entry, Message, Result, Room, RoomSegment, RoomStatus},
    store::{Change, Watcher},
};

/// How often to look although nothing was reported: some file systems report nothing.
const LOOK_AGAIN: Duration = Duration::from_secs(3);
/// A new folder is watched only after a moment, so what came in it meanwhile goes unreported.
const NEW_FOLDER: Duration = Duration::from_millis(50);
/// Lets a program that writes a file in several pieces finish.
const DIRECT_WRITE: Duration = Duration::from_millis(10);
/// Whoever shows only the first messages shows at least this many, and new mail is among them.
const FIRST_PAGE: usize = 30;

/// Something for the actor. In JSON, the key `event` says which kind.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// Unread mail.
    Mail(Message),
    /// An entry that names the actor, or everyone.
    Mention(Entry),
    /// Any other entry in the room that is waited on.
    Entry(Entry),
    /// The room that is waited on is complete.
    Closed(Room),
}

impl Event {
    pub(crate) fn entry(&self) -> Option<&Entry> {
        match self {
            Self::Mention(entry) | Self::Entry(entry) => Some(entry),
            Self::Mail(_) | Self::Closed(_) => None,
        }
    }

    fn key(&self) -> String {
        match self {
            Self::Mail(message) => format!("{} {} {}", message.path, message.id, message.title),
            Self::Mention(entry) | Self::Entry(entry) => format!("{} {}", entry.room, entry.key()),
            Self::Closed(room) => room.path.clone(),
        }
    }
}

/// Tells when it is worth looking for an agent's news again.
pub(super) struct Lookout {
    watcher: Watcher,
    folders: Vec<String>,
    next_look: Instant,
}

impl Lookout {
    /// Watches the agent's inbox and the rooms. The first look is due at once.
    pub fn new(context: &Context, agent: &AgentId) -> Self {
        let folders = vec![
            Room::FOLDER.to_owned(),
            RoomSegment::FOLDER.to_owned(),
            inbox_format::folder_of(agent),
        ];
        Self { watcher: context.store().watch(), folders, next_look: Instant::now() }
    }

    pub fn and_folder(mut self, folder: &str) -> Self {
        self.folders.push(folder.to_owned());
        self
    }

    fn concerns(&self, change: &Change) -> bool {
        let Change::Document { path, .. } = change else { return *change == Change::Rescan };
        let is_within =
            |folder: &String| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        self.folders.iter().any(is_within)
    }

    /// Waits for a change or for the next regular look. False if `patience` ends first.
    pub fn wait(&mut self, patience: Duration) -> bool {
        let started = Instant::now();
        loop {
            let left = patience.saturating_sub(started.elapsed());
            let until_look = self.next_look.saturating_duration_since(Instant::now());
            let mut changes = self.watcher.wait(left.min(until_look));
            changes.retain(|change| self.concerns(change));
            let is_in_place =
                |change: &Change| matches!(change, Change::Document { renamed: false, .. });
            if changes.iter().any(is_in_place) {
                thread::sleep(DIRECT_WRITE);
            }
            if !changes.is_empty() || Instant::now() >= self.next_look {
                let pause = if changes.contains(&Change::Rescan) { NEW_FOLDER } else { LOOK_AGAIN };
                self.next_look = Instant::now() + pause;
                return true;
            }
            if started.elapsed() >= patience {
                return false;
            }
        }
    }
}

/// What a [`Listener`] listens for.
#[derive(Debug)]
enum Subject {
    MailAndMentions,
    /// Mail alone, in an inbox that need not be the actor's.
    Inbox,
    Room(String),
}

/// The actor's events, each once: first those that are pending, then each as it arrives.
pub struct Listener {
    context: Context,
    agent: AgentId,
    subject: Subject,
    lookout: Lookout,
    given: HashSet<String>,
}

impl std::fmt::Debug for Listener {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut listener = f.debug_struct("Listener");
        listener.field("agent", &self.agent).field("subject", &self.subject).finish_non_exhaustive()
    }
}

impl Listener {
    /// Listens for mail and mentions or, given a `room`, for all that others say there and no more.
    pub fn start(context: &Context, room: Option<&str>) -> Result<Self> {
        let agent = context.actor()?.id;
        if let Some(name) = room
            && room::news(context, &agent, name)?.is_none()
        {
            context.warn(format!("there is no room {name} yet; waiting for its first entry"));
        }
        let subject = room.map_or(Subject::MailAndMentions, |name| Subject::Room(name.to_owned()));
        Ok(Self::new(context, agent, subject))
    }

    /// Listens for the mail of `agent`, or else for the actor's.
    pub(crate) fn for_inbox(context: &Context, agent: Option<&AgentId>) -> Result<Self> {
        Ok(Self::new(context, inbox::owner(context, agent)?, Subject::Inbox))
    }

    fn new(context: &Context, agent: AgentId, subject: Subject) -> Self {
        Self {
            lookout: Lookout::new(context, &agent),
            context: context.clone(),
            agent,
            subject,
            given: HashSet::new(),
        }
    }

    /// Whose events these are.
    pub(crate) fn agent(&self) -> &AgentId {
        &self.agent
    }

    fn pending(&self) -> Result<Vec<Event>> {
        let Self { context, agent, .. } = self;
        let mail = || {
            let unread = inbox::order::paged(context, inbox::unread(context, agent)?, FIRST_PAGE);
            Ok(unread.into_iter().map(Event::Mail).collect())
        };
        if matches!(self.subject, Subject::Inbox) {
            return mail();
        }
        // An agent that waits is still there, unless its badge has been revoked.
        context.actor()?;
        let Subject::Room(name) = &self.subject else {
            let mut events: Vec<_> = mail()?;
            events.extend(room::mentions(context, agent)?.into_iter().map(Event::Mention));
            return Ok(events);
        };
        let Some((room, entries)) = room::news(context, agent, name)? else {
            return Ok(Vec::new());
        };
        let event =
            |(called, entry)| if called { Event::Mention(entry) } else { Event::Entry(entry) };
        let closed = (room.status == RoomStatus::Complete).then_some(Event::Closed(room));
        Ok(entries.into_iter().map(event).chain(closed).collect())
    }

    /// The events not given yet, as soon as there are any; none if `patience` ends first.
    pub fn next(&mut self, patience: Duration) -> Result<Vec<Event>> {
        let started = Instant::now();
        while self.lookout.wait(patience.saturating_sub(started.elapsed())) {
            let mut events = self.pending()?;
            events.retain(|event| self.given.insert(event.key()));
            if !events.is_empty() || started.elapsed() >= patience {
                return Ok(events);
            }
        }
        Ok(Vec::new())
    }

    /// Notes that these events reached the actor: their entries count as read. Mail stays unread.
    pub fn acknowledge(&self, events: &[Event]) {
        let entries: Vec<_> = events.iter().filter_map(Event::entry).cloned().collect();
        room::mark_read(&self.context, &self.agent, &entries);
    }
}

/// The first events of a [`Listener`], acknowledged; none if `timeout` passes first.
pub fn wait(context: &Context, room: Option<&str>, timeout: Duration) -> Result<Vec<Event>> {
    let mut listener = Listener::start(context, room)?;
    let events = listener.next(timeout)?;
    listener.acknowledge(&events);
    Ok(events)
}
