//! The claim operations.
