//! What the tasks that dial and accept share: this node, its engine, and who is linked.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc::Sender};

use super::{
    engine::Event,
    handshake::{Link, LocalNode, Refusal},
    identity::DeviceId,
    link,
};

const LINKS: usize = 256;

pub(super) struct Connections {
    pub local: Arc<LocalNode>,
    events: Sender<Event>,
    /// One entry for each open link, and whether it leads to a running node rather than a visitor.
    linked: Mutex<Vec<(DeviceId, bool)>>,
}

impl Connections {
    pub fn new(local: Arc<LocalNode>, events: Sender<Event>) -> Arc<Self> {
        Arc::new(Self { local, events, linked: Mutex::default() })
    }

    pub fn is_linked(&self, id: DeviceId) -> bool {
        self.linked().contains(&(id, true))
    }

    /// Returns when the link has closed.
    pub async fn carry(&self, link: Link) {
        let entry = (link.peer.channel.peer, !link.peer.is_visitor());
        if self.linked().len() >= LINKS {
            return;
        }
        self.linked().push(entry);
        link::carry(link, &self.events).await;
        let mut linked = self.linked();
        if let Some(index) = linked.iter().position(|other| *other == entry) {
            linked.swap_remove(index);
        }
    }

    /// `is_wanted` says that the user named the address, and so cares if it cannot be reached.
    pub fn report(&self, address: String, refusal: Refusal, is_wanted: bool) {
        match refusal {
            Refusal::Oneself => {}
            Refusal::Unreachable(_) if !is_wanted => {}
            _ => drop(self.events.send(Event::Refused { address, refusal, is_wanted })),
        }
    }

    fn linked(&self) -> MutexGuard<'_, Vec<(DeviceId, bool)>> {
        self.linked.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
