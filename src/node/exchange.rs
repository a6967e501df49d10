//! Decides which changes go over which link.
//!
//! A node pushes its own changes at once. Of others' changes it only announces that it has them, and
//! a peer that lacks them asks one node at a time. So changes relay, yet seldom arrive twice.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use super::{
    handshake::Peer,
    identity::DeviceId,
    link::{LinkId, Outbox},
    wire::{self, Message},
};
use crate::{
    model::{Code, Error, Result},
    sync::{Change, Clock, Folder, batches},
};

const BATCH_BYTES: usize = 1 << 20;
/// After this long without progress, another peer is asked instead.
const TIMEOUT: Duration = Duration::from_secs(3);
const ACTORS: usize = 1_000_000;

pub(super) struct Partner {
    pub peer: Peer,
    outbox: Outbox,
    /// What it has said that it holds; `None` until it first does.
    has: Option<Clock>,
    /// That, and what is on its way there.
    sent: Clock,
    /// What it knows that this node holds.
    told: Clock,
    heard: Instant,
    /// Changes of a long transfer that are yet to be applied, and the bytes of those that were.
    waiting: Vec<Change>,
    applied: u64,
}

impl Partner {
    pub fn send(&self, message: &Message) {
        let _ = self.outbox.send(wire::frame(message));
    }

    /// How many changes one of the two holds and the other lacks.
    pub fn lag(&self, ours: &Clock) -> Option<u64> {
        self.has.as_ref().map(|has| ours.lead(has).saturating_add(has.lead(ours)))
    }

    fn send_changes(&mut self, changes: Vec<Change>, is_answer: bool) {
        let mut left = size(&changes);
        if changes.is_empty() {
            self.send(&Message::Changes { changes: Vec::new(), left, is_answer });
        }
        for changes in batches(changes, BATCH_BYTES) {
            for change in &changes {
                self.sent.advance(change.actor, change.mark);
                self.told.advance(change.actor, change.mark);
            }
            left -= size(&changes);
            self.send(&Message::Changes { changes, left, is_answer });
        }
    }

    /// Applying any number of changes walks the whole replica. So a long transfer, of which `left`
    /// bytes are to come, is applied in steps that double, which keeps its cost linear.
    fn take(&mut self, changes: Vec<Change>, left: u64, folder: &mut Folder) -> Result<()> {
        self.waiting.extend(changes);
        let bytes = size(&self.waiting);
        if left > 0 && bytes < self.applied {
            return Ok(());
        }
        self.applied = if left > 0 { self.applied + bytes } else { 0 };
        folder.receive(std::mem::take(&mut self.waiting))
    }

    fn holds(&mut self, clock: &Clock) {
        self.has.get_or_insert_default().include(clock);
        self.sent.include(clock);
        self.heard = Instant::now();
    }
}

fn size(changes: &[Change]) -> u64 {
    changes.iter().map(|change| change.bytes.0.len() as u64).sum()
}

/// Changes that are on their way here.
struct Transfer {
    link: LinkId,
    progressed: Instant,
    received: u64,
    left: u64,
}

#[derive(Default)]
pub(super) struct Exchange {
    partners: BTreeMap<LinkId, Partner>,
    transfer: Option<Transfer>,
}

impl Exchange {
    pub fn partners(&self) -> impl Iterator<Item = &Partner> {
        self.partners.values()
    }

    /// The partners that are running nodes, rather than visitors.
    pub fn nodes(&self) -> impl Iterator<Item = &Partner> {
        self.partners().filter(|partner| !partner.peer.is_visitor())
    }

    pub fn partner(&self, id: LinkId) -> Option<&Partner> {
        self.partners.get(&id)
    }

    pub fn open(&mut self, id: LinkId, peer: Peer, outbox: Outbox, ours: &Clock) {
        // Two nodes may dial each other at once. Both ends keep the link whose session sorts first.
        let twin = self.partners.iter().find(|(_, other)| {
            (other.peer.channel.peer, other.peer.run) == (peer.channel.peer, peer.run)
        });
        match twin.map(|(id, twin)| (*id, twin.peer.channel.binding < peer.channel.binding)) {
            Some((_, true)) => return,
            Some((twin, false)) => drop(self.close(twin)),
            None => {}
        }
        let sent = Clock::default();
        let told = ours.clone();
        let heard = Instant::now();
        let partner =
            Partner { peer, outbox, has: None, sent, told, heard, waiting: Vec::new(), applied: 0 };
        partner.send(&Message::Have(ours.clone()));
        self.partners.insert(id, partner);
    }

    pub fn close(&mut self, id: LinkId) -> Option<Peer> {
        self.transfer.take_if(|transfer| transfer.link == id);
        self.partners.remove(&id).map(|partner| partner.peer)
    }

    pub fn links_where(&self, is_wanted: impl Fn(DeviceId) -> bool) -> Vec<LinkId> {
        let wanted = self.partners.iter().filter(|(_, p)| is_wanted(p.peer.channel.peer));
        wanted.map(|(id, _)| *id).collect()
    }

    pub fn on_have(&mut self, id: LinkId, clock: &Clock) -> Result<()> {
        let Some(partner) = self.partners.get_mut(&id) else { return Ok(()) };
        partner.holds(clock);
        if partner.sent.actors() > ACTORS {
            return Err(Error::new(Code::Network, "it claims more changes than can exist"));
        }
        Ok(())
    }

    pub fn on_want(&mut self, id: LinkId, folder: &Folder) -> Result<()> {
        if let Some(partner) = self.partners.get_mut(&id) {
            partner.send_changes(folder.changes_beyond(&partner.sent)?, true);
        }
        Ok(())
    }

    pub fn on_changes(
        &mut self,
        id: LinkId,
        changes: Vec<Change>,
        left: u64,
        is_answer: bool,
        folder: &mut Folder,
    ) -> Result<()> {
        let Some(partner) = self.partners.get_mut(&id) else { return Ok(()) };
        let mut clock = Clock::default();
        changes.iter().for_each(|change| clock.advance(change.actor, change.mark));
        partner.holds(&clock);
        let bytes = size(&changes);
        partner.take(changes, left, folder)?;
        let earlier = self.transfer.take_if(|transfer| {
            transfer.link == id && (is_answer || transfer.left > 0 || left > 0)
        });
        if left > 0 {
            let received = bytes + earlier.map_or(0, |transfer| transfer.received);
            self.transfer = Some(Transfer { link: id, progressed: Instant::now(), received, left });
        } else if is_answer && bytes == 0 && partner.sent.lead(folder.clock()) > 0 {
            return Err(Error::new(Code::Network, "it announced changes and did not send them"));
        }
        Ok(())
    }

    /// The bytes received so far and in all, while more are to come.
    /// Until then the disk is left alone, so that it does not pass through old states.
    pub fn progress(&self) -> Option<(u64, u64)> {
        let transfer = self.transfer.as_ref().filter(|transfer| transfer.left > 0)?;
        Some((transfer.received, transfer.received.saturating_add(transfer.left)))
    }

    /// Pushes what this node has made, announces what else is new, and asks for what it lacks.
    pub fn publish(&mut self, folder: &mut Folder) {
        let made = folder.made();
        let ours = folder.clock();
        for partner in self.partners.values_mut() {
            let lacks_only_these = !made.is_empty()
                && made.iter().all(|change| change.mark.seq > partner.sent.seq(&change.actor))
                && ours.lead(&partner.sent) == made.len() as u64;
            if partner.has.is_some() && lacks_only_these {
                partner.send_changes(made.clone(), false);
            }
            let news = ours.beyond(&partner.told);
            if !news.is_empty() {
                partner.told.include(&news);
                partner.send(&Message::Have(news));
            }
        }
        self.transfer.take_if(|transfer| transfer.progressed.elapsed() > TIMEOUT);
        if self.transfer.is_none() {
            let is_ahead = |p: &Partner| p.has.as_ref().is_some_and(|has| has.lead(ours) > 0);
            let ahead = self.partners.iter().filter(|(_, partner)| is_ahead(partner));
            if let Some((&link, partner)) = ahead.max_by_key(|(_, partner)| partner.heard) {
                partner.send(&Message::Want);
                let progressed = Instant::now();
                self.transfer = Some(Transfer { link, progressed, received: 0, left: 0 });
            }
        }
    }
}
