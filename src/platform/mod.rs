//! Everything that differs between Linux, macOS and Windows.

mod access;
mod files;
mod folders;
mod job;
#[cfg(feature = "cli")]
mod memory;
mod process;
mod programs;
#[cfg(feature = "cli")]
mod resolver;
#[cfg(feature = "cli")]
mod signals;
#[cfg(feature = "cli")]
mod sockets;
#[cfg(feature = "cli")]
mod terminal;
mod wait;
mod writers;

pub(crate) use self::{
    access::*, files::*, folders::*, job::*, process::*, programs::*, wait::*, writers::*,
};
#[cfg(feature = "cli")]
pub(crate) use self::{memory::*, resolver::*, signals::*, sockets::*, terminal::*};
