//! UDP beacons by which nodes on one network find each other.
//!
//! A beacon is only a hint of where to dial. It is not trusted, and holds nothing made from the token.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV4},
    sync::Arc,
    time::{Duration, Instant},
};

use if_addrs::IfAddr;
use serde::{Deserialize, Serialize};
use socket2::{Domain, Socket, Type};
use tokio::{net::UdpSocket, sync::mpsc, time::interval};

use super::{handshake::LocalNode, identity::DeviceId, throttle::Throttle, wire::PULSE};
use crate::platform;

pub(super) const DISCOVERY_PORT: u16 = 9528;
const KIND: &str = "collab-node/1";
const BEACON_BYTES: usize = 1400;
const LISTED_AGENTS: usize = 8;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Beacon {
    r#type: String,
    node_id: DeviceId,
    agents: Vec<String>,
    /// 0 from a device that is only looking.
    api_port: u16,
    /// Changes when the node restarts.
    run: u64,
    /// Asks those who hear it to answer at once.
    is_new: bool,
}

/// A claim that a node listens at an address.
pub(super) struct Sighting {
    pub address: SocketAddr,
    pub id: DeviceId,
    pub run: u64,
}

/// One of this machine's IPv4 addresses, and the broadcast address of its network.
pub(super) struct Interface {
    pub ip: Ipv4Addr,
    broadcast: Option<Ipv4Addr>,
}

/// The interfaces that are up, or with `bind` the one whose network holds that address.
pub(super) fn interfaces(bind: Option<IpAddr>) -> Vec<Interface> {
    let all = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let usable = all.filter_map(|interface| {
        let IfAddr::V4(v4) = &interface.addr else { return None };
        let is_down = matches!(
            interface.oper_status,
            if_addrs::IfOperStatus::Down | if_addrs::IfOperStatus::LowerLayerDown
        );
        let ip = match bind {
            None if !is_down || v4.ip.is_loopback() => v4.ip,
            Some(IpAddr::V4(ip)) if ip == v4.ip || (ip.is_loopback() && v4.ip.is_loopback()) => ip,
            _ => return None,
        };
        let can_broadcast = !interface.is_p2p() && v4.prefixlen < 31;
        Some(Interface { ip, broadcast: can_broadcast.then(|| v4.ip | !v4.netmask) })
    });
    usable.collect()
}

pub(super) struct Discovery {
    local: Arc<LocalNode>,
    /// On the shared port, to hear broadcasts.
    receiver: UdpSocket,
    /// On a port of its own, so that an answer reaches this node and not another on the machine.
    sender: UdpSocket,
}

impl Discovery {
    pub fn open(local: Arc<LocalNode>) -> io::Result<Self> {
        let (receiver, sender) = match local.bind {
            None => (Ipv4Addr::UNSPECIFIED, Ipv4Addr::UNSPECIFIED),
            Some(_) => match interfaces(local.bind).as_slice() {
                [Interface { ip, broadcast: Some(broadcast) }, ..] => {
                    (platform::broadcast_listen_address(*ip, *broadcast), *ip)
                }
                _ => return Err(io::Error::other("the --bind address has no IPv4 broadcast")),
            },
        };
        Ok(Self { local, receiver: udp(receiver, DISCOVERY_PORT)?, sender: udp(sender, 0)? })
    }

    /// Announces this device and reports others, until `sightings` is closed.
    pub async fn run(self, sightings: mpsc::Sender<Sighting>) {
        let is_looking = self.local.is_visitor();
        let mut pulse = interval(if is_looking { Duration::from_secs(1) } else { PULSE });
        pulse.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let answers = Throttle::new(20, Duration::from_millis(200));
        let mut is_new = true;
        let (mut heard, mut answered) = ([0; BEACON_BYTES], [0; BEACON_BYTES]);
        loop {
            let (received, buffer) = tokio::select! {
                () = sightings.closed() => return,
                _ = pulse.tick() => {
                    self.announce(is_new).await;
                    is_new = is_looking;
                    continue;
                }
                received = self.receiver.recv_from(&mut heard) => (received, &heard),
                received = self.sender.recv_from(&mut answered) => (received, &answered),
            };
            let Ok((len, from)) = received else { continue };
            let beacon = serde_json::from_slice::<Beacon>(buffer.get(..len).unwrap_or_default());
            let Some(beacon) =
                beacon.ok().filter(|b| b.r#type == KIND && b.node_id != self.local.id)
            else {
                continue;
            };
            if beacon.is_new && !is_looking && answers.take(from.ip(), Instant::now()) {
                let _ = self.sender.send_to(&self.beacon(false), from).await;
            }
            if beacon.api_port != 0 {
                // The packet's source is the one address of the sender that is known to reach here.
                let address = SocketAddr::new(from.ip(), beacon.api_port);
                let _ =
                    sightings.try_send(Sighting { address, id: beacon.node_id, run: beacon.run });
            }
        }
    }

    /// Interfaces are listed anew each time, since they come and go and change address.
    async fn announce(&self, is_new: bool) {
        let beacon = self.beacon(is_new);
        for broadcast in interfaces(self.local.bind).into_iter().filter_map(|i| i.broadcast) {
            let _ = self.sender.send_to(&beacon, (broadcast, DISCOVERY_PORT)).await;
        }
    }

    fn beacon(&self, is_new: bool) -> Vec<u8> {
        let beacon = Beacon {
            r#type: KIND.to_owned(),
            node_id: self.local.id,
            agents: self.local.profile.agents.iter().take(LISTED_AGENTS).cloned().collect(),
            api_port: self.local.port,
            run: self.local.run,
            is_new,
        };
        serde_json::to_vec(&beacon).unwrap_or_default()
    }
}

fn udp(ip: Ipv4Addr, port: u16) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
    if port != 0 {
        platform::share_port(&socket)?;
    }
    socket.set_broadcast(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&SocketAddrV4::new(ip, port).into())?;
    UdpSocket::from_std(socket.into())
}
