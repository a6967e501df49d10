//! The handoff operations.
