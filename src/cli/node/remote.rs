//! The flags by which a node reaches other networks, and what `node status` says of them.

use std::time::Duration;

use super::flags;
use crate::{
    cli::{arguments, output::count},
    format::text::line,
    model::{Error, Result},
    node::{Address, GitStatus, RemoteStatus, Tunnel, TunnelStatus},
};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Flags {
    /// Also sync through the remote of `collab git init` this often, such as 1m
    #[arg(long, value_name = "DURATION", value_parser = period)]
    pub git_every: Option<Duration>,
    /// Keep this shell command running; it forwards a public address to $COLLAB_PORT
    #[arg(long, value_name = "COMMAND", value_parser = command)]
    tunnel: Option<String>,
    /// The tunnel's public end, for invites [default: the tcp://HOST:PORT that it prints]
    #[arg(long, value_name = "HOST:PORT", requires = "tunnel", value_parser = flags::address)]
    tunnel_address: Option<Address>,
}

fn period(text: &str) -> Result<Duration> {
    let period = arguments::duration(text)?;
    if period < Duration::from_secs(1) {
        return Err(Error::invalid(format!("'{text}' is less than a second")));
    }
    Ok(period)
}

fn command(text: &str) -> Result<String> {
    if text.trim().is_empty() {
        return Err(Error::invalid("the command is empty"));
    }
    Ok(text.to_owned())
}

impl Flags {
    pub fn tunnel(&self) -> Option<Tunnel> {
        Some(Tunnel { command: self.tunnel.clone()?, address: self.tunnel_address.clone() })
    }

    /// The words that give these flags to `node start`.
    pub fn words(&self) -> Vec<String> {
        let words = [
            self.git_every.map(|period| format!("--git-every={}ms", period.as_millis())),
            self.tunnel.as_ref().map(|command| format!("--tunnel={command}")),
            self.tunnel_address.as_ref().map(|address| format!("--tunnel-address={address}")),
        ];
        words.into_iter().flatten().collect()
    }
}

/// A line for each of the git remote and the tunnel that the node keeps.
pub(super) fn lines(status: &RemoteStatus) -> impl Iterator<Item = String> {
    let git = status.git.iter().map(of_git);
    let tunnel = status.tunnel.iter().map(of_tunnel);
    git.chain(tunnel).map(|text| line(&text, 1000).to_string())
}

fn of_git(git: &GitStatus) -> String {
    let every = count(git.every_seconds, "second");
    match (&git.error, &git.last_sync) {
        (Some(error), _) => format!(
            "Git remote: failed {}, and is tried again after {}: {error}",
            count(git.failures.into(), "time"),
            count(git.wait_seconds, "second"),
        ),
        (None, Some(at)) => format!("Git remote: synced every {every}, last at {at}."),
        (None, None) => format!("Git remote: to be synced every {every}; not synced yet."),
    }
}

pub(super) fn of_tunnel(tunnel: &TunnelStatus) -> String {
    let state = match (tunnel.running, &tunnel.address) {
        (true, Some(address)) => format!("its command runs, for {address}"),
        (true, None) => {
            "its command runs, and has printed no tcp://HOST:PORT; see --tunnel-address".to_owned()
        }
        (false, _) => "its command is about to be started".to_owned(),
    };
    match &tunnel.error {
        Some(error) => {
            let times = count(tunnel.restarts.into(), "time");
            format!("Tunnel: {state}. It has ended {times}; the last time, {error}")
        }
        None => format!("Tunnel: {state}."),
    }
}
