//! `collab a2a`, and the flags with which `node start` serves A2A.

use std::{
    ffi::OsString,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
};

use serde_json::json;

use super::App;
use crate::{
    model::{AgentId, Error, Result},
    node::{Device, Endpoint},
    ops::a2a,
};

#[derive(clap::Args)]
#[group(id = "a2a-flags")]
pub(super) struct Flags {
    /// Serve outside agents over A2A, on this port of loopback or this address [default: 9529]
    #[arg(long, value_name = "[IP:]PORT", num_args = 0..=1, default_missing_value = "9529")]
    #[arg(value_parser = address)]
    a2a: Option<SocketAddr>,
    /// The PEM certificate chain for A2A over TLS, which any address but loopback takes
    #[arg(long, value_name = "FILE", requires_all = ["a2a", "a2a_key"])]
    a2a_cert: Option<PathBuf>,
    /// The PEM private key of that certificate
    #[arg(long, value_name = "FILE", requires = "a2a_cert")]
    a2a_key: Option<PathBuf>,
}

fn address(text: &str) -> Result<SocketAddr> {
    let on_loopback = text.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or_else(|_| text.parse()).map_err(|_| {
        Error::invalid(format!("{text:?} is neither a port nor IP:PORT"))
            .with_hint("give a port such as 9529, or an address such as 192.168.1.20:9529")
    })
}

impl Flags {
    pub fn endpoint(&self) -> Option<Endpoint> {
        Some(Endpoint { address: self.a2a?, tls: self.a2a_cert.clone().zip(self.a2a_key.clone()) })
    }

    /// The words that give these flags to `node start`.
    pub fn words(&self) -> Vec<OsString> {
        let values = [
            ("--a2a=", self.a2a.map(|address| address.to_string().into())),
            ("--a2a-cert=", self.a2a_cert.clone().map(OsString::from)),
            ("--a2a-key=", self.a2a_key.clone().map(OsString::from)),
        ];
        let word = |(flag, value): (&str, Option<OsString>)| {
            Some([flag.into(), value?].into_iter().collect())
        };
        values.into_iter().filter_map(word).collect()
    }
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Print a new bearer token, with which a client acts as this agent
    #[command(after_help = "Example: collab a2a add researcher")]
    Add {
        /// An agent that has a badge
        agent: AgentId,
    },
    /// List the agents that have a token on this device
    #[command(after_help = "Example: collab a2a list")]
    List,
    /// Withdraw an agent's token; its badge stays
    #[command(after_help = "Example: collab a2a revoke researcher")]
    Revoke {
        /// The agent
        agent: AgentId,
    },
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;

        match self {
            Self::Add { agent } => {
                let (client, token) = a2a::add(&context, &agent)?;
                let status = Device::new(context.clone(), None).and_then(|device| device.status());
                let url = status.ok().and_then(|status| status.a2a);
                let mut answer = json!(client);
                answer["token"] = json!(token);
                answer["url"] = json!(url);
                app.out.one(&answer, |_| token);
                if !app.out.json {
                    app.out.note("Keep that token secret; it is shown only this once.");
                    app.out.note(&url.map_or_else(
                        || "Serve it with: collab node start --detach --a2a".to_owned(),
                        |url| format!("The client connects to {url}"),
                    ));
                }
            }
            Self::List => app.out.list(&a2a::list(&context)?, "No A2A clients.", |client| {
                let role = client.role.map_or("no valid badge", |role| role.as_str());
                [client.agent_id.to_string(), role.to_owned(), client.created_at.clone()]
            }),
            Self::Revoke { agent } => app.out.one(&a2a::revoke(&context, &agent)?, |client| {
                format!("The token of {} no longer works.", client.agent_id)
            }),
        }
        Ok(())
    }
}
