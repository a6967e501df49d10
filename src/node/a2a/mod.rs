//! A2A 1.0 over JSON-RPC, for agents that have no tree.
//!
//! `listener` takes connections, `routes` checks each request and `params` reads it. `calls` and
//! `send` turn a method into operations, whose results `translate` words in A2A's terms. `answers`
//! keeps a message that is sent again from acting twice. `follow` and `feed` stream.

mod answers;
mod calls;
mod card;
mod feed;
mod follow;
mod listener;
mod params;
mod routes;
mod send;
mod session;
mod translate;

pub(crate) use listener::Endpoint;
pub(super) use listener::Server;
