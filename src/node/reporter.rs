//! Tells people what a node is doing: its log, and the file behind `node status`.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::PoisonError,
};

use super::{
    exchange::Exchange,
    handshake::{LocalNode, Peer, Reason, Refusal},
    identity::DeviceId,
    roster::Roster,
    status::{self, Held, LastError, Status, Unpaired},
};
use crate::{
    model::{Code, Error, Warning},
    sync::Folder,
};

/// Strangers can cause entries, so their number is bounded.
const REMEMBERED: usize = 64;
/// Fewer files than this are written too quickly for progress to matter.
const LARGE_PULL: usize = 500;

/// Something for the person who runs a node.
pub(crate) enum Note {
    Info(String),
    Problem(Error),
    /// Bytes of a large transfer.
    Receiving {
        done: u64,
        total: u64,
    },
    /// Files of a large transfer.
    Writing {
        done: u64,
        total: u64,
    },
}

pub(crate) type Log = Box<dyn FnMut(Note) + Send>;

pub(super) struct Reporter {
    log: Log,
    status: Status,
    saved: Option<Status>,
    /// The last thing said about each address, which is not said again.
    complaints: HashMap<String, String>,
    /// By device, since names need not differ: by default each is its machine's.
    unpaired: BTreeMap<DeviceId, Unpaired>,
    warned: HashSet<Warning>,
    largest_backlog: usize,
}

impl Reporter {
    pub fn new(local: &LocalNode, log: Log) -> Self {
        let status = Status {
            running: true,
            name: local.profile.name.clone(),
            id: Some(local.id),
            agents: local.profile.agents.clone(),
            pid: Some(std::process::id()),
            bind: Some(local.bind.map_or("0.0.0.0".to_owned(), |ip| ip.to_string())),
            port: Some(local.port),
            peers: local.device.status().map(|status| status.peers).unwrap_or_default(),
            ..Status::default()
        };
        Self {
            log,
            status,
            saved: None,
            complaints: HashMap::new(),
            unpaired: BTreeMap::new(),
            warned: HashSet::new(),
            largest_backlog: 0,
        }
    }

    pub fn serves_a2a(&mut self, url: String) {
        self.say(format!("A2A is served at {url}"));
        self.status.a2a = Some(url);
    }

    pub fn say(&mut self, message: String) {
        (self.log)(Note::Info(message));
    }

    pub fn problem(&mut self, error: Error) {
        self.keep_error(&error);
        (self.log)(Note::Problem(error));
    }

    pub fn note(&mut self, note: Note) {
        match note {
            Note::Problem(error) => self.problem(error),
            note => (self.log)(note),
        }
    }

    /// Each round meets the same faulty files again, so a warning is given once.
    pub fn warn(&mut self, warning: &Warning) {
        if self.warned.len() >= 100 * REMEMBERED {
            self.warned.clear();
        }
        if self.warned.insert(warning.clone()) {
            self.problem(Error::new(Code::BrokenFile, warning.to_string()));
        }
    }

    pub fn keep_error(&mut self, error: &Error) {
        self.status.last_error = Some(LastError { at: status::now(), message: error.to_string() });
    }

    /// The node has let go of the tree and its peers, until the disk takes writes again.
    pub fn paused(&mut self, local: &LocalNode, cause: &Error) {
        self.problem(
            Error::new(cause.code, format!("sync is paused: {}", cause.message))
                .with_hint("it goes on by itself once the tree can be written"),
        );
        self.status.paused = true;
        self.save(local, &local.device.roster().unwrap_or_default(), None);
    }

    pub fn linked(&mut self, peer: &Peer) {
        self.unpaired.remove(&peer.channel.peer);
        self.complaints.remove(&peer.address.to_string());
        self.say(format!("{} is online at {}", peer.profile.name, peer.address.ip()));
    }

    pub fn refused(
        &mut self,
        local: &LocalNode,
        address: String,
        refusal: &Refusal,
        is_wanted: bool,
    ) {
        let mut error = refusal.error(&address);
        if self.complaints.len() >= REMEMBERED {
            self.complaints.clear();
        }
        if self.unpaired.len() >= REMEMBERED {
            self.unpaired.clear();
        }
        // Two devices may share an address and a name, so each is listed even if the log has its words.
        if let Refusal::Unpaired(id, profile, _) = refusal {
            let other = Unpaired { name: profile.name.clone(), address: address.clone() };
            self.unpaired.insert(*id, other);
        }
        let last_said = self.complaints.insert(address, error.message.clone());
        if last_said.as_ref() == Some(&error.message) {
            return;
        }
        let Refusal::Unpaired(_, _, reason) = refusal else { return self.problem(error) };
        if matches!(reason, Reason::WrongToken | Reason::TheirTokenRetired)
            && let Ok(Some(invite)) = local.device.current_invite(&self.status, local.port)
        {
            error.hint = Some(format!("to pair them, run there: {}", invite.command()));
        }
        // Another team on the same network is no fault of this node.
        if is_wanted || *reason == Reason::WeWereRemoved {
            self.keep_error(&error);
        }
        (self.log)(Note::Problem(error));
    }

    pub fn progress(&mut self, received: Option<(u64, u64)>, backlog: usize) {
        self.largest_backlog = self.largest_backlog.max(backlog);
        if let Some((done, total)) = received {
            (self.log)(Note::Receiving { done, total });
        } else if self.largest_backlog >= LARGE_PULL {
            let total = self.largest_backlog as u64;
            (self.log)(Note::Writing { done: total - backlog as u64, total });
        }
        if backlog == 0 {
            self.largest_backlog = 0;
        }
    }

    /// Brings the status file up to date. `state` is `None` until the tree has been read.
    pub fn save(
        &mut self,
        local: &LocalNode,
        roster: &Roster,
        state: Option<(&Folder, &Exchange)>,
    ) {
        self.status.list_members(roster);
        self.status.remote = local.remote.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.status.unpaired = self.unpaired.values().cloned().collect();
        if let Some((folder, exchange)) = state {
            self.status.ready = true;
            self.status.paused = false;
            self.status.files = Some(folder.files());
            self.status.pending = Some(folder.backlog());
            let held =
                folder.held().map(|(path, why)| Held { path: path.into(), reason: why.into() });
            self.status.held = held.take(REMEMBERED).collect();
            for partner in exchange.nodes() {
                let id = partner.peer.channel.peer;
                if let Some(peer) = self.status.peers.iter_mut().find(|peer| peer.id == id) {
                    peer.online = true;
                    peer.last_seen = None;
                    peer.address = Some(partner.peer.address.to_string());
                    peer.lag = partner.lag(folder.clock());
                }
            }
        }
        if self.saved.as_ref() == Some(&self.status) {
            return;
        }
        // A failure to write the status is not worth stopping for; it is tried again at the next change.
        self.saved = local.device.save_status(&self.status).ok().map(|()| self.status.clone());
    }
}
