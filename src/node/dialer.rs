//! Keeps trying every address at which there may be a peer that is not linked.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use tokio::{sync::mpsc, task::JoinSet, time::interval};

use super::{
    connections::Connections,
    discovery::Sighting,
    handshake::{Link, Reason, Refusal},
    http,
    identity::DeviceId,
    invite::Address,
    wire::{PULSE, SILENCE},
};

const TICK: Duration = Duration::from_millis(250);
const DIALS_AT_ONCE: usize = 32;
/// Addresses that only a beacon vouches for.
const SIGHTINGS: usize = 512;
/// The least time between two dials of one address, whatever its beacons claim.
const LEAST_PAUSE: Duration = Duration::from_millis(250);
/// Another team's node is asked again this seldom, unless it restarts.
const STRANGER_PAUSE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Beacon,
    /// A member has been reached there.
    Memory,
    /// `--peer` or `peers.yaml`.
    User,
}

struct Target {
    source: Source,
    /// The device that last answered there.
    proven: Option<DeviceId>,
    /// The device and run that a beacon last claimed, and when.
    claimed: Option<(DeviceId, u64, Instant)>,
    failures: u32,
    /// `None` while it is being dialled.
    due: Option<Instant>,
}

impl Target {
    fn new(source: Source) -> Self {
        Self { source, proven: None, claimed: None, failures: 0, due: Some(Instant::now()) }
    }

    fn is_heard(&self) -> bool {
        self.claimed.is_some_and(|(_, _, at)| at.elapsed() < SILENCE)
    }
}

pub(super) struct Dialer {
    connections: Arc<Connections>,
    given: Vec<Address>,
    targets: HashMap<Address, Target>,
    dials: JoinSet<(Address, Result<Link, Refusal>)>,
}

impl Dialer {
    pub fn new(connections: Arc<Connections>, given: Vec<Address>) -> Self {
        Self { connections, given, targets: HashMap::new(), dials: JoinSet::new() }
    }

    pub async fn run(mut self, mut sightings: mpsc::Receiver<Sighting>) {
        let mut tick = interval(TICK);
        let mut reread = interval(Duration::from_secs(1));
        for timer in [&mut tick, &mut reread] {
            timer.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        }
        loop {
            tokio::select! {
                _ = tick.tick() => {}
                _ = reread.tick() => self.reread(),
                Some(sighting) = sightings.recv() => self.sighted(sighting),
                Some(Ok((address, outcome))) = self.dials.join_next() => self.dialled(address, outcome),
            }
            if !self.connections.local.is_paused.load(Ordering::Relaxed) {
                self.dial();
            }
        }
    }

    /// Picks up edits to `peers.yaml`, and addresses that a `join` has added.
    fn reread(&mut self) {
        let device = &self.connections.local.device;
        let remembered = device.addresses().into_iter().map(|(id, at)| (at, Some(id)));
        let named = self
            .given
            .iter()
            .cloned()
            .chain(device.hosts().unwrap_or_default())
            .map(|at| (at, None));
        self.targets.values_mut().for_each(|target| target.source = Source::Beacon);
        for (address, id) in remembered.chain(named) {
            let source = if id.is_some() { Source::Memory } else { Source::User };
            let target = self.targets.entry(address).or_insert_with(|| Target::new(source));
            target.source = source;
            target.proven = target.proven.or(id);
        }
        self.targets.retain(|_, target| target.source > Source::Beacon || target.is_heard());
    }

    fn sighted(&mut self, sighting: Sighting) {
        let address = Address::from(sighting.address);
        if self.targets.len() >= SIGHTINGS && !self.targets.contains_key(&address) {
            return;
        }
        let target = self.targets.entry(address).or_insert_with(|| Target::new(Source::Beacon));
        let now = Instant::now();
        let before = target.claimed.replace((sighting.id, sighting.run, now));
        if before.is_none_or(|(id, run, _)| (id, run) != (sighting.id, sighting.run)) {
            target.due = target.due.map(|due| due.min(now + LEAST_PAUSE));
            target.failures = 0;
        }
    }

    fn dial(&mut self) {
        let now = Instant::now();
        let is_due = |target: &Target| {
            let claimed = match target.claimed {
                Some((id, _, _)) if target.is_heard() => Some(id),
                _ => None,
            };
            let mut devices = target.proven.into_iter().chain(claimed).peekable();
            let is_served = devices.peek().is_some()
                && devices
                    .all(|id| id == self.connections.local.id || self.connections.is_linked(id));
            !is_served && target.due.is_some_and(|due| due <= now)
        };
        let mut due: Vec<_> = self.targets.iter_mut().filter(|(_, t)| is_due(t)).collect();
        // A flood of beacons must not crowd out the addresses that are known to be good.
        due.sort_by_key(|(_, target)| (std::cmp::Reverse(target.source), target.due));
        for (address, target) in due.into_iter().take(DIALS_AT_ONCE - self.dials.len()) {
            target.due = None;
            let local = Arc::clone(&self.connections.local);
            let address = address.clone();
            self.dials.spawn(async move {
                let outcome = http::dial(&local, &address).await;
                (address, outcome)
            });
        }
    }

    fn dialled(&mut self, address: Address, outcome: Result<Link, Refusal>) {
        let Some(target) = self.targets.get_mut(&address) else { return };
        let local = &self.connections.local;
        let backoff = LEAST_PAUSE.saturating_mul(1 << target.failures.min(16));
        let pause = match outcome {
            Ok(link) => {
                target.proven = Some(link.peer.channel.peer);
                target.failures = 0;
                target.claimed = None;
                if let Err(error) = local.device.remember(link.peer.channel.peer, &address) {
                    self.connections.report(address.to_string(), error.into(), true);
                }
                let connections = Arc::clone(&self.connections);
                tokio::spawn(async move { connections.carry(link).await });
                Duration::from_secs(1)
            }
            Err(refusal) => {
                target.failures += 1;
                // A member that has not yet heard of this device soon will.
                let id = target.claimed.map(|(id, _, _)| id).or(target.proven);
                let is_member = id.is_some_and(|id| local.device.is_member(id));
                let pause = match refusal {
                    Refusal::Oneself | Refusal::Unpaired(_, _, Reason::WeWereRemoved) => {
                        STRANGER_PAUSE
                    }
                    Refusal::Unpaired(..) if is_member => (backoff * 4).min(STRANGER_PAUSE),
                    Refusal::Unpaired(..) => (backoff * 40).min(STRANGER_PAUSE),
                    Refusal::Unreachable(_) | Refusal::Failed(_) => backoff.min(PULSE),
                };
                self.connections.report(
                    address.to_string(),
                    refusal,
                    target.source == Source::User,
                );
                pause
            }
        };
        target.due = Some(Instant::now() + pause);
    }
}
