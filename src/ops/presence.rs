//! The presence operations.
