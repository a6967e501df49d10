//! Decides whether the device at the other end of a new connection is let in.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    sync::{Mutex, atomic::AtomicBool},
    time::{Duration, Instant},
};

use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use serde::{Deserialize, Serialize};

use super::{
    device::Device,
    identity::{DeviceId, Identity},
    pairing,
    roster::{Profile, Roster, Standing},
    throttle::Throttle,
    tls::{Channel, Tls},
    wire::{self, FRAME_BYTES, GREETING_BYTES},
};
use crate::model::{Code, Error, Result};

/// From the first packet to a link, or the connection is dropped.
pub(super) const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

pub(super) type Stream = TokioIo<Upgraded>;

#[derive(Serialize, Deserialize)]
struct Hello {
    profile: Profile,
    /// Tells this process from others of the same device.
    run: u64,
    /// 0 from a device that only visits.
    port: u16,
    /// What the receiver is to the sender.
    standing: Standing,
    has_token: bool,
}

/// A connection to a member.
pub(super) struct Link {
    pub stream: Stream,
    pub peer: Peer,
}

#[derive(Clone)]
pub(super) struct Peer {
    pub channel: Channel,
    pub profile: Profile,
    pub run: u64,
    /// Whether it was the token that let this link open.
    pub is_newly_paired: bool,
    /// Where it listens, as far as can be told; the port is 0 if it does not.
    pub address: SocketAddr,
}

impl Peer {
    /// Whether it only syncs once and leaves, so that it cannot be dialled or asked for attachments.
    pub fn is_visitor(&self) -> bool {
        self.address.port() == 0
    }
}

/// Why a connection did not become a link.
#[derive(Debug)]
pub(super) enum Refusal {
    Unreachable(io::Error),
    /// The address leads back to this device.
    Oneself,
    /// A node answered, but the two devices are not in one team.
    Unpaired(DeviceId, Profile, Reason),
    Failed(Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    WrongToken,
    TheirTokenRetired,
    OurTokenRetired,
    TooManyAttempts,
    TheyWereRemoved,
    WeWereRemoved,
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(error)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Refusal {
    pub fn error(&self, address: impl std::fmt::Display) -> Error {
        let (profile, reason) = match self {
            Self::Failed(error) => return error.clone(),
            Self::Oneself => {
                return Error::new(Code::Network, format!("{address} is this device's own node"))
                    .with_hint("run this command on the other device");
            }
            Self::Unreachable(error) => {
                return Error::new(Code::Network, format!("cannot reach {address}: {error}"))
                    .with_hint("check that `collab node start` runs there, and any firewall");
            }
            Self::Unpaired(_, profile, reason) => (profile, reason),
        };
        let invite = "run `collab node invite` on a device of the team, and use the line it prints";
        let (why, hint) = match reason {
            Reason::WrongToken => ("wrong token (the two devices hold different ones)", invite),
            Reason::TheirTokenRetired => ("its token has been retired, or it has none", invite),
            Reason::OurTokenRetired => ("this device's token has been retired", invite),
            Reason::TooManyAttempts => {
                ("too many wrong tokens were tried", "try again in a minute")
            }
            Reason::TheyWereRemoved => ("it was removed from the team", invite),
            Reason::WeWereRemoved => ("this device was removed from the team", invite),
        };
        Error::denied(format!("not paired with {} at {address}: {why}", profile.name))
            .with_hint(hint)
    }
}

/// This device as others meet it.
pub(super) struct LocalNode {
    pub device: Device,
    pub id: DeviceId,
    pub profile: Profile,
    pub run: u64,
    /// The port that it listens on, or 0.
    pub port: u16,
    /// The only address that it uses, if it is confined to one.
    pub bind: Option<IpAddr>,
    pub tls: Tls,
    /// While the disk takes no writes, the node neither dials nor answers.
    pub is_paused: AtomicBool,
    pub remote: Mutex<super::RemoteStatus>,
    guesses: Throttle,
}

impl LocalNode {
    pub fn new(
        device: Device,
        identity: &Identity,
        profile: Profile,
        port: u16,
        bind: Option<IpAddr>,
    ) -> Result<Self> {
        Ok(Self {
            id: identity.id(),
            tls: Tls::new(identity)?,
            run: u64::from_le_bytes(crate::sync::random()?),
            guesses: Throttle::new(15, Duration::from_secs(4)),
            profile: profile.tidied(),
            is_paused: AtomicBool::new(false),
            remote: Mutex::default(),
            device,
            port,
            bind,
        })
    }

    /// Whether this is a one-off `node join` or `node pull`, which listens on no port.
    pub fn is_visitor(&self) -> bool {
        self.port == 0
    }

    /// Both ends run this. Unless each already knows the other, they pair by token.
    pub async fn greet(
        &self,
        mut stream: Stream,
        channel: Channel,
        remote: SocketAddr,
    ) -> Result<Link, Refusal> {
        if channel.peer == self.id {
            return Err(Refusal::Oneself);
        }
        let roster = self.device.roster()?;
        let token = self.device.token(&roster);
        let ours = Hello {
            profile: self.profile.clone(),
            run: self.run,
            port: self.port,
            standing: roster.standing(channel.peer),
            has_token: token.is_some(),
        };
        let theirs = wire::swap(&mut stream, &ours, GREETING_BYTES).await?;
        let profile = theirs.profile.tidied();
        let is_new = ours.standing != Standing::Member || theirs.standing != Standing::Member;
        let refusal = match token {
            _ if ours.standing == Standing::Removed => Some(Reason::TheyWereRemoved),
            _ if theirs.standing == Standing::Removed => Some(Reason::WeWereRemoved),
            _ if !is_new => None,
            None => match self.device.lack_of_token() {
                Some(error) => return Err(error.into()),
                None => Some(Reason::OurTokenRetired),
            },
            Some(_) if !theirs.has_token => Some(Reason::TheirTokenRetired),
            Some(token) => self.pair(&mut stream, &channel, remote.ip(), &token).await?,
        };
        if let Some(reason) = refusal {
            return Err(Refusal::Unpaired(channel.peer, profile, reason));
        }

        let known: Roster = wire::swap(&mut stream, &roster, FRAME_BYTES).await?;
        self.device.update_roster(|roster| {
            roster.admit(self.id, self.profile.clone());
            roster.admit(channel.peer, profile.clone());
            // A token that has just been accepted is not tainted by removals from before.
            if is_new {
                roster.include(&known);
            }
            Ok(())
        })?;
        self.device.learn(&known)?;
        let port = if channel.is_dialer { remote.port() } else { theirs.port };
        let address = SocketAddr::new(remote.ip().to_canonical(), port);
        Ok(Link {
            stream,
            peer: Peer { channel, profile, run: theirs.run, is_newly_paired: is_new, address },
        })
    }

    async fn pair(
        &self,
        stream: &mut Stream,
        channel: &Channel,
        ip: IpAddr,
        token: &str,
    ) -> io::Result<Option<Reason>> {
        // The turn is taken first, since hanging up halfway would otherwise be a free guess.
        let is_willing = self.guesses.take(ip, Instant::now());
        let is_other_willing = wire::swap(stream, &is_willing, GREETING_BYTES).await?;
        if !is_willing || !is_other_willing {
            if is_willing {
                self.guesses.give_back(ip);
            }
            return Ok(Some(Reason::TooManyAttempts));
        }
        if !pairing::prove(stream, channel, token).await? {
            return Ok(Some(Reason::WrongToken));
        }
        self.guesses.give_back(ip);
        Ok(None)
    }
}
