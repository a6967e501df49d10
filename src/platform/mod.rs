//! Everything that differs between Linux, macOS and Windows.

mod files;
#[cfg(feature = "cli")]
mod folders;
#[cfg(feature = "cli")]
mod memory;
#[cfg(feature = "cli")]
mod programs;
#[cfg(feature = "cli")]
mod signals;
#[cfg(feature = "cli")]
mod sockets;
#[cfg(feature = "cli")]
mod terminal;

pub(crate) use self::files::*;
#[cfg(feature = "cli")]
pub(crate) use self::{folders::*, memory::*, programs::*, signals::*, sockets::*, terminal::*};
