//! The network commands.
