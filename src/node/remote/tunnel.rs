//! `--tunnel`: a command that forwards a public address to the node's port, and is started again
//! whenever it ends.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::{Worker, backoff};
use crate::{
    format::text,
    model::{Code, Error},
    node::{Address, Device, Note},
    platform::{self, Finished, Job, Process},
    sync::private_file,
};

/// Tells the command which port to forward to.
const PORT_VARIABLE: &str = "COLLAB_PORT";
/// Marks the command as the tunnel of one tree.
const TREE_VARIABLE: &str = "COLLAB_TUNNEL_OF";
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct Tunnel {
    /// A line for the platform's shell.
    pub command: String,
    /// Its public end. Without this, the command's output is searched for one.
    pub address: Option<Address>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TunnelStatus {
    /// Whether the command runs. Only a peer that dials can tell whether it forwards anything.
    pub running: bool,
    /// The address that was given, or else the one that the running command has printed.
    pub address: Option<String>,
    /// How often the command has ended, and how it last did.
    pub restarts: u32,
    pub error: Option<String>,
}

impl TunnelStatus {
    pub(super) fn new(tunnel: &Tunnel) -> Self {
        Self { address: tunnel.address.as_ref().map(Address::to_string), ..Self::default() }
    }
}

/// Names the running command, in case the node is killed and cannot end it.
fn process_file(device: &Device) -> PathBuf {
    device.own_file("tunnel.json")
}

/// Ends the tunnel of a node that was killed, which would keep the public port from the next.
pub(in crate::node) fn end_leftover_tunnel(device: &Device) {
    let file = process_file(device);
    let Ok(bytes) = fs::read(&file) else { return };
    // The file is within an agent's reach, so it must not be a way to end any other program.
    let is_ours = |process: &Process| {
        let tree = process.variable(TREE_VARIABLE);
        tree.is_some_and(|tree| Path::new(&tree) == device.context().root())
    };
    if let Ok(process) = serde_json::from_slice::<Process>(&bytes)
        && process.is_running() == Some(true)
        && is_ours(&process)
    {
        platform::end_group_of(&process);
    }
    let _ = fs::remove_file(file);
}

pub(super) fn keep_open(worker: &Worker, tunnel: &Tunnel) {
    let mut state = TunnelStatus::new(tunnel);
    let mut quick_ends = 0;
    while !worker.is_stopped() {
        let started = Instant::now();
        let ending = match run(worker, tunnel, &mut state) {
            _ if worker.is_stopped() => break,
            Ok(finished) => describe(&finished),
            Err(error) => format!("could not be run: {error}"),
        };
        let message = format!("the tunnel {ending}");
        if state.error.as_ref() != Some(&message) {
            worker.note(Note::Problem(Error::new(Code::Network, &message)));
        }
        let restarts = state.restarts.saturating_add(1);
        state = TunnelStatus { restarts, error: Some(message), ..TunnelStatus::new(tunnel) };
        publish(worker, &state);
        // One that lasted was working, and is started again promptly.
        if started.elapsed() > LONGEST_WAIT {
            quick_ends = 0;
        }
        worker.rest(backoff(FIRST_WAIT, quick_ends, LONGEST_WAIT));
        quick_ends = quick_ends.saturating_add(1);
    }
    let _ = fs::remove_file(process_file(&worker.local.device));
}

fn publish(worker: &Worker, state: &TunnelStatus) {
    worker.update(|status| status.tunnel = Some(state.clone()));
}

/// Runs the command once, to its end.
fn run(worker: &Worker, tunnel: &Tunnel, state: &mut TunnelStatus) -> io::Result<Finished> {
    let device = &worker.local.device;
    let port = worker.local.port;
    let mut command = platform::shell(&tunnel.command);
    command.env(PORT_VARIABLE, port.to_string()).env(TREE_VARIABLE, device.context().root());
    let job = Job::new(command).stop_on(&worker.stop).start()?;
    let process = serde_json::to_vec(&Process::with_id(job.id()))?;
    if let Err(error) = private_file::replace(&process_file(device), &process) {
        worker.note(Note::Problem(error));
    }
    state.running = true;
    publish(worker, state);
    job.finish(|_, line| {
        if tunnel.address.is_some() {
            return;
        }
        let Some(address) = public_address(line, port) else { return };
        let address = address.to_string();
        if state.address.as_ref() != Some(&address) {
            worker.note(Note::Info(format!("the tunnel's address is {address}")));
            state.address = Some(address);
            publish(worker, state);
        }
    })
}

/// How the command ended, with its last words.
fn describe(finished: &Finished) -> String {
    match finished.log.lines().map(str::trim).rfind(|line| !line.is_empty()) {
        Some(words) => format!("{}: {}", finished.end, text::line(words, 300)),
        None => finished.end.to_string(),
    }
}

/// The public address in a line of output: `tcp://HOST:PORT` anywhere, or `HOST:PORT` alone.
fn public_address(line: &str, own_port: u16) -> Option<Address> {
    let is_in_address = |c: char| c.is_ascii_alphanumeric() || ".-_:[]".contains(c);
    let after_scheme = line.split("tcp://").skip(1);
    let urls = after_scheme.filter_map(|rest| rest.split(|c| !is_in_address(c)).next());
    // A full stop after an address ends the sentence.
    let texts = urls.map(|url| url.trim_end_matches('.')).chain([line]);
    // A tunnel also names its near end, which is the node itself.
    let is_near_end = |address: &Address| address.port == own_port && address.is_loopback();
    let mut addresses = texts.filter_map(|text| Address::parse(text, 0).ok());
    addresses.find(|address| address.port != 0 && !is_near_end(address))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_public_end_is_found_in_a_tunnels_log_and_nothing_else_is() {
        let found = |line| public_address(line, 9527).map(|address| address.to_string());
        for line in [
            "relay.example:4000",
            "Listening at tcp://relay.example:4000.",
            r#"msg="started tunnel" addr=tcp://localhost:9527 url=tcp://relay.example:4000"#,
            r#"{"url":"tcp://relay.example:4000"}"#,
        ] {
            assert_eq!(found(line).as_deref(), Some("relay.example:4000"), "{line}");
        }
        for line in ["connected", "10.0.0.1", "web at 127.0.0.1:4040", "tcp://relay.example"] {
            assert_eq!(found(line), None, "{line}");
        }
    }
}
