//! The one thread that owns the replica. Files, links and commands reach it as events.

use std::{
    io,
    sync::{Arc, mpsc::Receiver},
    time::{Duration, Instant},
};

use tokio::sync::OwnedSemaphorePermit;

use super::{
    control::{Answer, Request},
    exchange::Exchange,
    fetcher::Fetcher,
    handshake::{LocalNode, Peer, Refusal},
    link::{LinkId, Outbox},
    reporter::{Note, Reporter},
    roster::{Roster, Standing},
    wire::{self, Message},
};
use crate::{
    model::{Code, Error, Result, Warning},
    ops::{presence, watch::Change},
    sync::{Blob, Folder, Trader},
};

/// How often commands' requests are looked for and the status is saved.
const TICK: Duration = Duration::from_millis(100);
/// How often every file is checked, for what the watcher missed.
const ROUND: Duration = Duration::from_secs(10);
const EVENTS_AT_ONCE: usize = 4096;

pub(super) enum Event {
    Touched(Change),
    Opened(LinkId, Peer, Outbox),
    Received(LinkId, Message, OwnedSemaphorePermit),
    Closed(LinkId, Option<io::Error>),
    Refused {
        address: String,
        refusal: Refusal,
        is_wanted: bool,
    },
    /// For the log, from another thread.
    Noted(Note),
    Warned(Warning),
    /// Another thread has changed its part of the status.
    StatusChanged,
    Stop,
}

pub(super) struct Engine<'a> {
    local: Arc<LocalNode>,
    folder: Folder,
    reporter: &'a mut Reporter,
    exchange: Exchange,
    fetcher: Fetcher,
    roster: Roster,
    is_stopping: bool,
    is_status_stale: bool,
    is_presence_stale: bool,
}

impl<'a> Engine<'a> {
    pub fn new(
        local: Arc<LocalNode>,
        mut folder: Folder,
        reporter: &'a mut Reporter,
    ) -> Result<Self> {
        folder.catch_up()?;
        folder.recheck_claims();
        let roster = local.device.roster()?;
        let exchange = Exchange::default();
        Ok(Self {
            local,
            folder,
            reporter,
            exchange,
            fetcher: Fetcher::default(),
            roster,
            is_stopping: false,
            is_status_stale: true,
            is_presence_stale: false,
        })
    }

    /// Serves until it is told to stop, or the tree can no longer be synced.
    pub fn serve(mut self, events: &Receiver<Event>) -> Result<()> {
        let mut tick = Instant::now();
        let mut round = Instant::now() + ROUND;
        while !self.is_stopping {
            self.step(events, tick)?;
            let now = Instant::now();
            if now >= round {
                round = now + ROUND;
                self.folder.round()?;
                // The dialer reads the file all the while, and goes on without it in silence.
                if let Err(error) = self.local.device.hosts() {
                    self.reporter.warn(&Warning::new(error.message));
                }
                self.is_status_stale = true;
                self.is_presence_stale = true;
            }
            if now >= tick {
                tick = now + TICK;
                self.tick()?;
            }
        }
        self.folder.flush()
    }

    /// Exchanges changes over the one link that `events` opens, and returns once both ends have all.
    pub fn visit(mut self, events: &Receiver<Event>) -> Result<Folder> {
        let mut was_linked = false;
        loop {
            self.step(events, Instant::now() + TICK)?;
            let lag = self.exchange.partners().next().map(|peer| peer.lag(self.folder.clock()));
            match lag {
                Some(Some(0)) if self.folder.is_idle() => break,
                Some(_) => was_linked = true,
                None if was_linked || self.is_stopping => {
                    return Err(Error::new(
                        Code::Network,
                        "the connection broke before all was synced",
                    )
                    .with_hint("run the command again; it goes on from where it stopped"));
                }
                None => {}
            }
        }
        self.folder.flush()?;
        Ok(self.folder)
    }

    /// During a long transfer the disk is left alone, so that it does not pass through old states.
    fn can_write_backlog(&self) -> bool {
        self.folder.backlog() > 0 && self.exchange.progress().is_none()
    }

    /// Waits for events, at most `until`, and then reads, sends and writes what there is to.
    fn step(&mut self, events: &Receiver<Event>, until: Instant) -> Result<()> {
        let wait = if self.can_write_backlog() {
            Duration::ZERO
        } else {
            let due = self.folder.next_look().map_or(until, |look| look.min(until));
            due.saturating_duration_since(Instant::now())
        };
        let first = events.recv_timeout(wait).ok();
        let has_events = first.is_some();
        // Only those that wait now: a fetch brings new ones all the while, and edits must get a turn.
        let waiting: Vec<_> = events.try_iter().take(EVENTS_AT_ONCE).collect();
        for event in first.into_iter().chain(waiting) {
            self.handle(event)?;
        }
        let has_read = self.folder.look()?;
        self.exchange.publish(&mut self.folder);
        if has_read || has_events || self.folder.backlog() > 0 {
            self.reporter.progress(self.exchange.progress(), self.folder.backlog());
            self.is_status_stale = true;
        }
        if self.can_write_backlog() {
            self.folder.write_batch()?;
            self.exchange.publish(&mut self.folder);
            if self.folder.backlog() == 0 {
                self.reporter.progress(None, 0);
            }
        }
        let has_written = self.folder.resolve_claims();
        // A visitor has no watcher to tell it what that wrote.
        if has_written && self.local.is_visitor() {
            self.folder.touch(Change::Rescan);
        }
        for warning in self.folder.warnings() {
            self.reporter.warn(&warning);
        }
        Ok(())
    }

    fn tick(&mut self) -> Result<()> {
        self.folder.check_present()?;
        self.fetcher.tick(&self.local, &self.exchange);
        for (request, reply) in self.local.device.control().take_requests() {
            let answer = match request {
                Request::Stop => self.handle(Event::Stop).map(|()| Answer::Done),
                Request::Reload => self.reload_roster().map(|()| Answer::Done),
                Request::Clock => self.folder.current_clock().map(Answer::Clock),
                Request::Fetch(wanted) => {
                    self.fetcher.poll(wanted, &self.local, &self.exchange).map(Answer::Fetched)
                }
                Request::Trade(changes, theirs) => {
                    self.folder.trade(changes, &theirs).map(Answer::Trade)
                }
            };
            self.exchange.publish(&mut self.folder);
            self.save_status();
            reply.send(answer);
        }
        let is_presence_stale = std::mem::take(&mut self.is_presence_stale);
        if is_presence_stale && self.exchange.nodes().next().is_some() {
            let presence = self.presence();
            self.exchange.nodes().for_each(|partner| partner.send(&presence));
        }
        if self.is_status_stale {
            self.save_status();
        }
        Ok(())
    }

    /// It holds what came from other devices too, so presence relays as changes do.
    fn presence(&self) -> Message {
        Message::Presence(Blob(presence::export(
            self.local.device.context(),
            &self.local.profile.name,
        )))
    }

    fn save_status(&mut self) {
        self.is_status_stale = false;
        self.reporter.save(&self.local, &self.roster, Some((&self.folder, &self.exchange)));
    }

    fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Touched(Change::Presence) => self.is_presence_stale = true,
            Event::Touched(touch) => self.folder.touch(touch),
            Event::Opened(id, peer, outbox) => {
                self.reload_roster()?;
                let device = peer.channel.peer;
                if self.roster.standing(device) == Standing::Member {
                    if self.exchange.links_where(|other| other == device).is_empty() {
                        self.reporter.linked(&peer);
                    }
                    // The roster may have moved on since the handshake sent it.
                    for message in [Message::Roster(self.roster.clone()), self.presence()] {
                        let _ = outbox.send(wire::frame(&message));
                    }
                    self.exchange.open(id, peer, outbox, self.folder.clock());
                }
            }
            Event::Received(id, message, _place) => {
                if let Err(error) = self.receive(id, message) {
                    // Only a peer's fault ends just the link; this device's own ends the node.
                    if error.code != Code::Network {
                        return Err(error);
                    }
                    if let Some(peer) = self.exchange.close(id) {
                        let message = format!("dropped {}: {error}", peer.profile.name);
                        self.reporter.problem(Error::new(Code::Network, message));
                    }
                }
            }
            Event::Closed(id, cause) => {
                // A visitor has no other link to wait for.
                self.is_stopping |= self.local.is_visitor();
                if let Some(peer) = self.exchange.close(id)
                    && self.exchange.links_where(|other| other == peer.channel.peer).is_empty()
                {
                    let is_silent = cause.is_some_and(|e| e.kind() == io::ErrorKind::TimedOut);
                    let why = if is_silent { "it fell silent" } else { "it hung up" };
                    self.reporter.say(format!("{} is offline: {why}", peer.profile.name));
                }
            }
            Event::Refused { address, refusal, is_wanted } => {
                self.reporter.refused(&self.local, address, &refusal, is_wanted);
            }
            Event::Noted(note) => self.reporter.note(note),
            Event::Warned(warning) => self.reporter.warn(&warning),
            Event::StatusChanged => self.is_status_stale = true,
            Event::Stop => self.is_stopping = true,
        }
        Ok(())
    }

    fn receive(&mut self, id: LinkId, message: Message) -> Result<()> {
        let Some(from) = self.exchange.partner(id).map(|partner| partner.peer.channel.peer) else {
            return Ok(());
        };
        match message {
            Message::Have(clock) => self.exchange.on_have(id, &clock)?,
            Message::Want => self.exchange.on_want(id, &self.folder)?,
            Message::Changes { changes, left, is_answer } => {
                self.exchange.on_changes(id, changes, left, is_answer, &mut self.folder)?;
            }
            Message::Roster(theirs) if theirs != self.roster => {
                self.local.device.learn(&theirs)?;
                self.reload_roster()?;
            }
            Message::Roster(_) => {}
            Message::Presence(Blob(theirs)) => {
                match presence::import(self.local.device.context(), &theirs) {
                    Ok(is_news) => self.is_presence_stale |= is_news,
                    Err(error) => self.reporter.warn(&Warning::new(error.message)),
                }
            }
            Message::Parcel(parcel) => {
                self.fetcher.receive(parcel, from, &self.local, &self.exchange)
            }
        }
        Ok(())
    }

    /// Shuts out whoever has been removed, and passes any news on.
    fn reload_roster(&mut self) -> Result<()> {
        let roster = self.local.device.roster()?;
        if roster != self.roster {
            for id in self.exchange.links_where(|id| roster.standing(id) != Standing::Member) {
                if let Some(peer) = self.exchange.close(id) {
                    self.reporter.say(format!("{} was removed from the team", peer.profile.name));
                }
            }
            let news = Message::Roster(roster.clone());
            self.exchange.partners().for_each(|partner| partner.send(&news));
            self.roster = roster;
        }
        Ok(())
    }
}
