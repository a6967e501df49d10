//! Accepts connections, within limits on their rate and on how many may be unproven at once.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{net::TcpListener, sync::Semaphore};

use super::{http, switchboard::Switchboard, throttle::Throttle};
use crate::model::{Code, Error, Result};

const UNPROVEN_CONNECTIONS: usize = 256;

pub(super) async fn bind(ip: Option<IpAddr>, port: u16) -> Result<(TcpListener, SocketAddr)> {
    let address = SocketAddr::new(ip.unwrap_or(Ipv4Addr::UNSPECIFIED.into()), port);
    let bound = TcpListener::bind(address).await;
    bound.and_then(|socket| socket.local_addr().map(|at| (socket, at))).map_err(|error| match error
        .kind()
    {
        io::ErrorKind::AddrInUse => {
            Error::new(Code::Network, format!("port {port} is already in use"))
                .with_hint("choose another with --port N, or any free one with --port 0")
        }
        io::ErrorKind::AddrNotAvailable => Error::new(
            Code::Network,
            format!("--bind {} is not an address of this machine", address.ip()),
        ),
        _ => Error::new(Code::Network, format!("cannot listen on {address}: {error}")),
    })
}

pub(super) async fn accept(listener: TcpListener, board: Arc<Switchboard>) {
    // At this rate, one address cannot fill the unproven connections before they time out.
    let rate = Throttle::new(100, Duration::from_millis(100));
    let unproven = Arc::new(Semaphore::new(UNPROVEN_CONNECTIONS));
    loop {
        let Ok((tcp, remote)) = listener.accept().await else {
            // Most likely out of file descriptors, which only time mends.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        if !rate.take(remote.ip(), Instant::now()) {
            continue;
        }
        let Ok(place) = Arc::clone(&unproven).try_acquire_owned() else { continue };
        let board = Arc::clone(&board);
        tokio::spawn(async move {
            let answered = http::answer(&board.door, tcp).await;
            drop(place);
            match answered {
                Ok(link) => board.carry(link).await,
                Err(refusal) => board.report(remote.ip().to_string(), refusal, false),
            }
        });
    }
}
