//! Discovery, transport and peers.
