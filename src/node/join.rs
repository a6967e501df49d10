//! `node join` and `node pull`: find a node of the team, pair with it, and sync once.

use std::{
    collections::BTreeSet,
    path::Path,
    sync::{Arc, mpsc},
    time::Duration,
};

use serde::Serialize;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until},
};

use super::{
    control::{Request, already_running},
    device::Device,
    engine::Engine,
    handshake::{Link, LocalNode, Reason, Refusal},
    http,
    identity::Identity,
    invite::Address,
    link,
    reporter::{Log, Note, Reporter},
    serve::{Options, discover, runtime, with_network},
};
use crate::{
    model::{Code, Error, Result},
    sync::Folder,
};

/// Long enough to hear a node's regular beacon, should its answer be lost.
const SEARCH_TIME: Duration = Duration::from_secs(7);
/// How much longer to listen once a node has refused; the right one answers as quickly.
const GRACE_TIME: Duration = Duration::from_millis(1500);
const CANDIDATES: usize = 256;

#[derive(Serialize)]
pub(crate) struct Joined {
    /// This device.
    pub name: String,
    pub peer: String,
    pub address: String,
    /// How many the tree now holds; `None` if a running node does the syncing.
    pub files: Option<usize>,
}

/// Nothing is kept unless a node admits the device. `invited` are the addresses of an invite.
pub(crate) fn join(
    device: Device,
    keys: &Path,
    mut options: Options,
    invited: &[Address],
    mut log: Log,
) -> Result<Joined> {
    options.peers.extend_from_slice(invited);
    let runtime = runtime()?;
    let profile = device.profile(options.name.as_deref(), options.agents.as_deref())?;
    let visit = |identity: &Identity| {
        let local = LocalNode::new(device.clone(), identity, profile.clone(), 0, options.bind)?;
        let local = Arc::new(local);
        runtime.block_on(search(&local, &options)).map(|(address, link)| (local, address, link))
    };
    let (local, address, link) =
        match device.identity(keys)?.map(|known| visit(&known)).transpose()? {
            // A removed key stays removed, but a live token admits the machine under a new one.
            None | Some((_, _, Err(Refusal::Unpaired(_, _, Reason::WeWereRemoved)))) => {
                if device.control().is_running() {
                    return Err(already_running());
                }
                let identity = Identity::generate()?;
                let found = visit(&identity)?;
                if found.2.is_ok() {
                    device.set_identity(&identity, keys)?;
                }
                found
            }
            Some(found) => found,
        };
    let link = link.map_err(|refusal| refusal.error(&address))?;
    // An invite's first address is that of its tunnel, if it has one. A device that joins on the
    // LAN needs that once it has left.
    if let Some(first) = invited.first().filter(|_| invited.contains(&address)) {
        device.remember(link.peer.channel.peer, first)?;
    }
    device.remember(link.peer.channel.peer, &address)?;
    device.keep_token(link.peer.is_newly_paired)?;
    let name = device.keep_name(options.name.as_deref())?;
    let peer = link.peer.profile.name.clone();
    let joined = |files| Joined { name, peer, address: address.to_string(), files };
    if device.control().ask(&Request::Reload)?.is_some() {
        return Ok(joined(None));
    }

    let (events, inbox) = mpsc::channel();
    runtime.spawn(async move { link::carry(link, &events).await });
    let quiet = move |note| match note {
        Note::Info(_) => {}
        note => log(note),
    };
    let mut reporter = Reporter::new(&local, Box::new(quiet));
    let files = with_network(&runtime, || {
        let mut folder = Folder::open(device.context())?;
        folder.refill()?;
        Engine::new(local, folder, &mut reporter)?.visit(&inbox).map(|folder| folder.files())
    });
    runtime.shutdown_background();
    Ok(joined(Some(files?)))
}

/// The first node that admits this device, or else the most telling refusal.
async fn search(
    local: &Arc<LocalNode>,
    options: &Options,
) -> Result<(Address, Result<Link, Refusal>)> {
    let mut candidates = options.peers.clone();
    if candidates.is_empty() {
        candidates.extend(local.device.hosts()?);
        candidates.extend(local.device.addresses().into_iter().map(|(_, address)| address));
    }
    let mut sightings = match discover(local, options.has_discovery) {
        Err(_) if !candidates.is_empty() => discover(local, false)?,
        sightings => sightings?,
    };
    let mut deadline = Instant::now() + SEARCH_TIME;
    let mut tried = BTreeSet::new();
    let mut dials = JoinSet::new();
    let mut best: Option<(u8, Address, Refusal)> = None;
    loop {
        for address in candidates.drain(..) {
            if tried.len() < CANDIDATES && tried.insert(address.clone()) {
                let local = Arc::clone(local);
                dials.spawn(async move { (http::dial(&local, &address).await, address) });
            }
        }
        let is_listening = !sightings.is_closed() && Instant::now() < deadline;
        tokio::select! {
            Some(sighting) = sightings.recv(), if is_listening => {
                candidates.push(sighting.address.into());
            }
            () = sleep_until(deadline), if is_listening => {}
            Some(Ok((outcome, address))) = dials.join_next() => {
                let refusal = match outcome {
                    Ok(link) => return Ok((address, Ok(link))),
                    Err(refusal) => refusal,
                };
                let weight = weight(&refusal, options.peers.contains(&address));
                if best.as_ref().is_none_or(|(most, ..)| weight > *most) {
                    best = Some((weight, address, refusal));
                }
                deadline = deadline.min(Instant::now() + GRACE_TIME);
            }
            else => break,
        }
    }
    best.map(|(_, address, refusal)| (address, Err(refusal))).ok_or_else(|| {
        Error::new(Code::Network, "found no node to join").with_hint(
            "run `collab node start` on a device of the team; if it runs on another network, add --peer HOST:PORT",
        )
    })
}

/// A node that was only heard may belong to another team, so its wrong token says least.
fn weight(refusal: &Refusal, is_named: bool) -> u8 {
    match refusal {
        Refusal::Unpaired(_, _, Reason::WeWereRemoved) => 6,
        Refusal::Failed(_) | Refusal::Unpaired(..) if is_named => 5,
        Refusal::Oneself if is_named => 4,
        Refusal::Unreachable(_) if is_named => 3,
        Refusal::Failed(_) | Refusal::Unpaired(..) => 2,
        Refusal::Unreachable(_) | Refusal::Oneself => 1,
    }
}
