//! `collab node start` and `collab node stop`

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::Write,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use super::{
    App,
    flags::{self, Flags},
    log, remote,
};
use crate::{
    cli::a2a,
    model::{Code, Error, Result},
    node::{self, Device, Options, Status},
    ops::{Context, device},
    platform,
    sync::{git::Carrier, private_file},
};

/// How much of the log of earlier runs is kept.
const OLD_LOG_BYTES: usize = 256 << 10;

/// Run this device's node, which keeps the tree the same as its peers'
#[derive(clap::Args)]
#[command(after_help = "Example: collab node start --detach")]
pub(in crate::cli) struct Start {
    /// The secret that admits devices; `-` reads it from stdin [default: peers.yaml's]
    #[arg(long, value_parser = flags::token)]
    token: Option<String>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    a2a: a2a::Flags,
    #[command(flatten)]
    remote: remote::Flags,
    /// Run in the background
    #[arg(long)]
    detach: bool,
    /// This is the process that `--detach` started
    #[arg(long, hide = true)]
    in_background: bool,
}

impl Start {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let device = Device::new(context.clone(), self.token.clone())?;
        // The process that `--detach` starts has no caller of its own; its parent was checked.
        if !self.in_background {
            device.check_given_token()?;
            // A tunnel opens the node to other networks.
            if self.remote.tunnel().is_some() {
                device::may_manage(&context)?;
            }
        }
        if self.remote.git_every.is_some() {
            Carrier::chosen_remote(&context)?;
        }
        if self.detach {
            let words = self.flags.words().into_iter().chain(self.remote.words());
            let words = words.map(OsString::from).chain(self.a2a.words());
            let status = detach(&context, words, self.token.as_deref())?;
            let log = device.log_file();
            app.out.one(&status, |status| {
                format!("{}\nIts log is {}", super::status::headline(status), log.display())
            });
            return Ok(());
        }
        if self.in_background {
            platform::leave_terminal();
        }
        app.show_warnings();

        let options = Options {
            a2a: self.a2a.endpoint(),
            git_every: self.remote.git_every,
            tunnel: self.remote.tunnel(),
            ..self.flags.options()
        };
        crate::cli::land::beside_node(&context, || {
            node::serve(device, &platform::keys_folder()?, options, log::to_stderr(true))
        })
    }
}

/// Starts the node in the background, and waits until it is ready or has failed.
pub(super) fn detach(
    context: &Context,
    flags: impl IntoIterator<Item = impl AsRef<OsStr>>,
    token: Option<&str>,
) -> Result<Status> {
    let device = Device::new(context.clone(), None)?;
    if device.status()?.running {
        return Err(node::already_running());
    }
    let failed = |error| Error::io("start the node in the background", &error);
    let log = device.log_file();
    let old = fs::read(&log).unwrap_or_default();
    let old = old.get(old.len().saturating_sub(OLD_LOG_BYTES)..).unwrap_or_default();
    private_file::replace(&log, old)?;

    let mut command = Command::new(std::env::current_exe().map_err(failed)?);
    command.args(["node", "start", "--in-background", "--shared"]).arg(context.root());
    command.args(flags).args(token.map(|_| "--token=-"));
    command.stdin(Stdio::piped()).stdout(Stdio::null());
    command.stderr(File::options().append(true).open(&log).map_err(failed)?);
    let mut child = platform::detach(&mut command).spawn().map_err(failed)?;
    if let Some((mut stdin, token)) = child.stdin.take().zip(token) {
        stdin.write_all(token.as_bytes()).map_err(failed)?;
    }
    loop {
        let status = device.status()?;
        if status.ready && status.pid == Some(child.id()) {
            return Ok(status);
        }
        if child.try_wait().map_err(failed)?.is_some() {
            return Err(exit_error(&log, old.len()));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The error with which a background node ended.
fn exit_error(log: &Path, start: usize) -> Error {
    let bytes = fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(bytes.get(start..).unwrap_or_default());
    let last = |label| text.lines().rev().find_map(|line| line.trim().strip_prefix(label));
    let hint = last("hint: ").map_or_else(|| format!("see {}", log.display()), str::to_owned);
    Error::new(Code::Network, last("error: ").unwrap_or("the node ended at once")).with_hint(hint)
}

/// Stop this device's node
#[derive(clap::Args)]
#[command(after_help = "Example: collab node stop")]
pub(in crate::cli) struct Stop {}

impl Stop {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let stopped = Device::new(app.context()?, None)?.stop()?;
        app.out.one(&serde_json::json!({ "running": false, "stopped": stopped }), |_| {
            if stopped { "The node has stopped." } else { "The node was not running." }.to_owned()
        });
        Ok(())
    }
}
