//! Two devices prove that they hold the same token, without showing it.
//!
//! SPAKE2 gives the other end one guess for each attempt, and nothing to test further guesses
//! against. It is bound to the TLS session, so a device in the middle cannot pass it along.

use std::io;

use ring::hmac;
use spake2::{Ed25519Group, Identity, Password, Spake2};
use tokio::io::{AsyncRead, AsyncWrite};

use super::{
    tls::Channel,
    wire::{self, GREETING_BYTES},
};

/// Says whether the other end of `channel` holds `token`.
pub(super) async fn prove(
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    channel: &Channel,
    token: &str,
) -> io::Result<bool> {
    let role = |is_dialer| {
        let name: &[u8] = if is_dialer { b"collab dialer" } else { b"collab listener" };
        [name, &channel.binding].concat()
    };
    let start = match channel.is_dialer {
        true => Spake2::<Ed25519Group>::start_a,
        false => Spake2::<Ed25519Group>::start_b,
    };
    let (state, ours) =
        start(&Password::new(token), &Identity::new(&role(true)), &Identity::new(&role(false)));
    let theirs = wire::swap(stream, &ours, GREETING_BYTES).await?;
    let Ok(secret) = state.finish(&theirs) else { return Ok(false) };

    let key = hmac::Key::new(hmac::HMAC_SHA256, &secret);
    let ours = hmac::sign(&key, &role(channel.is_dialer)).as_ref().to_vec();
    let theirs = wire::swap(stream, &ours, GREETING_BYTES).await?;
    Ok(hmac::verify(&key, &role(!channel.is_dialer), &theirs).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::node::identity::DeviceId;

    /// Each end is a token and the number of its TLS session.
    async fn outcome(dialer: (&str, u8), listener: (&str, u8)) -> (bool, bool) {
        let (mut a, mut b) = tokio::io::duplex(1024);
        let channel = |session, is_dialer| Channel {
            peer: DeviceId([0; 32]),
            binding: [session; 32],
            is_dialer,
        };
        let out = channel(dialer.1, true);
        let back = channel(listener.1, false);
        tokio::try_join!(prove(&mut a, &out, dialer.0), prove(&mut b, &back, listener.0)).unwrap()
    }

    #[tokio::test]
    async fn only_the_same_token_pairs() {
        assert_eq!(outcome(("token", 1), ("token", 1)).await, (true, true));
        assert_eq!(outcome(("token", 1), ("other", 1)).await, (false, false));
    }

    #[tokio::test]
    async fn a_proof_relayed_between_two_sessions_fails() {
        assert_eq!(outcome(("token", 1), ("token", 2)).await, (false, false));
    }
}
