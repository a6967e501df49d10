//! The token that admits other devices, and the invite that carries it.

use std::{
    fs,
    net::{IpAddr, SocketAddr},
    time::{Duration, Instant},
};

use super::{ADDRESSES_PER_PEER, Device};
use crate::{
    model::{Code, Error, PeersFile, Result},
    node::{
        discovery::interfaces,
        invite::{Address, Invite},
        roster::Roster,
        status::Status,
    },
    ops::{device, document, peers},
    sync::private_file,
};

/// The `--token` of the running node, where it differs from the one in `peers.yaml`.
const TOKEN: &str = "token";
const SHORT_TOKEN: usize = 12;
const TUNNEL_TIME: Duration = Duration::from_secs(10);

impl Device {
    /// Every token that this device holds, the one to use first, and any fault in `peers.yaml`.
    fn tokens(&self) -> (Vec<String>, Option<Error>) {
        let running = if self.control().is_running() {
            fs::read_to_string(self.folder.join(TOKEN)).ok()
        } else {
            None
        };
        let (listed, fault) = match peers::read(&self.context) {
            Ok(peers) => (peers.token, None),
            Err(error) => (None, Some(error)),
        };
        ([self.given_token.clone(), running, listed].into_iter().flatten().collect(), fault)
    }

    pub(super) fn retire_tokens(&self, roster: &mut Roster) {
        self.tokens().0.iter().for_each(|token| roster.retire(token));
    }

    /// The token that admits devices, unless it has been retired.
    pub(in crate::node) fn token(&self, roster: &Roster) -> Option<String> {
        self.tokens().0.into_iter().find(|token| !roster.is_retired(token))
    }

    /// Why [`Self::token`] gives none, unless it is that all have been retired.
    pub(in crate::node) fn lack_of_token(&self) -> Option<Error> {
        let (tokens, fault) = self.tokens();
        let none = || {
            Error::denied(format!(
                "this device cannot pair: there is no token in {}",
                PeersFile::PATH
            ))
            .with_hint(
                "run `collab node invite` on a device of the team, and use the line it prints",
            )
        };
        tokens.is_empty().then(|| fault.unwrap_or_else(none))
    }

    /// Anyone may start the node, but a token of one's own choosing admits devices.
    pub fn check_given_token(&self) -> Result<()> {
        if self.given_token.is_some() {
            device::may_manage(&self.context)?;
        }
        Ok(())
    }

    /// Readies the token of a node that is starting, and gives any advice about it.
    pub(in crate::node) fn adopt_token(&self) -> Result<Option<String>> {
        let _ = fs::remove_file(self.folder.join(TOKEN));
        let is_blank =
            document::exists(&self.context, PeersFile::PATH) && self.tokens().0.is_empty();
        let first = self.given_token.clone().map_or_else(peers::new_token, Ok)?;
        let listed =
            peers::update(&self.context, |peers| peers.token = peers.token.take().or(Some(first)))?;
        if let Some(given) = self.given_token.as_ref().filter(|t| listed.token.as_ref() != Some(t))
        {
            private_file::replace(&self.folder.join(TOKEN), given.as_bytes())?;
        }
        if is_blank {
            let path = PeersFile::PATH;
            return Ok(Some(format!(
                "{path} had no token, so a new one was made; see `collab node invite`"
            )));
        }
        let is_short = self.token(&self.roster()?).is_some_and(|token| token.len() < SHORT_TOKEN);
        Ok(is_short.then(|| {
            "the token is short enough to guess; once paired, run `collab node invite --rotate`"
                .into()
        }))
    }

    /// Keeps the given token if it has just admitted this device, or there is no other.
    pub(in crate::node) fn keep_token(&self, is_proven: bool) -> Result<()> {
        let Some(token) = &self.given_token else { return Ok(()) };
        let keep = |peers: &mut peers::Peers| {
            if is_proven || peers.token.is_none() {
                peers.token = Some(token.clone());
            }
        };
        peers::update(&self.context, keep).map(drop)
    }

    /// The tunnel's address comes first, and then those of this machine.
    pub(in crate::node) fn current_invite(
        &self,
        status: &Status,
        port: u16,
    ) -> Result<Option<Invite>> {
        let bind = status.bind.as_ref().and_then(|ip| ip.parse::<IpAddr>().ok());
        let ips: Vec<IpAddr> = match bind.filter(|ip| !ip.is_unspecified()) {
            Some(ip) => vec![ip],
            None => interfaces(None).iter().map(|interface| interface.ip.into()).collect(),
        };
        let tunnel = status.remote.tunnel.as_ref().and_then(|tunnel| tunnel.address.as_ref());
        let mut addresses = Vec::from_iter(tunnel.and_then(|text| Address::parse(text, port).ok()));
        // Loopback leads here only from this machine, so it is given only for lack of any other.
        let has_other = !addresses.is_empty() || ips.iter().any(|ip| !ip.is_loopback());
        if port != 0 {
            let useful = ips.into_iter().filter(|ip| !has_other || !ip.is_loopback());
            addresses.extend(useful.map(|ip| Address::from(SocketAddr::new(ip, port))));
        }
        addresses.truncate(ADDRESSES_PER_PEER);
        Ok(self.token(&self.roster()?).map(|token| Invite { token, addresses }))
    }

    /// The status, once a tunnel that is just opening has had time to print its address.
    fn status_with_tunnel(&self) -> Result<Status> {
        let asked = Instant::now();
        loop {
            let status = self.status()?;
            let is_opening = status.remote.tunnel.as_ref().is_some_and(|tunnel| {
                let has_failed = !tunnel.running && tunnel.error.is_some();
                tunnel.address.is_none() && !has_failed
            });
            if !is_opening || asked.elapsed() > TUNNEL_TIME {
                return Ok(status);
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// How to join this device. A new token is made if there is no live one, or with `rotate`.
    pub fn invite(&self, rotate: bool) -> Result<Invite> {
        device::may_manage(&self.context)?;
        if let (_, Some(fault)) = self.tokens() {
            return Err(fault);
        }
        if rotate {
            self.change_roster(|roster| {
                self.retire_tokens(roster);
                Ok(())
            })?;
        }
        let status = self.status_with_tunnel()?;
        let port = status.port.map_or_else(|| self.port(), Ok)?;
        if self.token(&self.roster()?).is_none() {
            let token = peers::new_token()?;
            peers::update(&self.context, |peers| peers.token = Some(token))?;
        }
        let invite = self.current_invite(&status, port)?;
        invite.ok_or_else(|| Error::new(Code::Busy, "the new token was retired at once; try again"))
    }
}
