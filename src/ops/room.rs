//! The room operations.
