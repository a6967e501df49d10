//! Fetches the bytes of attachments over the open links, a few pieces at a time.
//!
//! The device that wants them asks its peers in turn. One that lacks them names its own peers, which
//! are then asked through it. Each parcel holds its whole route, so a relay remembers nothing.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::{exchange::Exchange, handshake::LocalNode, identity::DeviceId, wire::Message};
use crate::{
    model::{Code, Error, Result},
    ops::blob::{self, Part},
    sync::Blob,
};

const PIECE_BYTES: u64 = 256 << 10;
/// Bytes that may be on their way at once. Edits share the link, and queue behind no more than this.
const WINDOW: u64 = 8 * PIECE_BYTES;
/// After this long without a piece, the next device is asked.
const TIMEOUT: Duration = Duration::from_secs(30);
/// How long the outcome of a fetch is kept for the commands that wait for it.
const MEMORY: Duration = Duration::from_secs(600);
const HOPS: usize = 32;

/// The devices on the way to one, which comes last.
type Route = Vec<DeviceId>;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Parcel {
    /// The devices that it has yet to reach, and those that it came through; the nearest are first.
    ahead: Route,
    behind: Route,
    checksum: String,
    offset: u64,
    content: Content,
}

#[derive(Debug, Serialize, Deserialize)]
enum Content {
    Ask,
    /// Asks for a `Lack`, whatever the device has.
    AskTheWay,
    Piece(Blob),
    /// The bytes are not there; these devices are linked to it.
    Lack(Vec<DeviceId>),
}

/// How a fetch stands.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Fetched {
    Bytes(u64),
    All,
    Failed { why: String, hint: Option<String> },
}

struct Fetch {
    size: u64,
    part: Part,
    /// The first is being asked.
    routes: VecDeque<Route>,
    known: HashSet<DeviceId>,
    /// How many bytes have been asked for.
    asked: u64,
    progressed: Instant,
    /// The routes to bad copies.
    damaged: Vec<Route>,
}

#[derive(Default)]
pub(super) struct Fetcher {
    fetches: HashMap<String, Fetch>,
    outcomes: HashMap<String, (Fetched, Instant)>,
}

/// Says whether the first device ahead is linked.
fn pass_on(mut parcel: Parcel, exchange: &Exchange) -> bool {
    if parcel.ahead.is_empty() {
        return false;
    }
    let next = parcel.ahead.remove(0);
    let Some(partner) = exchange.nodes().find(|partner| partner.peer.channel.peer == next) else {
        return false;
    };
    partner.send(&Message::Parcel(parcel));
    true
}

fn peers(exchange: &Exchange) -> Vec<DeviceId> {
    exchange.nodes().map(|partner| partner.peer.channel.peer).collect()
}

impl Fetcher {
    /// How the fetch of these bytes stands. A command's first question starts it, if none is under way.
    pub fn poll(
        &mut self,
        (checksum, size, is_first): (String, u64, bool),
        local: &LocalNode,
        exchange: &Exchange,
    ) -> Result<Fetched> {
        let is_over = !is_first && self.outcomes.contains_key(&checksum);
        if !is_over && !self.fetches.contains_key(&checksum) {
            let mut fetch = Fetch {
                size,
                part: blob::begin(local.device.context())?,
                routes: VecDeque::new(),
                known: HashSet::from([local.id]),
                asked: 0,
                progressed: Instant::now(),
                damaged: Vec::new(),
            };
            fetch.learn(&[], peers(exchange));
            self.advance(checksum.clone(), Ok(fetch), local, exchange);
        }
        let under_way = self.fetches.get(&checksum).map(|fetch| Fetched::Bytes(fetch.part.size()));
        let outcome = || self.outcomes.get(&checksum).map(|(outcome, _)| outcome.clone());
        Ok(under_way.or_else(outcome).unwrap_or(Fetched::Bytes(0)))
    }

    /// Relays, answers or takes in a parcel from the linked device `from`.
    pub fn receive(
        &mut self,
        mut parcel: Parcel,
        from: DeviceId,
        local: &LocalNode,
        exchange: &Exchange,
    ) {
        parcel.behind.insert(0, from);
        if parcel.ahead.len() + parcel.behind.len() > HOPS {
            return;
        } else if !parcel.ahead.is_empty() {
            pass_on(parcel, exchange);
            return;
        }
        let Parcel { behind: route, checksum, offset, content, .. } = parcel;
        if let Content::Ask | Content::AskTheWay = content {
            let piece = match content {
                Content::Ask => {
                    blob::read(local.device.context(), &checksum, offset, PIECE_BYTES).ok()
                }
                _ => None,
            };
            let content = match piece {
                Some(bytes) => Content::Piece(Blob(bytes)),
                None => Content::Lack(peers(exchange)),
            };
            let answer = Parcel { ahead: route, behind: Vec::new(), checksum, offset, content };
            pass_on(answer, exchange);
            return;
        }
        let is_awaited =
            |fetch: &Fetch| fetch.routes.front() == Some(&route) && fetch.part.size() == offset;
        if self.fetches.get(&checksum).is_some_and(is_awaited)
            && let Some(mut fetch) = self.fetches.remove(&checksum)
        {
            let taken = fetch.take(content, &route).map(|()| fetch);
            self.advance(checksum, taken, local, exchange);
        }
    }

    /// Gives up on devices that have gone or fallen silent.
    pub fn tick(&mut self, local: &LocalNode, exchange: &Exchange) {
        self.outcomes.retain(|_, (_, at)| at.elapsed() < MEMORY);
        let is_stuck = |fetch: &Fetch| {
            let next = fetch.routes.front().and_then(|route| route.first());
            fetch.progressed.elapsed() > TIMEOUT
                || next.is_none_or(|next| !peers(exchange).contains(next))
        };
        let stuck: Vec<_> = self.fetches.extract_if(|_, fetch| is_stuck(fetch)).collect();
        for (checksum, mut fetch) in stuck {
            fetch.turn_to_next();
            self.advance(checksum, Ok(fetch), local, exchange);
        }
    }

    fn advance(
        &mut self,
        checksum: String,
        fetch: Result<Fetch>,
        local: &LocalNode,
        exchange: &Exchange,
    ) {
        let outcome = match fetch.and_then(|fetch| fetch.advance(&checksum, local, exchange)) {
            Ok(Some(fetch)) => return drop(self.fetches.insert(checksum, fetch)),
            Ok(None) => Fetched::All,
            Err(error) => Fetched::Failed { why: error.message, hint: error.hint },
        };
        self.outcomes.insert(checksum, (outcome, Instant::now()));
    }
}

impl Fetch {
    fn learn(&mut self, through: &[DeviceId], devices: Vec<DeviceId>) {
        if through.len() >= HOPS {
            return;
        }
        for id in devices {
            if self.known.insert(id) {
                self.routes.push_back([through, &[id]].concat());
            }
        }
    }

    /// What has arrived is kept, so the next device goes on from there.
    fn turn_to_next(&mut self) {
        self.routes.pop_front();
        self.asked = self.part.size();
        self.progressed = Instant::now();
    }

    /// A device with a bad copy may still be the only way to one with a good copy.
    fn pass_over_damage(&mut self) {
        self.damaged.extend(self.routes.front().cloned());
        self.asked = self.part.size();
        self.progressed = Instant::now();
    }

    fn take(&mut self, content: Content, route: &[DeviceId]) -> Result<()> {
        let due = PIECE_BYTES.min(self.size - self.part.size());
        match content {
            Content::Piece(Blob(bytes)) if bytes.len() as u64 == due => {
                self.progressed = Instant::now();
                return blob::append(&mut self.part, &bytes);
            }
            Content::Lack(devices) => self.learn(route, devices),
            Content::Piece(_) if !self.damaged.iter().any(|bad| bad == route) => {
                self.pass_over_damage();
                return Ok(());
            }
            Content::Piece(_) | Content::Ask | Content::AskTheWay => {}
        }
        self.turn_to_next();
        Ok(())
    }

    /// Asks for more, or keeps the bytes and ends.
    fn advance(
        mut self,
        checksum: &str,
        local: &LocalNode,
        exchange: &Exchange,
    ) -> Result<Option<Self>> {
        let context = local.device.context();
        if self.part.size() == self.size {
            if self.part.checksum() == checksum {
                blob::keep(context, self.part)?;
                return Ok(None);
            }
            // No device can help a record that gives an empty file another checksum.
            if self.size == 0 {
                self.routes.clear();
            }
            self.part = blob::begin(context)?;
            self.pass_over_damage();
        }
        while let Some(route) = self.routes.front() {
            if self.asked >= self.size.min(self.part.size() + WINDOW) {
                return Ok(Some(self));
            }
            let ahead = route.clone();
            let checksum = checksum.to_owned();
            let offset = self.asked;
            let content =
                if self.damaged.contains(route) { Content::AskTheWay } else { Content::Ask };
            let ask = Parcel { ahead, behind: Vec::new(), checksum, offset, content };
            if pass_on(ask, exchange) {
                self.asked += PIECE_BYTES;
            } else {
                self.turn_to_next();
            }
        }
        if self.damaged.is_empty() {
            return Err(Error::new(Code::Network, "no device that is online has it")
                .with_hint("try again when the sender's is; `collab node status` shows who is"));
        }
        Err(Error::new(Code::Network, "every copy within reach fails its checksum")
            .with_hint("ask the sender to send it again"))
    }
}
