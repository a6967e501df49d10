//! The replica of a tree, how it is kept in step with the files, and its git carrier.

mod blob;
mod clock;
mod disk;
mod exclusive;
mod folder;
pub(crate) mod git;
mod journal;
mod moved;
mod pending;
pub(crate) mod private_file;
mod replica;
mod sightings;
mod spelling;

pub(crate) use blob::{Blob, Digest, encode, random};
pub(crate) use clock::{Actor, Change, Clock, Mark, batches};
pub(crate) use disk::own_folder;
use disk::replica_folder;
pub(crate) use exclusive::Exclusive;
pub(crate) use folder::{Folder, Trade, Trader};
