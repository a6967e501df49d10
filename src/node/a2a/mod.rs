//! A2A 1.0 over JSON-RPC, for agents that have no tree.
//!
//! `listener` takes connections and `routes` checks each request against `clients`. `calls` and `send`
//! turn a method into operations, whose results `view` words in A2A's terms. `follow` and `feed` stream.

mod calls;
mod card;
mod clients;
mod feed;
mod follow;
mod listener;
mod routes;
mod send;
mod session;
mod view;

pub(crate) use clients::Clients;
pub(crate) use listener::Endpoint;
pub(super) use listener::Server;
