//! Carries messages between an open link and the engine.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc::Sender,
    },
};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::{Semaphore, mpsc},
    time::timeout,
};

use super::{
    engine::Event,
    handshake::Link,
    wire::{self, FRAME_BYTES, PULSE},
};

/// Messages of one link that may wait for the engine. Beyond that, the peer has to wait.
const UNHANDLED_MESSAGES: usize = 4;

pub(super) type LinkId = u64;
/// Takes frames for the peer. Dropping it closes the link, once they are sent.
pub(super) type Outbox = mpsc::UnboundedSender<Vec<u8>>;

/// Returns when the link has closed.
pub(super) async fn carry(link: Link, events: &Sender<Event>) {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    let (outbox, frames) = mpsc::unbounded_channel();
    if events.send(Event::Opened(id, link.peer, outbox)).is_err() {
        return;
    }
    let (reader, writer) = tokio::io::split(link.stream);
    let ended = tokio::select! {
        ended = receive(reader, id, events) => ended,
        ended = send(writer, frames) => ended,
    };
    let _ = events.send(Event::Closed(id, ended.err()));
}

async fn receive(
    mut reader: impl AsyncRead + Unpin,
    id: LinkId,
    events: &Sender<Event>,
) -> io::Result<()> {
    let room = Arc::new(Semaphore::new(UNHANDLED_MESSAGES));
    loop {
        let place = Arc::clone(&room).acquire_owned().await.map_err(io::Error::other)?;
        // What does not decode is a pulse, or a kind of message from a later version.
        if let Ok(message) = postcard::from_bytes(&wire::read(&mut reader, FRAME_BYTES).await?)
            && events.send(Event::Received(id, message, place)).is_err()
        {
            return Ok(());
        }
    }
}

async fn send(
    mut writer: impl AsyncWrite + Unpin,
    mut frames: mpsc::UnboundedReceiver<Vec<u8>>,
) -> io::Result<()> {
    while let Some(frame) = timeout(PULSE, frames.recv()).await.unwrap_or(Some(wire::frame(&()))) {
        wire::write(&mut writer, &frame).await?;
    }
    Ok(())
}
