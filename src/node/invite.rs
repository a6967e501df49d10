//! Where a node listens, and the one word that tells a new device how to join it.

use std::{
    fmt,
    net::{IpAddr, SocketAddr},
};

use serde::{Deserialize, Serialize};

use crate::{
    model::{Error, Result},
    ops::peers::DEFAULT_PORT,
};

const TOKEN_BYTES: usize = 256;

/// A host name or IP address, with a port.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Address {
    pub host: String,
    pub port: u16,
}

impl Address {
    /// Reads `HOST`, `HOST:PORT` or `[IPV6]:PORT`.
    pub fn parse(text: &str, default_port: u16) -> Result<Self> {
        let text = text.trim();
        if let Ok(ip) = text.trim_matches(['[', ']']).parse::<IpAddr>() {
            return Ok(SocketAddr::new(ip, default_port).into());
        }
        let is_name = |host: &str| {
            (1..=253).contains(&host.len())
                && host.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let named = |host: &str, port| is_name(host).then(|| Self { host: host.to_owned(), port });
        let address = match (text.parse::<SocketAddr>(), text.split_once(':')) {
            (Ok(socket), _) => Some(socket.into()),
            (_, Some((host, port))) => port.parse().ok().and_then(|port| named(host, port)),
            (_, None) => named(text, default_port),
        };
        address.filter(|address| address.port != 0).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not the address of a node"))
                .with_hint("give HOST or HOST:PORT, such as 192.168.1.20:9527")
        })
    }

    pub(super) fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

impl From<SocketAddr> for Address {
    fn from(socket: SocketAddr) -> Self {
        Self { host: socket.ip().to_canonical().to_string(), port: socket.port() }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]:{}", self.host, self.port),
            false => write!(f, "{}:{}", self.host, self.port),
        }
    }
}

/// A token, alone or as `TOKEN@HOST:PORT+HOST:PORT`. No shell treats those signs specially.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Invite {
    pub token: String,
    pub addresses: Vec<Address>,
}

impl Invite {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        // A token that a person chose may hold an `@` of its own.
        let (token, addresses) = match text.rsplit_once('@') {
            Some((token, addresses)) if addresses.contains(':') => {
                let addresses = addresses.split('+').map(|text| Address::parse(text, DEFAULT_PORT));
                (token, addresses.collect::<Result<_>>()?)
            }
            _ => (text, Vec::new()),
        };
        Ok(Self { token: check_token(token)?, addresses })
    }

    /// The command that joins by this invite, to be pasted into a shell.
    pub fn command(&self) -> String {
        let word = self.to_string();
        let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:@+".contains(c));
        let quoted = shlex::try_quote(&word).ok().filter(|_| !is_plain);
        format!("collab node join {}", quoted.as_deref().unwrap_or(&word))
    }
}

impl fmt::Display for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.token)?;
        for (index, address) in self.addresses.iter().enumerate() {
            write!(f, "{}{address}", if index == 0 { '@' } else { '+' })?;
        }
        Ok(())
    }
}

pub(crate) fn check_token(token: &str) -> Result<String> {
    let token = token.trim();
    if token.is_empty() || token.len() > TOKEN_BYTES || token.chars().any(char::is_control) {
        return Err(Error::invalid(format!("a token is one line of 1 to {TOKEN_BYTES} bytes"))
            .with_hint("`collab node invite`, on a device of the team, prints one"));
    }
    Ok(token.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invite_reads_back_as_it_was_printed() {
        for text in ["secret", "p@ss", "p@ss@10.0.0.2:9527+box.local:80+[fe80::1]:9"] {
            assert_eq!(Invite::parse(text).unwrap().to_string(), text);
        }
        assert_eq!(Invite::parse("p@ss@box:1").unwrap().token, "p@ss");
    }

    #[test]
    fn an_address_without_a_port_takes_the_default() {
        for (text, full) in [("box", "box:7"), ("::1", "[::1]:7"), ("10.0.0.1", "10.0.0.1:7")] {
            assert_eq!(Address::parse(text, 7).unwrap().to_string(), full);
        }
    }

    #[test]
    fn malformed_addresses_and_tokens_are_refused() {
        for text in ["", "box:", "box:0", "box:70000", "http://box", "a b", ":9527"] {
            assert!(Address::parse(text, 7).is_err(), "{text}");
        }
        for text in ["", "@box:1", "a\u{1b}b", "token@box:port"] {
            assert!(Invite::parse(text).is_err(), "{text}");
        }
    }
}
