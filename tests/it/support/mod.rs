//! What the tests of several nouns share.

#[cfg(unix)]
pub mod git_runs;
pub mod room;
pub mod session;
pub mod team;
