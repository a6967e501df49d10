//! The node, which keeps a tree the same on the devices of a team.
//!
//! `discovery`, `dialer` and `listener` make connections; `http`, `tls`, `handshake` and `pairing`
//! turn them into links to members; `engine` and `exchange` decide what goes over the links, and
//! `fetcher` fetches attachments over them. `a2a` serves agents that have no tree, and
//! `remote` keeps a git remote in sync and a tunnel open.
//! Commands reach a running node through `control`, and read its `status`.

mod a2a;
mod connections;
mod control;
mod device;
mod dialer;
mod discovery;
mod engine;
mod exchange;
mod fetcher;
mod handshake;
mod http;
mod identity;
mod invite;
mod join;
mod link;
mod listener;
mod pairing;
mod pause;
mod remote;
mod reporter;
mod roster;
mod serve;
mod status;
mod throttle;
mod tls;
mod wire;

pub(crate) use a2a::Endpoint;
pub(crate) use control::already_running;
pub(crate) use device::Device;
pub(crate) use invite::{Address, Invite, check_token};
pub(crate) use join::{Joined, join};
pub(crate) use remote::{GitStatus, RemoteStatus, Tunnel, TunnelStatus};
pub(crate) use reporter::{Log, Note};
pub(crate) use serve::{Options, serve};
pub(crate) use status::Status;
