//! What `node status` shows. A running node keeps it in a file.

use serde::{Deserialize, Serialize};

use super::{identity::DeviceId, remote::RemoteStatus, roster::Roster};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Status {
    pub running: bool,
    /// Whether it has read the tree and is ready for peers.
    pub ready: bool,
    /// Whether it waits for the disk to take writes again.
    pub paused: bool,
    pub name: String,
    pub id: Option<DeviceId>,
    pub agents: Vec<String>,
    pub pid: Option<u32>,
    /// The address that it listens on.
    pub bind: Option<String>,
    pub port: Option<u16>,
    /// Where outside agents reach it, if they may.
    pub a2a: Option<String>,
    #[serde(flatten)]
    pub remote: RemoteStatus,
    /// Files in sync, and files that wait to be written.
    pub files: Option<usize>,
    pub pending: Option<usize>,
    pub peers: Vec<PeerStatus>,
    /// Nodes that were seen and are not of this team.
    pub unpaired: Vec<Unpaired>,
    /// Files that are not being synced, and why.
    pub held: Vec<Held>,
    pub last_error: Option<LastError>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PeerStatus {
    pub name: String,
    pub id: DeviceId,
    pub agents: Vec<String>,
    pub online: bool,
    pub address: Option<String>,
    /// Changes that one side has and the other lacks.
    pub lag: Option<u64>,
    /// When an offline peer was last linked.
    pub last_seen: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unpaired {
    pub name: String,
    pub address: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Held {
    pub path: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LastError {
    pub at: String,
    pub message: String,
}

impl Status {
    /// Lists the other members, all offline, keeping when each was last seen.
    pub(super) fn list_members(&mut self, roster: &Roster) {
        let others = roster.members().filter(|(id, _)| Some(*id) != self.id);
        let peers = others.map(|(id, profile)| {
            let before = self.peers.iter().find(|peer| peer.id == id);
            PeerStatus {
                name: profile.name.clone(),
                id,
                agents: profile.agents.clone(),
                online: false,
                address: None,
                lag: None,
                last_seen: before.and_then(|peer| match peer.online && self.running {
                    true => Some(now()),
                    false => peer.last_seen.clone(),
                }),
            }
        });
        self.peers = peers.collect();
        self.peers.sort_by(|a, b| a.name.cmp(&b.name));
    }

    /// What is still true once the node has stopped.
    pub(super) fn stopped(self) -> Self {
        let Self { name, id, agents, peers, last_error, .. } = self;
        Self { name, id, agents, peers, last_error, ..Self::default() }
    }
}

pub(super) fn now() -> String {
    chrono::Local::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}
