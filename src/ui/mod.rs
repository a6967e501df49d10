//! The human's views of the team. Both show a [`snapshot::Snapshot`],
//! and ask with a [`form::Form`] for an [`action::Action`], so neither holds a rule of its own.

mod action;
mod board;
mod comparison;
pub(crate) mod dashboard;
pub(crate) mod demo;
mod detail;
mod diff;
mod form;
mod live;
mod mail;
pub(crate) mod plain;
mod rooms;
mod search;
mod snapshot;
pub(crate) mod terminal;
mod timeline;
mod verb;

pub(crate) use live::Live;
