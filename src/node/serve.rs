//! `node start`: puts the listener, discovery, dialer, watcher and engine together.

use std::{
    net::{IpAddr, Ipv4Addr},
    path::Path,
    sync::{Arc, mpsc},
    time::Duration,
};

use tokio::runtime::Runtime;

use super::{
    a2a::{self, Endpoint},
    connections::Connections,
    device::Device,
    dialer::Dialer,
    discovery::{DISCOVERY_PORT, Discovery, Sighting},
    engine::Event,
    handshake::LocalNode,
    identity::Identity,
    invite::Address,
    listener, pause,
    remote::{Tunnel, Workers, end_leftover_tunnel},
    reporter::{Log, Reporter},
};
use crate::{
    model::{Code, Error, Result},
    ops::watch,
    platform,
};

/// How a device uses the network. What is `None` comes from `peers.yaml`.
#[derive(Clone, Default)]
pub(crate) struct Options {
    pub name: Option<String>,
    pub agents: Option<Vec<String>>,
    pub port: Option<u16>,
    pub bind: Option<IpAddr>,
    pub peers: Vec<Address>,
    pub has_discovery: bool,
    pub a2a: Option<Endpoint>,
    pub git_every: Option<Duration>,
    pub tunnel: Option<Tunnel>,
}

/// Runs the node until it is stopped. `keys` is the folder of this user's device keys.
pub(crate) fn serve(device: Device, keys: &Path, options: Options, log: Log) -> Result<()> {
    let _running = device.claim()?;
    end_leftover_tunnel(&device);
    let runtime = runtime()?;
    let entered = runtime.enter();
    let port = options.port.map_or_else(|| device.port(), Ok)?;
    let wanted = (options.bind.unwrap_or(Ipv4Addr::UNSPECIFIED.into()), port).into();
    let (socket, address) = runtime.block_on(listener::bind(wanted, "--bind", "--port"))?;
    let a2a = options.a2a.map(|at| runtime.block_on(a2a::Server::open(&at, device.context())));
    let a2a = a2a.transpose()?;
    let advice = device.adopt_token()?;
    // A mistake in `peers.yaml` is refused now, since the dialer would pass over it.
    device.hosts()?;
    let identity = match device.identity(keys)? {
        Some(identity) => identity,
        None => {
            let new = Identity::generate()?;
            device.set_identity(&new, keys)?;
            new
        }
    };
    device.keep_name(options.name.as_deref())?;
    let profile = device.profile(None, options.agents.as_deref())?;
    let local = Arc::new(LocalNode::new(device, &identity, profile, address.port(), options.bind)?);

    let mut reporter = Reporter::new(&local, log);
    reporter.save(&local, &local.device.roster()?, None);
    reporter.say(format!(
        "{} ({}) is listening on {address}",
        local.profile.name,
        local.id.short()
    ));
    if let Some(advice) = advice {
        reporter.say(advice);
    }

    let (events, inbox) = mpsc::channel();
    let touched = events.clone();

    let signal = a2a.as_ref().map(a2a::Server::signal);
    let watcher = watch::on_change(local.device.context(), move |change| {
        if let Some(signal) = &signal {
            signal.notify(&change);
        }
        let _ = touched.send(Event::Touched(change));
    });
    if let Some(server) = a2a {
        reporter.serves_a2a(server.url());
        runtime.spawn(server.run());
    }
    if watcher.is_none() {
        reporter.say("the tree cannot be watched; changes take ten seconds or more".to_owned());
    }
    let sightings = discover(&local, options.has_discovery).unwrap_or_else(|error| {
        reporter.problem(error);
        tokio::sync::mpsc::channel(1).1
    });
    let connections = Connections::new(Arc::clone(&local), events.clone());
    runtime.spawn(listener::accept(socket, Arc::clone(&connections)));
    runtime.spawn(Dialer::new(connections, options.peers).run(sightings));
    let workers = Workers::start(&local, &events, options.git_every, options.tunnel);
    runtime.spawn(async move {
        platform::interrupted().await;
        let _ = events.send(Event::Stop);
    });

    let outcome = with_network(&runtime, || pause::serve(&local, &mut reporter, &inbox));
    drop(workers);
    match &outcome {
        Ok(()) => reporter.say("stopped".to_owned()),
        Err(error) => reporter.keep_error(error),
    }
    reporter.save(&local, &local.device.roster().unwrap_or_default(), None);
    drop(entered);
    // A name that is still being looked up must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

pub(super) fn runtime() -> Result<Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Error::io("start the node's runtime", &error))
}

/// Does `work` on this thread while another drives the network.
pub(super) fn with_network<T>(runtime: &Runtime, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_working, finished) = tokio::sync::oneshot::channel::<()>();
        scope.spawn(|| runtime.block_on(finished));
        work()
    })
}

/// Starts discovery, if it is wanted, on the current runtime.
pub(super) fn discover(
    local: &Arc<LocalNode>,
    is_wanted: bool,
) -> Result<tokio::sync::mpsc::Receiver<Sighting>> {
    let (sender, sightings) = tokio::sync::mpsc::channel(256);
    if is_wanted {
        let discovery = Discovery::open(Arc::clone(local)).map_err(|error| {
            Error::new(Code::Network, format!("no discovery on UDP port {DISCOVERY_PORT}: {error}"))
                .with_hint("name the other devices with --peer HOST:PORT")
        })?;
        tokio::spawn(discovery.run(sender));
    }
    Ok(sightings)
}
