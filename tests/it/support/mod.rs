//! What the tests of several nouns share.

#[cfg(unix)]
pub mod git_runs;
pub mod room;
#[cfg(unix)]
pub mod scripts;
pub mod session;
pub mod team;
