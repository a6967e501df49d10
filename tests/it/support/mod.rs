//! What the tests of several nouns share.

pub mod room;
pub mod session;
pub mod team;
