//! `collab node status`

use super::{App, remote};
use crate::{
    cli::output::{count, table},
    format::text::line,
    model::Result,
    node::{Device, Status},
};

/// Show whether the node runs, its peers and their lag, and the last error
#[derive(clap::Args)]
#[command(after_help = "Example: collab node status --json")]
pub(in crate::cli) struct Args {}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        app.out.one(&Device::new(app.context()?, None)?.status()?, render);
        Ok(())
    }
}

pub(super) fn headline(status: &Status) -> String {
    if status.paused {
        return "The node is paused, and goes on once the tree can be written.".to_owned();
    }
    let Some((bind, port)) = status.bind.as_ref().zip(status.port) else {
        return match status.running {
            true => "The node is starting.".to_owned(),
            false => "The node is not running; start it with `collab node start`.".to_owned(),
        };
    };
    let files = match (status.files, status.pending) {
        (Some(files), Some(pending @ 1..)) => format!("{files} files, {pending} more to write"),
        (Some(files), _) => count(files as u64, "file"),
        (None, _) => "reading the tree".to_owned(),
    };
    let pid = status.pid.unwrap_or_default();
    let a2a =
        status.a2a.as_ref().map(|url| format!("\nA2A is served at {url}")).unwrap_or_default();
    format!("{} is running on {bind}, port {port} (process {pid}): {files}.{a2a}", status.name)
}

fn render(status: &Status) -> String {
    let peers = table(status.peers.iter().map(|peer| {
        let state = match (peer.lag, &peer.last_seen) {
            (Some(0), _) => "in sync".to_owned(),
            (Some(lag), _) => format!("lag {}", count(lag, "change")),
            (None, Some(at)) => format!("since {at}"),
            (None, None) => String::new(),
        };
        let online = if peer.online { "online" } else { "offline" }.to_owned();
        let address = peer.address.clone().unwrap_or_default();
        [peer.name.clone(), peer.id.short(), online, state, address, peer.agents.join(",")]
    }));
    let mut lines = vec![headline(status)];
    lines.push(match peers.trim_end() {
        "" => "No peers yet; `collab node invite` prints the line that adds one.".to_owned(),
        peers => peers.to_owned(),
    });
    lines.extend(remote::lines(&status.remote));
    lines.extend(status.unpaired.iter().map(|other| {
        format!("Not paired: {} at {} (see `collab node invite`)", other.name, other.address)
    }));
    let held = status.held.iter().map(|file| format!("Not synced: {}: {}", file.path, file.reason));
    let error = status.last_error.iter().map(|e| format!("Last error, {}: {}", e.at, e.message));
    lines.extend(held.chain(error).map(|text| line(&text, 1000).to_string()));
    lines.join("\n")
}
