//! The review operations.
