//! The file of a handoff.
