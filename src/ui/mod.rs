//! The human's views of the team. Both show a [`snapshot::Snapshot`],
//! and ask with a [`form::Form`] for an [`action::Action`], so neither holds a rule of its own.

mod action;
mod board;
mod comparison;
pub(crate) mod dashboard;
pub(crate) mod demo;
mod detail;
mod diff;
mod digest;
mod files;
mod form;
mod landed;
mod live;
mod mail;
mod node;
pub(crate) mod plain;
mod reader;
mod rooms;
mod run;
mod search;
mod snapshot;
pub(crate) mod terminal;
mod timeline;
mod verb;

pub(crate) use live::Live;
pub(crate) use node::Node;
