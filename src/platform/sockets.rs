//! Sockets that hear broadcasts.

use std::{io, net::Ipv4Addr};

use socket2::Socket;

/// Lets every node on this machine listen on one UDP port.
pub(crate) fn share_port(socket: &Socket) -> io::Result<()> {
    #[cfg(unix)]
    socket.set_reuse_port(true)?;
    socket.set_reuse_address(true)
}

/// The address to bind so as to hear the broadcasts of one interface alone.
pub(crate) fn broadcast_listen_address(own: Ipv4Addr, broadcast: Ipv4Addr) -> Ipv4Addr {
    if cfg!(windows) { own } else { broadcast }
}
