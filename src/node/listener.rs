//! Accepts connections, within limits on their rate and on how many may be unproven at once.

use std::{
    io,
    net::SocketAddr,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
};

use super::{connections::Connections, http, throttle::Throttle};
use crate::model::{Code, Error, Result};

const UNPROVEN_CONNECTIONS: usize = 256;

/// An error names the flag that chose the address, or the one that chose the port.
pub(super) async fn bind(
    address: SocketAddr,
    ip_flag: &str,
    port_flag: &str,
) -> Result<(TcpListener, SocketAddr)> {
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::AddrInUse => {
            Error::new(Code::Network, format!("port {} is already in use", address.port()))
                .with_hint(format!("choose another with {port_flag}; 0 takes any free one"))
        }
        io::ErrorKind::AddrNotAvailable => Error::new(
            Code::Network,
            format!("{ip_flag} {} is not an address of this machine", address.ip()),
        ),
        _ => Error::new(Code::Network, format!("cannot listen on {address}: {error}")),
    };
    let socket = TcpListener::bind(address).await.map_err(failed)?;
    socket.local_addr().map(|at| (socket, at)).map_err(failed)
}

pub(super) async fn next(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok(connection) => return connection,
            // Most likely out of file descriptors, which only time mends.
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

pub(super) async fn accept(listener: TcpListener, connections: Arc<Connections>) {
    // At this rate, one address cannot fill the unproven connections before they time out.
    let rate = Throttle::new(100, Duration::from_millis(100));
    let unproven = Arc::new(Semaphore::new(UNPROVEN_CONNECTIONS));
    loop {
        let (tcp, remote) = next(&listener).await;
        if connections.local.is_paused.load(Ordering::Relaxed) {
            continue;
        }
        if !rate.take(remote.ip(), Instant::now()) {
            continue;
        }
        let Ok(place) = Arc::clone(&unproven).try_acquire_owned() else { continue };
        let connections = Arc::clone(&connections);
        tokio::spawn(async move {
            let answered = http::answer(&connections.local, tcp).await;
            drop(place);
            match answered {
                Ok(link) => connections.carry(link).await,
                Err(refusal) => connections.report(remote.ip().to_string(), refusal, false),
            }
        });
    }
}
