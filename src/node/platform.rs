//! What differs between systems: signals, and sockets that hear broadcasts.

use std::{io, net::Ipv4Addr};

use socket2::Socket;

/// Returns when the process is asked to end.
pub(super) async fn interrupted() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut terminated) = signal(SignalKind::terminate()) {
            return tokio::select! {
                _ = terminated.recv() => (),
                Ok(()) = tokio::signal::ctrl_c() => (),
            };
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// Lets every node on this machine listen on one UDP port.
pub(super) fn share_port(socket: &Socket) -> io::Result<()> {
    #[cfg(unix)]
    socket.set_reuse_port(true)?;
    socket.set_reuse_address(true)
}

/// The address to bind so as to hear the broadcasts of one interface alone.
pub(super) fn ear(own: Ipv4Addr, broadcast: Ipv4Addr) -> Ipv4Addr {
    if cfg!(windows) { own } else { broadcast }
}
