//! The human's views of the team. Both show a [`snapshot::Snapshot`] and act through an
//! [`action::Action`], so neither holds a rule of its own.

mod action;
mod board;
mod comparison;
pub(crate) mod dashboard;
pub(crate) mod demo;
mod detail;
mod live;
pub(crate) mod plain;
mod rooms;
mod snapshot;
pub(crate) mod terminal;
mod timeline;

pub(crate) use live::Live;
