//! `collab node join` and `collab node pull`

use super::{
    App,
    flags::{self, Flags, Reach},
    log, start, with_any_tree,
};
use crate::{
    cli::{arguments, output::count},
    model::Result,
    node::{self, Address, Device, Invite, Joined},
    ops::{Context, peers::DEFAULT_PORT},
    platform,
};

/// Join a team from this folder, which may be empty, and sync once
#[derive(clap::Args)]
#[command(after_help = "Example: collab node join TOKEN --name laptop")]
pub(in crate::cli) struct Join {
    /// A token, or what `collab node invite` printed; `-` reads it from stdin
    #[arg(value_parser = invite)]
    invite: Invite,
    #[command(flatten)]
    flags: Flags,
    /// Then run the node in the background
    #[arg(long)]
    detach: bool,
}

fn invite(text: &str) -> Result<Invite> {
    Invite::parse(&arguments::text(text)?)
}

impl Join {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let mut flags = self.flags.clone();
        let Invite { token, addresses } = self.invite;
        let (joined, context) = connect(app, Some(token), &addresses, &flags)?;
        crate::ops::device::note_joined(&context)?;
        // The name and the address that worked are remembered.
        flags.reach.name = None;
        flags.peer = Vec::new();
        let next = match joined.files {
            None => String::new(),
            Some(_) if self.detach => {
                let status = start::detach(&context, self.flags.words(), None)?;
                format!("{}\nNext: collab install", super::status::headline(&status))
            }
            Some(_) => {
                let words = flags.words().iter().map(|word| format!(" {word}")).collect::<String>();
                format!("Next:\n  collab install\n  collab node start --detach{words}")
            }
        };
        app.out.one(&joined, |joined| format!("{}\n{next}", summary(joined)));
        Ok(())
    }
}

/// Sync once with a node, pairing with it first if need be
#[derive(clap::Args)]
#[command(after_help = "Example: collab node pull --host 192.168.1.20 --token TOKEN")]
pub(in crate::cli) struct Pull {
    /// The node's host [default: 127.0.0.1, or any member that can be found]
    #[arg(long)]
    host: Option<String>,
    /// The node's port [default: 9527]
    #[arg(long)]
    port: Option<u16>,
    /// The team's token; `-` reads it from stdin [default: peers.yaml's]
    #[arg(long, value_parser = flags::token)]
    token: Option<String>,
    #[command(flatten)]
    reach: Reach,
}

impl Pull {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let mut flags = Flags { reach: self.reach, ..Flags::default() };
        if self.host.is_some() || self.port.is_some() || self.token.is_some() {
            let host = self.host.as_deref().unwrap_or("127.0.0.1");
            flags.peer.push(Address::parse(host, self.port.unwrap_or(DEFAULT_PORT))?);
            flags.reach.no_discovery = true;
        }
        app.out.one(&connect(app, self.token, &[], &flags)?.0, summary);
        Ok(())
    }
}

fn connect(
    app: &App,
    token: Option<String>,
    invited: &[Address],
    flags: &Flags,
) -> Result<(Joined, Context)> {
    let keys = platform::keys_folder()?;
    with_any_tree(app, |context| {
        let device = Device::new(context.clone(), token)?;
        let joined = node::join(device, &keys, flags.options(), invited, log::to_stderr(false))?;
        Ok((joined, context.clone()))
    })
}

fn summary(joined: &Joined) -> String {
    let Joined { name, peer, address, files } = joined;
    match files {
        Some(files) => {
            format!("{name} is in sync with {peer} at {address}: {}.", count(*files as u64, "file"))
        }
        None => format!("{name} is paired with {peer} at {address}; the running node syncs them."),
    }
}
