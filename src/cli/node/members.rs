//! `collab node invite` and `collab node remove`

use serde_json::json;

use super::{App, remote};
use crate::{
    model::{Result, Warning},
    node::Device,
};

/// Print the line with which another device joins
#[derive(clap::Args)]
#[command(after_help = "Example: collab node invite --rotate")]
pub(in crate::cli) struct Invite {
    /// Retire the present token and make a new one; members stay
    #[arg(long)]
    rotate: bool,
}

impl Invite {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let device = Device::new(app.context()?, None)?;
        let invite = device.invite(self.rotate)?;
        let status = device.status()?;
        if let Some(tunnel) = &status.remote.tunnel
            && !(tunnel.running && tunnel.address.is_some())
        {
            let state = remote::of_tunnel(tunnel);
            app.out.warnings(&[Warning::new(format!(
                "this may not work from other networks. {state}"
            ))]);
        }
        let addresses: Vec<_> = invite.addresses.iter().map(ToString::to_string).collect();
        let answer = json!({
            "invite": invite.to_string(),
            "token": invite.token,
            "addresses": addresses,
            "command": invite.command(),
        });
        app.out.one(&answer, |_| invite.command());
        if !app.out.json {
            app.out.note("Run that in the project's folder on the other device. Keep it secret.");
            if !status.running {
                app.out.note("First start the node here: collab node start --detach");
            }
        }
        Ok(())
    }
}

/// Shut a device out of the team, and retire the token
#[derive(clap::Args)]
#[command(after_help = "Example: collab node remove old-laptop")]
pub(in crate::cli) struct Remove {
    /// Its name, or the start of its id
    device: String,
}

impl Remove {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let (id, name) = Device::new(app.context()?, None)?.remove(&self.device)?;
        app.out.one(&json!({ "name": name, "id": id }), |_| {
            format!(
                "Removed {name} ({}); the other devices shut it out as they hear of this.\n\
                 The token is retired too: `collab node invite` makes a new one.",
                id.short()
            )
        });
        Ok(())
    }
}
