//! What two linked nodes say to each other, and how it is framed.

use std::{io, time::Duration};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    time::timeout,
};

use super::{fetcher::Parcel, roster::Roster};
use crate::sync::{Blob, Change, Clock, encode};

/// The HTTP request that opens a link asks for this path and this upgrade.
pub(super) const LINK_PATH: &str = "/v1/link";
pub(super) const PROTOCOL: &str = "collab-sync/1";
/// A node announces itself, and an idle link carries an empty frame, this often.
pub(super) const PULSE: Duration = Duration::from_secs(5);
/// A peer that has been silent for this long is offline.
pub(super) const SILENCE: Duration = Duration::from_secs(15);
/// The largest frame from a device that is not yet known to be a member.
pub(super) const GREETING_BYTES: usize = 32 << 10;
/// The largest frame from a member.
pub(super) const FRAME_BYTES: usize = 32 << 20;
const STEP_BYTES: usize = 64 << 10;

/// New kinds go at the end; a node skips a kind that it does not know.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message {
    /// The sender's clock, or the part that has moved since it last told.
    Have(Clock),
    /// Asks for every change that the sender lacks.
    Want,
    Changes {
        changes: Vec<Change>,
        /// The bytes of changes that follow in further messages.
        left: u64,
        /// Whether a `Want` asked for them.
        is_answer: bool,
    },
    Roster(Roster),
    /// What the sender knows of agents' presence, which is not in the replica.
    Presence(Blob),
    Parcel(Parcel),
}

pub(super) fn frame(value: &impl Serialize) -> Vec<u8> {
    let body = encode(value);
    let len = u32::try_from(body.len()).unwrap_or(u32::MAX);
    [&len.to_be_bytes(), body.as_slice()].concat()
}

/// The limit on time applies to each step, so a slow link may carry a large frame.
pub(super) async fn write(stream: &mut (impl AsyncWrite + Unpin), frame: &[u8]) -> io::Result<()> {
    for step in frame.chunks(STEP_BYTES) {
        timeout(SILENCE, stream.write_all(step)).await??;
    }
    timeout(SILENCE, stream.flush()).await?
}

/// The body of the next frame.
pub(super) async fn read(
    stream: &mut (impl AsyncRead + Unpin),
    limit: usize,
) -> io::Result<Vec<u8>> {
    let len = timeout(SILENCE, stream.read_u32()).await?? as usize;
    if len > limit {
        return Err(io::Error::other(format!("it sent {len} bytes where {limit} are allowed")));
    }
    let mut body = vec![0; len];
    for step in body.chunks_mut(STEP_BYTES) {
        timeout(SILENCE, stream.read_exact(step)).await??;
    }
    Ok(body)
}

/// Sends `ours` and reads the other end's value of the same type, which it sends at the same time.
pub(super) async fn swap<T: Serialize + DeserializeOwned>(
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    ours: &T,
    limit: usize,
) -> io::Result<T> {
    let (mut reader, mut writer) = tokio::io::split(stream);
    let frame = frame(ours);
    let ((), body) = tokio::try_join!(write(&mut writer, &frame), read(&mut reader, limit))?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_oversized_frame_is_refused_before_it_is_read() {
        let error = read(&mut [0xff; 4].as_slice(), GREETING_BYTES).await.unwrap_err();
        assert!(error.to_string().contains("are allowed"), "{error}");
    }
}
