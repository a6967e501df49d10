//! The flags that say how a device uses the network.

use std::net::IpAddr;

use crate::{
    cli::arguments,
    model::{AgentId, Result, check_line},
    node::{Address, Options, check_token},
    ops::peers::DEFAULT_PORT,
};

/// Those that a one-off sync needs too.
#[derive(clap::Args, Clone, Default)]
pub(super) struct Reach {
    /// This device's name [default: the one it has, or the machine's]
    #[arg(long, value_name = "DEVICE", value_parser = device_name)]
    pub name: Option<String>,
    /// Use only this address, for listening, dialling and discovery
    #[arg(long, value_name = "ADDR")]
    pub bind: Option<IpAddr>,
    /// Send and hear no broadcasts
    #[arg(long)]
    pub no_discovery: bool,
}

#[derive(clap::Args, Clone, Default)]
pub(super) struct Flags {
    /// The agents on this device [default: those whose home it is]
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    pub agents: Option<Vec<AgentId>>,
    /// The port to listen on; 0 takes a free one [default: peers.yaml's, or 9527]
    #[arg(long)]
    pub port: Option<u16>,
    /// A node to dial; may be repeated
    #[arg(long, value_name = "HOST:PORT", value_parser = address)]
    pub peer: Vec<Address>,
    #[command(flatten)]
    pub reach: Reach,
}

impl Flags {
    pub fn options(&self) -> Options {
        Options {
            name: self.reach.name.clone(),
            agents: self.agent_names(),
            port: self.port,
            bind: self.reach.bind,
            peers: self.peer.clone(),
            has_discovery: !self.reach.no_discovery,
            ..Options::default()
        }
    }

    fn agent_names(&self) -> Option<Vec<String>> {
        self.agents.as_ref().map(|agents| agents.iter().map(AgentId::to_string).collect())
    }

    /// The words that give these flags to `node start`.
    pub fn words(&self) -> Vec<String> {
        let word =
            |flag: &str, value: Option<String>| value.map(|value| format!("--{flag}={value}"));
        let single = [
            word("name", self.reach.name.clone()),
            word("agents", self.agent_names().map(|agents| agents.join(","))),
            word("port", self.port.map(|port| port.to_string())),
            word("bind", self.reach.bind.map(|ip| ip.to_string())),
            self.reach.no_discovery.then(|| "--no-discovery".to_owned()),
        ];
        let peers = self.peer.iter().map(|peer| word("peer", Some(peer.to_string())));
        single.into_iter().chain(peers).flatten().collect()
    }
}

pub(in crate::cli) fn device_name(text: &str) -> Result<String> {
    check_line("the name", text).map(str::to_owned)
}

pub(super) fn address(text: &str) -> Result<Address> {
    Address::parse(text, DEFAULT_PORT)
}

/// A token, or for `-` the one on stdin, where other users' `ps` does not show it.
pub(super) fn token(text: &str) -> Result<String> {
    check_token(&arguments::text(text)?)
}
